import pytest

from tests.support.header_pairs import compiles, findings


def told(found):
    return [f"{one.severity} {one.kind} {one.subject}" for one in found]


def reading(name):
    return f"#ifdef {name}\nstatic_assert(true);\n#endif\n"


DEFAULT = "#ifndef LIB_SIZE\n#define LIB_SIZE 4\n#endif\n"
ALIAS = "#if defined(LIB_OLD) && !defined(LIB_NEW)\n#define LIB_NEW\n#endif\n"


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (reading("LIB_FAST"), "", "LIB_FAST"),
        (reading("LIB_FAST"), reading("LIB_QUICK"), "LIB_FAST"),
        (reading("USE_FAST"), "", "USE_FAST"),
        (ALIAS + reading("LIB_NEW"), reading("LIB_NEW"), "LIB_OLD"),
        (DEFAULT, "#define LIB_SIZE 4", "LIB_SIZE"),
    ],
)
def test_a_macro_that_is_no_longer_read(tmp_path, old, new, name):
    assert told(findings(tmp_path, old, new)) == [f"warning macro-ignored {name}"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((reading(name), "") for name in ("_WIN32", "__clang__", "LIB_EXPORTS", "NDEBUG", "INT_MAX")),
        (reading("LIB_FAST"), {"api.h": '#include "config.h"', "config.h": reading("LIB_FAST")}),
        ("#if LIB_FAST\n#endif", "#define LIB_SPEED LIB_FAST\n#if LIB_SPEED\n#endif"),
        ("#define LIB_OWN 1\n" + reading("LIB_OWN"), "#define LIB_OWN 1"),
        ("#ifdef _WIN32\n#define LIB_WINDOWS\n#endif\n" + reading("LIB_WINDOWS"), ""),
        (f"#if 0\n{reading('LIB_FAST')}#endif", ""),
        ("#ifndef LIB_API_H\n#define LIB_API_H\nint f();\n#endif", "int f();"),
    ],
)
def test_a_macro_that_consumers_do_not_define_or_that_is_still_read(tmp_path, old, new):
    assert findings(tmp_path, old, new) == []


def test_a_default_that_went_is_told_once(tmp_path):
    assert told(findings(tmp_path, DEFAULT, "")) == ["break declaration-removed LIB_SIZE"]


@pytest.mark.parametrize(
    "test",
    [
        "!defined(LIB_PLATFORM)",
        "__cplusplus < 202002L",
        "__cplusplus < 201103L",
        "defined(LIB_OLD)",
        "_WIN32",
    ],
)
def test_a_new_error_is_a_break_if_the_compiler_reaches_it(tmp_path, test):
    code = "namespace lib {}"
    found = findings(tmp_path, code, f"#if {test}\n#error no\n#endif\n{code}")
    assert told(found) == ["break configuration-refused lib/api.h"] * (not compiles(tmp_path / "new", ""))


def test_an_error_that_was_reached_before(tmp_path):
    old = "#ifndef LIB_PLATFORM\n#error no\n#endif\n"
    assert findings(tmp_path, old, old + "int f();") == []


def test_a_header_that_may_no_longer_be_included_directly(tmp_path):
    files = {"all.h": '#define LIB_INSIDE 1\n#include "api.h"'}
    new = files | {"api.h": "#ifndef LIB_INSIDE\n#error include all.h\n#endif\nint f();"}
    (found,) = findings(tmp_path, files | {"api.h": "int f();"}, new)
    assert found.message == "Now raises an #error if !defined(LIB_INSIDE), which holds for HIP host code."


def test_the_consumers_that_define_it(tmp_path):
    (consumer := tmp_path / "consumer").mkdir()
    (consumer / "use.cpp").write_text("#define LIB_FAST\n#include <lib/api.h>\n")
    (found,) = findings(tmp_path, reading("LIB_FAST"), "", consumers=(consumer,))
    assert found.details["uses"] == [{"file": "use.cpp", "line": 1, "text": "#define LIB_FAST"}]
