"""A consumer's files, compiled against both releases."""

from dataclasses import replace

import pytest

from hipship import AuditOptions, Depth, Verdict, audit
from hipship.auditing.steps import run_steps
from hipship.consumers.compiling import compile_units
from hipship.consumers.opening import open_consumers
from hipship.evidence import consumer_compiles
from hipship.findings import Excuse
from hipship.findings.code_evidence import Uses
from hipship.registry import STEPS
from tests.support.consumer_sides import API, database, sides_with
from tests.support.header_pairs import lay_out
from tests.support.packaging import write_tree

# Without the other compiles, which take most of the time.
QUICK = [step for step in STEPS if step.depth is not Depth.COMPILE or step is consumer_compiles.STAGE]


def judged(tmp_path, old, new, consumer, **options):
    if isinstance(consumer, dict):
        consumer = write_tree(tmp_path / "app", consumer)
    with sides_with(tmp_path, old, new, consumer, **options) as sides:
        return run_steps(*sides, QUICK)


def states(report):
    [result] = report.consumers
    assert result.checked_by == "compiler"
    return {file.path: file.state for file in result.files}


def causes(report):
    by_id = {finding.id: finding for finding in report.findings}
    return {
        file.path: (file.location, by_id[id].kind, by_id[id].subject, by_id[id].severity)
        for result in report.consumers
        for file in result.files
        for id in file.causes
    }


def used_at(report, subject):
    found = (finding.evidence(Uses) for finding in report.findings if finding.subject == subject)
    return [f"{use.file}:{use.line}" for uses in found if uses for use in uses.uses]


def test_only_a_file_that_passed_and_now_fails_is_broken(tmp_path):
    files = {
        "broken.cpp": API + "int x = gone();",
        "short.cpp": "#include <api.h>\nint x = gone();",
        "works.cpp": API + "int x = kept();",
        "fixed.cpp": API + "int x = added();",
        "already.cpp": API + "int x = gone() + typo;",
        "unshipped.cpp": "#include <lib/never.h>",
        "third.cpp": API + "#include <third/party.h>\nint x = gone();",
        "unrelated.cpp": "this is not compiled",
    }
    report = judged(tmp_path, "int gone(); int kept();", "int kept(); int added();", files)
    assert states(report) == {
        "already.cpp": "already-broken",
        "broken.cpp": "broken",
        "short.cpp": "broken",
        "third.cpp": "not-checked",
        "unshipped.cpp": "already-broken",
    }
    assert report.consumers[0].total == len(files)
    assert not any(check.is_gap for check in report.checks)


def test_each_error_is_tied_to_its_cause_and_the_consumers_line(tmp_path):
    old = {
        "api.h": """#include "part.h"
            namespace lib { struct Op { void run(int); }; struct Other { void run(int); }; Box make();
            template <class T> int size(T t) { return t.n; } }""",
        "part.h": "namespace lib { struct Box {}; }",
        "gone.h": "struct Gone {};",
    }
    new = {
        "api.h": """namespace lib { struct Op { void run(int, int); }; struct Other { void run(); };
            struct Box; Box make(); template <class T> int size(T t) { return t.n + t.m; } }""",
        "part.h": old["part.h"],
    }
    files = {
        "include.cpp": '#include "own.h"',
        "include/own.h": "\n#include <lib/gone.h>",
        "call.cpp": API + "template <class T> void f(T t) { t.run(\n1\n); }\nvoid g() { f(lib::Op{}); }",
        "lost.cpp": API + "lib::Box box;",
        "body.cpp": API + "struct S { int n; };\nint x = lib::size(S{});",
    }
    report = judged(tmp_path, old, new, files)
    assert causes(report) == {
        "include.cpp": ("include/own.h:2", "header-removed", "lib/gone.h", "break"),
        "call.cpp": ("call.cpp:4", "declaration-changed", "lib::Op::run", "break"),
        "lost.cpp": ("lost.cpp:2", "include-dropped", "lib/api.h", "break"),
        "body.cpp": ("body.cpp:3", "template-asks-more", "lib::size", "break"),
    }
    assert "body.cpp:3" in used_at(report, "lib::size")


INDIRECT = {
    "a namespace that is gone": ("namespace a::b { int f(); }", "", "int x = a::b::f();", "a::b::f"),
    "a base's member": (
        "struct Base { int n; }; struct Box : Base {};",
        "struct Base {}; struct Box : Base {};",
        "template <class T> int f(T t) { return t.n; }\nint x = f(Box{});",
        "Base::n",
    ),
    "a name from a removed header": (
        {"api.h": '#include "gone.h"', "gone.h": "struct Gone {};"},
        "",
        "Gone gone;",
        "Gone",
    ),
}


@pytest.mark.parametrize("case", INDIRECT)
def test_an_error_that_does_not_name_its_cause_is_tied_to_it(tmp_path, case):
    old, new, use, subject = INDIRECT[case]
    assert causes(judged(tmp_path, old, new, {"a.cpp": API + use}))["a.cpp"][2] == subject


# No check reads a static_assert in a function's body.
LIMIT = 'namespace lib { template <int N> void tile() { static_assert(N <= %d, "too wide"); } }'


def test_an_error_that_nothing_explains_is_one_break_with_a_stable_id(tmp_path):
    use = API + "void f() { lib::tile<8>(); }"
    first = judged(tmp_path / "1", LIMIT % 8, LIMIT % 4, {"a.cpp": use, "b.cpp": "\n" + use})
    second = judged(tmp_path / "2", LIMIT % 8, "\n\n" + LIMIT % 4, {"c.cpp": use})
    [one], [other] = (consumer_compiles.CONSUMER_BROKEN.select(each.findings) for each in (first, second))
    assert one.fails_gate
    assert one.id == other.id
    assert "too wide" in one.subject
    assert used_at(first, one.subject) == ["a.cpp:2", "b.cpp:3"]


def test_a_consumer_that_reaches_for_internal_names_is_broken_and_the_release_is_not(tmp_path):
    old = "namespace lib::detail { int helper(); }"
    report = judged(tmp_path, old, "", {"a.cpp": API + "int x = lib::detail::helper();"})
    assert states(report) == {"a.cpp": "broken"}
    assert not any(finding.fails_gate for finding in report.findings)


def test_a_refuted_finding_is_a_break_if_a_file_fails(tmp_path):
    app = write_tree(tmp_path / "app", {"a.cpp": API + "int x = f();"})
    with sides_with(tmp_path, "int f();", "", app) as sides:
        [found] = [each for each in run_steps(*sides, QUICK).findings if each.subject == "f"]
        refuted = replace(found, excuse=Excuse("refuted", "the example compiles"))
        outcome = consumer_compiles.STAGE.outcome(*sides, {found.id: refuted})
    assert outcome.findings[found.id].fails_gate


def test_uses_in_files_that_compile_are_dropped_unless_the_compiler_cannot_see_them(tmp_path):
    old = "int gone(); int aged(); enum Mode { Fast = 1 };"
    new = "[[deprecated]] int aged(); enum Mode { Fast = 2 };"
    code = API + "#ifdef NOT_GIVEN\nint x = gone();\n#endif\nint y = aged();\nint z = Fast;"
    report = judged(tmp_path, old, new, {"a.cpp": code})
    assert states(report) == {}
    assert [used_at(report, name) for name in ("gone", "aged", "Fast")] == [[], ["a.cpp:5"], ["a.cpp:6"]]


def test_a_database_is_compiled_with_its_flags_and_no_installed_copy(tmp_path):
    old = {"api.h": "int gone(); int aged();", "gone.h": ""}
    files = {
        "app/on.cpp": '#include "made.h"\n#if ON && MADE && FIRST\nint x = gone();\n#endif',
        "app/off.cpp": '#include "made.h"\n#if ON\nint x = gone();\n#endif',
        "app/header.cpp": "#include <third.h>\n#include <lib/gone.h>",
        "app/bare.c": "#include <api.h>\nint class(void) { return gone(); }",
        "app/strict.cpp": API + "int x = aged();",
        "app/first.h": "#define FIRST 1",
        "app/.git/HEAD": "",
        "out/made.h": API + "#define MADE 1",
        "out/pch.h": f'#include "{tmp_path}/app/first.h"',
        "prefix/third.h": "",
        **{f"prefix/lib/{name}": text for name, text in old.items()},
    }
    write_tree(tmp_path, files)
    commands = {
        "../app/on.cpp": "c++ -I../prefix -I. -DON -Xclang -include -Xclang pch.h",
        "../app/off.cpp": "c++ -I../prefix -I.",
        "../app/header.cpp": "c++ -I../prefix",
        "../app/bare.c": "cc -I../prefix/lib",
        "../app/strict.cpp": "c++ -Werror",
    }
    report = judged(
        tmp_path, old, "__attribute__((deprecated)) int aged();", database(tmp_path / "out", commands)
    )
    assert causes(report) == {
        "on.cpp": ("on.cpp:3", "declaration-removed", "gone", "break"),
        "bare.c": ("bare.c:2", "declaration-removed", "gone", "break"),
        "header.cpp": ("header.cpp:2", "header-removed", "lib/gone.h", "break"),
        "strict.cpp": ("strict.cpp:2", "declaration-deprecated", "aged", "warning"),
    }
    assert len(states(report)) == 4


def test_a_flag_that_the_compiler_refuses_leaves_the_audit_incomplete(tmp_path):
    app = write_tree(tmp_path / "app", {"a.cpp": API})
    report = judged(tmp_path, "", "int f();", database(app, {"a.cpp": "c++ -std=c++99"}))
    assert states(report) == {"a.cpp": "not-checked"}
    assert [check.id for check in report.checks if check.is_gap] == ["consumers-compile"]


def test_an_edit_is_compiled_and_leaves_the_consumer_as_it_was(tmp_path):
    app = write_tree(tmp_path / "app", {"a.cpp": API + '#include "a.h"', "a.h": "int x = f();"})
    with sides_with(tmp_path, "int f();", "int g();", app) as (old, new):
        [consumer] = open_consumers(old, new)
        assert compile_units(new, consumer, consumer.units, {"a.h": b"int x = g();"})["a.cpp"].passed
        assert compile_units(new, consumer, consumer.units)["a.cpp"].error.startswith("a.h:1:9: error")


@pytest.mark.slow
def test_no_answer_is_not_checked_and_leaves_the_audit_incomplete(tmp_path):
    endless = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    report = judged(
        tmp_path, "#define M40", f"#define M0 ;\n{endless}", {"a.cpp": API + "M40"}, compile_seconds=2
    )
    assert states(report) == {"a.cpp": "not-checked"}
    assert [check.id for check in report.checks if check.is_gap] == ["consumers-compile"]


@pytest.mark.slow
def test_a_whole_audit_compiles_a_package_for_the_device_too(tmp_path):
    old = {"api.h": "__host__ __device__ inline int f() { return 1; }", "core.h": "struct Core {};"}
    old |= {"big.h": '#include "core.h"\nstruct Big { Core core; };'}
    new = old | {"api.h": "inline int f() { return 1; }", "big.h": "struct Big { Core core; };"}
    files = {
        "include/app/kernel.h": API + "__global__ void k(int* out) { *out = f(); }",
        "include/app/big.h": "#include <lib/big.h>",
        "lib/libapp.a": "!<arch>\n",
    }
    options = AuditOptions(depth=Depth.COMPILE, consumers=(write_tree(tmp_path / "app", files),))
    report = audit(*lay_out(tmp_path, old, new), options)
    assert report.verdict is Verdict.FAIL
    assert causes(report) == {
        "app/kernel.h": ("app/kernel.h:2", "declaration-changed", "f", "break"),
        "app/big.h": ("app/big.h:1", "header-broken", "lib/big.h", "break"),
    }


def test_the_note_counts_the_uses_that_the_compiler_left_and_added(tmp_path):
    files = {
        "unused.cpp": API + "#define CALL gone()\n#define AGAIN gone()",
        "tested.cpp": API + "#ifdef LIB_FAST\n#endif",
        "hidden.cpp": API + "std::size_t n;",
    }
    report = judged(tmp_path, "#include <cstddef>\n#define LIB_FAST 1\nint gone();", "", files)
    assert states(report) == {"hidden.cpp": "broken"}
    assert used_at(report, "LIB_FAST") == ["tested.cpp:2"]
    assert report.notes == ("Consumers: 2 lines in 2 of 3 source files use what changed.",)


@pytest.mark.parametrize("depth", [Depth.STATIC, Depth.COMPILE])
def test_an_opened_namespace_that_is_gone_is_tied_to_a_name_that_the_file_takes_from_it(tmp_path, depth):
    text = "namespace lib { namespace %s { int first(); int second(); } }"
    files = {
        "alias.cpp": API + "namespace u = lib::util;\nint a = u::first();",
        "using.cpp": API + "using namespace lib::util;\nint a = second();",
    }
    report = judged(tmp_path, text % "util", text % "tools", files, depth=depth)
    assert causes(report) == {
        "alias.cpp": ("alias.cpp:2", "declaration-removed", "lib::util::first", "break"),
        "using.cpp": ("using.cpp:2", "declaration-removed", "lib::util::second", "break"),
    }
