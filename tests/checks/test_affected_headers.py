"""Compiling only what a change can reach gives the same verdict, and the rest comes last."""

from dataclasses import replace

import pytest

from hipship import audit
from hipship.errors import ToolchainError
from hipship.findings import Report
from hipship.options import CompileSetup, Headers
from hipship.report.header_states import compare_headers
from hipship.toolchain.compiler import Compiler
from tests.evidence.test_witnesses import HOST, audit_pair
from tests.support.packaging import write_tree

AFFECTED = replace(HOST, headers=Headers.AFFECTED)
FINE = {f"fine{number}.hpp": f"struct Fine{number};\n" for number in range(30)}
BAD = {f"bad{number}.hpp": f"Bad{number} bad;\n" for number in range(30)}
NEEDS = "static_assert(LEVEL == 1);\n"
ONE, TWO = "#define LEVEL 1\n", "#define LEVEL 2\n"

# The text of user.hpp, which does not change, and what does. Each change breaks it.
REACHING = {
    "an include": ('#include "level.hpp"\n' + NEEDS, {"level.hpp": ONE}, {"level.hpp": TWO}),
    "a computed include": (
        f"#define WHERE <lib/level.hpp>\n#include WHERE\n{NEEDS}",
        {"level.hpp": ONE},
        {"level.hpp": TWO},
    ),
    "a fragment": ('#include "level.def"\n' + NEEDS, {"level.def": ONE}, {"level.def": TWO}),
    "a file that shadows": (
        '#include "lib/level.hpp"\n' + NEEDS,
        {"level.hpp": ONE},
        {"level.hpp": ONE, "lib/level.hpp": TWO},
    ),
    "a file that is asked for": ("#if __has_include(<lib/x.hpp>)\n#error x\n#endif\n", {}, {"x.hpp": "\n"}),
    "a removal": ('#include "level.hpp"\n', {"level.hpp": ONE}, {}),
    "the prelude": (NEEDS, {"prelude.hpp": ONE}, {"prelude.hpp": TWO}),
}


def breaks(report):
    return [finding for finding in report.findings if finding.severity == "break"]


def both_ways(folder, old, new, options=HOST):
    full = audit_pair(folder / "all", old, new, options)
    quick = audit_pair(folder / "affected", old, new, replace(options, headers=Headers.AFFECTED))
    assert (quick.verdict, quick.reason, quick.checks) == (full.verdict, full.reason, full.checks)
    assert breaks(quick) == breaks(full)
    assert set(quick.header_status) <= set(full.header_status) and not full.not_compiled
    named = [*quick.not_compiled, *(result.header for result in quick.header_status)]
    assert sorted(named) == sorted(result.header for result in full.header_status)
    return full, quick


@pytest.mark.slow
@pytest.mark.parametrize("case", REACHING)
def test_a_header_is_compiled_however_the_change_reaches_it(tmp_path, case):
    user, old, new = REACHING[case]
    setup = CompileSetup(prelude="lib/prelude.hpp" if "prelude.hpp" in old else None)
    same = {**FINE, "user.hpp": user}
    _, quick = both_ways(tmp_path, same | old, same | new, replace(HOST, setup=setup))
    assert ("header-broken", "lib/user.hpp") in {(each.kind, each.subject) for each in breaks(quick)}
    assert bool(quick.not_compiled) is (case != "the prelude")


@pytest.mark.slow
@pytest.mark.parametrize(("fine", "verdict"), [(0, "incomplete"), (12, "incomplete"), (13, "pass")])
def test_a_toolchain_that_suits_neither_release_is_noticed(tmp_path, fine, verdict):
    files = BAD | dict(list(FINE.items())[:fine])
    assert both_ways(tmp_path, files, files)[1].verdict == verdict


def test_the_report_tells_what_was_not_compiled(tmp_path):
    report = audit_pair(tmp_path, FINE, FINE | {"fine0.hpp": "struct Fine0 {};\n"}, AFFECTED)
    assert report.verdict == "pass" and "lib/fine0.hpp" not in report.not_compiled
    assert any(note.startswith("Not compiled: 21 of 30 headers") for note in report.notes)
    assert Report.from_json(report.to_json()) == report
    states = [each.state for each in compare_headers(report, ())]
    assert states == ["passing"] * 9 + ["not-compiled"] * 21


def test_a_first_build_is_compiled_whole(tmp_path):
    report = audit(None, write_tree(tmp_path / "include", FINE), AFFECTED)
    assert (len(report.header_status), report.not_compiled) == (30, ())


@pytest.mark.slow
def test_an_unchanged_replacement_is_still_the_control(tmp_path):
    same = FINE | {f"now/{name}.hpp": f"struct {name.title()} {{ int m, n; }};\n" for name in "abcd"}
    old = same | {name.replace("now", "was"): text for name, text in same.items() if "now" in name}
    named = {f"lib/was/{name}.hpp": [f"lib/now/{name}.hpp"] for name in "abcd"}
    _, quick = both_ways(tmp_path, old, same, replace(HOST, replacements=named))
    controls = [
        each.details["replacements"][0]["control"] for each in breaks(quick) if "restore" in each.details
    ]
    assert controls == [{"status": "compiles", "error": None}] * 4


OLD = {"a.hpp": "int gone();\n", "b.hpp": "\n", "fine.hpp": "\n", "never.hpp": "Never never;\n"}
NEW = OLD | {"a.hpp": "\n", "b.hpp": "Typo typo;\n", "fresh.hpp": '#include "never.hpp"\n'}


def test_the_unchanged_headers_come_last_and_need_no_control(tmp_path):
    told = []
    options = replace(HOST, on_progress=told.append, on_finding=lambda finding: told.append(finding.subject))
    report = audit_pair(tmp_path, OLD, NEW, options)
    last = next(n for n, line in enumerate(told) if "2 unchanged headers" in line)
    assert [line for line in told[:last] if line in ("gone", "lib/b.hpp")] == ["gone", "lib/b.hpp"]
    assert any("witnesses" in line for line in told[:last])
    after = {line.split(": ")[1] for line in told[last + 1 :]}
    assert after == {f"Compiling the headers of {report.new.label}", "Checking headers-compile"}
    # It is as if they had been compiled in their turn.
    found = {each.subject: each for each in report.findings if each.kind == "header-broken"}
    assert found["lib/fresh.hpp"].caused_by == found["lib/never.hpp"].id
    checks = [check.id for check in report.checks]
    assert checks.count("headers-compile") == 1 and checks.index("headers-compile") < checks.index("restore")
    assert [result.header for result in report.header_status] == sorted(f"lib/{name}" for name in NEW)


def test_a_break_stands_if_the_compiler_fails_at_the_end(tmp_path, monkeypatch):
    def fail(*_):
        raise ToolchainError("the compiler is gone")

    def on_progress(line):
        if "unchanged headers" in line:
            monkeypatch.setattr(Compiler, "check_headers", fail)

    report = audit_pair(tmp_path, OLD, NEW, replace(HOST, on_progress=on_progress))
    assert "lib/b.hpp" in [finding.subject for finding in breaks(report)]
    assert [check.reason for check in report.checks if check.is_gap] == ["the compiler is gone"]
