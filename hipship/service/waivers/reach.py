"""What granting or revoking a waiver would change. The change is made by the real rules, and taken back."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from hipship.service.audits.verdicts import AuditChange
from hipship.service.baselines import find_baseline
from hipship.service.builds import get_build
from hipship.service.projects import list_lines
from hipship.service.standing import Standings, State
from hipship.store.errors import ConflictError
from hipship.store.tables import Audit, Build, Project


class ReachChangedError(ConflictError):
    """Saving would change other findings than its preview showed."""


@dataclass(frozen=True)
class Outcome:
    """Of a grant or a revoke."""

    waiver_id: int
    audits: Sequence[AuditChange] = ()
    matched: int | None = None
    replaces: Sequence[int] = ()  # The ids of waivers.


@dataclass(frozen=True)
class BuildChange:
    build_id: int
    before: State
    after: State
    audited_again: bool

    @property
    def changes(self) -> bool:
        return self.audited_again or self.before != self.after


@dataclass(frozen=True)
class BaselineChange:
    """Of a line's next build."""

    line: str
    before: int | None
    after: int | None


@dataclass(frozen=True)
class Reach:
    matched: int | None  # None for a revoke.
    replaces: Sequence[int]
    audits: Sequence[AuditChange]
    builds: list[BuildChange]
    baselines: list[BaselineChange]


def rehearse(session: Session, project: Project, change: Callable[[], Outcome]) -> Reach:
    """Jobs, events and webhooks are rows of the same transaction, so none of them outlasts this."""
    gates, baselines = _gates(session, project), _baselines(session, project)
    savepoint = session.begin_nested()
    outcome = change()
    new_gates, new_baselines = _gates(session, project), _baselines(session, project)
    moved = {build_id for build_id, gate in gates.items() if new_gates[build_id] != gate}
    judged = {each.build_id for each in outcome.audits if session.get_one(Audit, each.audit_id).decides}
    after = _states(session, moved | judged)
    savepoint.rollback()
    builds = [
        BuildChange(build_id, before, after[build_id], gates[build_id][0] != new_gates[build_id][0])
        for build_id, before in _states(session, after).items()
    ]
    lines = [BaselineChange(line, old, new_baselines[line]) for line, old in baselines.items()]
    moved_lines = [each for each in lines if each.before != each.after]
    return Reach(outcome.matched, outcome.replaces, outcome.audits, builds, moved_lines)


def fingerprint(audits: Sequence[AuditChange]) -> str:
    """Changes with any finding that is reached, so that a manager saves only what was shown."""
    shown = [(each.audit_id, [finding.id for finding in each.findings]) for each in audits]
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:32]


def check_seen(audits: Sequence[AuditChange], seen: str | None) -> None:
    if seen and seen != fingerprint(audits):
        raise ReachChangedError(
            "The audits have changed since the preview. Nothing was saved: read it again."
        )


def _gates(session: Session, project: Project) -> dict[int, tuple[int, bool]]:
    query = select(Audit.new_id, Audit.id, Audit.outdated).where(Audit.project_id == project.id, Audit.gates)
    unreleased = query.join(Build, col(Build.id) == Audit.new_id).where(col(Build.released_at).is_(None))
    return {build_id: (gate_id, outdated) for build_id, gate_id, outdated in session.exec(unreleased)}


def _baselines(session: Session, project: Project) -> dict[str, int | None]:
    found = {line: find_baseline(session, project, line) for line in list_lines(session, project)}
    return {line: baseline.id if baseline else None for line, baseline in found.items()}


def _states(session: Session, build_ids: Iterable[int]) -> dict[int, State]:
    standings = Standings(session)
    return {build_id: standings.of(get_build(session, build_id)).state for build_id in sorted(build_ids)}
