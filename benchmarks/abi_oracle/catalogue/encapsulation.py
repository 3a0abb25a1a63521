"""Edits to types whose layout only one side knows, and to whether that is so."""

from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members, added, among, scalar, several, swapped
from benchmarks.abi_oracle.routes import record
from benchmarks.abi_oracle.sketch import Sketch


def _rearranged(draw: Draw) -> Members:
    return among(draw, draw.pick(added(draw, "long"), swapped(scalar(draw, "int"), scalar(draw, "double"))))


def _handle(members: Members, in_header: str, in_source: str, main: str = "") -> Sketch:
    """The library allocates it. Each of the two formats places the definition, or leaves it out."""
    definition = f"struct $T {{ {members.text} }};"
    return (
        Sketch(
            types=f"typedef struct $T $T; {in_header.format(definition)}", source=in_source.format(definition)
        )
        + exported("$T* $Fmake(int n)", f"$T* p = ($T*)calloc(1, sizeof *p); {members.write} return p;")
        + exported("void $Fuse(const $T* p)", members.read, f"$T* p = $Fmake(2); $Fuse(p); {main}")
    )


@breaking(C, CXX)
def type_hidden_and_changed(draw: Draw) -> Sketch:
    members = _rearranged(draw)
    return _handle(members, "«{}|»", "«|{}»", members.read)


@breaking(C, CXX)
def library_allocated_type_changed(draw: Draw) -> Sketch:
    """Only an inline function reads its fields."""
    members = added(draw, "long") + Members("int $mx;", "p->$mx = 7;") + several(draw)
    peek = Sketch(api="static inline int $Fpeek(const $T* p) { return p->$mx; }")
    return _handle(members, "{}", "", "SHOW($Fpeek(p));") + peek


@breaking(C, CXX)
def opaque_storage_grown(draw: Draw) -> Sketch:
    storage = Members(
        "uint64_t opaque[«4|8»];", "memset(p->opaque, n, sizeof p->opaque);", "SHOW(p->opaque[0]);"
    )
    return record(draw, storage, ("out-parameter", "handle", "reference"))


@harmless(C, CXX)
def opaque_type_changed(draw: Draw) -> Sketch:
    return _handle(_rearranged(draw), "", "{}")


@harmless(C, CXX)
def opaque_type_defined(draw: Draw) -> Sketch:
    return _handle(_rearranged(draw), "«|{}»", "«{}|»")


@harmless(C, CXX)
def type_became_opaque(draw: Draw) -> Sketch:
    members = several(draw, 2, 4)
    return _handle(members, "«{}|»", "«|{}»", members.read)


@harmless(CXX)
def pimpl_changed(draw: Draw) -> Sketch:
    members = _rearranged(draw)
    return Sketch(
        types="class $API $T { public: explicit $T(int n); ~$T(); void $M() const;"
        "private: struct Impl; Impl* p; };",
        source=f"struct $T::Impl {{ {members.text} }}; $T::$T(int n) : p(new Impl) {{ {members.write} }}"
        f"$T::~$T() {{ delete p; }} void $T::$M() const {{ {members.read} }}",
        main="$T* p = MAKE($T, 2); p->$M(); p->~$T();",
    )


@harmless(CXX)
def hidden_subclass_changed(draw: Draw) -> Sketch:
    members = _rearranged(draw)
    return Sketch(
        types="struct $API $T { virtual ~$T() {} virtual void $M() = 0; };",
        source=f"struct $Timpl : $T {{ {members.text} «|virtual void $Mnew() {{}}»"
        f"void $M() override {{ $Timpl* p = this; int n = 1; {members.write} {members.read} }} }};",
    ) + exported("$T* $F()", "return new $Timpl;", "$T* p = $F(); p->$M(); delete p;")


def _inline_only(draw: Draw, name: str) -> Sketch:
    """The first field stays first, so that an initialiser list means what it did."""
    body = f"int $mx; {several(draw).text} {added(draw).text}"
    return Sketch(
        types=draw.define(name, body),
        api=f"static inline int $Fpeek(const {name}* p) {{ return p->$mx; }}",
        main=f"{name}* own = ROOM({name}, 1); own->$mx = 4; SHOW($Fpeek(own));",
    )


@harmless(C, CXX)
def inline_only_type_changed(draw: Draw) -> Sketch:
    return _inline_only(draw, "$Tinline") + record(draw, several(draw))


@harmless(CXX)
def header_only_class_changed(draw: Draw) -> Sketch:
    template, name = draw.pick(("", "$Tinline"), ("template <class U>", "$Tinline<int>"))
    return Sketch(
        types=f"{template} class $Tinline {{ public: «|virtual void $Mnew() {{}}»"
        "virtual int $M() const { return $mx; } private: «|long $mnew = 0;» int $mx = 4; };",
        main=f"SHOW((MAKE({name}))->$M());",
    ) + record(draw, several(draw))


@harmless(C, CXX)
def private_namesake_changed(draw: Draw) -> Sketch:
    """Another source file has a type of its own with the public type's name."""
    name, members = draw.spell("$T"), _rearranged(draw)
    private = f"struct {name} {{ {members.text} }};"
    private = f"namespace {{ {private} }}" if draw.cxx else private
    use = f"void ${{lib}}_work(int n) {{ static struct {name} one; struct {name}* p = &one; {members.write}"
    hidden = '__attribute__((visibility("hidden")))'
    return record(draw, several(draw, 2, 4)) + Sketch(
        private=f'#include <stdint.h>\n#include "probe.h"\n{private} {hidden} {use} {members.read} }}'
    )


@harmless(CXX)
def namesake_in_other_namespace_changed(draw: Draw) -> Sketch:
    scope = draw.pick("detail", "internal", "extras")
    body = f"int $mx; {added(draw, 'long').text}"
    peek = "inline int $Fpeek(const $T& item) { return item.$mx; }"
    return Sketch(detail=f"namespace {scope} {{ struct $T {{ {body} }}; {peek} }}") + record(
        draw, several(draw)
    )


@harmless(C, CXX)
def field_appended_to_library_constant(draw: Draw) -> Sketch:
    """The library gives a pointer to its one object, and no function takes the type."""
    members = several(draw, 2, 4) + added(draw)
    body = f"static $T one; $T* p = &one; int n = 1; {members.write} return p;"
    return Sketch(types=draw.define("$T", members.text)) + exported(
        "const $T* $F(void)", body, f"const $T* p = $F(); {members.read}"
    )


@harmless(C, CXX)
def definitions_reordered(draw: Draw) -> Sketch:
    other = draw.define("$Tother", several(draw).text)
    return Sketch(types=f"«{other}|»") + record(draw, several(draw, 2, 4)) + Sketch(types=f"«|{other}»")


@harmless(C, CXX)
def implementation_changed(draw: Draw) -> Sketch:
    body = "«return x * 2;|static long calls[64]; calls[x & 63]++; return x + x;»"
    return record(draw, several(draw)) + exported("int $Fother(int x)", body, "SHOW($Fother(4));")
