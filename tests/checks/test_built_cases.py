"""Cases with a built.toml are compiled three times: as OLD, as NEW with the fault, and as a harmless TWIN."""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.checks.binaries import sizes
from hipship.options import Changelog, Release
from tests.checks.test_cases import assert_typed, holds
from tests.support.compiling import shell
from tests.support.packaging import write_tree

CASES = Path(__file__).parent.parent / "cases"


def build(folder, script, side, scratch):
    work = shutil.copytree(folder, scratch / f"work-{side}")
    (work / "lib").mkdir()
    shell(script, work, side)
    for part in ("lib", "include"):
        if (work / part).exists():
            shutil.copytree(work / part, scratch / side / part, symlinks=True)
    return scratch / side


@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("*/built.toml")))
def test_case(name, tmp_path):
    case = tomllib.loads((CASES / name / "built.toml").read_text())
    old, new, twin = (build(CASES / name, case["build"], side, tmp_path) for side in ("OLD", "NEW", "TWIN"))
    depth = Depth(case.get("depth", "static"))
    options = AuditOptions(depth=depth, targets=("host",), size_budgets=case.get("size_budgets", {}))
    report = audit(old, new, options)
    lines = {f"{f.severity} {f.kind} {f.subject}": f for f in report.findings}
    assert {line for line in lines if not line.startswith("info") or line in case["findings"]} == set(
        case["findings"]
    )
    for line, expected in case.get("about", {}).items():
        assert holds(lines[line].to_json(), expected), lines[line]
    assert_typed(report)
    breaks = any(line.startswith("break") for line in lines)
    assert report.verdict == case.get("verdict", "fail" if breaks else "pass")
    if report.verdict == "incomplete":  # a damaged file is no better for having been so before
        assert audit(new, new, options).verdict == "incomplete"
    elif breaks:
        draft = replace(options, release=Release.MINOR, changelog=Changelog("draft", report.changelog))
        assert audit(old, new, draft).verdict == "pass", report.changelog
    clean = audit(old, twin, options)
    assert ([f for f in clean.findings if f.severity != "info"], clean.verdict) == ([], "pass")


def test_a_binary_near_the_relocation_limit(tmp_path, monkeypatch):
    script = "$CXX -c -fPIC lib.cpp && g++ -shared lib.o -o lib/libk.so && ar rc lib/libk.a lib.o"
    tree = build(CASES / "library-grown", script, "OLD", tmp_path)
    monkeypatch.setattr(sizes, "RELOCATION_LIMIT", 110_000)
    assert [(f.kind, f.subject) for f in audit(tree, tree).findings] == [
        ("size-near-limit", "lib/libk.a"),
        ("size-near-limit", "lib/libk.so"),
    ]


def test_restoring_a_header_whose_functions_are_gone_would_mislead(tmp_path):
    for side, files in (("old", {"include/gone.h": "void gone();\n"}), ("new", {})):
        source = "void kept() {}\n" + "void gone() {}\n" * bool(files)
        tree = write_tree(tmp_path / side, files | {"include/kept.h": "void kept();\n", "lib/a.cpp": source})
        shell("$CXX -c a.cpp && ar rc libk.a a.o && rm a.*", tree / "lib")
    report = audit(tmp_path / "old", tmp_path / "new", AuditOptions(depth=Depth.COMPILE, targets=("host",)))
    (restore,) = (f.details["restore"] for f in report.findings if f.kind == "header-removed")
    assert restore["status"] == "compiles" and "no library defines gone" in restore["misleading"][0]
