"""Edits to exported data. A program has its own copy of such a variable, which the library then uses too."""

from dataclasses import replace

from benchmarks.abi_oracle.catalogue.fields import NARROWER, OTHER_FORMAT, SAME_TYPE, WIDER
from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, exported, harmless
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.sketch import Sketch


def _variable(draw: Draw, old: str, spelled: str, update: str = "$V = 21;") -> Sketch:
    """Each side reads what the other wrote."""
    return Sketch(api=f"$API extern {spelled} $V;", source=f"{spelled} $V = {draw.value(old)};") + exported(
        "void $F(void)", f"SHOW($V); {update}", f"SHOW($V); $V = {draw.value(old)}; $F(); SHOW($V);"
    )


def _retyped(draw: Draw, *changes: tuple[str, str]) -> Sketch:
    old, new = draw.pick(*changes)
    return _variable(draw, old, f"«{old}|{new}»")


def _table(draw: Draw, declared: str, defined: str) -> Sketch:
    element = draw.pick("int", "double", "uint16_t")
    last = "$V[sizeof $V / sizeof *$V - 1]"
    return Sketch(
        api=f"$API extern {element} $V[{declared}];", source=f"{element} $V[{defined}] = {{1, 2, 3}};"
    ) + exported("void $F(void)", f"SHOW($V[1]); {last} = 9; SHOW({last});", "$V[1] = 7; $F(); SHOW($V[2]);")


@breaking(C, CXX)
def variable_resized(draw: Draw) -> Sketch:
    return _retyped(draw, *WIDER, *NARROWER)


@breaking(C, CXX)
def variable_format_changed(draw: Draw) -> Sketch:
    return _retyped(draw, *OTHER_FORMAT)


@breaking(C, CXX)
def exported_array_grown(draw: Draw) -> Sketch:
    bound = f"«4|{draw.between(5, 64)}»"
    return _table(draw, draw.pick(bound, ""), bound)


@breaking(C, CXX)
def variable_became_const(draw: Draw) -> Sketch:
    scalar = draw.pick("int", "long", "double")
    return _variable(draw, scalar, f"«|const» {scalar}", "")


@breaking(C, CXX)
def variable_became_non_const(draw: Draw) -> Sketch:
    """The program's copy is in read-only memory, and the new library writes to it."""
    spelled = f"«const|» {draw.pick('int', 'long')}"
    return Sketch(api=f"$API extern {spelled} $V;", source=f"{spelled} $V = 6;") + exported(
        "void $F(int $mx)", "«|$V = $mx;»", "$F(6); SHOW($V);"
    )


@breaking(C, CXX)
def thread_local_changed(draw: Draw) -> Sketch:
    return _variable(draw, "int", f"{draw.pick('«|__thread»', '«__thread|»')} int")


@breaking(C)
def variable_became_protected(draw: Draw) -> Sketch:
    """The library then uses its own variable, and not the program's copy."""
    return _variable(draw, "long", "long") + Sketch(source='«|__asm__(".protected $V");»')


@breaking(C, CXX)
def variable_removed(draw: Draw) -> Sketch:
    scalar = draw.pick("int", "double")
    return Sketch(api=f"«$API extern {scalar} $V;|»", source=f"«|static» {scalar} $V = 6;", main="SHOW($V);")


@breaking(C)
def variable_became_function(draw: Draw) -> Sketch:
    value = draw.value("int")
    return Sketch(
        api="$API extern int $V«|(void)»;",
        source=f"int $V« = {value};|(void) {{ return 1; }}»",
        main="SHOW($V);",
    )


@breaking(C)
def function_became_pointer(draw: Draw) -> Sketch:
    """The program's source stays valid."""
    body = f"{{ return x + {draw.between(1, 99)}; }}"
    return Sketch(
        api="$API extern int «$F|(*$F)»(int x);",
        source=f"«int $F(int x) {body}|static int chosen(int x) {body} int (*$F)(int) = chosen;»",
        main="SHOW($F(1));",
    )


@breaking(CXX)
def static_member_retyped(draw: Draw) -> Sketch:
    old, new = draw.pick(*WIDER, *OTHER_FORMAT)
    return Sketch(
        types=f"struct $API $T {{ static «{old}|{new}» $V; }};",
        source=f"«{old}|{new}» $T::$V = {draw.value(old)};",
        main="SHOW($T::$V);",
    )


@breaking(CXX)
def static_member_removed(draw: Draw) -> Sketch:
    return Sketch(
        types="struct $API $T { int $ma; «static long $V;|» };",
        source=f"«long $T::$V = {draw.value('long')};|»",
        main="SHOW($T::$V);",
    )


@harmless(C, CXX)
def variable_respelled(draw: Draw) -> Sketch:
    return _retyped(draw, *SAME_TYPE)


@harmless(C, CXX)
def variable_became_volatile(draw: Draw) -> Sketch:
    return _variable(draw, "int", "«|volatile» int")


@harmless(C, CXX)
def variable_added(draw: Draw) -> Sketch:
    return Sketch(api="«|$API extern int $Vnew;»", source="«|int $Vnew = 1;»") + _variable(draw, "int", "int")


@harmless(C, CXX)
def exported_array_bound_stated(draw: Draw) -> Sketch:
    length = draw.between(4, 16)
    return _table(draw, f"«|{length}»", str(length))


@harmless(C, CXX)
def variable_left_bss(draw: Draw) -> Sketch:
    """It gains an initial value, which the program overwrites before any use."""
    sketch = _variable(draw, "long", "long")
    defined = sketch.source.partition("\n")[2]
    return replace(sketch, source=f"long $V«| = 3»;\n{defined}", main="$V = -5; $F(); SHOW($V);")
