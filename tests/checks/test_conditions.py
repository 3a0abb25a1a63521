"""What consumers see of #if branches and macros. The plain compiler gives the answer wherever there is a use."""

import pytest

from hipship import Depth, audit
from hipship.options import CompileSetup
from tests.support.header_pairs import compiles, findings, lay_out

F = "int f(int);"
CALL = "int x = f(1);"
CONFIG = '#include "config.h"\n'


def under(test, code=F):
    return f"#if {test}\n{code}\n#endif\n"


def either(test, first, second):
    return f"#if {test}\n{first}\n#else\n{second}\n#endif\n"


WRAPPED = """
#ifdef LIB_WRAPPED_NAMESPACE
#define LIB_BEGIN namespace LIB_WRAPPED_NAMESPACE { namespace lib {
#define LIB_END } }
#else
#define LIB_BEGIN namespace lib {
#define LIB_END }
#endif
"""
PLAIN = "#define LIB_BEGIN namespace lib {\n#define LIB_END }\n"
IN_MACROS = f"{CONFIG}LIB_BEGIN\n{F}\nLIB_END"
IN_LIB, CALL_IN_LIB = f"namespace lib {{ {F} }}", "int x = lib::f(1);"
OPTIONAL_WRAP = (
    under("defined(LIB_WRAP)", "namespace LIB_WRAP {") + IN_LIB + "\n" + under("defined(LIB_WRAP)", "}")
)
OPTIONS = "#define LIB_OPTION(name, n) name = 100 + n\nenum E {{ {} }};"
BREAKS = {
    "a macro for another type": (
        *(f"#define LIB_T {name}\nint f(LIB_T*);" for name in ("long", "int")),
        "long n; int x = f(&n);",
    ),
    "an enumerator that a macro makes": (
        OPTIONS.format("LIB_OPTION(A, 1), LIB_OPTION(B, 2)"),
        OPTIONS.format("LIB_OPTION(A, 1)"),
        "int x = B;",
    ),
    "under an unset macro": (F, under("defined(LIB_WITH_F)"), CALL),
    "under the build's macro": (F, under("defined(LIB_BUILDING)"), CALL),
    "under if 0": (F, under("0"), CALL),
    "under a sum that is 0": (F, under("2 * 2 - 4"), CALL),
    "only on Windows": (F, under("defined(_WIN32)"), CALL),
    "only in a later standard": (F, under("__cplusplus >= 202002L"), CALL),
    "only in C": (F, under("!defined(__cplusplus)"), CALL),
    "a default turned off": (
        *tuple(under("!defined(LIB_F)", f"#define LIB_F {value}") + under("LIB_F") for value in (1, 0)),
        CALL,
    ),
    "the config header turned it off": (
        {"config.h": "#define LIB_F 1", "api.h": CONFIG + under("LIB_F")},
        {"config.h": "#define LIB_F 0", "api.h": CONFIG + under("LIB_F")},
        CALL,
    ),
    "the config header is no longer included": (
        {
            "config.h": "#define LIB_F 1",
            "api.h": CONFIG + under("LIB_F"),
            "all.h": CONFIG + '#include "api.h"',
        },
        {"config.h": "#define LIB_F 1", "api.h": under("LIB_F"), "all.h": CONFIG + '#include "api.h"'},
        CALL,
    ),
    "the old form is left only in the other branch": (F, either("LIB_OLD", F, "int f(char*);"), CALL),
    "one overload": (F + "int f(char*);", under("LIB_OLD") + "int f(char*);", CALL),
    "a member": (
        "struct S { int a; int b; };",
        f"struct S {{ int a;\n{under('LIB_B', 'int b;')}}};",
        "int x = S().b;",
    ),
    "an enumerator": ("enum E { A, B, };", f"enum E {{ A,\n{under('LIB_B', 'B,')}}};", "int x = B;"),
    "a last enumerator": ("enum E { A, B };", f"enum E {{ A,\n{under('LIB_B', 'B')}}};", "int x = B;"),
    "a parameter": (
        "int f(int a, int b);",
        f"int f(int a\n{under('LIB_B', ', int b')});",
        "int x = f(1, 2);",
    ),
    "a macro": ("#define LIB_N 1", under("LIB_B", "#define LIB_N 1"), "int x = LIB_N;"),
    "moved behind a conditional include": (F, {"api.h": under("LIB_F", '#include "f.h"'), "f.h": F}, CALL),
    "moved under a condition elsewhere": (F, {"api.h": '#include "f.h"', "f.h": under("LIB_F")}, CALL),
    "a namespace's macro has another value": (
        *(
            {"config.h": f"#define LIB_NS {name}", "api.h": f"{CONFIG}namespace LIB_NS {{ {F} }}"}
            for name in ("lib", "v2")
        ),
        CALL_IN_LIB,
    ),
    "a macro gives no default argument now": (
        *(
            {"config.h": f"#define LIB_OR(x) {body}", "api.h": f"{CONFIG}int f(int a LIB_OR(0));"}
            for body in ("= x", "")
        ),
        "int x = f();",
    ),
}
HARMLESS = {
    "a macro that chooses a function's variant": (
        F,
        f"#define PER_THREAD(api) api\n#define f PER_THREAD(f)\n{F}",
        CALL,
    ),
    "a macro for the same type": (
        "int f(long*);",
        "#define LIB_T long\nint f(LIB_T*);",
        "long n; int x = f(&n);",
    ),
    "an optional enumerator": (
        "enum E { A, B };",
        f"enum E {{ A,\n{under('LIB_X', 'X, Y,')}B }};",
        "static_assert(B == 1);",
    ),
    "an optional undef": (
        "#define LIB_N 1",
        "#define LIB_N 1\n" + under("LIB_X", "#undef LIB_N"),
        "int x = LIB_N;",
    ),
    "macros that wrap a type and parameters": (
        F,
        "#define LIB_API(type) type\n#define OF(list) list\nLIB_API(int) f OF((int));",
        CALL,
    ),
    "a wrapping namespace in a cycle of includes": (
        IN_LIB,
        {
            "a.h": '#include "config.h"',
            "config.h": f'#include "a.h"\n{under("LIB_WRAP", "#define LIB_PREFIX namespace LIB_WRAP {")}'
            + under("!defined(LIB_PREFIX)", "#define LIB_PREFIX"),
            "all.h": '#include "a.h"\n' + under("LIB_WRAP", ""),
            "api.h": f"{CONFIG}LIB_PREFIX {IN_LIB}",
        },
        CALL_IN_LIB,
    ),
    "ifdef for defined": (under("defined(LIB_F)"), f"#ifdef LIB_F\n{F}\n#endif", ""),
    "De Morgan": (under("!(LIB_A || LIB_B)"), under("!LIB_B && !LIB_A"), CALL),
    "branches swapped": (either("LIB_A", "int f(char*);", F), either("!LIB_A", F, "int f(char*);"), CALL),
    "pieces swapped": (
        "int f(\n" + either("LIB_A", "char*", "int") + ");",
        "int f(\n" + either("!LIB_A", "int", "char*") + ");",
        CALL,
    ),
    "under what the config header defines": (
        F,
        {"config.h": "#define LIB_F 1", "api.h": CONFIG + under("LIB_F")},
        CALL,
    ),
    "under a version test": (
        F,
        "#define LIB_V 3\n#define LIB_SINCE(v) (LIB_V >= (v))\n" + under("LIB_SINCE(2)"),
        CALL,
    ),
    "under a new way to opt out": (F, under("!defined(LIB_NO_F)"), CALL),
    "under a current standard": (IN_LIB, under("__cplusplus >= 201103L", IN_LIB), CALL_IN_LIB),
    "under a test of the system": (F, under("defined(__linux__) && __has_include(<stdio.h>)"), CALL),
    "under a system macro": (F, "#include <limits.h>\n" + under("INT_MAX > 1000"), CALL),
    "no longer conditional": (
        under("LIB_A") + under("LIB_A", "int g();"),
        F + "\n" + under("LIB_A", "int g();"),
        "",
    ),
    "the build's own declaration removed": (under("defined(LIB_BUILDING)"), "", ""),
    "a Windows declaration removed": (under("defined(_WIN32)"), "", ""),
    "what the config header turned off removed": (
        "#define LIB_F 0\n" + under("LIB_F"),
        "#define LIB_F 0",
        "",
    ),
    "a fallback for old compilers removed": (
        either("__cplusplus < 201103L", "int g();", "namespace n {}"),
        "",
        "",
    ),
    "a wrapping namespace by macro": (
        {"config.h": PLAIN, "api.h": IN_MACROS},
        {"config.h": WRAPPED, "api.h": IN_MACROS},
        CALL_IN_LIB,
    ),
    "a wrapping namespace in the text": (IN_LIB, OPTIONAL_WRAP, CALL_IN_LIB),
    "a namespace named by a macro": (
        "namespace lib { struct S {}; int f(lib::S); }",
        "#define LIB_NS lib\n#define LIB_Q ::lib\nnamespace LIB_NS { struct S {}; int f(LIB_Q::S); }",
        "int x = lib::f({});",
    ),
    "an inline namespace with a pasted name": (
        IN_LIB,
        "#define CAT_(a, b) a##b\n#define CAT(a, b) CAT_(a, b)\n#define LIB_V 2\n"
        f"#define LIB_ABI inline namespace CAT(v, LIB_V) {{\nnamespace lib {{ LIB_ABI {F} }} }}",
        CALL_IN_LIB,
    ),
    "an attribute's macro renamed": (
        *tuple(
            either("defined(_WIN32)", "#define LIB_API __declspec(dllimport) far", "#define LIB_API")
            + f"#define LIB_EXPORT LIB_API\n{name} {F} struct {name} S {{ {name} S(); }};"
            for name in ("LIB_API", "LIB_EXPORT")
        ),
        CALL,
    ),
}


@pytest.mark.parametrize("name", [*BREAKS, *HARMLESS])
def test_the_verdict_is_the_compilers(tmp_path, name):
    old, new, use = (BREAKS | HARMLESS)[name]
    found = findings(tmp_path, old, new)
    assert compiles(tmp_path / "old", use)
    assert compiles(tmp_path / "new", use) == (name in HARMLESS)
    assert any(one.severity == "break" for one in found) if name in BREAKS else found == []


@pytest.mark.parametrize(
    ("old", "new", "severity", "message"),
    [
        (
            F,
            under("defined(LIB_F)"),
            "break",
            "only if defined(LIB_F), which does not hold for HIP host code",
        ),
        (F, either("LIB_A == 0", "", F), "break", "only if !(LIB_A == 0),"),
        (F, under("!__HIP_DEVICE_COMPILE__"), "break", "for gfx90a device code"),
        (F, under("defined(__cplusplus)"), "break", "for C."),
        (F, under("defined(__HIPCC__) || !defined(__cplusplus)"), "warning", "for plain C++"),
        (F, under("__cplusplus < 202002L"), "warning", "for C++20"),
        (under("LIB_A"), under("LIB_A && LIB_B"), "warning", "for code built with -DLIB_A=1"),
        (under("LIB_A"), under("LIB_A", ""), "break", "was removed"),
        (F, under("defined(LIB_BUILDING)"), "break", "only if defined(LIB_BUILDING), which holds for no"),
        (under("defined(__gfx1100__)"), "", "break", "was removed"),
        (F, {"api.h": under("LIB_F", '#include "f.h"'), "f.h": F}, "break", "only if LIB_F,"),
    ],
)
def test_a_finding_names_the_condition_and_whom_it_concerns(tmp_path, old, new, severity, message):
    (found,) = findings(tmp_path, old, new)
    assert (found.subject, found.severity) == ("f", severity)
    assert message in found.message


@pytest.mark.parametrize("setup", [CompileSetup(defines=("LIB_F=2",)), CompileSetup(flags=("-D", "LIB_F=2"))])
def test_the_audits_own_defines_count(tmp_path, setup):
    assert findings(tmp_path, F, under("LIB_F == 2"), setup=setup) == []


def test_a_wrapping_namespace_that_the_audit_names_is_a_change(tmp_path):
    setup = CompileSetup(defines=("LIB_WRAP=outer",))
    (found,) = findings(tmp_path, IN_LIB, OPTIONAL_WRAP, setup=setup)
    assert found.details["renamed_to"] == "outer::lib::f"


def test_a_compile_as_one_standard_refutes_nothing_about_another(tmp_path):
    (found,) = findings(tmp_path, F, under("__cplusplus < 202002L"), depth=Depth.COMPILE, targets=("host",))
    assert (found.details["proof"], found.excuse) == ("unconfirmed", None)
    assert "only if __cplusplus < 202002L" in found.message


def test_a_header_may_leave_the_config_header_to_its_includer(tmp_path):
    files = {"config.h": "#define LIB_F 1", "all.h": CONFIG + '#include "api.h"'}
    old = files | {"api.h": under("LIB_F")}
    assert [one.subject for one in findings(tmp_path, old, files | {"api.h": under("LIB_F", "")})] == ["f"]


def test_headers_that_include_each_other_see_the_config_header(tmp_path):
    files = {"config.h": "#define LIB_F 1", "a.h": '#include "api.h"\n' + CONFIG + under("LIB_F", "int g();")}
    old, new = (files | {"api.h": f'#include "a.h"\n{code}'} for code in (F, under("LIB_F")))
    assert findings(tmp_path, old, new) == []


@pytest.mark.parametrize("use", ["#if M30\n#endif\nM30", "int f(M30);"])
def test_macros_that_double_thirty_times_make_a_header_unreadable(tmp_path, use):
    doubling = "#define M0 ;\n" + "".join(f"#define M{n + 1} ; M{n} M{n}\n" for n in range(30))
    report = audit(*lay_out(tmp_path, F, f"{F}\n{doubling}{use}"))
    (found,) = [one for one in report.findings if one.kind == "header-unreadable"]
    assert "expand to too much" in found.message
