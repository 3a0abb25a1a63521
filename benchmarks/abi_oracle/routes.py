"""The ways in which the type `$T` crosses between a program and the library.

Each side has its own `fill` and `show`, compiled with its own idea of the type.
"""

from collections.abc import Sequence

from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.members import Members
from benchmarks.abi_oracle.sketch import Sketch

_FILLED = "$T* p = ROOM($T, 1); fill(p, 1);"
_FILLED_THREE = "$T* p = ROOM($T, 3); for (int i = 0; i < 3; i++) fill(p + i, i);"
_SHOW_THREE = "for (int i = 0; i < 3; i++) show(p + i);"


def _function(signature: str, body: str, main: str, types: str = "", support: str = "") -> Sketch:
    return Sketch(
        api=f"{types} $API {signature};", source=f"{signature} {{ {body} }}", support=support, main=main
    )


_ROUTES = {
    "value": _function(
        "void $Fuse(int $mfirst, $T item, int $mlast)",
        "SHOW($mfirst); show(&item); SHOW($mlast);",
        f"{_FILLED} DIRTY(); $Fuse(3, *p, -4);",
    ),
    "pointer": _function("void $Fuse(const $T* item)", "show(item);", f"{_FILLED} $Fuse(p);"),
    "result": _function(
        "$T $Fuse(int seed)",
        "$T item; fill(&item, seed); return item;",
        "receive();",
        # A frame of its own puts the stack's canary next to the result.
        support="__attribute__((noinline)) static void receive(void) { $T item = $Fuse(2); show(&item); }",
    ),
    "out-parameter": _function(
        "int $Fuse($T* out)", "fill(out, 2); return 0;", "$T* p = ROOM($T, 1); SHOW($Fuse(p)); show(p);"
    ),
    "array": _function(
        "void $Fuse($T items[], size_t total)",
        "for (size_t i = 0; i < total; i++) { show(items + i); fill(items + i, 4); }",
        f"{_FILLED_THREE} $Fuse(p, 3); {_SHOW_THREE}",
    ),
    "handle": _function(
        "void $Fuse($Thandle item)",
        "show(item); fill(item, 2);",
        f"{_FILLED} $Fuse(p); show(p);",
        types="typedef $T* $Thandle;",
    ),
    "nested-field": _function(
        "void $Fuse($Touter* outer)",
        "show(&outer->$minner); SHOW(outer->$mlast); fill(&outer->$minner, 2);",
        "$Touter* o = ROOM($Touter, 1); fill(&o->$minner, 1); o->$mlast = -7; $Fuse(o);"
        "show(&o->$minner); SHOW(o->$mlast);",
        types="typedef struct $Touter { char $mfirst; $T $minner; short $mlast; } $Touter;",
    ),
    "pointer-field": _function(
        "void $Fuse(const $Touter* outer)",
        "for (int i = 0; i < outer->total; i++) show(outer->items + i);",
        f"{_FILLED_THREE} $Touter outer = {{3, p}}; $Fuse(&outer);",
        types="typedef struct { int total; const $T* items; } $Touter;",
    ),
    "callback": _function(
        "void $Fuse($Tcallback callback, void* context)",
        "static $T items[3]; for (int i = 0; i < 3; i++) fill(items + i, i); callback(items, 3, context);",
        "$Fuse(receive, 0);",
        types="typedef void (*$Tcallback)(const $T* items, int total, void* context);",
        support=f"static void receive(const $T* p, int total, void* context) {{ {_SHOW_THREE} }}",
    ),
    "variable": _function(
        "void $Fuse(void)",
        "show(&$Vitem); fill(&$Vitem, 2);",
        "fill(&$Vitem, 1); $Fuse(); show(&$Vitem);",
        types="$API extern $T $Vitem;",
    )
    + Sketch(source="$T $Vitem;"),
}

_CXX_ROUTES = {
    "reference": _function(
        "void $Fuse($T& item)", "show(&item); fill(&item, 2);", f"{_FILLED} $Fuse(*p); show(p);"
    ),
    "method": Sketch(
        api="class $API $Touter { public: void $Muse(const $T& item) const; };",
        source="void $Touter::$Muse(const $T& item) const { show(&item); }",
        main=f"{_FILLED} $Touter().$Muse(*p);",
    ),
    "virtual-method": Sketch(
        api="struct $Touter { virtual void $Muse($T* item) = 0; }; $API $Touter* $Fuse();",
        source="namespace { struct Worker : $Touter { void $Muse($T* item) override"
        "{ show(item); fill(item, 2); } }; } $Touter* $Fuse() { return new Worker; }",
        main=f"{_FILLED} $Fuse()->$Muse(p); show(p);",
    ),
    "base": _function(
        "void $Fuse($Touter& outer)",
        "show(&outer); SHOW(outer.$mlast); fill(&outer, 2);",
        "$Touter* o = ROOM($Touter, 1); fill(o, 1); o->$mlast = -7; $Fuse(*o); show(o); SHOW(o->$mlast);",
        types="struct $Touter : $T { int $mlast; };",
    ),
    "template-argument": _function(
        "void $Fuse($Tview<$T> view)",
        "for (int i = 0; i < view.total; i++) { show(view.items + i); fill(view.items + i, 4); }",
        f"{_FILLED_THREE} $Fuse({{p, 3}}); {_SHOW_THREE}",
        types="template <class Item> struct $Tview { Item* items; int total; };",
    ),
    "std-vector": _function(
        "void $Fuse(const std::vector<$T>& items)",
        "for (int i = 0; i < 3; i++) show(&items[i]);",
        "std::vector<$T> items(3); for (int i = 0; i < 3; i++) fill(&items[i], i); $Fuse(items);",
    )
    + Sketch(includes="#include <vector>"),
}

ROUTES = _ROUTES | _CXX_ROUTES
# Where the library reads what the program left in padding.
READS = tuple(name for name in ROUTES if name not in ("result", "out-parameter", "callback", "std-vector"))
# Where the size alone matters.
STRIDES = ("array", "pointer-field", "callback", "template-argument", "std-vector")
BY_VALUE = ("value", "result")
NOT_AS_BASE = tuple(name for name in ROUTES if name != "base")


def accessors(members: Members) -> str:
    return (
        f"static void fill($T* p, int n) {{ {members.write} }}"
        f"static void show(const $T* p) {{ {members.read} }}"
    )


def crossing(draw: Draw, types: str, members: Members, routes: Sequence[str] = (*ROUTES,)) -> Sketch:
    """`types` defines `$T`, which has these members."""
    route = draw.pick(*(name for name in routes if draw.cxx or name in _ROUTES))
    both = accessors(members)
    return Sketch(types=types, source=both, support=both, route=route) + ROUTES[route]


def record(draw: Draw, members: Members, routes: Sequence[str] = (*ROUTES,)) -> Sketch:
    return crossing(draw, draw.define("$T", members.text), members, routes)
