"""Compile status and the restore experiment."""

from dataclasses import replace
from datetime import date

import pytest

from hipship.gate.verdict import judge
from hipship.options import Changelog, Release, Waiver
from hipship.packages import open_inventory
from hipship.packages.description import describe
from hipship.report.compiled import report_compiles
from hipship.report.terminal import print_report
from tests.evidence.test_witnesses import HOST, audit_pair, lib
from tests.support.packaging import hipship, write_tree

OUTSIDE = "#include <elsewhere/absent.h>\n"
FINE = {f"fine{number}.hpp": lib(f"struct Fine{number};") for number in range(3)}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    both = {
        **FINE,
        "a_user.hpp": '#include "core.hpp"\n',
        "z_user.hpp": "#include <lib/core.hpp>\n",
        "never.hpp": "Unknown never;\n",
        "outside.hpp": OUTSIDE,
        "includer.hpp": '#include "sibling.hpp"\n',
    }
    old = {
        **both,
        "core.hpp": lib("struct Core {};"),
        "enums.hpp": lib("enum class Strategy { one };"),
        "sibling.hpp": lib("struct Sibling {};"),
        "quoting.hpp": '#include "sibling.hpp"\n#include "fine0.hpp"\nlib::Sibling quoted;\n',
        "needy.hpp": '#include "enums.hpp"\nlib::Strategy strategy;\n',
        "rotten.hpp": "Rotten rotten;\n",
        "base.hpp": lib("struct Base { virtual void run() = 0; };"),
        "impl.hpp": '#include "base.hpp"\nstruct Impl : lib::Base {};\n',
        "was/policy.hpp": lib("template <class T> struct Policy { T m, n; };"),
        "was/moved.hpp": lib("struct Moved { int far; };"),
    }
    new = {
        **both,
        "core.hpp": lib("struct Core { Typo typo; };"),
        "enums.hpp": lib(""),
        "fresh.hpp": "Fresh fresh;\n",
        "now/policy.hpp": lib("template <class T, int N> struct Policy { T m, n; };"),
        "now/moved.hpp": lib("struct Moved { int far; };"),
    }
    log = Changelog("log", "## (Unreleased)\n\n### Removed\n\n* Removed `lib/sibling.hpp`.\n")
    options = replace(HOST, release=Release.MINOR, changelog=log)
    return audit_pair(tmp_path_factory.mktemp("pair"), old, new, options)


def of_kind(report, kind):
    return {f.subject.removeprefix("lib/"): f for f in report.findings if f.kind == kind}


def test_only_a_regression_is_a_break(report):
    assert {name: finding.severity for name, finding in of_kind(report, "header-broken").items()} == {
        **dict.fromkeys(("core.hpp", "a_user.hpp", "z_user.hpp", "includer.hpp"), "break"),
        "fresh.hpp": "warning",
        "never.hpp": "info",
    }
    assert "elsewhere/absent.h" in of_kind(report, "header-unchecked")["outside.hpp"].message


def test_one_bad_core_header_is_one_cause(report):
    broken = of_kind(report, "header-broken")
    causes = [broken[name].caused_by for name in ("core.hpp", "a_user.hpp", "z_user.hpp")]
    assert causes == [None, broken["core.hpp"].id, broken["core.hpp"].id]


@pytest.mark.parametrize(
    ("header", "status", "said"),
    [
        ("quoting.hpp", "compiles", "'needs': ['lib/sibling.hpp']"),
        ("sibling.hpp", "compiles", "'misleading': []"),
        ("needy.hpp", "fails", "Strategy"),
        ("rotten.hpp", "already-broken", "Rotten"),
        ("base.hpp", "compiles", "Base is an interface that nothing"),
        ("impl.hpp", "compiles", "it rests on Base"),
        ("was/policy.hpp", "compiles", "interface differs"),
        ("was/moved.hpp", "compiles", "defines Moved too"),
    ],
)
def test_restore(report, header, status, said):
    restore = of_kind(report, "header-removed")[header].details["restore"]
    assert restore["status"] == status
    assert said in str(restore)


def test_a_replacement_is_the_control(report):
    replacement = of_kind(report, "header-removed")["was/policy.hpp"].details["replacements"][0]
    assert replacement["control"] == {"status": "compiles", "error": None}


def test_the_short_report_keeps_the_proof_and_the_fix(report, capsys):
    print_report(report)
    text = capsys.readouterr().out
    for part in (
        "named 'Strategy'",
        "nothing in the new release implements",
        "verified at",
        "namespace witness",
        "#pragma message",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("patterns", "excused"),
    [
        ([], False),
        (["lib/sibling.hpp"], False),
        (["header-removed:*"], False),
        (["lib/sibling.hpp", "include-unresolved:lib/sibling.hpp"], True),
    ],
)
def test_excusing_a_removal_does_not_excuse_a_header_that_still_includes_it(report, patterns, excused):
    judged = judge(report, [Waiver(one, "1.0", "Agreed", "qa") for one in patterns], ["1.0"], date.today())
    assert not of_kind(judged, "header-removed")["sibling.hpp"].fails_gate
    assert of_kind(judged, "include-unresolved")["sibling.hpp"].fails_gate is not excused
    assert of_kind(judged, "header-broken")["includer.hpp"].fails_gate is not excused


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ({"a.hpp": "Bad a;"}, {"a.hpp": "Bad a;"}, "only 0 of 1 header"),
        ({**FINE, "a.hpp": "\n"}, {**FINE, "a.hpp": OUTSIDE}, "now needs elsewhere/absent.h"),
    ],
)
def test_what_could_not_be_compiled_is_not_a_pass(tmp_path, old, new, reason):
    report = audit_pair(tmp_path, old, new)
    assert report.verdict == "incomplete"
    assert reason in next(check.reason for check in report.checks if check.is_gap)


def test_compile_check_does_not_check_a_header_that_lacks_a_dependency(report, tmp_path):
    write_tree(tmp_path, {"include/lib/outside.hpp": OUTSIDE, "include/lib/fine.hpp": "int fine();"})
    done = hipship("compile-check", tmp_path, "--target", "host")
    assert (done.returncode, done.stdout.split()[0]) == (2, "INCOMPLETE")
    assert "Not checked: elsewhere/absent.h is missing" in done.stdout
    results = [result for result in report.header_status if result.missing or result.status == "pass"]
    with open_inventory([tmp_path], contents=True) as inventory:
        for_other_formats = report_compiles(describe(inventory), results)
    assert for_other_formats.verdict == "incomplete"
    assert [finding.kind for finding in for_other_formats.findings] == ["header-unchecked"]
