"""What a check is, and how it says that it did not run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hipship.checks.side import AuditSide
from hipship.errors import ToolchainError
from hipship.findings import CheckResult, CheckStatus, Finding, HeaderResult, Kernels, Kind, Risk
from hipship.findings.consumers import ConsumerResult, Migration
from hipship.options import Depth


class NotApplicable(Exception):
    """There is nothing for this check to look at. The verdict is not affected."""


class CannotRun(Exception):
    """The check should have run and could not, so the verdict cannot be `pass`."""


class Note(str):
    """A sentence for the top of the report."""


class Tally(Note):
    """The count of the consumers' uses. A later step corrects it, so only the last stands."""


class NotCompiled(str):
    """A header that no change can reach, and that was not compiled for that reason."""


# What a report holds beside its findings.
Extra = Note | Risk | Kernels | HeaderResult | NotCompiled | ConsumerResult | Migration
Output = Finding | Extra


@dataclass(frozen=True)
class Outcome:
    result: CheckResult
    findings: dict[str, Finding] = field(default_factory=dict)  # by id
    extras: list[Extra] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Step:
    """A check or an evidence stage: one entry of a report's `checks`."""

    id: str
    depth: Depth
    kinds: tuple[Kind, ...] = field(default=(), kw_only=True)  # those that its file declares
    needs_old: bool = field(default=True, kw_only=True)  # False if it has something to say of a first build
    # It reads what packages state, or how files are shared out, which differs between formats of the same files.
    reads_packaging: bool = field(default=False, kw_only=True)

    def _attempt(self, old: AuditSide, new: AuditSide, run: Callable[[], Iterable[Output]]) -> Outcome:
        """What it yields before it stops is kept. It has not run if any tool gave it no answer."""
        if skipped := self._skipped(old, new):
            return Outcome(skipped)
        findings, extras = {}, []
        result = CheckResult(self.id, CheckStatus.RAN)
        with new.unanswered.watching() as unanswered:
            try:
                for output in run():
                    if isinstance(output, Finding):
                        findings[output.id] = output
                    else:
                        extras.append(output)
            except NotApplicable as reason:
                result = CheckResult(self.id, CheckStatus.SKIPPED, str(reason), required=False)
            except (CannotRun, ToolchainError) as reason:
                result = CheckResult(self.id, CheckStatus.ERROR, str(reason))
        if unanswered and not result.is_gap:
            result = CheckResult(self.id, CheckStatus.ERROR, unanswered[0])
        return Outcome(result, findings, extras)

    def _skipped(self, old: AuditSide, new: AuditSide) -> CheckResult | None:
        if not new.options.depth.reaches(self.depth):
            return CheckResult(self.id, CheckStatus.SKIPPED, f"needs depth {self.depth}", required=False)
        if self.needs_old and not old.packages:
            return CheckResult(self.id, CheckStatus.SKIPPED, "there is no earlier build", required=False)
        lists = [side.label for side in (old, new) if not side.has_contents]
        if lists and self.depth is not Depth.FILES:
            reason = f"needs contents, and {lists[0]} is only a file list; --depth files asks for no more"
            return CheckResult(self.id, CheckStatus.SKIPPED, reason)
        return None


@dataclass(frozen=True, eq=False)
class Check(Step):
    run: Callable[[AuditSide, AuditSide], Iterable[Output]]
    # For long work that no other step needs. It runs after them all, and what it yields replaces what `run` did.
    finish: Callable[[AuditSide, AuditSide], Iterable[Output]] | None = field(default=None, kw_only=True)

    def outcome(self, old: AuditSide, new: AuditSide) -> Outcome:
        """It runs once in an audit, however many ask."""
        return new.once(self, lambda: self._attempt(old, new, lambda: self.run(old, new)))

    def findings(self, old: AuditSide, new: AuditSide) -> dict[str, Finding]:
        """By id, for another check that looks for the cause of its own findings."""
        return self.outcome(old, new).findings
