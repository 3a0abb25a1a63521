"""Edits to a function's parameters and result. In C, the symbol stays the same."""

from dataclasses import replace

from benchmarks.abi_oracle.catalogue.fields import NARROWER, OTHER_FORMAT, OTHER_SIGN, SAME_TYPE, WIDER
from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, exported, harmless
from benchmarks.abi_oracle.draw import SCALARS, Draw
from benchmarks.abi_oracle.sketch import Sketch

# A caller extends a short or an unsigned int in its register, so only these show in a parameter.
_WIDER_IN_REGISTERS = ("int", "long"), ("int32_t", "int64_t"), ("float", "double")


def _call(draw: Draw, declared: str, argument: str, body: str, setup: str = "") -> Sketch:
    """A function with this parameter, and up to two others before it."""
    others = [(draw.pick(*SCALARS), draw.fresh("m")) for _ in range(draw.between(0, 2))]
    parameters = "".join(f"{scalar} {name}, " for scalar, name in others) + declared
    arguments = "".join(f"{draw.value(scalar)}, " for scalar, _ in others) + argument
    shown = "".join(f"SHOW({name});" for _, name in others)
    return exported(f"void $F({parameters})", shown + body, f"{setup} DIRTY(); $F({arguments});")


def _retyped(draw: Draw, *changes: tuple[str, str]) -> Sketch:
    old, new = draw.pick(*changes)
    return _call(draw, f"«{old}|{new}» $mx", draw.value(old), "SHOW($mx);")


def _result(draw: Draw, *changes: tuple[str, str]) -> Sketch:
    old, new = draw.pick(*changes)
    # A conversion at run time would leave the value in the old result's register too.
    body = f"static volatile «{old}|{new}» kept = {draw.value(old)}; return kept;"
    return exported(f"«{old}|{new}» $F(void)", body, "DIRTY(); SHOW($F());")


@breaking(C)
def parameter_appended(draw: Draw) -> Sketch:
    extra = draw.pick("int", "size_t", "double")
    return _call(draw, f"int $mx«|, {extra} $mnew»", "-5", "SHOW($mx); «|if ($mnew) SHOW($mnew);»")


@breaking(C)
def parameter_inserted(draw: Draw) -> Sketch:
    sketch = _call(draw, "«|int $mnew,» long $mx", "-5", "SHOW($mx);")
    return replace(sketch, api=sketch.api.replace("$mnew", draw.pick("$mnew", "")))


@breaking(C)
def parameter_removed(draw: Draw) -> Sketch:
    sketch = _call(draw, "«int $mgone,|» long $mx", "7, -5", "SHOW($mx);")
    return replace(sketch, api=sketch.api.replace("$mgone", draw.pick("$mgone", "")))


@breaking(C)
def last_parameter_removed(draw: Draw) -> Sketch:
    """The program's out-parameter is no longer written."""
    sketch = _call(
        draw, "int $mx«, long* $mout|»", "7, out", "«*$mout = $mx;|»", "long* out = ROOM(long, 1);"
    )
    return sketch + Sketch(main="SHOW(*out);")


@breaking(C)
def parameters_swapped(draw: Draw) -> Sketch:
    declared = "«const char* $ma, size_t $mb|size_t $mb, const char* $ma»"
    return _call(draw, declared, '"text", 4', "puts($ma); SHOW($mb);")


@breaking(C)
def parameter_resized(draw: Draw) -> Sketch:
    return _retyped(draw, *_WIDER_IN_REGISTERS, *NARROWER)


@breaking(C)
def parameter_format_changed(draw: Draw) -> Sketch:
    return _retyped(draw, *OTHER_FORMAT)


@breaking(C)
def parameter_sign_changed(draw: Draw) -> Sketch:
    return _retyped(draw, *OTHER_SIGN)


@breaking(C)
def parameter_storage_changed(draw: Draw) -> Sketch:
    """A long double is passed on the stack, and a double in a register."""
    return _retyped(draw, ("double", "long double"), ("long double", "double"))


@breaking(C)
def stack_parameter_moved(draw: Draw) -> Sketch:
    six = ", ".join(f"long {draw.fresh('m')}" for _ in range(6))
    declared = f"{six}, «long|long double» $mwide, long $mx"
    return _call(draw, declared, "1, 2, 3, 4, 5, 6, 7, -8", "SHOW($mx);")


@breaking(C)
def parameter_pointee_changed(draw: Draw) -> Sketch:
    old, new = draw.pick(*WIDER, *OTHER_FORMAT)
    sketch = _call(draw, f"«{old}|{new}»* $mout", "out", "*$mout = 21;", f"{old}* out = ROOM({old}, 1);")
    return sketch + Sketch(main="SHOW(*out);")


@breaking(C)
def parameter_pointer_level_changed(draw: Draw) -> Sketch:
    stars, argument = draw.pick(("«|*»", "cell"), ("«*|**»", "&cell"), ("«*|»", "&cell"))
    return _call(draw, f"long{stars} $mx", argument, f"SHOW({stars}$mx);", "static long cell = -5;")


@breaking(C)
def parameter_typedef_changed(draw: Draw) -> Sketch:
    old, new = draw.pick(*_WIDER_IN_REGISTERS, *OTHER_FORMAT)
    return Sketch(types=f"typedef «{old}|{new}» $T;") + _call(draw, "$T $mx", draw.value(old), "SHOW($mx);")


@breaking(C)
def parameter_lost_const(draw: Draw) -> Sketch:
    """The new library writes to what the program keeps in read-only memory."""
    body = "«|char kept = $mx[1]; $mx[1] = 0; fflush(stdout); $mx[1] = kept;» puts($mx);"
    return _call(draw, "«const|» char* $mx", "text", body, 'static const char text[] = "text";')


@breaking(C, CXX)
def parameter_became_restrict(draw: Draw) -> Sketch:
    scalar = draw.pick("int", "long")
    signature = f"{scalar} $F({scalar}* «|__restrict» $ma, {scalar}* «|__restrict» $mb)"
    return exported(signature, "*$ma = 1; *$mb = 2; return *$ma;", f"{scalar} cell; SHOW($F(&cell, &cell));")


@breaking(C)
def variadic_changed(draw: Draw) -> Sketch:
    """A float is passed as a double through an ellipsis."""
    taken = "va_list rest; va_start(rest, $mx); double $my = va_arg(rest, double); va_end(rest);"
    declared, body = draw.pick(("«float $my|...»", f"«|{taken}»"), ("«...|float $my»", f"«{taken}|»"))
    return Sketch(includes="#include <stdarg.h>") + _call(
        draw, f"int $mx, {declared}", "1, 2.5f", f"{body} SHOW($my);"
    )


@breaking(CXX)
def mangled_parameter_changed(draw: Draw) -> Sketch:
    if draw.chance(0.5):
        return _retyped(draw, *WIDER, ("long", "long long"))
    defaulted = _call(draw, "int $mx«|, int $mnew»", "-5", "SHOW($mx);")
    return replace(defaulted, api=defaulted.api.replace("$mnew", "$mnew = 0"))


@breaking(CXX)
def c_linkage_parameter_changed(draw: Draw) -> Sketch:
    sketch = _retyped(draw, *_WIDER_IN_REGISTERS, *OTHER_FORMAT)
    return replace(sketch, api=f'extern "C" {sketch.api}')


@breaking(C, CXX)
def callback_signature_changed(draw: Draw) -> Sketch:
    """It is a field, so that no mangled name has it."""
    parameters, arguments = draw.pick(("«int|double» x", "6"), ("«|void* context,» int x", "«|hooks,» 6"))
    return Sketch(
        types=draw.define("$T", f"int $mversion; void (*$mhook)({parameters});"),
        support="static void hook(int x) { SHOW(x); }",
    ) + exported("void $F($T* hooks)", f"hooks->$mhook({arguments});", "$T hooks = {1, hook}; $F(&hooks);")


@breaking(C, CXX)
def result_narrowed(draw: Draw) -> Sketch:
    return _result(draw, *NARROWER)


@breaking(C, CXX)
def result_widened(draw: Draw) -> Sketch:
    """The function gives a size, or the most that its type holds."""
    old, new, most = draw.pick(("int", "long", "INT32_MAX"), ("uint32_t", "size_t", "UINT32_MAX"))
    body = f"«if ($mx > {most}) return {most};|» return $mx;"
    return exported(f"«{old}|{new}» $F(long $mx)", body, "SHOW($F(5000000000));")


@breaking(C, CXX)
def result_format_changed(draw: Draw) -> Sketch:
    return _result(draw, *OTHER_FORMAT, ("double", "long double"))


@breaking(C, CXX)
def result_became_void(draw: Draw) -> Sketch:
    old = draw.pick("int", "long", "double")
    return exported(f"«{old}|void» $F(int $mx)", f"SHOW($mx); «return {draw.value(old)};|»", "SHOW($F(1));")


@breaking(C, CXX)
def result_pointee_changed(draw: Draw) -> Sketch:
    element = "«{}|{}»".format(*draw.pick(*WIDER, *OTHER_FORMAT))
    body = f"static const {element} cells[] = {{11, 22, 33}}; return cells;"
    return exported(f"const {element}* $F(void)", body, "SHOW($F()[1]);")


@breaking(C, CXX)
def result_pointer_level_changed(draw: Draw) -> Sketch:
    stars, value = draw.pick(("«|*»", "«cell|&cell»"), ("«*|»", "«&cell|cell»"))
    return exported(f"long{stars} $F(void)", f"static long cell = -5; return {value};", f"SHOW({stars}$F());")


@breaking(C, CXX)
def result_became_const(draw: Draw) -> Sketch:
    """The program writes to what is now read-only memory."""
    element = f"«|const» {draw.pick('char', 'int')}"
    body = f"static {element} cells[] = {{1, 2}}; return cells;"
    return exported(f"{element}* $F(void)", body, "$F()[0] = 9; SHOW($F()[0]);")


@harmless(C, CXX)
def parameter_renamed(draw: Draw) -> Sketch:
    return _call(draw, "int «$mold|$mnew»", "-5", "SHOW(«$mold|$mnew»);")


@harmless(C, CXX)
def parameter_respelled(draw: Draw) -> Sketch:
    if draw.chance(0.6):
        return _retyped(draw, *SAME_TYPE)
    declared = draw.pick("«const int* $mx|const int $mx[]»", "«const int|int const»* $mx")
    return _call(draw, declared, "cells", "SHOW($mx[1]);", "int cells[] = {1, -2};")


@harmless(C, CXX)
def parameter_qualifier_changed(draw: Draw) -> Sketch:
    qualifier = draw.pick("«|const»", "«const|»", "«volatile|»", "«__restrict|»")
    return _call(draw, f"int* {qualifier} $mx", "&cell", "SHOW(*$mx);", "int cell = -5;")


@harmless(C)
def parameter_register_changed(draw: Draw) -> Sketch:
    """Only the definition has the keyword, since C++17 rejects it in a header."""
    sketch, keyword = _call(draw, "long $mx", "-5", "SHOW($mx);"), draw.pick("«|register»", "«register|»")
    return replace(sketch, source=sketch.source.replace("long $mx", f"{keyword} long $mx"))


@harmless(C)
def parameter_gained_const(draw: Draw) -> Sketch:
    return _call(draw, "«|const» char* $mx", "text", "puts($mx);", 'char text[] = "text";')


@harmless(C)
def void_pointer_given_type(draw: Draw) -> Sketch:
    """The program passes a pointer of another type, which the new header rejects."""
    use = _call(draw, "«void|$T»* $mx", "&cell", "SHOW(*(long*)$mx);", "long cell = -5;")
    return Sketch(types="typedef struct $T { long $ma; } $T;") + use


@harmless(C, CXX)
def typedef_renamed(draw: Draw) -> Sketch:
    """The old name stays, as an alias."""
    types = "«typedef long $Told;|typedef long $Tnew; typedef $Tnew $Told;»"
    return Sketch(types=types) + _call(draw, "«$Told|$Tnew» $mx", "($Told)-5", "SHOW($mx);")


@harmless(C, CXX)
def result_respelled(draw: Draw) -> Sketch:
    return _result(draw, *SAME_TYPE)


@harmless(C, CXX)
def result_added(draw: Draw) -> Sketch:
    return exported(f"«void|{draw.pick('int', 'size_t')}» $F(int $mx)", "SHOW($mx); «|return 0;»", "$F(-5);")


@harmless(C, CXX)
def result_qualifier_changed(draw: Draw) -> Sketch:
    qualifier = draw.pick("«const|»", "«|volatile»")
    main = "const int* cell = $F(); SHOW(*cell);"
    return exported(f"{qualifier} int* $F(void)", "static int cell = -5; return &cell;", main)


@harmless(C, CXX)
def function_attribute_added(draw: Draw) -> Sketch:
    attribute = draw.pick("nonnull", "nothrow", "cold", "deprecated")
    sketch = _call(draw, "const char* $mx", '"text"', "puts($mx);")
    return replace(sketch, api=f"«|__attribute__(({attribute}))» {sketch.api}")


def _defaulted(draw: Draw, default: str, argument: str) -> Sketch:
    sketch = _call(draw, "int $mx, int $my", argument, "SHOW($mx); SHOW($my);")
    return replace(sketch, api=sketch.api.replace("$my", f"$my {default}"))


@harmless(CXX)
def default_argument_changed(draw: Draw) -> Sketch:
    return _defaulted(draw, "= «4|8»", "1")


@harmless(CXX)
def default_argument_added_or_removed(draw: Draw) -> Sketch:
    return _defaulted(draw, *draw.pick(("«= 4|»", "1"), ("«|= 4»", "1, 2")))
