"""What a header gives its includer. The plain compiler gives the answer."""

import pytest

from hipship import AuditOptions, Depth, audit
from tests.support.header_pairs import compiles, findings, lay_out

PART = """
#define LIB_WIDTH 4
namespace lib {
struct Box { int n; };
template <class T> struct Op {};
enum Mode { Fast };
using Count = int;
int make();
namespace detail { struct Impl {}; }
}"""
INCLUDE = '#include "part.h"\n'


def dropping(old, new=None, **others):
    """api.h loses its include of part.h."""
    files = {"part.h": PART, **{f"{name}.h": text for name, text in others.items()}}
    return (
        files | {"api.h": f"{INCLUDE}namespace lib {{ {old} }}"},
        files | {"api.h": f"namespace lib {{ {old if new is None else new} }}"},
    )


def changing(name, old, new, **files):
    files = {"part.h": PART, **{f"{name}.h": text for name, text in files.items()}}
    return files | {name: old}, files | {name: new}


TAKES_A_BOX = '#include "middle.h"\nnamespace lib { struct Box; int f(Box*); }'
OTHER = '#include "other.h"\n'
LOST = {
    "a parameter, now only declared": (*dropping("int f(Box&);", "struct Box; int f(Box&);"), "lib::Box b;"),
    "a specialisation's argument": (
        *dropping(
            *(f"template <class> struct F; template <class T> struct F<{op}> {{}};" for op in ("Op<T>", "T*"))
        ),
        "lib::Op<int> op;",
    ),
    "an alias for the same type": (*dropping("Count f();", "int f();"), "lib::Count n = lib::f();"),
    "a default argument": (
        *dropping("int f(int m = Fast);", "int f(int m = 0);"),
        "int x = lib::f(lib::Fast);",
    ),
    "a qualified name": (*dropping("::lib::Count f();", "int f();"), "lib::Count n;"),
    "a macro": (*dropping("int f(int n = LIB_WIDTH);", "int f(int n = 4);"), "int x = LIB_WIDTH;"),
    "what a macro calls": (*dropping("\n#define LIB_MAKE() lib::make()\n"), "int x = LIB_MAKE();"),
    "through a header that did not change": (
        *changing("middle.h", INCLUDE, "", api=TAKES_A_BOX),
        "lib::Box b;",
    ),
    "an include that became conditional": (
        *changing("middle.h", INCLUDE, f"#ifdef LIB_ALL\n{INCLUDE}#endif", api=TAKES_A_BOX),
        "lib::Box b;",
    ),
    "an umbrella": (*changing("api.h", INCLUDE + OTHER, OTHER, other=""), "lib::Box b;"),
    "an umbrella of umbrellas": (
        *changing("middle.h", INCLUDE, "", api='#include "middle.h"'),
        "lib::Box b;",
    ),
    "an overload in an umbrella": (
        *changing("api.h", INCLUDE + OTHER, OTHER, other="int g(char*);", part="int g(int);"),
        "int x = g(1);",
    ),
    "a standard container": (
        "#include <string>\n#include <vector>\n#define LIB_LIST std::vector<int>",
        "#include <string>\n#define LIB_LIST std::vector<int>",
        "LIB_LIST v;",
    ),
    "a standard integer": ("#include <stdint.h>\nuint32_t f();", "unsigned f();", "uint32_t x = f();"),
    "a stream, now only declared": (
        *(f"#include <{name}>\nstd::ostream& out();" for name in ("ostream", "iosfwd")),
        "void g() { out() << 1; }",
    ),
}
KEPT = {
    "never used": dropping("int f();"),
    "used in a body": dropping("inline int f() { return Box().n; }", "inline int f() { return 0; }"),
    "used by a private member": dropping("class C { Box* box; };", "class C { void* box; };"),
    "used by an internal function": dropping(
        "namespace detail { Count f(); }", "namespace detail { int f(); }"
    ),
    "an internal name": dropping(
        "void f(detail::Impl*);", "namespace detail { struct Impl; } void f(detail::Impl*);"
    ),
    "a template parameter's name": dropping("template <class Box> struct S { Box get(); };"),
    "a parameter's name": dropping("int f(int make);"),
    "a member's name": dropping("struct S { using Count = long; Count get(); };"),
    "a namesake in a nearer namespace": dropping("namespace v2 { struct Box {}; Box f(); }"),
    "a dependent name": dropping("template <class T> typename T::Box f(T);"),
    "still included by another": changing("api.h", INCLUDE + OTHER, OTHER, other=INCLUDE),
    "an umbrella's part stopped including what it never used": changing(
        "other.h", f"{INCLUDE}int g();", "int g();", api=OTHER
    ),
    "a standard header that was never used": ("#include <vector>\nint f();", "int f();"),
    "a standard header that another includes": (
        "#include <sstream>\n#include <string>\nstd::string f();",
        "#include <sstream>\nstd::string f();",
    ),
    "another spelling of a C header": tuple(
        f"#include <{name}>\nsize_t f();" for name in ("stddef.h", "cstddef")
    ),
}


@pytest.mark.parametrize("name", LOST)
def test_a_name_that_is_lost_is_a_break(tmp_path, name):
    old, new, use = LOST[name]
    found = findings(tmp_path, old, new)
    assert compiles(tmp_path / "old", use)
    assert not compiles(tmp_path / "new", use)
    assert ("break", "include-dropped", "lib/api.h") in [
        (one.severity, one.kind, one.subject) for one in found
    ]


@pytest.mark.parametrize("name", KEPT)
def test_an_include_that_the_interface_does_not_need_may_go(tmp_path, name):
    found = findings(tmp_path, *KEPT[name])
    assert compiles(tmp_path / "new", "")
    assert [one for one in found if one.kind == "include-dropped"] == []


def test_the_innermost_header_is_the_cause(tmp_path):
    outer, inner = sorted(
        findings(tmp_path, *LOST["an umbrella of umbrellas"][:2]), key=lambda one: one.subject
    )
    assert (inner.subject, inner.caused_by, outer.caused_by) == ("lib/middle.h", None, inner.id)
    assert inner.details["provided_by"] == "lib/part.h"
    assert "lib::Box" in inner.details["lost_names"]
    assert "lib::detail::Impl" not in inner.details["lost_names"]


def compiled(tmp_path, old, new):
    report = audit(*lay_out(tmp_path, old, new), AuditOptions(depth=Depth.COMPILE, targets=("host",)))
    (found,) = [one for one in report.findings if one.kind == "include-dropped"]
    return found


def test_the_compiler_confirms_it(tmp_path):
    found = compiled(tmp_path, *LOST["a parameter, now only declared"][:2])
    assert found.details["proof"] == "confirmed"
    assert "incomplete type" in found.details["witness"]["error"]


def test_the_compiler_refutes_it_where_a_macro_names_the_include(tmp_path):
    code = "namespace lib { int f(Box&); }"
    computed = '#define LIB_PART "part.h"\n#include LIB_PART\n'
    found = compiled(tmp_path, *changing("api.h", INCLUDE + code, computed + code))
    assert (found.details["proof"], bool(found.excuse)) == ("refuted", True)


def test_the_consumers_that_lose_the_name(tmp_path):
    (consumer := tmp_path / "consumer").mkdir()
    for name, headers in {"hit": ["api"], "safe": ["api", "part"], "other": []}.items():
        includes = "".join(f"#include <lib/{header}.h>\n" for header in headers)
        (consumer / f"{name}.cpp").write_text(f"{includes}lib::Count n;\n")
    (found,) = findings(tmp_path, *dropping("Count f();", "int f();"), consumers=(consumer,))
    assert found.details["uses"] == [{"file": "hit.cpp", "line": 2, "text": "lib::Count n;"}]
