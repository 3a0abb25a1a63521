"""Edits to which symbols a library exports, their binding and visibility, their versions and its SONAME."""

from dataclasses import replace

from benchmarks.abi_oracle.catalogue.kind import CXX, C, breaking, exported, harmless
from benchmarks.abi_oracle.draw import SCALARS, Draw
from benchmarks.abi_oracle.members import added, among, several
from benchmarks.abi_oracle.routes import record
from benchmarks.abi_oracle.sketch import Sketch

_VISIBLE = '__attribute__((visibility("default")))'
_CALL = "SHOW($F(5));"
_ALL = "${LIB}_1 { global: *; };"


def _function(draw: Draw, name: str = "$F") -> Sketch:
    scalar = draw.pick(*SCALARS)
    return exported(f"{scalar} {name}({scalar} $mx)", f"return $mx + {draw.between(1, 99)};", _CALL)


@breaking(C, CXX)
def function_removed(draw: Draw) -> Sketch:
    sketch = _function(draw)
    return replace(sketch, api=f"«{sketch.api}|»", source=f"«{sketch.source}|»")


@breaking(C, CXX)
def definition_lost(draw: Draw) -> Sketch:
    sketch = _function(draw)
    return replace(sketch, source=f"«{sketch.source}|»")


@breaking(C, CXX)
def function_became_inline(draw: Draw) -> Sketch:
    sketch = _function(draw)
    return replace(sketch, api=f"«{sketch.api}|static inline {sketch.source}»", source=f"«{sketch.source}|»")


@breaking(C)
def function_renamed_behind_macro(draw: Draw) -> Sketch:
    return Sketch(config="«|#define $F ${F}_v2»") + _function(draw)


@breaking(C, CXX)
def function_hidden(draw: Draw) -> Sketch:
    sketch = _function(draw)
    return replace(sketch, api=sketch.api.replace("$API", '«$API|__attribute__((visibility("hidden")))»'))


@breaking(C)
def function_made_local(draw: Draw) -> Sketch:
    return _function(draw) + Sketch(versions="«|{ local: $F; };»")


@breaking(CXX)
def linkage_changed(draw: Draw) -> Sketch:
    sketch = _function(draw)
    return replace(sketch, api=draw.pick('«extern "C"|» ', '«|extern "C"» ') + sketch.api)


@breaking(CXX)
def mangled_scope_changed(draw: Draw) -> Sketch:
    sketch = _function(draw)
    if draw.chance(0.4):
        return replace(sketch, api=f'«|__attribute__((abi_tag("v2")))» {sketch.api}')
    scope = "inline namespace «abi1|abi2»"
    return replace(sketch, api=f"{scope} {{ {sketch.api} }}", source=f"{scope} {{ {sketch.source} }}")


@breaking(CXX)
def explicit_instantiation_removed(draw: Draw) -> Sketch:
    scalar = draw.pick("int", "double")
    return Sketch(
        api="template <class U> $API U $F(U x);",
        source="template <class U> U $F(U x) { return x + 1; } template $API long $F<long>(long);"
        f"«template $API {scalar} $F<{scalar}>({scalar});|»",
        main=f"SHOW($F<{scalar}>(5));",
    )


def _alias(draw: Draw, marks: str, main: str) -> Sketch:
    return exported("int $F(int x)", f"return x + {draw.between(1, 99)};", main) + Sketch(
        api=marks.format("$API int $Falias(int x);"),
        source=marks.format('int $Falias(int x) __attribute__((alias("$F")));'),
    )


@breaking(C)
def alias_removed(draw: Draw) -> Sketch:
    return _alias(draw, "«{}|»", "SHOW($Falias(5));")


@breaking(C, CXX)
def version_node_renamed(draw: Draw) -> Sketch:
    return _function(draw) + Sketch(versions="${LIB}_«1.0|1.1» { global: *; };")


@breaking(C)
def symbol_moved_to_new_version(draw: Draw) -> Sketch:
    return _function(draw) + Sketch(versions=f"{_ALL} «|${{LIB}}_2 {{ global: $F; }} ${{LIB}}_1;»")


@breaking(C, CXX)
def versions_dropped(draw: Draw) -> Sketch:
    return _function(draw) + Sketch(versions=f"«{_ALL}|»")


@harmless(C, CXX)
def function_added(draw: Draw) -> Sketch:
    extra = _function(draw, "$Fnew")
    return _function(draw) + Sketch(api=f"«|{extra.api}»", source=f"«|{extra.source}»")


@harmless(C)
def alias_added(draw: Draw) -> Sketch:
    return _alias(draw, "«|{}»", _CALL)


@harmless(C, CXX)
def binding_changed(draw: Draw) -> Sketch:
    sketch, weak = _function(draw), draw.pick("«|__attribute__((weak))»", "«__attribute__((weak))|»")
    return replace(sketch, source=f"{weak} {sketch.source}")


@harmless(C)
def function_became_protected(draw: Draw) -> Sketch:
    return _function(draw) + Sketch(source='«|__asm__(".protected $F");»')


@harmless(C)
def function_became_indirect(draw: Draw) -> Sketch:
    body = f"{{ return x + {draw.between(1, 99)}; }}"
    indirect = (
        f"static int chosen(int x) {body} __attribute__((used)) static void* choose(void) {{ return chosen; }}"
        'int $F(int x) __attribute__((ifunc("choose")));'
    )
    return Sketch(api="$API int $F(int x);", source=f"«int $F(int x) {body}|{indirect}»", main=_CALL)


@harmless(C, CXX)
def versions_introduced(draw: Draw) -> Sketch:
    return _function(draw) + Sketch(versions=f"«|{_ALL}»")


@harmless(C)
def version_node_added(draw: Draw) -> Sketch:
    return function_added(draw) + Sketch(versions=f"{_ALL} «|${{LIB}}_2 {{ global: $Fnew; }} ${{LIB}}_1;»")


def _compat(declared: str, kept: str, current: str, main: str) -> Sketch:
    """`kept` and `current` define `$Fold` and `$Fnew`, which are the two versions of `$F`."""
    versions = '__asm__(".symver $Fold, $F@${LIB}_1"); __asm__(".symver $Fnew, $F@@${LIB}_2");'
    return Sketch(
        api=f"$API {declared};",
        source=f"«{kept.replace('$Fold', '$F')}|{_VISIBLE} {kept} {_VISIBLE} {current} {versions}»",
        versions=f"{_ALL} «|${{LIB}}_2 {{ global: $F; local: $Fold; $Fnew; }} ${{LIB}}_1;»",
        main=main,
    )


@harmless(C)
def compat_symbol_keeps_signature(draw: Draw) -> Sketch:
    new = draw.pick("double", "long")
    kept, current = "void $Fold(int x) { SHOW(x); }", f"void $Fnew({new} x) {{ SHOW(x); }}"
    return _compat(f"void $F(«int|{new}» x)", kept, current, "$F(-5);")


@harmless(C)
def compat_symbol_keeps_layout(draw: Draw) -> Sketch:
    old, extra = several(draw, 2, 3), added(draw, "long")
    return Sketch(
        types=draw.define("$T", (old + extra).text), source=f"struct before {{ {old.text} }};"
    ) + _compat(
        "void $F($T* p, int n)",
        f"void $Fold(«$T|struct before»* p, int n) {{ {old.write} }}",
        f"void $Fnew($T* p, int n) {{ {(old + extra).write} }}",
        f"$T* p = ROOM($T, 1); $F(p, 2); {old.read}",
    )


@harmless(C, CXX)
def symbol_kept_without_declaration(draw: Draw) -> Sketch:
    sketch = _function(draw)
    return replace(sketch, api=f"«{sketch.api}|»", source=f"{_VISIBLE} {sketch.source}")


@harmless(C, CXX)
def undeclared_symbol_removed(draw: Draw) -> Sketch:
    """It was exported by accident, and no header offers it."""
    leaked = f"«{_VISIBLE}|static» int ${{lib}}_internal_step(int x) {{ return x + 1; }}"
    return Sketch(source=leaked) + _function(draw)


@harmless(CXX)
def inline_copy_no_longer_emitted(draw: Draw) -> Sketch:
    """A program has its own copy of an inline function or a template's instance."""
    head = draw.pick("inline int $Fhelp(int x)", "template <class U> U $Fhelp(U x)")
    emitted = "«int (*volatile help)(int) = $Fhelp; return help(x);|return x * 2;»"
    return Sketch(api=f"{head.replace('int $F', '$API int $F')} {{ return x * 2; }}") + exported(
        "int $F(int x)", emitted, f"{_CALL} SHOW($Fhelp(4));"
    )


@harmless(C, CXX)
def layout_changed_under_new_soname(draw: Draw) -> Sketch:
    return record(draw, among(draw, added(draw, "long"))) + Sketch(soname="«1|2»")


@harmless(C, CXX)
def function_removed_under_new_soname(draw: Draw) -> Sketch:
    return function_removed(draw) + Sketch(soname="«1|2»")
