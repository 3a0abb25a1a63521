"""Edits to the base classes of a class."""

from benchmarks.abi_oracle.catalogue.kind import CXX, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members, added, scalar, several
from benchmarks.abi_oracle.routes import crossing
from benchmarks.abi_oracle.sketch import Sketch


def _derived(draw: Draw, types: str, bases: str, inherited: Members) -> Sketch:
    own = several(draw)
    return crossing(draw, f"{types} {draw.define('$T', own.text, after=bases)}", inherited + own)


@breaking(CXX)
def base_added(draw: Draw) -> Sketch:
    base = added(draw, "long", "double")
    return _derived(draw, f"«|struct $Tbase {{ {base.text} }};»", "«|: public $Tbase»", base)


@breaking(CXX)
def base_removed(draw: Draw) -> Sketch:
    base = scalar(draw, "long")
    return _derived(draw, f"struct $Tbase {{ {base.text} }};", "«: public $Tbase|»", base.removed())


@breaking(CXX)
def bases_reordered(draw: Draw) -> Sketch:
    one, two = several(draw), several(draw)
    types = f"struct $Tone {{ {one.text} }}; struct $Ttwo {{ {two.text} }};"
    return _derived(draw, types, ": public «$Tone|$Ttwo», public «$Ttwo|$Tone»", one + two)


@breaking(CXX)
def base_virtuality_changed(draw: Draw) -> Sketch:
    base, virtual = several(draw), draw.pick("«|virtual»", "«virtual|»")
    return _derived(draw, f"struct $Tbase {{ {base.text} }};", f": public {virtual} $Tbase", base)


@breaking(CXX)
def base_grown(draw: Draw) -> Sketch:
    base = several(draw) + added(draw, "long")
    detail = f"namespace detail {{ struct $Tbase {{ {base.text} }}; }}"
    return Sketch(detail=detail) + _derived(draw, "", ": public detail::$Tbase", base)


@breaking(CXX)
def base_padding_reused(draw: Draw) -> Sketch:
    """A base with a constructor is no POD, so a derived class puts its fields in the base's tail padding."""
    base, own = scalar(draw, "long") + scalar(draw, "short"), scalar(draw, "int")
    types = f"struct $Tbase {{ «|$Tbase() {{}}» {base.text} }}; struct $T : $Tbase {{ {own.text} }};"
    return crossing(draw, types, base + own)


@breaking(CXX)
def polymorphic_base_changed(draw: Draw) -> Sketch:
    """The base has no data: it only takes the first slots of the vtable."""
    bases = draw.pick("«|: public $Tbase»", "«: public $Tbase|»")
    return Sketch(
        types="struct $API $Tbase { virtual int $Mbase() { return 1; } };"
        f"class $API $T {bases} {{ public: virtual int $Mone(); virtual int $Mtwo(); }};",
        source="int $T::$Mone() { return 2; } int $T::$Mtwo() { return 3; }",
    ) + exported("$T* $F()", "return new $T;", "$T* p = $F(); SHOW(p->$Mone()); SHOW(p->$Mtwo());")


@breaking(CXX)
def polymorphic_base_with_data_changed(draw: Draw) -> Sketch:
    base = f"struct $Tbase {{ virtual int $M() {{ return 1; }} {several(draw).text} }};"
    return _derived(draw, base, draw.pick("«|: public $Tbase»", "«: public $Tbase|»"), Members())


@harmless(CXX)
def empty_base_added(draw: Draw) -> Sketch:
    # The program initialises an aggregate, which the base makes a source break.
    own = scalar(draw, "int") + several(draw)
    types = f"struct $Tbase {{}}; struct $T «|: $Tbase» {{ {own.text} }};"
    return crossing(draw, types, own) + Sketch(main="$T listed = {1};")


@harmless(CXX)
def empty_base_removed(draw: Draw) -> Sketch:
    sketch = _derived(draw, "struct $Tbase {};", "«: public $Tbase|»", Members())
    return sketch + Sketch(main="$Tbase* base = ROOM($T, 1);")


@harmless(CXX)
def fields_moved_to_base(draw: Draw) -> Sketch:
    moved, own = scalar(draw, "long") + scalar(draw, "double"), several(draw)
    types = f"«|struct $Tbase {{ {moved.text} }};» struct $T «|: $Tbase» {{ $T() {{}} «{moved.text}|» {own.text} }};"
    return crossing(draw, types, moved + own)
