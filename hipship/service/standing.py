"""Whether a build can ship, and if not, why. Every page, list and route asks here."""

from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from hipship.findings import Verdict
from hipship.service import workers
from hipship.service.audits.gates import list_companions
from hipship.service.audits.reports import get_catalogue
from hipship.service.baselines import Baselines, Place
from hipship.service.builds import why_pruned
from hipship.service.repositories.channels import Manager
from hipship.store.tables import Artifact, Audit, Build, Status
from hipship.text import count


class State(StrEnum):
    BUILD_QUEUED = "build-queued"
    BUILDING = "building"
    BUILD_FAILED = "build-failed"
    BUILD_CANCELLED = "build-cancelled"
    AUDIT_QUEUED = "audit-queued"
    AUDITING = "auditing"
    BUILD_BLOCKED = "build-blocked"  # No running worker can take its job.
    AUDIT_BLOCKED = "audit-blocked"
    READY = "ready"
    FAIL = "fail"
    INCOMPLETE = "incomplete"
    OUTDATED = "outdated"  # Its audit was against a build that is not its baseline any more.
    VERSION_TAKEN = "version-taken"
    SUPERSEDED = "superseded"
    PRUNED = "pruned"
    WITHDRAWN = "withdrawn"
    RELEASED = "released"


@dataclass(frozen=True)
class Standing:
    state: State
    why: str
    audit: Audit | None = None  # The one to read: the gate, or the audit beside it that holds the build back.

    @property
    def obstacle(self) -> str | None:
        """Why the build cannot be released now. None if it can, or is."""
        return None if self.state in (State.READY, State.RELEASED) else self.why


@dataclass(frozen=True)
class Acceptance:
    """A manager's decision that lets a build break a release which is not its baseline."""

    kind: str
    by: str | None
    reason: str


class Standings:
    """For one view of the database, as `Baselines` is."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._baselines: dict[int, Baselines] = {}

    def baselines(self, build: Build) -> Baselines:
        return self._baselines.setdefault(build.project_id, Baselines(self._session, build.project_id))

    def of(self, build: Build) -> Standing:
        gate = build.gate
        if build.released_at:
            why = f"By {build.released_by}, on {build.released_at:%Y-%m-%d}. It can no longer change."
            return Standing(State.RELEASED, why, gate)
        if build.withdrawn_at:
            why = f"Build {build.id} was withdrawn by {build.withdrawn_by}, on {build.withdrawn_at:%Y-%m-%d}."
            return Standing(State.WITHDRAWN, why, gate)
        if not (gate or build).status.finished:
            return self._under_way(gate or build)
        if gate is None:
            state = State.BUILD_FAILED if build.status is Status.FAILED else State.BUILD_CANCELLED
            return Standing(state, f"Build {build.id} has no packages: its status is {build.status}.")
        release = self.baselines(build).last_release(build.line)
        later = release if release and release.id > build.id else None
        if gate.outdated and not later and not build.pruned_at:
            return Standing(State.OUTDATED, f"{self._why_outdated(build, gate)} Audit it again.", gate)
        if gate.verdict != Verdict.PASS and not gate.outdated:
            return _not_passed(gate)
        if later:
            why = f"Build {later.id}, which is later in the line {build.line!r}, has been released."
            return Standing(State.SUPERSEDED, why, gate)
        if reason := why_pruned(build):
            return Standing(State.PRUNED, reason, gate)
        if held := self._against_users(build, gate) or self._version_taken(build):
            return held
        why = (
            f"It passed its audit against {gate.old.label}."
            if gate.old
            else "It is a first build, and passed."
        )
        return Standing(State.READY, why, gate)

    def acceptance(self, build: Build, gate: Audit, release: Build) -> Acceptance | None:
        """Such breaks do not hold the build back. The manager is shown each of them before releasing it."""
        if gate.old and (gate.old.pinned_at or (build.released_at and gate.old.pinned_by)):
            reason = f"The pin on {gate.old.label} has this build judged against that one."
            return Acceptance("pinned", gate.old.pinned_by, reason)
        if release.line != build.line and (by := self.baselines(build).restarted_by(Place.of(build))):
            return Acceptance("afresh", by, f"The line {build.line} was started afresh.")
        return None

    def _under_way(self, job: Build | Audit) -> Standing:
        gate = job if isinstance(job, Audit) else None
        if gate and gate.waiting:
            beside = [
                each for each in list_companions(self._session, gate).values() if not each.status.finished
            ]
            if beside:
                return self._under_way(beside[0])
            return Standing(State.AUDIT_QUEUED, "Waiting for earlier builds to get their verdicts.", gate)
        if job.status is Status.RUNNING:
            return Standing(State.AUDITING if gate else State.BUILDING, job.progress or "Starting.", gate)
        if obstacle := workers.why_blocked(self._session, job):
            return Standing(State.AUDIT_BLOCKED if gate else State.BUILD_BLOCKED, obstacle, gate)
        return Standing(
            State.AUDIT_QUEUED if gate else State.BUILD_QUEUED, "Waiting for a free worker.", gate
        )

    def _why_outdated(self, build: Build, gate: Audit) -> str:
        baseline = self.baselines(build).find(Place.of(build))
        if baseline.id == gate.old_id:
            return "Its baseline has not passed, so the breaks that both have count too."
        against = f"against {self._name(gate.old_id)}" if gate.old_id else "as a first build"
        present = f"{self._name(baseline.id)} is its baseline" if baseline.id else "it has no baseline"
        return f"It was audited {against}, and now {present}."

    def _name(self, build_id: int) -> str:
        """Pages name a build by its label, which another build may have too."""
        return f"{self._session.get_one(Build, build_id).label} (#{build_id})"

    def _against_users(self, build: Build, gate: Audit) -> Standing | None:
        """A pin, a waived pass or another line may lie between the baseline and what users have."""
        others = [each for each in self.baselines(build).shipped(Place.of(build)) if each != gate.old_id]
        companions = list_companions(self._session, gate) if others else {}
        for release_id in others:
            audit = companions.get(release_id)
            if audit is None or audit.old is None:
                why = f"Users have {self._name(release_id)}, and this build was not compared with it."
                return Standing(State.OUTDATED, f"{why} Audit it again.", gate)
            if audit.verdict == Verdict.FAIL and self.acceptance(build, gate, audit.old):
                if any(check.is_gap for check in get_catalogue(self._session, audit).report.checks):
                    return _incomplete(audit)
            elif audit.verdict != Verdict.PASS:
                return _not_passed(audit)
        return None

    def _version_taken(self, build: Build) -> Standing | None:
        """A repository has one file for a package's version, and goes on serving the first."""
        for artifact in build.artifacts:
            suffix = next((each.suffix for each in Manager if artifact.name.endswith(each.suffix)), None)
            if suffix is None or artifact.package is None:
                continue
            query = select(Artifact).join(Build).where(Build.project_id == build.project_id)
            query = query.where(Artifact.package == artifact.package, Artifact.version == artifact.version)
            rivals = [
                other
                for other in self._session.exec(query.where(col(Build.released_at).is_not(None)))
                if other.name.endswith(suffix) and _may_share_architecture(artifact, other)
            ]
            if rivals and all(other.sha256 != artifact.sha256 for other in rivals):
                why = (
                    f"Build {rivals[0].build_id} has already released {artifact.package} {artifact.version}, "
                    f"with other bytes than {artifact.name}. Give the package a new version or release number."
                )
                return Standing(State.VERSION_TAKEN, why, build.gate)
        return None


def standing_in(session: Session, build: Build) -> Standing:
    """For a session that only reads: its builds share the work."""
    standings: Standings = session.info.setdefault("standings", Standings(session))
    return standings.of(build)


def _may_share_architecture(one: Artifact, other: Artifact) -> bool:
    return None in (one.architecture, other.architecture) or one.architecture == other.architecture


def _not_passed(audit: Audit) -> Standing:
    if audit.verdict != Verdict.FAIL:
        return _incomplete(audit)
    return _held_by(audit, State.FAIL, f"fails on {count(audit.breaks or 0, 'break')}")


def _incomplete(audit: Audit) -> Standing:
    return _held_by(audit, State.INCOMPLETE, "is incomplete: a check could not run")


def _held_by(audit: Audit, state: State, outcome: str) -> Standing:
    against = f" against {audit.old.label}" if audit.old else ""
    if audit.gates:
        return Standing(state, f"Its audit{against} {outcome}. Releasing needs a passing gate.", audit)
    return Standing(state, f"Its gate passed, but its audit{against}, which users have, {outcome}.", audit)
