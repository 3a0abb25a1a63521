"""Edits to a class's private fields, its non-virtual methods and its access."""

from benchmarks.abi_oracle.catalogue.fields import NARROWER, OTHER_FORMAT, WIDER
from benchmarks.abi_oracle.catalogue.kind import CXX, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members, added, among, retyped, scalar, several, swapped, used
from benchmarks.abi_oracle.routes import record
from benchmarks.abi_oracle.sketch import Sketch

_PEEKED = used("$mpeeked", "-70000", "int $mpeeked;")
_PEEK = "int $Mpeek() const { return $mpeeked; }"


def _object(private: Members, public: str = "", source: str = "", main: str = "") -> Sketch:
    """A class that the program allocates and the library constructs."""
    return Sketch(
        types="class $API $T { public: explicit $T(int n); ~$T(); $T(const $T&) = delete;"
        f"$T& operator=(const $T&) = delete; void $Mshow() const; {public} private: {private.text} }};",
        source=f"$T::$T(int n) {{ $T* p = this; {private.write} }} $T::~$T() {{}}"
        f"void $T::$Mshow() const {{ const $T* p = this; {private.read} }} {source}",
        main=f"$T* p = MAKE($T, 2); p->$Mshow(); {main} p->~$T();",
        route="object",
    )


def _peeked(private: Members) -> Sketch:
    """An inline method reads one of the private fields."""
    return _object(private, _PEEK, main="SHOW(p->$Mpeek());")


def _method(draw: Draw, declared: str, defined: str, main: str = "SHOW(p->$M(5));") -> Sketch:
    return _object(several(draw), declared, f"{defined} {{ return x + {draw.between(1, 99)}; }}", main)


@breaking(CXX)
def private_field_appended(draw: Draw) -> Sketch:
    return _object(several(draw) + added(draw, "long", "double"))


@breaking(CXX)
def private_field_inserted(draw: Draw) -> Sketch:
    return _peeked(scalar(draw, "long") + added(draw, "int", "long") + _PEEKED)


@breaking(CXX)
def private_field_removed(draw: Draw) -> Sketch:
    gone = Members(f"«{draw.pick('int', 'long')} $mgone;|»")
    return _peeked(scalar(draw, "long") + gone + _PEEKED)


@breaking(CXX)
def private_fields_reordered(draw: Draw) -> Sketch:
    return _peeked(among(draw, swapped(scalar(draw, draw.pick("int", "long")), _PEEKED)))


@breaking(CXX)
def private_field_resized(draw: Draw) -> Sketch:
    return _peeked(retyped(draw, WIDER[0], WIDER[3], NARROWER[3]) + _PEEKED + several(draw, 0, 2))


@breaking(CXX)
def copied_class_shrunk(draw: Draw) -> Sketch:
    """Only the size changes, and the program steps through the library's array."""
    return Sketch(
        types="class $API $T { public: int $M() const; private: friend $T* $F(); int $ma; «long $mb[2];|» };",
        source="int $T::$M() const { return $ma; }",
    ) + exported(
        "$T* $F()",
        f"static $T all[{draw.between(8, 16)}]; all[1].$ma = 7; return all;",
        "$T copy = $F()[1]; SHOW(copy.$M());",
    )


@breaking(CXX)
def method_removed(draw: Draw) -> Sketch:
    return _object(
        several(draw), "«int $M(int x);|»", "«int $T::$M(int x) { return x; }|»", "SHOW(p->$M(5));"
    )


@breaking(CXX)
def private_method_of_inline_code_removed(draw: Draw) -> Sketch:
    public = "int $M(int x) { return «$Mhelp(x)|x + 1»; } private: «int $Mhelp(int x);|»"
    return _object(several(draw), public, "«int $T::$Mhelp(int x) { return x + 1; }|»", "SHOW(p->$M(5));")


@breaking(CXX)
def method_static_changed(draw: Draw) -> Sketch:
    return _method(draw, f"{draw.pick('«|static»', '«static|»')} int $M(int x);", "int $T::$M(int x)")


@breaking(CXX)
def method_const_changed(draw: Draw) -> Sketch:
    const = draw.pick("«|const»", "«const|»")
    return _method(draw, f"int $M(int x) {const};", f"int $T::$M(int x) {const}")


@breaking(CXX)
def method_volatile_changed(draw: Draw) -> Sketch:
    volatile = draw.pick("«|volatile»", "«volatile|»")
    return _method(draw, f"int $M(int x) {volatile};", f"int $T::$M(int x) {volatile}")


@breaking(CXX)
def method_result_changed(draw: Draw) -> Sketch:
    result = "«{}|{}»".format(*draw.pick(*OTHER_FORMAT, WIDER[3]))
    return _method(draw, f"{result} $M(int x) const;", f"{result} $T::$M(int x) const")


@breaking(CXX)
def field_became_mutable(draw: Draw) -> Sketch:
    """The program's constant is in read-only memory, and the new library writes to it."""
    types = f"struct $T {{ int $ma; «|mutable» {draw.pick('int', 'long')} $mb; }};"
    main = "static const $T fixed = {4, 0}; SHOW($F(fixed));"
    return Sketch(types=types) + exported("int $F(const $T& item)", "«|item.$mb++;» return item.$ma;", main)


@harmless(CXX)
def field_became_non_mutable(draw: Draw) -> Sketch:
    field = used("$mc", draw.value("int"), "«mutable|» int $mc;")
    return record(draw, among(draw, field)) + Sketch(main="const $T* fixed = ROOM($T, 1); fixed->$mc = 1;")


@harmless(CXX)
def private_field_renamed(draw: Draw) -> Sketch:
    return _peeked(among(draw, used("«$mold|$mnew»", draw.value("long"), "long «$mold|$mnew»;")) + _PEEKED)


@harmless(CXX)
def unseen_private_field_changed(draw: Draw) -> Sketch:
    """The size stays, and no code in the header reads the fields or copies the object."""
    widened = scalar(draw, "long") + retyped(draw, ("int", "long"))
    return _object(draw.pick(widened, among(draw, swapped(scalar(draw, "int"), scalar(draw, "float")))))


@harmless(CXX)
def method_added(draw: Draw) -> Sketch:
    declared = draw.pick("int $M(int x);", "static int $M(int x);", "private: int $M(int x);")
    return _object(several(draw), f"«|{declared}»", "«|int $T::$M(int x) { return x; }»")


@harmless(CXX)
def methods_reordered(draw: Draw) -> Sketch:
    declared = "«int $M(int x); void $Mother();|void $Mother(); int $M(int x);»"
    return _method(draw, declared, "void $T::$Mother() {} int $T::$M(int x)")


@harmless(CXX)
def method_became_noexcept(draw: Draw) -> Sketch:
    return _method(draw, "int $M(int x) «|noexcept»;", "int $T::$M(int x) «|noexcept»")


@harmless(CXX)
def static_member_added(draw: Draw) -> Sketch:
    member = Members(draw.pick("«|static int $V;»", "«|static constexpr long $K = 4;»"))
    return record(draw, among(draw, member)) + Sketch(source="«|int $T::$V;»" if "$V" in member.text else "")


@harmless(CXX)
def nested_declaration_added(draw: Draw) -> Sketch:
    nested = draw.pick("struct $Tnested { long $mone; };", "using $Tnested = long;", "enum { $K = 3 };")
    return record(draw, among(draw, Members(f"«|{nested}»")))


def _access(draw: Draw, member: str, source: str, use: str) -> Sketch:
    old, new = draw.pick(("public", "private"), ("public", "protected"), ("protected", "public"))
    main = f"SHOW({use});" if old == "public" else ""
    return _object(several(draw), f"«{old}|{new}»: {member}", source, main)


@harmless(CXX)
def method_access_changed(draw: Draw) -> Sketch:
    return _access(draw, "int $M(int x);", "int $T::$M(int x) { return x; }", "p->$M(5)")


@harmless(CXX)
def static_member_access_changed(draw: Draw) -> Sketch:
    return _access(draw, "static int $V;", "int $T::$V = 6;", "$T::$V")


@harmless(CXX)
def field_access_changed(draw: Draw) -> Sketch:
    return _access(draw, "long $mopen = -9;", "", "p->$mopen")


@harmless(CXX)
def struct_became_class(draw: Draw) -> Sketch:
    members = several(draw, 2, 4)
    return Sketch(types=f"«struct|class» $T {{ «|public:» {members.text} }};") + exported(
        "void $F(const $T* p)", members.read, f"$T* p = ROOM($T, 1); int n = 1; {members.write} $F(p);"
    )
