from dataclasses import replace
from pathlib import Path

import pytest

from hipship import AuditOptions, Depth, Report, Verdict, audit
from hipship.changelog.draft import draft_changelog
from hipship.changelog.matching import find_documented
from hipship.findings import Excuse, Finding, Severity, Side
from hipship.gate.verdict import excuse
from hipship.options import Changelog, Release
from hipship.registry import KINDS
from tests.support.packaging import write_tree

CASES = sorted(path.parent for path in (Path(__file__).parent.parent / "cases").glob("*/case.toml"))
OLD = Side("old.rpm", [{"name": "lib-devel", "version": "1.1.0.60102-9"}], "/opt/rocm-6.1.2", [], 0, 0)
NEW = Side("new.rpm", [{"name": "lib-devel", "version": "1.1.0.60200-6"}], "/opt/rocm-6.2.0", [], 0, 0)


def broken(kind, subject, message="", caused_by=None, **details):
    return Finding(kind, Severity.BREAK, subject, message, caused_by=caused_by, details=details)


def draft(findings):
    fields = {"verdict": Verdict.FAIL, "reason": "", "depth": Depth.STATIC, "checks": ()}
    return draft_changelog(Report(old=OLD, new=NEW, findings=tuple(findings), **fields), KINDS)


def test_the_draft():
    successor = {
        "header": "lib/b.h",
        "drop_in": False,
        "evidence": "",
        "differences": ["lib::A has <T> first"],
    }
    header = broken("header-removed", "lib/a.h", fate="renamed", replacements=[successor])
    findings = [
        header,
        broken("declaration-removed", "lib::A", caused_by=header.id),
        broken(
            "declaration-removed",
            "lib::f",
            header="lib/c.h",
            what="function",
            old="void f()",
            moved_to="lib/d.h",
        ),
        broken("declaration-changed", "lib::g", "Takes one more parameter, block_size."),
        replace(broken("declaration-removed", "lib::h"), excuse=Excuse("refuted", "It still resolves.")),
    ]
    assert draft(findings).splitlines() == [
        "## lib 1.1.0 for ROCm 6.2.0",
        "",
        "### Changed",
        "",
        "* Changed `lib::g`: Takes one more parameter, `block_size`.",
        "* Moved `lib::f` from `lib/c.h` to `lib/d.h`.",
        "",
        "### Removed",
        "",
        "* Removed `lib/a.h`. Use `lib/b.h` instead, which is not a drop-in replacement: `lib::A` has \\<T\\> first.",
    ]


@pytest.mark.parametrize(
    "subject", ["lib/a b`c.h", "lib/<!--x.h", "lib::V::operator()", "operator<<", "a\nb\x1b.h", "new"]
)
@pytest.mark.parametrize("kind", ["header-removed", "declaration-changed", "include-unresolved"])
def test_the_draft_documents_odd_names(kind, subject):
    findings = [broken(kind, subject, "New, and was added."), broken("file-removed", "z.a")]
    changelog = Changelog("draft", draft(findings))
    excuses, _ = find_documented(findings, KINDS, changelog, OLD, NEW, lambda finding: [])
    assert not any(finding.fails_gate for finding in excuse(findings, excuses))


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_a_minor_release_passes_with_its_draft(folder):
    first = audit(folder / "old", folder / "new")
    options = AuditOptions(release=Release.MINOR, changelog=Changelog("draft", first.changelog))
    left = [f.kind for f in audit(folder / "old", folder / "new", options).findings if f.fails_gate]
    assert set(left) <= {"package-emptied", "include-unresolved"}


def round_trip(old, new):
    """The draft, and what still fails a minor release that has it as its changelog."""
    drafted = audit(old, new).changelog
    options = AuditOptions(release=Release.MINOR, changelog=Changelog("draft", drafted))
    return drafted, [finding for finding in audit(old, new, options).findings if finding.fails_gate]


def test_the_draft_cuts_no_name(tmp_path):
    def release(name, members, element, header):
        holder = (
            f"Holder<AVeryLongFirstArgument, AnotherLongArgument, {element}, AndOneMoreThatIsLong, int, int>"
        )
        files = {
            "include/lib/core.h": f"namespace lib {{ struct Config {{ {members} }}; void run({holder}* h); }}\n",
            f"include/lib/{header}": f"namespace lib {{ void add({holder}* h); void one(); void two(); }}\n",
        }
        return write_tree(tmp_path / name, files)

    members = [f"member_{number}" for number in range(5)]
    old = release("old", "".join(f"int {name};" for name in members), "float", "ops.h")
    drafted, failing = round_trip(old, release("new", "", "double", "ops_v2.h"))
    assert failing == []
    assert "..." not in drafted
    assert "* Changed `lib::Config`:\n" in drafted
    assert all(f"  * Removed `lib::Config::{name}` from `lib/core.h`.\n" in drafted for name in members)
    assert "`void run(Holder<AVeryLongFirstArgument, AnotherLongArgument, float, AndOneMore" in drafted
    assert "which is not a drop-in replacement: `add` differs." in drafted


@pytest.mark.slow
@pytest.mark.parametrize("name", ["librocprim-dev", "libamdhip64-dev"])
@pytest.mark.parametrize("step", [0, 1])
def test_a_debian_release_passes_with_its_draft(corpus, name, step):
    drafted, failing = round_trip(*sorted(corpus.glob(f"debian/{name}_*.deb"))[step : step + 2])
    assert " more." not in drafted
    # HIP 6.4.3 still includes nine of the headers that it removed, which no changelog excuses.
    assert [f.kind for f in failing] == ["include-unresolved"] * 9 * ((name, step) == ("libamdhip64-dev", 1))
