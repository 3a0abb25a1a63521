import re
import shutil
from pathlib import Path

import pytest

from benchmarks.oracle.__main__ import main
from benchmarks.oracle.labelling import Answer, Label, labels
from benchmarks.oracle.library import write_files
from benchmarks.oracle.scoring import Score, outcome, scores, tally
from benchmarks.oracle.work import Work
from hipship import Depth

ROOT = Path(__file__).parents[2]

C_HEADER = """#ifndef OAK_H
#define OAK_H
#define OAK_LIMIT 16
struct oak_point { int x; int y; };
enum oak_mode { OAK_FAST, OAK_EXACT };
int oak_scale(const char* name, int factor);
#endif
"""

CXX_HEADER = """#pragma once
namespace oak {
struct Shape {};
struct Circle : Shape { Circle(int radius) {} };
struct Point { int x; int y; };
template <typename T> constexpr T twice(T value) { return value + value; }
template <typename T> struct Wrapper { static_assert(T::is_shape); void draw() {} };
template <typename T = void> struct Less {};
template <> struct Less<void> {};
template <typename T> struct Lanes { enum { count = 4 }; };
}
"""


def run(*arguments):
    assert main([str(each) for each in arguments]) == 0


def labelled(folder, language, text, kinds):
    """The answers for every site of these kinds, by kind and subject."""
    write_files(folder / "tree", {"oak/oak.h": text})
    work = Work(folder / "work")
    run("make", folder / "tree", work.folder, "--language", language, "--edits", 10_000)
    run("label", work.folder, *(f"--kind={kind}" for kind in kinds))
    found = labels(work)
    return work, {
        (edit.kind, edit.subject): found[edit.id].answer for edit in work.edits() if edit.id in found
    }


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "c",
            C_HEADER,
            {
                ("parameter-lost-const", "oak_scale"): "break",
                ("parameter-renamed", "oak_scale"): "harmless",
                ("c-header-gains-cxx", "oak_scale"): "break",
                ("c-header-gains-guarded-cxx", "oak_scale"): "harmless",
                ("constant-changed", "OAK_LIMIT"): "changed",
                ("constant-respelled", "OAK_LIMIT"): "harmless",
                ("include-of-interface-type-dropped", "oak/oak.h"): "break",
                ("definition-added", "oak/oak.h"): "break",
                ("inline-definition-added", "oak/oak.h"): "harmless",
                ("include-of-other-package-added", "oak/oak.h"): "changed",
            },
        ),
        (
            "c++",
            CXX_HEADER,
            {
                ("base-made-private", "oak::Circle::Shape"): "break",
                ("constructor-became-explicit", "oak::Circle::Circle"): "break",
                ("include-of-interface-type-dropped", "oak/oak.h"): "break",
                ("aggregate-lost", "oak::Point"): "break",
                ("constexpr-lost", "oak::twice"): "break",
                ("overload-split", "oak::twice"): "harmless",
                ("overload-split-with-gap", "oak::twice"): "break",
                ("template-asks-more", "oak::twice"): "changed",
                ("template-asks-more", "oak::Wrapper::draw"): "unlabelled",
                ("type-only-declared", "oak::Shape"): "discarded",
                ("class-became-final", "oak::Less"): "unlabelled",
                ("enumerator-renamed-with-alias", "oak::Lanes::count"): "harmless",
                ("enumerator-value-changed", "oak::Lanes::count"): "changed",
            },
        ),
    ],
    ids=["c", "c++"],
)
def test_the_compiler_labels_edits(tmp_path, language, text, expected):
    _, answers = labelled(tmp_path, language, text, {kind for kind, _ in expected})
    assert {site: answers[site] for site in expected} == expected


@pytest.mark.parametrize(
    ("answer", "verdict", "breaks", "warnings", "expected"),
    [
        (Answer.BREAK, "fail", ("b",), (), "right"),
        (Answer.BREAK, "pass", (), ("w",), "missed"),
        (Answer.BREAK, "incomplete", (), (), "missed"),
        (Answer.CHANGED, "pass", (), ("w",), "right"),
        (Answer.CHANGED, "pass", (), (), "missed"),
        (Answer.HARMLESS, "pass", (), ("w",), "right"),
        (Answer.HARMLESS, "fail", ("b",), (), "false"),
        (Answer.HARMLESS, "error", (), (), "false"),
    ],
)
def test_outcomes(answer, verdict, breaks, warnings, expected):
    assert outcome(Label("id", answer), Score("id", verdict, breaks, warnings, 0)) == expected


def test_a_run_resumes_and_scores_only_the_wrong_again(tmp_path, capsys):
    work, _ = labelled(tmp_path, "c", C_HEADER, ["function-removed", "parameter-renamed"])
    ids = {edit.kind: edit.id for edit in work.edits()}
    removed, renamed = ids["function-removed"], ids["parameter-renamed"]
    work.append("scores-static", Score(removed, "pass", (), (), 0))
    with (work.folder / "scores-static.jsonl").open("a") as file:
        file.write('{"id": "interrup')

    run("score", work.folder)
    assert [each.id for each in work.read("scores-static", Score)] == [removed, renamed]
    assert "Missed 100.0% of the breaks, and failed 0.0%" in capsys.readouterr().out
    run("wrong", work.folder)
    assert capsys.readouterr().out.startswith("missed function-removed")

    run("score", work.folder, "--wrong")
    assert [each.id for each in work.read("scores-static", Score)] == [removed, renamed, removed]
    assert scores(work, Depth.STATIC)[removed].verdict == "fail"

    run("show", work.folder, removed, tmp_path / "shown")
    assert (tmp_path / "shown/old/include/oak/oak.h").read_text() == C_HEADER
    assert "oak_scale" not in (tmp_path / "shown/new/include/oak/oak.h").read_text()
    assert "oak_scale(a0, a1)" in (tmp_path / "shown/uses.c").read_text()


def test_bad_input_is_explained(tmp_path, capsys):
    assert main(["score", str(tmp_path)]) == 2
    assert "Run the step `make` first" in capsys.readouterr().err
    assert main(["make", str(tmp_path), str(tmp_path / "work")]) == 2
    assert "compiles alone" in capsys.readouterr().err


def test_the_oracle_shares_no_code_with_the_checks():
    sources = "".join(path.read_text() for path in (ROOT / "benchmarks/oracle").rglob("*.py"))
    assert set(re.findall(r"(?:from|import) (hipship\S*)", sources)) == {"hipship", "hipship.options"}


@pytest.mark.slow
def test_hipship_agrees_with_the_compiler_on_ck_kernels(tmp_path):
    tree, work = tmp_path / "include", Work(tmp_path / "work")
    shutil.copytree(ROOT / "ck_kernels/include", tree)
    # The host-only stub, whose headers are plain C++ and quick to compile.
    config = re.sub(r"@\w+@", "1", (ROOT / "ck_kernels/cmake/config.h.in").read_text())
    config = re.sub(
        r"#cmakedefine01 (\w+)", lambda each: f"#define {each[1]} {int('STUB' in each[1])}", config
    )
    (tree / "ck_kernels/config.h").write_text(config)

    run("make", tree, work.folder, "--seed", 1, "--edits", 120, "--headers", 8, "--closure-kb", 16)
    run("label", work.folder)
    run("score", work.folder, "--depth", "static")
    run("score", work.folder, "--depth", "compile", "--sample", 12)
    run("wrong", work.folder)

    static, compiled = (tally([work], depth)["all"] for depth in (Depth.STATIC, Depth.COMPILE))
    assert min(static["breaks"], static["harmless"]) >= 40
    assert compiled["breaks"] + compiled["harmless"] == 12
    assert static["error"] == compiled["error"] == 0
    assert static["missed"] <= 2
    assert static["false"] <= 1
    assert compiled["missed"] + compiled["false"] <= 1
