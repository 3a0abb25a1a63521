"""How pages draw a build's standing."""

import re
from dataclasses import dataclass

from sqlalchemy.orm import object_session
from sqlmodel import Session

from hipship.progress import read_position
from hipship.service import releases
from hipship.service.standing import Standing, State, standing_in
from hipship.store.tables import Audit, Build

# A [data-state] of the stylesheet, the word for lists, and the title of the build's own page.
LOOKS = {
    State.BUILD_QUEUED: ("queued", "Build queued", "Build queued"),
    State.BUILDING: ("running", "Building", "Building"),
    State.BUILD_FAILED: ("failed", "Build failed", "Build failed"),
    State.BUILD_CANCELLED: ("cancelled", "Build cancelled", "Build cancelled"),
    State.AUDIT_QUEUED: ("queued", "Audit queued", "Audit queued"),
    State.AUDITING: ("running", "Auditing", "Auditing"),
    State.BUILD_BLOCKED: ("warning", "Build blocked", "Build blocked"),
    State.AUDIT_BLOCKED: ("warning", "Audit blocked", "Audit blocked"),
    State.READY: ("pass", "Pass", "Ready to ship"),
    State.FAIL: ("fail", "Fail", "Cannot ship"),
    State.INCOMPLETE: ("incomplete", "Incomplete", "Cannot ship"),
    State.OUTDATED: ("warning", "Outdated", "Cannot ship"),
    State.VERSION_TAKEN: ("warning", "Version taken", "Cannot ship"),
    State.SUPERSEDED: ("skipped", "Superseded", "Superseded"),
    State.PRUNED: ("pruned", "Pruned", "Cannot ship"),
    State.WITHDRAWN: ("cancelled", "Withdrawn", "Withdrawn"),
    State.RELEASED: ("released", "Released", "Released"),
}


@dataclass(frozen=True)
class ReleaseStatus:
    build: Build
    standing: Standing
    state: str
    word: str
    title: str

    @property
    def why(self) -> str:
        return self.standing.why

    @property
    def audit(self) -> Audit | None:
        return self.standing.audit or self.build.gate

    @property
    def error(self) -> str | None:
        return (self.audit or self.build).error

    @property
    def releasable(self) -> bool:
        return self.standing.state is State.READY

    @property
    def auditable(self) -> bool:
        return releases.can_audit_again(_session_of(self.build), self.build)

    @property
    def takes_changelog(self) -> bool:
        return releases.why_gate_is_final(_session_of(self.build), self.build) is None

    @property
    def may_start_afresh(self) -> bool:
        build = self.build
        return not (build.afresh_by or releases.why_not_afresh(_session_of(build), build))

    @property
    def steps(self) -> tuple[int, int] | None:
        """Those done and all of them, by one of Ninja's lines or an audit's."""
        found = re.match(r"\[(\d+)/(\d+)\]", self.why)
        return (int(found[1]), int(found[2])) if found else read_position(self.why).count


def release_status(build: Build) -> ReleaseStatus:
    """For a build whose session is still open."""
    standing = standing_in(_session_of(build), build)
    return ReleaseStatus(build, standing, *LOOKS[standing.state])


def _session_of(build: Build) -> Session:
    session = object_session(build)
    assert isinstance(session, Session)
    return session
