"""Small edits, with what depth `static` must say of each. The compiler confirms every answer."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from hipship import audit

STANDARD = (
    *("compare", "concepts", "cstdint", "functional", "memory"),
    *("optional", "stdexcept", "string", "string_view", "vector"),
)


class Edit(NamedTuple):
    line: int
    answer: str
    says: str
    old: str
    new: str
    use: str

    @property
    def namespace(self):
        return f"lib{self.line}"


def read_edits():
    text = Path(__file__).with_name("edits.txt").read_text()
    for match in re.finditer(r"^(break|meaning|warning|clean) ?(.*)\n(.+)\n(.+)\n(.+)$", text, re.M):
        yield Edit(text.count("\n", 0, match.start()) + 1, *match.groups())


EDITS = list(read_edits())
each_edit = pytest.mark.parametrize("edit", EDITS, ids=lambda edit: f"line-{edit.line}")
pytestmark = pytest.mark.xdist_group("edits")


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    root = tmp_path_factory.mktemp("edits")
    for side in ("old", "new"):
        (root / side / "include").mkdir(parents=True)
        for edit in EDITS:
            code = f"namespace {edit.namespace} {{\n{getattr(edit, side)}\n}}\n"
            (root / side / "include" / f"{edit.namespace}.hpp").write_text(code)
    return root


@pytest.fixture(scope="module")
def failing_uses(trees):
    """For each side, the lines of the edits whose use does not compile."""
    source = [f"#include <{name}>" for name in (*STANDARD, *(f"{edit.namespace}.hpp" for edit in EDITS))]
    for edit in EDITS:
        source += [
            f'#line {edit.line} "use"',
            f"namespace {edit.namespace} {{ void use() {{ {edit.use} }} }}",
        ]
    failing = {}
    for side in ("old", "new"):
        command = ["g++", "-std=c++20", "-fsyntax-only", "-w", f"-I{trees / side / 'include'}", "-xc++", "-"]
        done = subprocess.run(command, input="\n".join(source), capture_output=True, text=True)
        assert "fatal" not in done.stderr
        failing[side] = {int(line) for line in re.findall(r"^use:(\d+):", done.stderr, re.M)}
    return failing


@pytest.fixture(scope="module")
def findings(trees):
    return [finding for finding in audit(trees / "old", trees / "new").findings if finding.severity != "info"]


@each_edit
def test_the_compiler_gives_the_same_answer(edit, failing_uses):
    assert edit.line not in failing_uses["old"]
    assert (edit.line in failing_uses["new"]) == (edit.answer in ("break", "meaning"))


@each_edit
def test_the_audit_gives_the_answer(edit, findings):
    own = [finding for finding in findings if finding.subject.startswith(f"{edit.namespace}::")]
    said = [f"{each.severity} {each.subject.replace(edit.namespace, 'lib')}: {each.message}" for each in own]
    if edit.answer == "clean":
        assert said == []
    else:
        severity = edit.answer.replace("meaning", "break")
        assert any(line.startswith(severity) and edit.says in line for line in said), said
        assert severity == "break" or not any(line.startswith("break") for line in said), said
