"""Headers still compile as C, and still link when two files include them. One header is one case."""

import subprocess
from dataclasses import replace

import pytest

from hipship import AuditOptions, Depth, audit
from tests.checks.test_cases import assert_typed
from tests.support.packaging import write_tree

STATIC, COMPILE = AuditOptions(), AuditOptions(depth=Depth.COMPILE, targets=("host",))
OPEN, CLOSE = '#ifdef __cplusplus\nextern "C" {\n#endif\n', "#ifdef __cplusplus\n}\n#endif\n"
POINT = "struct point { int x; };\n"
ONE = "int one(void) { return 1; }"


def c(code, before=""):
    return f"#pragma once\n{before}\n{OPEN}{code}\n{CLOSE}"


def cxx_only(code):
    return f"#ifdef __cplusplus\n{code}\n#endif\n"


# The new header, and what the text shows of it. The old one is c("int f(int a);").
NOT_C = {
    "default": (c("int f(int a = 0);"), "a default argument"),
    "reference": (c("int f(int a); int g(const int& a);"), "a reference parameter"),
    "callback": (c("int f(int a); typedef void (*cb)(int& a);"), "a reference parameter"),
    "overload": (c("int f(int a);") + "int f(double a);", "an overload of f"),
    "template": (c("int f(int a);") + "template <int N> int g();", "a template"),
    "namespace": (c("int f(int a);") + "namespace lib { int g(); }", "a namespace"),
    "bool": (c("int f(int a); bool g(void);"), "bool without"),
    "bool_field": (c("int f(int a); struct s { bool on; };", "#include <stddef.h>"), "bool without"),
    "tag": (c(f"{POINT}int f(int a); int g(const point* p);"), "point without"),
    "initialiser": (c("int f(int a); struct s { int x = 1; };"), "a default member initialiser"),
    "method": (c("int f(int a); struct s { int x; int get() const; };"), "a member function"),
    "include": (c("int f(int a);", "#include <cstddef>"), "<cstddef>"),
    "switched_on": (
        c("int f(int a);", "#define LIB_NEW 1") + "#if LIB_NEW\nnamespace lib {}\n#endif",
        "a namespace",
    ),
    "unguarded": ('extern "C" {\nint f(int a);\n}', 'extern "C"'),
    "by_macro": (c("int f(int a OR(0));", "#define OR(value) = value"), None),
}
STILL_C = {
    "guarded": c("int f(int a);") + cxx_only("namespace lib { template <class T> bool g(T& a, int b = 0); }"),
    "guarded_piece": c(f"int f(int a\n{cxx_only('= 0')});"),
    "guarded_macro": c(
        "int f(int a OR(0));", "#ifdef __cplusplus\n#define OR(v) = v\n#else\n#define OR(v)\n#endif"
    ),
    "stdbool": c("int f(int a); bool g(void);", "#ifndef __cplusplus\n#include <stdbool.h>\n#endif"),
    "typedef": c(
        f"{POINT}#ifndef __cplusplus\ntypedef struct point point;\n#endif\nint f(int a); point* g(void);"
    ),
    "named_as_tag": c(
        f"{POINT}int f(int a); static inline int g(int point) {{ point * 2; return point & 1; }}"
    ),
    "members": c("int f(int a); struct s { int (*cb)(int); int bits : 2; enum { A = 1 } e; };"),
    "again": c("int f(int a); int f(const signed b); int g(int a[2]); int g(int* a);"),
}
MANGLED = {
    "block": (c("int f(int a);"), "int f(int a);"),
    "left": (c("int f(int a); int g(void);"), c("int g(void);") + "int f(int a);"),
    "outside_macro": ("#include <stdio.h>\n__BEGIN_DECLS\nint f(int a);\n__END_DECLS\n", "int f(int a);"),
}
STILL_UNMANGLED = {
    "to_macro": "#include <stdio.h>\n__BEGIN_DECLS\nint f(int a);\n__END_DECLS\n",
    "to_own_macro": '#ifndef __cplusplus\n#define API\n#else\n#define API extern "C"\n#endif\nAPI int f(int a);',
}
# Old, new, and whether the text shows it. `one` is given the name of the case.
TWICE = {
    "function.hpp": (f"inline {ONE}", ONE, True),
    "static.hpp": (f"static {ONE}", f"[[nodiscard]] {ONE}", True),
    "exported.hpp": ("", f'#define VISIBLE __attribute__((visibility("default")))\nVISIBLE {ONE}', True),
    "macro.hpp": (f"#define INL inline\nINL {ONE}", f"#define INL\nINL {ONE}", True),
    "variable.hpp": ("inline int one = 1;", "int one = 1;", True),
    "pointer.hpp": ('const char* const one = "";', 'const char* one = "";', True),
    "object.hpp": ("struct S {}; static S one;", "struct S {}; S one;", True),
    "member.hpp": (
        "struct S { int one() { return 1; } };",
        "struct S { int one(); };\nint S::one() { return 1; }",
        True,
    ),
    "special.hpp": (
        "template <class T> int one();",
        "template <class T> int one();\ntemplate <> int one<int>() { return 1; }",
        True,
    ),
    "branch.hpp": (
        f"inline {ONE}",
        f"#ifdef __GNUC__\n#define PICK\n#else\n#define PICK inline\n#endif\nPICK {ONE}",
        True,
    ),
    "aliased.hpp": ("using Count = int; static Count one;", "using Count = int; Count one;", False),
    "tentative.h": (c("extern int one;"), c("int one;"), True),
    "constant.h": (c("static const int one = 1;"), c("const int one = 1;"), True),
    "external.h": (c(f"static inline {ONE}"), c(f"extern inline {ONE}"), True),
    "prototype.h": (c(f"static inline {ONE}"), c(f"int one(void);\ninline {ONE}"), True),
}
ONCE = {
    "constexpr.hpp": f"constexpr {ONE}",
    "enum.hpp": f"inline {ONE}\n#define BASE(type) : type\nenum Mode BASE(char) {{ fast }};",
    "unnamed.hpp": f"namespace {{ {ONE} }}",
    "declared.hpp": f"inline int one(void);\n{ONE}",
    "weak.hpp": f"__attribute__((weak)) {ONE}",
    "const.hpp": f"inline {ONE} const int two = 2; using Fixed = const int; Fixed three = 3;",
    "picked.hpp": f"#ifdef _MSC_VER\n#define CHOSEN\n#else\n#define CHOSEN inline\n#endif\nCHOSEN {ONE}",
    "implementation.hpp": f"inline {ONE}\n#ifdef LIB_IMPLEMENTATION\nint two() {{ return 2; }}\n#endif",
    "templated.hpp": f"inline {ONE}\ntemplate <class T> struct S {{ int f(); }};\n"
    f"template <class T> int S<T>::f() {{ return 1; }}",
}


def named(header, code):
    return code.replace("one", f"one_{header.partition('.')[0]}")


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    old = {f"{name}.h": c("int f(int a);") for name in (*NOT_C, *STILL_C, *STILL_UNMANGLED)}
    new = {f"{name}.h": text for name, (text, _) in NOT_C.items()}
    new |= {f"{name}.h": text for name, text in (STILL_C | STILL_UNMANGLED).items()}
    for name, (before, after) in MANGLED.items():
        old[f"{name}.h"], new[f"{name}.h"] = before, after
    for name, (before, after, _) in TWICE.items():
        old[name], new[name] = named(name, before), named(name, after)
    for name, after in ONCE.items():
        old[name], new[name] = named(name, f"inline {ONE}"), named(name, after)
    pairs = {
        "umbrella.h": ('#include "default.h"',) * 2,
        "types.h": (c("typedef int id;", "#include <stdbool.h>"), c("typedef int id;")),
        "part.h": (c("int part(void);"), "int part(void);"),
        "whole.h": (c("") + '#include "part.h"',) * 2,
        "inner.h": (c("int inner(void);"), "int inner(void);"),
        "outer.h": (c('#include "inner.h"'),) * 2,
        "flag.h": (c("bool on(void);", '#include "types.h"'),) * 2,
        "never_c.h": ("namespace lib { int f(int a); }", "namespace lib { int f(int a = 0); }"),
        "never_c_by_default.h": (
            '#if !LIB_RTC\nextern "C" int f(int a);\n#endif',
            'extern "C" int f(int a);',
        ),
        "version.h": (
            "#define LIB_MAJOR 1",
            "#define LIB_MAJOR 1\nnamespace lib { constexpr int major = 1; }",
        ),
        "rotten.hpp": ("int rotten() { return 1; }", "int rotten() { return 1; } int worse() { return 2; }"),
        "bare.h": (c("static inline int bare(void) { return 1; }"), c("inline int bare(void) { return 1; }")),
    }
    for name, (before, after) in pairs.items():
        old[name], new[name] = before, after
    folder = tmp_path_factory.mktemp("pair")
    return [
        write_tree(folder / side, {f"include/lib/{name}": f"{text}\n" for name, text in files.items()})
        for side, files in (("old", old), ("new", new))
    ]


@pytest.fixture(scope="module", params=[STATIC, COMPILE], ids=["static", "compile"])
def report(request, sides):
    return audit(*sides, request.param)


def breaks(report, kind):
    found = (f for f in report.findings if f.kind == kind and f.severity != "info")
    return {f.subject.removeprefix("lib/"): f for f in found}


def test_the_cases_are_what_a_c_compiler_says(sides):
    def compiles(name):
        command = ["gcc", "-std=gnu17", "-fsyntax-only", "-x", "c", sides[1] / f"include/lib/{name}.h"]
        return subprocess.run(command, capture_output=True).returncode == 0

    assert set(filter(compiles, (*NOT_C, *STILL_C))) == set(STILL_C)


def test_headers_that_are_no_longer_c(report):
    found = breaks(report, "header-not-c")
    shown = {f"{name}.h": what for name, (_, what) in NOT_C.items() if what or report.depth is Depth.COMPILE}
    assert set(found) == {*shown, "umbrella.h", "flag.h"}
    assert found["umbrella.h"].caused_by == found["default.h"].id
    if report.depth is Depth.STATIC:
        assert [name for name, what in shown.items() if what not in found[name].message] == []
    assert_typed(report)


def test_lost_c_linkage(report):
    found = breaks(report, "c-linkage-lost")
    expected = {f"{name}.h": ["f"] for name in MANGLED} | {"part.h": ["part"]}
    # The text cannot tell whether inner.h is meant to be included by itself.
    expected |= {"inner.h": ["inner"]} if report.depth is Depth.COMPILE else {}
    assert {name: f.details["mangled"] for name, f in found.items()} == expected
    if report.depth is Depth.COMPILE:
        assert {f.details["proof"] for f in found.values()} == {"confirmed"}


def test_definitions_that_two_files_cannot_share(report):
    found = breaks(report, "definition-not-inline").values()
    expected = {name for name, (_, _, is_shown) in TWICE.items() if is_shown or report.depth is Depth.COMPILE}
    assert {f.details["header"].removeprefix("lib/") for f in found} == expected
    assert {f.severity for f in found} == {"break"}
    assert all(("error" in f.details) is (report.depth is Depth.COMPILE) for f in found)


def test_a_header_that_did_not_link_before_is_only_noted(report):
    assert [f.severity for f in report.findings if f.subject in ("rotten", "worse")] == ["info"]


def test_a_c_inline_function_needs_a_symbol(report):
    found = breaks(report, "inline-not-defined")
    assert {name: f.severity for name, f in found.items()} == {"bare": "break"}
    assert ("bare'" in found["bare"].details.get("error", "")) is (report.depth is Depth.COMPILE)


def test_a_library_may_define_a_c_inline_function(tmp_path):
    old = write_tree(tmp_path / "old", {"include/a.h": c(f"static inline {ONE}")})
    new = write_tree(tmp_path / "new", {"include/a.h": c(f"inline {ONE}"), "lib/a.c": ONE})
    subprocess.run(["gcc", "-shared", "-fPIC", "a.c", "-o", "liba.so"], cwd=new / "lib", check=True)
    assert breaks(audit(old, new), "inline-not-defined") == {}


@pytest.mark.parametrize(
    ("when", "check"),
    [
        ('"-x c++"*-I*/source', "headers-compile"),
        ('"-x c "*-I*/source', "headers-c"),
        ('" -c "*', "headers-link"),
        ("-nostdlib*", "headers-link"),
    ],
)
def test_a_killed_compiler_gives_no_result(tmp_path, monkeypatch, when, check):
    """GCC's driver ends with the status of an ordinary error when its compiler proper is killed."""
    script = f"""#!/bin/sh
for last; do :; done
case "$*" in *{when})
    case "$last" in */source) grep -q "lib/a.h\\|marker" "$last" || exec /usr/bin/g++ "$@";; esac
    echo "g++: fatal error: Killed signal terminated program cc1plus" >&2; exit 1;;
esac
exec /usr/bin/g++ "$@"
"""
    compiler = write_tree(tmp_path / "tools", {"bin/g++": script}) / "bin/g++"
    compiler.chmod(0o755)
    fine = {f"include/lib/fine{number}.hpp": f"struct Fine{number};" for number in range(3)}
    old = write_tree(tmp_path / "old", {**fine, "include/lib/a.h": c("int f(int a);")})
    new = write_tree(
        tmp_path / "new", {**fine, "include/lib/a.h": c(f"int f(int a);\n__attribute__((weak)) {ONE}")}
    )
    report = audit(old, new, replace(COMPILE, compiler=compiler, cache_dir=tmp_path / "cache"))
    assert report.verdict == "incomplete"
    assert [(one.id, "Killed" in one.reason) for one in report.checks if one.is_gap] == [(check, True)]
