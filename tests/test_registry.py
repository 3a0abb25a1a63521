import re
import subprocess
import sys
from pathlib import Path

import pytest

from hipship.checks.headers.removed import HEADER_ADDED, HEADER_REMOVED
from hipship.evidence.stage import Stage
from hipship.findings import Kinds, Severity
from hipship.findings.code_evidence import Site
from hipship.registry import STEPS

ROOT = Path(__file__).parents[1]


def test_every_check_and_stage_is_registered_once():
    declared = [
        found
        for file in (ROOT / "hipship").rglob("*.py")
        for found in re.findall(r'^(?:CHECK = Check|STAGE = Stage)\(\s*"([\w-]+)"', file.read_text(), re.M)
    ]
    assert sorted(step.id for step in STEPS) == sorted(set(declared)) == sorted(declared)


def test_every_kind_belongs_to_the_step_of_its_file():
    for step in STEPS:
        module = sys.modules[step.run.__module__]
        declared = re.findall(r"^(\w+) = Kind\(", Path(module.__file__).read_text(), re.M)
        assert {getattr(module, name) for name in declared} == set(step.kinds), step.id


def test_a_stage_follows_the_checks_that_it_needs():
    known = set()
    for step in STEPS:
        if isinstance(step, Stage):
            assert set(step.needs) <= known, step.id
        known.update(step.kinds)


def test_two_kinds_cannot_share_an_id():
    with pytest.raises(ValueError, match="header-added"):
        Kinds([HEADER_ADDED, type(HEADER_ADDED)(id="header-added", title="Other", noun="other")])


def test_a_finding_has_the_evidence_that_its_kind_declares():
    with pytest.raises(TypeError, match="header-removed"):
        HEADER_REMOVED.finding(Severity.BREAK, "a.h", "Removed.")
    with pytest.raises(TypeError, match="header-added"):
        HEADER_ADDED.finding(Severity.INFO, "a.h", "New.", Site("a.h"))


def test_the_page_of_kinds_is_current():
    page = subprocess.run([sys.executable, ROOT / "scripts/kinds_page.py"], capture_output=True, text=True)
    assert (ROOT / "docs/reference/kinds.md").read_text() == page.stdout, "run `make docs`"
