"""Consumers, the source tree and blast radius."""

import subprocess

import pytest

from hipship import AuditOptions, audit
from tests.support.packaging import write_tree

OLD = """
#define LIB_LIMIT 4
void lib_flush();
namespace lib { namespace ops {
struct Gone {};
struct Plan { Plan(int size); void reset(); };
struct Sink { virtual void put(int value); };
struct Op { struct Invoker { int stream; }; };
enum Mode { Fast, Exact };
void kept();
} }
"""
NEW = """
namespace lib { namespace ops {
struct Plan { Plan(int size, int rank); };
struct Sink { virtual void put(long value); virtual void close() = 0; };
struct Op { struct Invoker {}; };
enum Mode { Fast };
void kept();
} }
"""


def run(tmp_path, old, new, **options):
    for side, files in (("old", old), ("new", new)):
        write_tree(tmp_path / side / "include/lib", {"core.hpp": "", **files})
    report = audit(tmp_path / "old", tmp_path / "new", AuditOptions(**options))
    assert [check for check in report.checks if check.status == "error"] == []
    return report


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("#include <lib/streamk.hpp>\n#include <other/streamk.hpp>", {("lib/streamk.hpp", 1)}),
        ("\nlib::ops::Gone a;\nlib::ops::kept();", {("Gone", 2)}),
        ("using namespace lib::ops;\nGone a;", {("Gone", 2)}),
        ("using lib::ops::Gone;\nGone a;", {("Gone", 1), ("Gone", 2)}),
        ("namespace o = lib::ops;\no::Gone a;", {("Gone", 2)}),
        ("namespace lib {\nops::Gone a;\n}", {("Gone", 2)}),
        ("int a = LIB_LIMIT;\nint b = (lib_flush(), 0);", {("LIB_LIMIT", 1), ("lib_flush", 2)}),
        ("auto a = lib::ops::Mode::Exact;\nauto b = lib::ops::Exact;", {("Exact", 1), ("Exact", 2)}),
        ("lib::ops::Plan plan(1);\nvoid f() { plan.reset(); }", {("Plan", 1), ("reset", 2)}),
        ("struct Mine : lib::ops::Sink {\nvoid put(int) override;\n};", {("close", 1), ("put", 2)}),
        ("void f(lib::ops::Sink& sink);", set()),
        ("int f(lib::ops::Op::Invoker call) { return call.stream; }", {("stream", 1)}),
        ("int f(Other::Invoker call) { return call.stream; }", set()),
        ("void f(Other other) { other.reset(); other.Gone(); }", set()),
        ("namespace app { namespace ops {\nGone a;\n} }", set()),
        ("using namespace lib::ops;\nnamespace app {\nstruct Gone {};\nGone a;\n}\napp::Gone b;", set()),
        ("namespace app {\nvoid lib_flush();\nvoid f() { lib_flush(); }\n}", set()),
        ('// lib::ops::Gone\n/* #include <lib/streamk.hpp> */\nauto a = "lib::ops::Gone";', set()),
        ('auto a = R"(\nlib::ops::Gone "\n)";\nf(\'"\', LIB_LIMIT, "");', {("LIB_LIMIT", 4)}),
    ],
)
def test_a_consumer_is_shown_the_lines_that_use_what_broke(tmp_path, code, expected):
    write_tree(tmp_path / "app", {"src/main.cpp": code})
    old = {"api.hpp": OLD, "streamk.hpp": "struct StreamK {};"}
    report = run(tmp_path, old, {"api.hpp": NEW}, consumers=(tmp_path / "app",))
    uses = [
        (f.subject.rpartition("::")[2], use) for f in report.findings for use in f.details.get("uses", ())
    ]
    assert {(word, use["line"]) for word, use in uses} == expected
    assert all(use["file"] == "src/main.cpp" and use["text"] in code for _, use in uses)


def test_a_consumer_that_includes_the_new_home_of_a_declaration_is_not_broken(tmp_path):
    code = "lib::Pool pool;\n"
    write_tree(tmp_path / "app", {"stale.cpp": code, "ready.cpp": f"#include <lib/pool.hpp>\n{code}"})
    pool = "namespace lib { struct Pool {}; }"
    report = run(
        tmp_path, {"api.hpp": pool}, {"api.hpp": "", "pool.hpp": pool}, consumers=(tmp_path / "app",)
    )
    assert [use["file"] for f in report.findings for use in f.details.get("uses", ())] == ["stale.cpp"]


def test_the_source_names_leftover_includes_and_the_commit(tmp_path):
    source = tmp_path / "source"

    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", "-C", source, *identity, *arguments], text=True).strip()

    include = '#include "lib/streamk.hpp"\n'
    write_tree(
        source,
        {
            "include/lib/streamk.hpp": "",
            "include/lib/config.h.in": "",
            "test/built.cpp": f'#include "lib/config.h"\n{include}',
            "test/dead.cpp": include,
            "test/clean.cpp": f"// {include}",
            "test/CMakeLists.txt": "add_executable(built built.cpp)\n# dead.cpp\n",
        },
    )
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    git("rm", "-q", "include/lib/streamk.hpp")
    git("commit", "-qm", "Drop Stream-K")
    removing = git("rev-parse", "HEAD")
    git("commit", "-qm", "Later", "--allow-empty")

    report = run(tmp_path, {"streamk.hpp": "", "config.h": ""}, {}, source=source)
    found = {finding.subject: finding for finding in report.findings}
    commit = found["lib/streamk.hpp"].details["commit"]
    assert (commit["id"], commit["subject"]) == (removing, "Drop Stream-K")
    leftovers = {f.subject: f.details["named_in"] for f in report.findings if f.kind == "include-leftover"}
    assert leftovers == {"test/built.cpp:2": "test/CMakeLists.txt", "test/dead.cpp:1": None}
    assert "the packaging that lost it" in found["lib/config.h"].message


def test_a_source_without_history_still_gives_leftovers(tmp_path):
    write_tree(tmp_path / "source", {"a.cpp": "#include <lib/gone.hpp>\n"})
    report = run(tmp_path, {"gone.hpp": ""}, {}, source=tmp_path / "source")
    assert "a.cpp:1" in [finding.subject for finding in report.findings]
    assert any("No commits are named" in note for note in report.notes)


@pytest.mark.parametrize(
    ("header", "direct", "includers", "level"), [("base.hpp", 1, 13, "high"), ("leaf.hpp", 0, 0, "low")]
)
def test_blast_radius_counts_indirect_includers(tmp_path, header, direct, includers, level):
    old = {f"user{number}.hpp": '#include "lib/middle.hpp"\n' for number in range(12)}
    old |= {"middle.hpp": '#include "base.hpp"\n', "base.hpp": "void a();", "leaf.hpp": "void b();"}
    report = run(tmp_path, old, {**old, header: f"{old[header]} void c();"})
    (changed,) = [finding for finding in report.findings if finding.kind == "header-changed"]
    assert (changed.details["direct_includers"], changed.details["includers"]) == (direct, includers)
    assert report.risk.level == level
    assert f"that is {includers + 1} of 16" in report.risk.reasons[0]
