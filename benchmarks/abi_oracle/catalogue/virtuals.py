"""Edits to virtual methods and vtables."""

from dataclasses import dataclass, replace

from benchmarks.abi_oracle.catalogue.kind import CXX, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members, several
from benchmarks.abi_oracle.routes import record
from benchmarks.abi_oracle.sketch import Sketch


@dataclass(frozen=True)
class Virtuals:
    declared: str = ""
    defined: str = ""  # by the library, unless they are pure
    overridden: str = ""  # by the library's subclass, and by the program's
    called: str = ""  # through `p`

    def __add__(self, other: "Virtuals") -> "Virtuals":
        return Virtuals(*(f"{a} {b}" for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def within(self, marks: str) -> "Virtuals":
        return Virtuals(*map(marks.format, vars(self).values()))


def _virtual(draw: Draw, pure: bool, name: str = "", result: str = "int", silent: bool = False) -> Virtuals:
    name = name or draw.fresh("M")
    signature = f"{name}(int x) {draw.pick('', 'const')}"
    own, other = ("0", "0") if silent else (f"x + {draw.between(100, 9999)}" for _ in range(2))
    return Virtuals(
        f"virtual {result} {signature} {'= 0' if pure else ''};",
        "" if pure else f"{result} $T::{signature} {{ return {own}; }}",
        f"{result} {signature} override {{ return {other}; }}",
        f"if (p->{name}(3)) SHOW(-1);" if silent else f"SHOW(p->{name}(3));",
    )


def _added(draw: Draw, pure: bool) -> Virtuals:
    """It prints nothing unless the call reaches another method."""
    return _virtual(draw, pure, silent=True).within("«|{}»")


def _some(draw: Draw, pure: bool, least: int = 1) -> Virtuals:
    return sum((_virtual(draw, pure) for _ in range(draw.between(least, 2))), Virtuals())


def _interface(draw: Draw, methods: Virtuals, route: str = "", destructor: str = "virtual ~$T();") -> Sketch:
    """The program calls the library's subclass, or the library calls the program's."""
    route = route or draw.pick("factory", "subclass")
    subclass = f"namespace {{ struct Mine : $T {{ {methods.overridden} }}; }}"
    sketch = Sketch(
        types=f"class $API $T {{ public: {destructor} {methods.declared} }};",
        source=f"$T::~$T() {{}} {methods.defined}",
        route=route,
    )
    factory = Sketch(source=subclass) + exported("$T* $Fmake()", "return new Mine;")
    factory += Sketch(main=f"{{ $T* p = $Fmake(); {methods.called} delete p; }}")
    caller = Sketch(support=subclass) + exported("void $Fuse($T* p)", methods.called, "$Fuse(MAKE(Mine));")
    return sketch + {"factory": factory, "subclass": caller, "both": factory + caller}[route]


def _between(draw: Draw, pure: bool, edited: Virtuals, route: str = "") -> Sketch:
    return _interface(draw, _some(draw, pure, 0) + edited + _some(draw, pure), route)


def _swapped(first: Virtuals, second: Virtuals) -> Virtuals:
    one, two = first.declared, second.declared
    return replace(first + second, declared=f"«{one} {two}|{two} {one}»")


@breaking(CXX)
def virtual_inserted(draw: Draw) -> Sketch:
    return _between(draw, False, _added(draw, False))


@breaking(CXX)
def pure_virtual_inserted(draw: Draw) -> Sketch:
    return _between(draw, True, _added(draw, True))


@breaking(CXX)
def virtual_appended(draw: Draw) -> Sketch:
    return _interface(draw, _some(draw, draw.chance(0.5)) + _added(draw, draw.chance(0.3)), "subclass")


@breaking(CXX)
def virtual_removed(draw: Draw) -> Sketch:
    return _between(draw, False, _virtual(draw, False).within("«{}|»"))


@breaking(CXX)
def pure_virtual_removed(draw: Draw) -> Sketch:
    return _between(draw, True, _virtual(draw, True).within("«{}|»"))


@breaking(CXX)
def virtuals_reordered(draw: Draw) -> Sketch:
    return _between(draw, False, _swapped(_virtual(draw, False), _virtual(draw, False)))


@breaking(CXX)
def pure_virtuals_reordered(draw: Draw) -> Sketch:
    return _between(draw, True, _swapped(_virtual(draw, True), _virtual(draw, True)))


@breaking(CXX)
def virtual_replaced(draw: Draw) -> Sketch:
    pure = draw.chance(0.5)
    return _between(draw, pure, _virtual(draw, pure).within("«{}|»") + _added(draw, pure))


@breaking(CXX)
def virtual_result_changed(draw: Draw) -> Sketch:
    return _between(draw, True, _virtual(draw, True, result=draw.pick("«int|double»", "«float|long»")))


@breaking(CXX)
def pure_virtual_parameter_changed(draw: Draw) -> Sketch:
    method = _virtual(draw, True)
    edited = Virtuals(*(each.replace("(int x)", "(«int|double» x)") for each in vars(method).values()))
    return _between(draw, True, edited)


@breaking(CXX)
def method_virtuality_changed(draw: Draw) -> Sketch:
    method, virtual = _virtual(draw, False), draw.pick("«|virtual»", "«virtual|»")
    edited = replace(method, declared=method.declared.replace("virtual", virtual), overridden="")
    return _between(draw, False, edited)


@breaking(CXX)
def virtual_became_pure(draw: Draw) -> Sketch:
    """The program's subclass relies on the library's definition."""
    edited = Virtuals("virtual int $M() «|= 0»;", "«int $T::$M() { return 4; }|»", "", "SHOW(p->$M());")
    return _between(draw, False, edited, "subclass")


@breaking(CXX)
def destructor_became_virtual(draw: Draw) -> Sketch:
    return _interface(draw, _some(draw, False), destructor="«|virtual» ~$T();")


@breaking(CXX)
def vtable_pointer_changed(draw: Draw) -> Sketch:
    """The class gains its first virtual method, or loses its last."""
    virtual = draw.pick("«|virtual»", "«virtual|»")
    return record(draw, Members(f"{virtual} int $M() const {{ return 1; }}") + several(draw))


@breaking(CXX)
def copied_vtable_grown(draw: Draw) -> Sketch:
    """The constructor is inline, so the program has a copy of the vtable, at the old size."""
    methods = _some(draw, False) + _added(draw, False)
    return Sketch(
        types=f"class $API $T {{ public: {methods.declared} }};", source=methods.defined
    ) + exported("void $F($T* p)", methods.called, "$F(MAKE($T));")


@breaking(CXX)
def base_virtual_appended(draw: Draw) -> Sketch:
    """The derived class's text stays, and its slots move."""
    own = _some(draw, False)
    return Sketch(
        detail="namespace detail { struct $API $Tbase { virtual ~$Tbase() {} «|virtual void $M() {}» }; }",
        types=f"class $API $T : public detail::$Tbase {{ public: {own.declared} }};",
        source=own.defined,
    ) + exported("$T* $F()", "return new $T;", f"$T* p = $F(); {own.called}")


def _override(draw: Draw, marks: str) -> Sketch:
    value = draw.between(1, 99)
    return Sketch(
        types="struct $API $Tbase { virtual ~$Tbase(); virtual int $M(); virtual int $Mother(); };"
        f"struct $API $T : $Tbase {{ $T(); ~$T() override; {marks.format('int $M() override;')} }};",
        source=f"$Tbase::~$Tbase() {{}} int $Tbase::$M() {{ return {value}; }} $T::$T() {{}} $T::~$T() {{}}"
        f"int $Tbase::$Mother() {{ return 0; }} {marks.format(f'int $T::$M() {{ return {value}; }}')}",
        support="struct Mine : $T { int $Mother() override { return 8; } };",
    ) + exported(
        "int $F($Tbase* p)", "return p->$M() + p->$Mother();", "SHOW($F(new Mine)); SHOW($F(new $T));"
    )


@breaking(CXX)
def override_removed(draw: Draw) -> Sketch:
    return _override(draw, "«{}|»")


@harmless(CXX)
def override_added(draw: Draw) -> Sketch:
    return _override(draw, "«|{}»")


@harmless(CXX)
def virtual_appended_to_final_class(draw: Draw) -> Sketch:
    """No program can derive from the class, and only the library constructs it."""
    methods = _some(draw, False) + _added(draw, False)
    return Sketch(
        types="class $API $T final { public: static $T* $Mmake(); virtual ~$T();"
        f"{methods.declared} private: $T(); $T(const $T&); }};",
        source=f"$T::$T() {{}} $T::~$T() {{}} $T* $T::$Mmake() {{ return new $T; }} {methods.defined}",
        main=f"$T* p = $T::$Mmake(); {methods.called} delete p;",
    )


@harmless(CXX)
def virtual_became_non_pure(draw: Draw) -> Sketch:
    edited = Virtuals(
        "virtual int $M() «= 0|»;",
        "«|int $T::$M() { return 4; }»",
        "int $M() override { return 5; }",
        "SHOW(p->$M());",
    )
    return _between(draw, True, edited, "both")


@harmless(CXX)
def pure_virtual_renamed(draw: Draw) -> Sketch:
    return _between(draw, True, _virtual(draw, True, "«$Mold|$Mnew»"), "both")


@harmless(CXX)
def non_virtual_added_among_virtuals(draw: Draw) -> Sketch:
    edited = Virtuals("int $M() const;", "int $T::$M() const { return 1; }").within("«|{}»")
    return _between(draw, draw.chance(0.5), edited, "both")


@harmless(CXX)
def overrides_reordered(draw: Draw) -> Sketch:
    """The base gives the order of the slots."""
    one, two = (f"int {name}() {draw.pick('', 'const')}" for name in ("$Mone", "$Mtwo"))
    declared = f"«virtual {one}; virtual {two};|{two} override; {one} override;»"
    return Sketch(
        types=f"struct $API $Tbase {{ virtual {one} = 0; virtual {two} = 0; }};"
        f"struct $API $T : $Tbase {{ {declared} }};",
        source=f"{one} {{ return 1; }} {two} {{ return 2; }}".replace("$M", "$T::$M"),
    ) + exported("$T* $F()", "return new $T;", "$T* p = $F(); SHOW(p->$Mone()); SHOW(p->$Mtwo());")
