"""The bodies of requests and responses."""

from datetime import date, datetime
from typing import Annotated, Any, Self
from urllib.parse import quote

from fastapi import Request
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
)
from sqlalchemy.orm import object_session
from sqlmodel import Session

from app.web.access import get_store
from app.web.addresses import api_url
from hipship.findings import Verdict
from hipship.options import Depth, Release
from hipship.recipe import Tier
from hipship.recipe.overrides import Overrides
from hipship.service import workers
from hipship.service.standing import State, standing_in
from hipship.service.waivers import WaiverState, WaiverStatus
from hipship.store.tables import Artifact, Audit, Build, Origin, Status
from worker.build import CTestResult, Provenance

ReleaseType = Annotated[Release | None, Field(description="Null: as the versions show, else patch.")]
Blocked = Annotated[str | None, Field(description="Why no running worker can take its job.")]
StandingOut = Annotated[State, Field(description="Whether it can ship. Only `ready` can be released.")]
ChangelogText = Annotated[
    str | None, Field(description="A changelog's text. It excuses what it names in a minor or major release.")
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A mistyped field must not silently become its default.


class NewGate(_Body):
    release: Release | None = Field(default=None, description="Null: as the build has it.")
    changelog: ChangelogText = None


class NewAudit(_Body):
    old: StrictInt | str = Field(description="A build's id, or its label.", examples=[1])
    new: StrictInt | str = Field(description="The same. A project's name may precede a label.", examples=[2])
    depth: Depth | None = None
    release: ReleaseType = None
    changelog: ChangelogText = None


class NewWaiver(_Body):
    finding: str = Field(
        description="An id, or a pattern for subjects.", examples=["header-removed:lib/old/*"]
    )
    baseline: StrictInt = Field(description="The build that is the `old` of the audits to excuse.")
    reason: str
    expires: date | None = Field(default=None, description="The last day on which it holds, in UTC.")


class BuildSummary(BaseModel):
    id: int
    line: str
    label: str
    status: Status
    audit: int | None
    verdict: Verdict | None
    standing: StandingOut

    @classmethod
    def of(cls, build: Build, session: Session) -> Self:
        audit, standing = build.gate.id if build.gate else None, standing_in(session, build).state
        return cls(**_fields(cls, build, audit=audit, standing=standing))


class SignedOut(BaseModel):
    """A copy with the same header and payload, and a signature. The released repository serves it."""

    sha256: str
    url: str
    size: int
    key: str = Field(description="The fingerprint of the key that signed it.")
    payload_sha256: str = Field(description="Of the payload, in this copy and in the audited file.")


class ArtifactOut(BaseModel):
    name: str
    sha256: str = Field(description="Of the audited file, which is at `url`. A release changes neither.")
    url: str
    size: int
    package: str | None
    version: str | None
    file_count: int
    signed: SignedOut | None = Field(
        default=None, description="Set for an RPM that was released with a signing key."
    )

    @classmethod
    def of(cls, artifact: Artifact, request: Request) -> Self:
        build, name = f"{api_url(request)}/builds/{artifact.build_id}", quote(artifact.name, safe="")
        signed = None
        if copy := artifact.signed:
            own = {"sha256": copy.sha256, "size": copy.size, "key": artifact.signed_by}
            signed = SignedOut(**_fields(SignedOut, artifact, url=f"{build}/signed/{name}", **own))
        return cls(**_fields(cls, artifact, url=f"{build}/artifacts/{name}", signed=signed))


class OverridesOut(BaseModel):
    env: dict[str, str] = Field(description="Addresses are without their password.")
    version: str | None
    package_release: str | None

    @classmethod
    def of(cls, build: Build) -> Self:
        chosen = Overrides.model_validate(build.overrides or {}).without_secrets()
        return cls(env=chosen.env, version=chosen.version, package_release=chosen.release)


class BuildOut(BaseModel):
    id: int
    project: str
    line: str
    label: str
    origin: Origin
    release: ReleaseType
    status: Status
    blocked: Blocked
    progress: str | None
    error: str | None
    audit: int | None = Field(description="The audit that gates it; set from the moment that it succeeds.")
    verdict: Verdict | None = Field(description="Set once that audit has finished.")
    standing: StandingOut
    retry_of: int | None
    artifacts: list[ArtifactOut]
    ref: str | None
    commit: str | None
    gpu_targets: list[str] | None
    overrides: OverridesOut = Field(description="What it chose in place of the recipe's values.")
    toolchain: str | None
    worker: str | None
    seconds: float | None
    pinned_at: datetime | None
    released_at: datetime | None
    released_by: str | None
    withdrawn_at: datetime | None
    withdrawn_by: str | None
    afresh_by: str | None = Field(description="The manager who started its line afresh with it.")
    pruned_at: datetime | None = Field(description="When retention removed its packages and log.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, build: Build, request: Request) -> Self:
        artifacts = [ArtifactOut.of(artifact, request) for artifact in build.artifacts]
        audit = build.gate.id if build.gate else None
        worked_out = {
            "project": build.project.name,
            "blocked": _blocked(build, request),
            "standing": _standing(build, request),
            "retry_of": build.retry_of_id,
            "overrides": OverridesOut.of(build),
        }
        return cls(**_fields(cls, build, audit=audit, artifacts=artifacts, **worked_out))


class ProvenanceOut(BaseModel):
    provenance: Provenance | None = Field(description="Null for an upload, and until the build has ended.")
    checksums: dict[str, str] = Field(description="Each package's SHA-256, by file name.")


class TestsOut(BaseModel):
    tier: Tier | None
    results: list[CTestResult]


class FileOut(BaseModel):
    path: str
    type: str
    size: int | None


class PackageFiles(BaseModel):
    artifact: str
    package: str | None
    version: str | None
    files: list[FileOut]


class AuditOut(BaseModel):
    id: int
    old: int | None
    new: int
    gates: bool = Field(description="Whether this audit decides if the new build may ship.")
    outdated: bool = Field(description="It is a gate whose baseline is not its build's any more.")
    replaced_by: int | None = Field(description="For a gate that was replaced: its build's present one.")
    beside_gate: int | None = Field(
        description="The gate for which it compares with a release that users have."
    )
    depth: Depth
    status: Status
    waiting: bool = Field(description="Its builds, or earlier builds of its line, have not finished.")
    blocked: Blocked
    worker: str | None
    progress: str | None
    error: str | None
    verdict: Verdict | None
    breaks: int | None = Field(description="Those that fail the gate, without their consequences.")
    warnings: int | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, audit: Audit, request: Request, **more: Any) -> Self:
        successor = audit.new.gate if audit.replaced else None
        more |= {
            "blocked": _blocked(audit, request),
            "replaced_by": successor.id if successor else None,
            "beside_gate": audit.gate_id,
        }
        return cls(**_fields(cls, audit, old=audit.old_id, new=audit.new_id, **more))


class AuditDetail(AuditOut):
    report: dict[str, Any] | None = Field(description="The JSON of `hipship audit`, once it has succeeded.")


class WaiverOut(BaseModel):
    id: int
    finding: str
    subject: str | None = Field(description="Where `finding` is an id: that finding's, once an audit has it.")
    matched: int | None = Field(
        description="How many breaks and warnings it matched when it was made. Null if that is not recorded."
    )
    used_by: list[int] = Field(description="The builds whose gates it applies to and matches, newest first.")
    baseline: int
    reason: str
    author: str = Field(description="The name of the token that made it.")
    expires: date | None
    state: WaiverState = Field(description="`other-baseline`: it holds, but not for the line's next build.")
    created_at: datetime
    revoked_at: datetime | None
    revoked_by: str | None

    @classmethod
    def of(cls, status: WaiverStatus) -> Self:
        waiver, used_by = status.waiver, [build.id for build in status.used_by]
        return cls(**_fields(cls, waiver, baseline=waiver.baseline_id, state=status.state, used_by=used_by))


def _standing(build: Build, request: Request) -> State:
    if isinstance(session := object_session(build), Session):
        return standing_in(session, build).state
    with get_store(request).read() as session:  # For the answer to a change, whose session has ended.
        return standing_in(session, session.merge(build, load=False)).state


def _blocked(row: Build | Audit, request: Request) -> str | None:
    if not workers.needs_worker(row):
        return None
    if not hasattr(request.state, "live_workers"):  # Once a request, however long its list.
        with get_store(request).read() as session:
            request.state.live_workers = workers.list_live_workers(session)
    return workers.why_none_can_take(request.state.live_workers, row)


def _fields(model: type[BaseModel], row: object, **given: Any) -> dict[str, Any]:
    """A model's fields: those given, and the rest from the row's attributes of the same name."""
    return {name: getattr(row, name) for name in model.model_fields if name not in given} | given
