"""The edits that the static comparison is held to: compiling refutes no real break, and makes none up."""

import pytest

from hipship import AuditOptions, Depth
from hipship.checks.headers import declarations
from hipship.evidence import witnesses
from tests.cxx.compare.test_edits import EDITS, STANDARD
from tests.evidence.test_ordinary_uses import findings_of
from tests.support.packaging import write_tree

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("judged-edits")]


def header(edit, code):
    includes = [f"#include <{name}>\n" for name in STANDARD if "std::" in edit.old + edit.new]
    return f"{''.join(includes)}namespace {edit.namespace} {{\n{code}\n}}\n"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    trees = [
        write_tree(
            folder / side, {f"include/{one.namespace}.hpp": header(one, getattr(one, side)) for one in EDITS}
        )
        for side in ("old", "new")
    ]
    options = AuditOptions(depth=Depth.COMPILE, targets=("host",), standards=("c++20",))
    return findings_of(trees, options, [declarations.CHECK, witnesses.STAGE])


# A warning may prove to be a break, by another use than the one that the edit gives.
@pytest.mark.parametrize("edit", [one for one in EDITS if one.answer != "warning"], ids=lambda one: one.line)
def test_the_answer_stands(edit, findings):
    own = [one for one in findings if one.subject.startswith(f"{edit.namespace}::")]
    said = [(one.message, one.details.get("proof"), one.details.get("witness")) for one in own]
    assert any(one.fails_gate for one in own) == (edit.answer != "clean"), (edit, said)
