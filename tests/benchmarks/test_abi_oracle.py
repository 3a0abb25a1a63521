import shutil
from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile

from benchmarks.abi_oracle.__main__ import main
from benchmarks.abi_oracle.catalogue import KINDS
from benchmarks.abi_oracle.labelling import Label, label_pair, labels, trees
from benchmarks.abi_oracle.making import COMPILERS, make
from benchmarks.abi_oracle.manuals import ABI_COMPLIANCE_CHECKER, LIBABIGAIL, NoEdit
from benchmarks.abi_oracle.pairs import pairs
from benchmarks.abi_oracle.reporting import abidiff_counts, tally
from benchmarks.abi_oracle.routes import ROUTES
from benchmarks.abi_oracle.scoring import Score, is_binary, outcome, scores
from benchmarks.abi_oracle.sketch import NEW, OLD, side
from benchmarks.oracle.labelling import Answer
from benchmarks.oracle.library import OracleError
from benchmarks.oracle.work import Work
from hipship import Depth

TOOLS = ("abidiff", "strip", *COMPILERS["c"], *COMPILERS["c++"])
needs_tools = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}")


def run(*arguments):
    assert main([str(each) for each in arguments]) == 0


def one(kind):
    return make(1, 1, [kind])[0]


@pytest.mark.parametrize(("table", "names"), [(ABI_COMPLIANCE_CHECKER, 196), (LIBABIGAIL, 33)])
def test_each_kind_of_a_manual_has_kinds_in_the_catalogue_or_a_reason(table, names):
    assert len(table) == names
    for name, cover in table.items():
        assert cover.reason if isinstance(cover, NoEdit) else cover and set(cover) <= set(KINDS), name


def test_a_sketch_gives_each_side_its_own_text():
    text = "int «a|«b|c» d»; «|long e;»"
    assert (side(text, OLD), side(text, NEW)) == ("int a; ", "int c d; long e;")


def test_a_sample_is_seeded_balanced_and_has_every_kind():
    made = make(1, 450)
    assert made[:20] == make(1, 20)
    assert not {pair.id for pair in made} & {pair.id for pair in make(2, 20)}
    assert {pair.kind for pair in made} == set(KINDS)
    assert {pair.route for pair in made} >= set(ROUTES)
    assert {pair.compiler for pair in made} == {*COMPILERS["c"], *COMPILERS["c++"]}
    assert sum(KINDS[pair.kind].is_harmless for pair in made) == 225
    assert [pair.kind for pair in made if pair.old == pair.new] == []


BINARY, SOURCE = {"binary_breaks": ("layout-changed",)}, {"other_breaks": ("declaration-removed",)}


@pytest.mark.parametrize(
    ("answer", "source_error", "soname", "said", "expected"),
    [
        (Answer.BREAK, "", "", BINARY, "right"),
        (Answer.BREAK, "", "", SOURCE, "right"),
        (Answer.BREAK, "", "", {"warnings": ("layout-changed",)}, "missed"),
        (Answer.BREAK, "", "", {"error": "KeyError()"}, "missed"),
        (Answer.HARMLESS, "", "", {"warnings": ("layout-changed",)}, "right"),
        (Answer.HARMLESS, "", "", SOURCE, "false"),
        (Answer.HARMLESS, "no member", "", SOURCE, "right"),
        (Answer.HARMLESS, "no member", "", BINARY, "false"),
        (Answer.HARMLESS, "no member", "", {"error": "KeyError()"}, "false"),
        (Answer.HARMLESS, "", "libx.so.2", SOURCE, "right"),
        (Answer.HARMLESS, "", "libx.so.2", BINARY, "false"),
    ],
)
def test_outcome(answer, source_error, soname, said, expected):
    pair = one("function-added")
    pair = replace(pair, new=replace(pair.new, soname=soname or pair.old.soname))
    assert outcome(pair, Label("id", answer, source_error=source_error), Score("id", "", **said)) == expected


def test_binary_kinds_are_those_of_the_binary_checks_but_a_changed_soname():
    kinds = "layout-changed", "symbol-removed", "binary-corrupt", "soname-changed", "header-removed"
    assert [is_binary(kind) for kind in kinds] == [True, True, True, False, False]


def test_abidiff_is_counted_by_each_bit_and_a_crash_finds_nothing():
    found = [Label("", Answer.BREAK, abidiff=status) for status in (0, 1, 4, 12, -11)]
    assert [abidiff_counts(found, bit)[Answer.BREAK] for bit in (4, 8)] == [2, 1]


def test_mistakes_are_explained(tmp_path, capsys):
    assert main(["label", str(tmp_path)]) == 2
    assert main(["make", str(tmp_path), "--kind", "no-such"]) == 2
    run("make", tmp_path, "--pairs", 2)
    assert main(["show", str(tmp_path), pairs(Work(tmp_path))[0].id, str(tmp_path)]) == 2
    errors = capsys.readouterr().err
    assert "Run the step `make` first" in errors
    assert "No such kind: no-such" in errors
    assert "is not an empty folder" in errors


def test_a_killed_compiler_gives_no_label(tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text("#!/bin/sh\nkill -9 $$\n")
    compiler.chmod(0o755)
    with pytest.raises(OracleError, match="did not finish"):
        label_pair(replace(one("function-added"), compiler=str(compiler)), tmp_path / "pair")


@needs_tools
@pytest.mark.slow
def test_the_run_decides_the_label_whatever_the_kind_aimed_at(tmp_path):
    broken, fine = one("function-removed"), one("function-added")
    assert label_pair(replace(broken, kind=fine.kind), tmp_path / "a").answer is Answer.BREAK
    assert label_pair(replace(broken, new=broken.old), tmp_path / "b").answer is Answer.UNLABELLED


@needs_tools
@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", ["abort();", "((char*)ROOM(int, 1))[sizeof(int)] = 0;", 'fputs("warning", stderr);', "no_such;"]
)
def test_a_pair_whose_control_fails_is_discarded(tmp_path, fault):
    pair = one("function-added")
    program = pair.program.replace("probe_guards();", f"{fault} probe_guards();")
    assert label_pair(replace(pair, program=program), tmp_path).answer is Answer.DISCARDED


@needs_tools
@pytest.mark.slow
def test_a_seeded_run(tmp_path, capsys):
    # The label, and whether the program still builds.
    expected = {
        "field-appended": (Answer.BREAK, True),
        "virtuals-reordered": (Answer.BREAK, True),
        "calling-convention-changed": (Answer.BREAK, True),
        "function-removed": (Answer.BREAK, False),
        "opaque-type-changed": (Answer.HARMLESS, True),
        "compat-symbol-keeps-layout": (Answer.HARMLESS, True),
        "layout-changed-under-new-soname": (Answer.HARMLESS, True),
        "field-renamed": (Answer.HARMLESS, False),
    }
    work = Work(tmp_path / "work")
    run("make", work.folder, "--pairs", len(expected), *(f"--kind={kind}" for kind in expected))
    run("label", work.folder, "--jobs", 2)
    made = {pair.kind: pair for pair in pairs(work)}
    found = {kind: labels(work)[pair.id] for kind, pair in made.items()}
    assert {kind: (each.answer, not each.source_error) for kind, each in found.items()} == expected
    assert found["virtuals-reordered"].rebuilding_fixes
    assert [found[kind].abidiff for kind in ("function-removed", "field-appended")] == [12, 4]

    removal = made["function-removed"]
    with (trees(work, removal) / "new/lib" / removal.new.soname).open("rb") as file:
        assert not {".symtab", ".debug_info"} & {section.name for section in ELFFile(file).iter_sections()}

    run("score", work.folder, "--kind=function-removed")
    assert list(scores(work, Depth.STATIC)) == [removal.id]
    run("score", work.folder, "--jobs", 2)
    assert len(work.read("scores-static", Score)) == len(expected)  # the first was not audited again
    counts = tally([work], Depth.STATIC)
    assert (counts["all"]["break"], counts["all"]["harmless"], counts["all"]["error"]) == (4, 4, 0)
    assert counts["function-removed"]["right"] == counts["opaque-type-changed"]["right"] == 1

    work.append("scores-static", Score(removal.id, "pass"))
    capsys.readouterr()
    run("wrong", work.folder, "--kind=function-removed")
    assert capsys.readouterr().out.startswith(f"missed function-removed {work.folder} {removal.id}")
    run("score", work.folder, "--wrong", "--kind=function-removed")
    assert scores(work, Depth.STATIC)[removal.id].binary_breaks

    run("show", work.folder, removal.id, tmp_path / "shown")
    assert (tmp_path / "shown/build" / f"program{removal.suffix}").read_text() == removal.program
