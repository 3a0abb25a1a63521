"""What depth `static` says of a consumer's files. The compiler confirms every answer."""

import re
import subprocess
from pathlib import Path

import pytest

from hipship import AuditOptions, audit
from tests.support.packaging import write_tree

pytestmark = pytest.mark.xdist_group("consumer-names")

CASES = re.findall(
    r"^(broken|works|doubtful) (.+)\n(.+)\n(.+)\n(.+)$",
    Path(__file__).with_name("names.txt").read_text(),
    re.M,
)


def compiles(folder, side, path):
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{folder / side}/include", folder / "app" / path]
    return subprocess.run(command, capture_output=True).returncode == 0


def compilers_state(folder, path):
    if compiles(folder, "new", path):
        return None
    return "broken" if compiles(folder, "old", path) else "already-broken"


def run(folder, old, new, app):
    for side, headers in (("old", old), ("new", new)):
        write_tree(
            folder / side / "include/lib", {name: f"#pragma once\n{text}\n" for name, text in headers.items()}
        )
    write_tree(folder / "app", app)
    report = audit(folder / "old", folder / "new", AuditOptions(consumers=(folder / "app",)))
    assert [check for check in report.checks if check.status == "error"] == []
    (result,) = report.consumers
    used = {use["file"] for finding in report.findings for use in finding.details.get("uses", ())}
    return {file.path: file for file in result.files}, used


def confirmed(folder, old, new, app):
    files, _ = run(folder, old, new, app)
    states = {path: compilers_state(folder, path) for path in app if path.endswith(".cpp")}
    assert {path: file.state for path, file in files.items()} == {
        path: one for path, one in states.items() if one
    }
    return files


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    def column(at):
        for number, case in enumerate(CASES):
            yield number, re.sub(r"\b(lib|LIB)", rf"\g<1>{number}", case[at]).replace(" | ", "\n")

    folder = tmp_path_factory.mktemp("names")
    old, new = ({f"{number}.hpp": text for number, text in column(at)} for at in (2, 3))
    app = {f"{number}.cpp": f"#include <lib/{number}.hpp>\n{text}\n" for number, text in column(4)}
    return folder, *run(folder, old, new, app)


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case[1] for case in CASES])
def test_case(judged, number):
    (folder, files, used), answer, path = judged, CASES[number][0], f"{number}.cpp"
    assert compiles(folder, "old", path)
    assert compiles(folder, "new", path) == (answer != "broken")
    assert (files[path].state if path in files else "doubtful" if path in used else "works") == answer


def test_a_directive_and_an_alias_in_the_consumers_own_header(tmp_path):
    old = {"api.hpp": "namespace lib { struct Gone {}; struct Plan { void tune(); }; }"}
    app = {
        "common.hpp": "#include <lib/api.hpp>\nusing namespace lib;\nusing Mine = Plan;\n",
        "type.cpp": '#include "common.hpp"\nGone a;\n',
        "member.cpp": '#include "common.hpp"\n\nvoid f(Mine a) { a.tune(); }\n',
        "safe.cpp": '#include "common.hpp"\nMine a;\n',
    }
    files = confirmed(tmp_path, old, {"api.hpp": "namespace lib { struct Plan {}; }"}, app)
    assert [file.location for file in files.values()] == ["member.cpp:3", "type.cpp:2"]
    assert all(file.causes for file in files.values())


def test_a_file_is_shown_at_the_first_place_that_the_compiler_refuses(tmp_path):
    old = {"api.hpp": "namespace lib { struct Gone {}; }", "gone.hpp": "void f();"}
    app = {
        "inner.hpp": "#include <lib/api.hpp>\n\n\nlib::Gone a;\n",
        "outer.hpp": '#include "inner.hpp"\nlib::Gone b;\n',
        "nested.cpp": '#include "outer.hpp"\nlib::Gone c;\n',
        "early.cpp": '#include <lib/api.hpp>\nlib::Gone c;\n#include "outer.hpp"\n',
        "late_include.cpp": '#include "inner.hpp"\n#include <lib/gone.hpp>\n',
    }
    files = confirmed(tmp_path, old, {"api.hpp": "namespace lib { struct Other { int a; }; }"}, app)
    assert {path: file.location for path, file in files.items()} == {
        "nested.cpp": "inner.hpp:4",
        "early.cpp": "early.cpp:2",
        "late_include.cpp": "inner.hpp:4",
    }


def test_a_lost_include_that_no_finding_tells_of(tmp_path):
    pool = {"pool.hpp": "namespace lib { struct Pool {}; }"}
    old, new = pool | {"api.hpp": '#include "pool.hpp"\nvoid f();'}, pool | {"api.hpp": "void f();"}
    app = {
        "common.hpp": "inline lib::Pool pool;\n",
        "lost.cpp": '#include <lib/api.hpp>\n#include "common.hpp"\n',
        "safe.cpp": '#include <lib/api.hpp>\n#include <lib/pool.hpp>\n#include "common.hpp"\n',
    }
    (file,) = confirmed(tmp_path, old, new, app).values()
    assert (file.location, file.causes) == ("common.hpp:1", [])
    assert file.reason.endswith("Include lib/pool.hpp.")


def test_includes_that_are_gone_refused_or_were_never_there(tmp_path):
    kept = {
        "outer.hpp": '#include "lib/gone.hpp"',
        "box.hpp": "namespace lib { template <class T> struct Box; }",
    }
    kept["needy.hpp"] = "namespace lib { void f(Box<int>& a); }"
    old = kept | {"gone.hpp": "void a();", "picky.hpp": "void b();"}
    new = kept | {"picky.hpp": "#ifndef LIB_AGREED\n#error no\n#endif\nvoid b();", "fresh.hpp": "int c;"}
    app = {
        "direct.cpp": "#include <lib/gone.hpp>\n",
        "through.cpp": "#include <lib/outer.hpp>\n",
        "tested.cpp": "#if __has_include(<lib/gone.hpp>)\n#include <lib/gone.hpp>\n#endif\n",
        "refused.cpp": "#include <lib/picky.hpp>\n",
        "agreed.cpp": "#define LIB_AGREED\n#include <lib/picky.hpp>\n",
        "never.cpp": "#include <lib/never.hpp>\n#include <lib/gone.hpp>\n",
        "needy.cpp": "#include <lib/needy.hpp>\n#include <lib/gone.hpp>\n",
        "met.cpp": "#include <lib/box.hpp>\n#include <lib/needy.hpp>\n",
        "ahead.cpp": "#include <lib/fresh.hpp>\n",
    }
    assert confirmed(tmp_path, old, new, app)["never.cpp"].location == "never.cpp:1"


def test_a_file_that_may_never_have_compiled_is_not_called_broken(tmp_path):
    needy = "void f(std::vector<int>& a);"
    app = {
        "bare.cpp": "#include <lib/api.hpp>\n#include <vector>\nGone a;\n",
        "met.cpp": "#include <vector>\n#include <lib/api.hpp>\nGone a;\n",
    }
    files, _ = run(tmp_path, {"api.hpp": f"{needy} struct Gone {{}};"}, {"api.hpp": needy}, app)
    assert [compilers_state(tmp_path, path) for path in files] == ["already-broken", "broken"]
    assert [file.state for file in files.values()] == ["not-checked", "broken"]


@pytest.mark.parametrize(
    ("shared", "breaking", "harmless"),
    [
        ("Gone a;", "using namespace lib;", "struct Gone {};"),
        ("inline void f() { held.gone(); }", "lib::Box held;", "struct { void gone(); } held;"),
        ("inline void f() { held.gone(); }", '#include "box.hpp"', '#include "own.hpp"'),
        ("inline void f() { Alias().gone(); }", "using Alias = lib::Box;", "struct Alias { void gone(); };"),
        ("int a = LIMIT;", "", "#undef LIMIT\n#define LIMIT 2"),
        ("lib::Moved a;", "", "#include <lib/moved.hpp>"),
    ],
)
def test_a_shared_header_means_something_else_in_each_unit(tmp_path, shared, breaking, harmless):
    moved = {"moved.hpp": "namespace lib { struct Moved {}; }"}
    old = "#include <lib/moved.hpp>\n#define LIMIT 1\nnamespace lib { struct Gone {}; struct Box { void gone(); }; }"
    app = {
        f"{name}.cpp": f'#include <lib/api.hpp>\n{before}\n#include "shared.hpp"\n'
        for name, before in zip("abcd", (harmless, breaking, breaking, harmless), strict=True)
    }
    app |= {"shared.hpp": shared, "box.hpp": "lib::Box held;", "own.hpp": "struct { void gone(); } held;"}
    files, _ = run(
        tmp_path, {"api.hpp": old, **moved}, {"api.hpp": "namespace lib { struct Box {}; }", **moved}, app
    )
    assert {path: file.state for path, file in files.items()} == {"b.cpp": "broken", "c.cpp": "broken"}
    assert [compilers_state(tmp_path, path) for path in ("a.cpp", "b.cpp")] == [None, "broken"]


def test_code_that_is_not_c_plus_plus_stops_nothing(tmp_path):
    app = {
        "deep.cpp": "#include <lib/api.hpp>\nvoid f() " + "{" * 2000 + "}" * 2000,
        "skips.cpp": '#if 0\n#include "unused.hpp"\n#endif\n',
        "unused.hpp": "void g() " + "{" * 2000 + "}" * 2000,
        "torn.cpp": "#include <lib/api.hpp>\n} ) lib::Gone a; namespace { template < struct : [ using",
    }
    files, used = run(tmp_path, {"api.hpp": "namespace lib { struct Gone {}; }"}, {"api.hpp": ""}, app)
    assert ({path: file.state for path, file in files.items()}, used) == (
        {"deep.cpp": "not-checked"},
        {"torn.cpp"},
    )
