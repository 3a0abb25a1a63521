"""Evidence about a whole header: what replaced it, whether it could come back, and how far it reaches."""

from collections.abc import Iterator
from typing import Literal

from hipship.findings.evidence import Evidence, Fact, Record, Role

Fate = Literal["moved", "renamed", "split", "merged", "gone", "unknown"]

_RESTORED = {"compiles": "it compiles", "fails": "it fails", "already-broken": "it fails, as it did before"}


class Control(Record, frozen=True):
    """The replacement, compiled alone. If it compiles, a failure of the removed header is not the harness's."""

    status: Literal["compiles", "fails"]
    error: str | None


class Successor(Record, frozen=True):
    """A header that took the place of a removed one. `drop_in` says whether the interface is the same."""

    header: str
    drop_in: bool
    evidence: str
    differences: list[str] | None = None
    renames: dict[str, str] | None = None  # old qualified names, each with its new one
    control: Control | None = None


class Successors(Evidence, frozen=True):
    """What became of a removed header. Its replacements come best first."""

    fate: Fate
    replacements: list[Successor]

    def explain(self) -> Iterator[Fact]:
        for each in self.replacements:
            yield Fact("Replaced by", each.header, "drop-in" if each.drop_in else "not drop-in", brief=True)
            yield Fact("Because", note=each.evidence)
            for number, difference in enumerate(each.differences or ()):
                yield Fact("Differs", note=difference, brief=number == 0)
            if control := each.control:
                yield Fact("Control", control.error or "", f"the replacement {control.status} alone")


class RestoreResult(Record, frozen=True):
    """`misleading` says why it should stay out, though it compiles. It includes the removed headers in `needs`."""

    status: Literal["compiles", "fails", "already-broken"]
    error: str | None
    misleading: list[str] | None = None
    needs: list[str] | None = None


class Restore(Evidence, frozen=True):
    """The removed header, put back into the new release and compiled."""

    restore: RestoreResult

    def explain(self) -> Iterator[Fact]:
        result = self.restore
        yield Fact("If put back", result.error or "", _RESTORED[result.status], brief=True)
        for needed in result.needs or ():
            yield Fact("Along with", needed)
        for reason in result.misleading or ():
            yield Fact("But", note=reason, brief=True, role=Role.ADVICE)


class CompatibilityHeader(Record, frozen=True):
    """Its text, its path in the source tree if one was given, and the standards at which it was verified."""

    content: str
    source_path: str | None
    verified: list[str]


class Fix(Evidence, frozen=True):
    """A compatibility header that the compiler accepted."""

    fix: CompatibilityHeader

    def explain(self) -> Iterator[Fact]:
        note = f"a compatibility header, verified at {' and '.join(self.fix.verified)}"
        yield Fact("Fix", note=note, brief=True, role=Role.ADVICE)
        yield Fact("Header", self.fix.content.rstrip())


class NoFix(Evidence, frozen=True):
    """Why a drop-in replacement got no compatibility header."""

    no_fix: str

    def explain(self) -> Iterator[Fact]:
        yield Fact("No fix", note=self.no_fix, brief=True, role=Role.ADVICE)


class Commit(Record, frozen=True):
    id: str
    subject: str
    date: str


class RemovingCommit(Evidence, frozen=True):
    """The commit that removed the header."""

    commit: Commit

    def explain(self) -> Iterator[Fact]:
        commit = self.commit
        yield Fact("Removed in", commit.id[:12], f"{commit.subject} ({commit.date})", brief=True)


class Reach(Evidence, frozen=True):
    """How many headers include a changed one, in all and directly."""

    includers: int
    direct_includers: int
