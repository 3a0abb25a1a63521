"""Thirty macros that each expand the one before twice, so that the last stands for a thousand million."""

from benchmarks.growth.case import Case, each

_COUNT = 31
_UNREADABLE = {"header-unreadable": 1, "gaps": 1}


def _case(first: str, step: str, use: str, expected: dict[str, int], consumer: bool = False) -> Case:
    text = f"#define {first}\n{each(_COUNT, f'#define {step}', 1)}{use}\n"
    own = {"main.cpp": f"#include <lib/api.h>\nint use() {{ return gone(); }}\n{text}"} if consumer else {}
    before = "" if consumer else text
    return Case({"lib/api.h": f"int gone();\n{before}"}, {"lib/api.h": before}, expected, own)


def _changed_at_the_root(root: str, step: str, last: str) -> Case:
    """No macro need be expanded in a declaration, but a comparison may follow them all."""
    old, new = (f"{root % number}\n{each(_COUNT, step, 1)}{last}\n" for number in (1, 2))
    return Case({"lib/api.h": f"int gone();\n{old}"}, {"lib/api.h": new}, {"declaration-removed": 1})


ENDLESS = {
    "doubling-changed-macros": _changed_at_the_root(
        "#define M0 %d", "#define M#N (M#B + M#B)", "enum { a = M30 };"
    ),
    "doubling-changed-constants": _changed_at_the_root(
        "const long c0 = %d;", "const long c#N = c#B + c#B;", ""
    ),
    "doubling-changed-aliases": _changed_at_the_root(
        "template <class A, class B> struct Two {}; struct S1 {}; struct S2 {}; using A0 = S%d;",
        "using A#N = Two<A#B, A#B>; void f#N(A#N);",
        "",
    ),
    "doubling-changed-fields": _changed_at_the_root(
        "struct C0 { int a[%d]; };", "struct C#N { C#B a, b; };", ""
    ),
    "doubling-deprecations": _changed_at_the_root(
        '#define M0 _Pragma("GCC warning \\"deprecated %d\\"")', "#define M#N M#B M#B", ""
    ),
    "doubling": _case("M0 ;", "M#N ; M#B M#B", "M30", _UNREADABLE),
    "doubling-declarations": _case("M0 int f();", "M#N M#B M#B", "M30", _UNREADABLE),
    "doubling-nothing": _case("M0", "M#N M#B M#B", "M30 int f();", _UNREADABLE),
    "doubling-calls": _case("M0(x) x;", "M#N(x) M#B(x) M#B(x)", "M30(int a)", _UNREADABLE),
    "doubling-arguments": _case("M0(x) x x", "M#N(x) M#B(M#B(x))", "M30(;)", _UNREADABLE),
    "doubling-in-a-class": _case("M0 ;", "M#N ; M#B M#B", "struct S { M30 };", _UNREADABLE),
    "doubling-in-an-enum": _case("M0", "M#N M#B M#B", "enum E { M30 a };", _UNREADABLE),
    # What follows is read all the same. A condition that cannot be worked out may hold, and a value stays as written.
    "doubling-in-if": _case("M0 1", "M#N M#B + M#B", "#if M30\nint f();\n#endif", {"declaration-removed": 1}),
    "doubling-values": _case("M0 1", "M#N (M#B + M#B)", "int f(int = M30);", {"declaration-removed": 1}),
    "doubling-in-a-consumer": _case(
        "M0 1", "M#N M#B + M#B", "#if M30\n#endif\nint a = M30;", {"broken": 1}, True
    ),
}
