"""One edit in many places is read, documented and waived once."""

from datetime import date

import pytest

from hipship import AuditOptions, audit
from hipship.checks.headers.declarations import DECLARATION_REMOVED, MEMBERS_CHANGED
from hipship.gate.verdict import failing_causes, judge
from hipship.options import Changelog, Release, Waiver
from hipship.report import html, junit, markdown, sarif
from hipship.service.audits.file_comparison import header_pairs
from tests.checks.test_cases import assert_typed

NAMES = ("Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir")
MEMBER = ("struct @ { using Grid = int; int run(); };", "struct @ { using Grid64 = int; int run(); };")
EDITS = {
    "*::Grid": MEMBER,
    "*::print": ("struct @ { void print(); int n; };", "struct @ { int n; };"),
    "*::size": ("struct @ { int size() const; };", "struct @ { int size(); };"),
    "parameter stream": ("void Run@(int n);", "void Run@(int n, void* stream);"),
    "parameter flags": ("struct @ { @(int n, int flags); };", "struct @ { @(int n); };"),
    "template parameter Wave": (
        "template <class T> struct @ {};",
        "template <int Wave, class T> struct @ {};",
    ),
    "parameter type char*": ("void Run@(char* to@);", "void Run@(int* to@);"),
    "result type char*": ("char* Get@();", "int* Get@();"),
    "base Tree": ("struct @ : Tree { int n; };", "struct @ { int n; };"),
    "names with Atrribute": ("struct @Atrribute { int n@; };", "struct @Attribute { int n@; };"),
    "condition on LIB_USE_FFT": ("void Run@();", "#ifdef LIB_USE_FFT\nvoid Run@();\n#endif"),
    "names with old": ("int old_open_@(int n);", "int oak_open_@(int n);"),
}


def trees(tmp_path, *pairs):
    """Each pair of texts is one header in both releases."""
    for side, name in enumerate(("old", "new")):
        folder = tmp_path / name / "include/lib"
        folder.mkdir(parents=True)
        (folder / "tree.hpp").write_text("namespace lib { struct Tree { int age; }; }\n")
        for number, pair in enumerate(pairs):
            (folder / f"h{number}.hpp").write_text(
                f'#include "tree.hpp"\nnamespace lib {{\n{pair[side]}\n}}\n'
            )
    return tmp_path / "old", tmp_path / "new"


def everywhere(pair, names=NAMES):
    return [[text.replace("@", name) for text in pair] for name in names]


def failing(report):
    return sorted(finding.subject for finding in failing_causes(report.findings))


def waived(report, *patterns):
    waivers = [Waiver(pattern, "1.0", "agreed", "Kim", None) for pattern in patterns]
    return judge(report, waivers, ["1.0"], date(2026, 1, 1))


def documented(sides, text):
    return audit(*sides, AuditOptions(release=Release.MINOR, changelog=Changelog("CHANGELOG.md", text)))


@pytest.mark.parametrize("subject", EDITS)
def test_an_edit_is_one_cause_one_entry_and_one_waiver(tmp_path, subject):
    sides = trees(tmp_path, *everywhere(EDITS[subject]))
    report = audit(*sides)
    (cause,) = failing_causes(report.findings)
    assert cause.subject == subject
    assert len({finding.subject for finding in report.findings if finding.caused_by == cause.id}) == 6
    assert_typed(report)
    assert report.changelog.count("\n* ") == 1
    assert documented(sides, report.changelog).verdict == "pass"
    assert waived(report, cause.id).verdict == waived(report, subject).verdict == "pass"


@pytest.mark.parametrize(
    ("pairs", "causes"),
    [
        (everywhere(MEMBER, NAMES[:2]), 2),
        (everywhere(("struct @ { int n@; int n; };", "struct @ { int n; };")), 6),
        (everywhere(("void Run@(int n);", "void Run@(int n, int to@);")), 6),
        (everywhere(("struct @ { int n; };", "struct @ final { int n; };")), 6),
        (everywhere(("void Run@(int n);", "void Run@(int n, void* stream = 0);")), 0),
    ],
)
def test_other_edits_stay_apart(tmp_path, pairs, causes):
    assert len(failing(audit(*trees(tmp_path, *pairs)))) == causes


@pytest.mark.parametrize(
    ("edit", "entry", "verdict"),
    [
        ("*::Grid", "Renamed `Grid` to `Grid64`.", "pass"),
        ("*::Grid", "Renamed `Grid` to `Grid64` in all classes, such as `Alder`.", "pass"),
        ("*::Grid", "Removed `Grid` from `Alder`.", "fail"),
        ("*::Grid", "Removed `Alder::Grid`.", "fail"),
        ("*::Grid", "Improved `Grid` in all classes.", "fail"),
        ("parameter stream", "Added a `stream` parameter to every launcher.", "pass"),
        ("parameter stream", "Added a `stream` parameter to `RunAlder`.", "fail"),
        ("parameter stream", "Added `stream`.", "fail"),
        ("names with old", "Renamed the prefix `old_` to `oak_`.", "pass"),
    ],
)
def test_an_entry_documents_the_edit_unless_it_speaks_of_one_place(tmp_path, edit, entry, verdict):
    report = documented(trees(tmp_path, *everywhere(EDITS[edit])), f"## Unreleased\n\n* {entry}\n")
    assert report.verdict == verdict
    assert verdict == "fail" or "in full" not in " ".join(report.notes)


def test_an_entry_about_a_namesake_does_not_document_the_edit(tmp_path):
    sides = trees(tmp_path, *everywhere(EDITS["*::print"]), ("void print(int);", ""))
    assert "*::print" in failing(documented(sides, "## Unreleased\n\n* Removed `print`.\n"))


def test_waivers_of_the_places_keep_their_reach(tmp_path):
    report = audit(*trees(tmp_path, *everywhere(MEMBER)))
    ids = [DECLARATION_REMOVED.id_of(f"lib::{name}::Grid") for name in NAMES]
    assert waived(report, *ids).verdict == waived(report, "declaration-removed:lib::*").verdict == "pass"
    assert failing(waived(report, *ids[1:])) == ["*::Grid"]
    assert waived(waived(report, *ids)).verdict == "fail"


def test_a_pattern_does_not_reach_other_declarations_through_their_edit(tmp_path):
    report = audit(*trees(tmp_path, *everywhere(EDITS["parameter stream"]), ("void get_stream();", "")))
    assert failing(waived(report, "*stream")) == ["parameter stream"]


def test_what_excuses_a_class_excuses_its_part_in_an_edit_and_no_other(tmp_path):
    sides = trees(
        tmp_path,
        *everywhere(("struct @ { int a, b, c, n; };", "struct @ { int n; };"), NAMES[:2]),
        ("struct Oak { int a, b, c, own, n; };", "struct Oak { int n; };"),
    )
    report = audit(*sides)
    assert failing(report) == ["*::a", "*::b", "*::c", "lib::Oak"]
    classes = [MEMBERS_CHANGED.id_of(f"lib::{name}") for name in ("Alder", "Birch", "Oak")]
    assert waived(report, *classes).reason == "Every break is excused (4 waived)."
    assert not [each for each in waived(report, *classes).findings if each.kind == "waiver-stale"]
    left = {each.subject for each in waived(report, classes[0]).findings if each.fails_gate}
    assert "lib::Birch::a" in left and "lib::Alder::a" not in left
    assert failing(waived(report, "*::a", "*::b", "*::c")) == ["lib::Oak"]
    assert documented(sides, "## Unreleased\n\n* Changed `Alder`, `Birch` and `Oak`.\n").verdict == "pass"


def test_the_formats_show_one_cause_and_keep_its_places(tmp_path):
    report = audit(*trees(tmp_path, *everywhere(MEMBER)))
    assert junit.render(report).count("<failure") == 1
    assert "removed from 6 classes; it seems to be Grid64 now" in markdown.render(report)
    assert all(f"{name}::Grid" in sarif.render(report) and name in html.render(report) for name in NAMES)
    place = DECLARATION_REMOVED.select(report.findings)[0]
    assert header_pairs(place) == [("lib/h0.hpp", "lib/h0.hpp")]
