"""Ends a build, whether it was uploaded, built or cancelled."""

from collections.abc import Sequence

from sqlalchemy import insert
from sqlmodel import Session

from hipship.service.audits.scheduling import queue_ready_audits
from hipship.service.baselines import find_version
from hipship.service.builds.packages import StoredPackage
from hipship.service.history.recording import record_build
from hipship.service.webhooks.announcements import announce_build_end
from hipship.store.database import Store
from hipship.store.escaping import storable
from hipship.store.shipped import FileList, shipped_by
from hipship.store.tables import Artifact, Audit, Build, PackageFile, Status, now


def complete_build(store: Store, session: Session, build: Build, packages: Sequence[StoredPackage]) -> None:
    """The status, the artifacts and the gate audit go in one transaction: none is seen without the others."""
    for package in packages:
        artifact = Artifact(
            build_id=build.id,
            name=package.file_name,
            sha256=package.sha256,
            size=package.size,
            package=package.name,
            version=package.version,
            architecture=package.architecture,
            file_count=len(package.files),
        )
        session.add(artifact)
        session.flush()
        rows = [
            {"artifact_id": artifact.id, "position": position, **file._asdict()}
            for position, file in enumerate(package.files)
        ]
        if rows:
            session.connection().execute(insert(PackageFile), rows)
    record_build(session, build, shipped_by([FileList(p.file_name, p.size, p.files) for p in packages]))
    build.version = find_version((package.version for package in packages), build.label)
    session.add(Audit.gate_of(build))
    end_build(store, session, build, Status.SUCCEEDED)


def end_build(store: Store, session: Session, build: Build, status: Status, error: str | None = None) -> None:
    build.status, build.finished_at, build.progress = status, now(), None
    build.error = error and storable(error)
    announce_build_end(session, build)
    queue_ready_audits(store, session)
