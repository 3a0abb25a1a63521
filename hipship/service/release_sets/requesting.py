"""A manager asks for a set: it is checked, signed and queued. A worker then audits and decides it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import Session

from hipship.errors import InputError
from hipship.service import events
from hipship.service.audits.scheduling import update_verdicts
from hipship.service.baselines import Baselines, Place
from hipship.service.builds import list_builds
from hipship.service.builds.dependencies import why_dependency_is_older
from hipship.service.idempotency import IdempotencyKey, recall, remember
from hipship.service.names import check_line, check_text
from hipship.service.projects import find_project
from hipship.service.release_breaks import fingerprint, list_comparisons
from hipship.service.release_sets import find_last_set, get_set
from hipship.service.release_sets.composition import Pair, compose
from hipship.service.releases import get_releasable, prepare_release
from hipship.service.repositories.signed_rpms import SignedCopy
from hipship.service.standing import State, standing_in
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.set_tables import PendingSignature, ReleaseSet, SetLibrary
from hipship.store.tables import DEFAULT_LINE, Action, Build, Project, Status

MOST_BUILDS = 500


class SetWaiver(BaseModel):
    model_config = ConfigDict(extra="forbid")

    finding: str = Field(description="The id of a break that refused an earlier set.")
    reason: str


class NewSet(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"builds": [7, 12], "label": "6.4.3"}]}
    )

    builds: list[int] = Field(min_length=1, max_length=MOST_BUILDS, description="One build of each project.")
    label: str | None = Field(default=None)
    line: str | None = Field(
        default=None,
        description="Whose last set it follows. Null: the builds' own, or `main` if they differ.",
    )
    drop: list[str] = Field(
        default_factory=list, description="Projects that the set would carry, and is not to."
    )
    waivers: list[SetWaiver] = Field(default_factory=list)
    seen: dict[int, str] = Field(
        default_factory=dict, description="By build, the `fingerprint` of the breaks that the manager read."
    )


@dataclass(frozen=True)
class SetPlan:
    """What a request would make, as things stand."""

    line: str
    members: list[Build]
    libraries: list[Pair]  # The members, and the releases that it carries.


def request_set(
    store: Store,
    asked: NewSet,
    *,
    by: str,
    signing: Settings | None = None,
    idempotency: IdempotencyKey | None = None,
) -> ReleaseSet:
    """Raises unless each build could be released now. With a key in `signing`, their RPMs are signed."""
    update_verdicts(store)
    with store.read() as session:
        if earlier := recall(session, idempotency):
            return get_set(session, earlier)
        members = plan_set(session, asked).members
    copies: dict[int, SignedCopy] = {}
    for build in members:
        if not build.released_at:
            copies |= prepare_release(store, build, signing)
    with store.write() as session:
        if earlier := recall(session, idempotency):
            return get_set(session, earlier)
        release_set = _add_set(session, asked, plan_set(session, asked), by)
        for artifact_id, copy in copies.items():
            session.add(PendingSignature(set_id=release_set.id, artifact_id=artifact_id, **asdict(copy)))
        store.jobs.enqueue(session, release_set)
        remember(session, idempotency, release_set.id)
    with store.read() as session:
        return get_set(session, release_set.id)


def plan_set(session: Session, asked: NewSet) -> SetPlan:
    """Raises unless the set can be asked for."""
    _check_words(asked)
    members = _checked_members(session, asked)
    lines = {build.line for build in members}
    line = asked.line or (lines.pop() if len(lines) == 1 else DEFAULT_LINE)
    libraries = compose(session, members, line, asked.drop)
    if fault := why_dependency_is_older(session, [new for new, _ in libraries]):
        raise ConflictError(fault)
    return SetPlan(line, members, libraries)


def list_candidates(session: Session, project: Project) -> list[Build]:
    """Those of its recent builds that are ready, newest first, then the last release of each line."""
    recent = list_builds(session, project=project, status=Status.SUCCEEDED, limit=20)
    last = {release.line: release.id for release in Baselines(session, project.id).releases}
    ready = [build for build in recent if standing_in(session, build).state is State.READY]
    return ready + [session.get_one(Build, build_id) for build_id in last.values()]


def get_members(session: Session, seen: Mapping[int, str | None]) -> list[Build]:
    """The builds with these ids, if each can be released with the others, on the breaks that were seen."""
    members = [get_releasable(session, build_id, shown, seen.keys()) for build_id, shown in seen.items()]
    for build in members:
        if build.released_at and Baselines(session, build.project_id).last_release(build.line) != Place.of(
            build
        ):
            raise ConflictError(f"Build {build.id} is released, and a later release has taken its place.")
    return members


def _check_words(asked: NewSet) -> None:
    if asked.label is not None:
        check_text("label", asked.label)
    if asked.line is not None:
        check_line(asked.line)
    for waiver in asked.waivers:
        check_text("finding", waiver.finding)
        check_text("reason", waiver.reason, longest=2000)
    for build_id in asked.seen.keys() - set(asked.builds):
        raise InputError(f"seen: Build {build_id} is not among the builds.", field="seen")


def _checked_members(session: Session, asked: NewSet) -> list[Build]:
    members = get_members(session, {build_id: asked.seen.get(build_id) for build_id in asked.builds})
    names = [build.project.name for build in members]
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"builds: A set has one build of each project, and this has two of {name!r}.", field="builds"
            )
    for name in asked.drop:
        if name in names or not find_project(session, name):
            fault = "has a build in this set" if name in names else "is not the name of a project"
            raise InputError(f"drop: {name!r} {fault}.", field="drop")
    return members


def _add_set(session: Session, asked: NewSet, plan: SetPlan, by: str) -> ReleaseSet:
    line, members = plan.line, plan.members
    previous = find_last_set(session, line)
    shown = {build.id: fingerprint(list_comparisons(session, build)) for build in members}
    release_set = ReleaseSet(
        label="",
        line=line,
        previous_id=previous.id if previous else None,
        dropped=sorted(set(asked.drop)),
        waivers=[waiver.model_dump() for waiver in asked.waivers],
        requested_by=by,
        libraries=[
            SetLibrary(
                build_id=new.id,
                old_id=old.id if old else None,
                carried=new.id not in shown,
                fingerprint=shown.get(new.id),
            )
            for new, old in plan.libraries
        ],
    )
    session.add(release_set)
    session.flush()
    release_set.label = asked.label or f"set {release_set.id}"
    summary = f"Asked to release {release_set.label} (set {release_set.id}): "
    summary += ", ".join(f"{build.project.name} {build.label}" for build in members)
    summary += "".join(f"; dropping {name}" for name in release_set.dropped)
    summary += "".join(f"; waiving {waiver.finding}: {waiver.reason}" for waiver in asked.waivers)
    events.record(session, by, Action.SET_REQUESTED, None, summary)
    return release_set
