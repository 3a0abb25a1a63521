"""The record of a build that the service has."""

from dataclasses import replace

from pydantic import TypeAdapter
from sqlmodel import Session

from hipship.packages.entries import FileType
from hipship.packages.intake import Damaged
from hipship.service import builds
from hipship.store.blobs import Blobs, DamagedBlobError
from hipship.store.database import Store
from hipship.store.errors import NotFoundError
from hipship.store.tables import Artifact, BuildDetail, Origin
from worker.build.model import InstallCheck, Provenance
from worker.records.model import BuildRecord, PackageRecord, Signature
from worker.records.rpm_tags import with_rpm_tags

_PROVENANCE: TypeAdapter[Provenance | None] = TypeAdapter(Provenance | None)
_INSTALLS = TypeAdapter(tuple[InstallCheck, ...])


def provenance_of(detail: BuildDetail) -> Provenance | None:
    return _PROVENANCE.validate_python(detail.provenance or None)


def installs_of(detail: BuildDetail) -> tuple[InstallCheck, ...]:
    return _INSTALLS.validate_python(detail.installs or ())


def read_record(store: Store, build_id: int) -> BuildRecord:
    with store.read() as session:
        build = builds.get_build(session, build_id)
        if not build.artifacts:
            raise NotFoundError(
                f"Build {build.id} has no packages to describe: its status is {build.status}."
            )
        detail = builds.get_build_detail(session, build)
        packages = [_package(session, artifact) for artifact in build.artifacts]
    return BuildRecord(
        name=build.project.name,
        label=build.label,
        origin=build.origin.value,
        # Sorted here, since each database has its own order for text.
        packages=tuple(
            _pruned(each) if build.pruned_at else _with_header(store.blobs, each)
            for each in sorted(packages, key=lambda each: each.file_name)
        ),
        recipe=build.recipe,
        provenance=provenance_of(detail),
        installs=installs_of(detail),
        request={"line": build.line, "label": build.label, "ref": build.ref},
        id=build.id,
        started_at=build.started_at if build.origin is Origin.BUILT else None,
        finished_at=build.finished_at,
    )


def _package(session: Session, artifact: Artifact) -> PackageRecord:
    signature = None
    if artifact.signed_sha256 and artifact.signed_by and artifact.payload_sha256:
        signature = Signature(artifact.signed_sha256, artifact.signed_by, artifact.payload_sha256)
    listed = builds.list_files(session, artifact)
    return PackageRecord(
        file_name=artifact.name,
        sha256=artifact.sha256,
        name=artifact.package,
        version=artifact.version,
        architecture=artifact.architecture,
        files={file.path: None for file in listed if file.type in (FileType.FILE, FileType.SYMLINK)},
        signature=signature,
    )


def _with_header(blobs: Blobs, package: PackageRecord) -> PackageRecord:
    try:
        return with_rpm_tags(
            package, lambda offset, size: blobs.read(package.sha256, offset=offset, limit=size)
        )
    except Damaged as error:
        raise DamagedBlobError(f"the stored copy of {package.file_name} is damaged: {error}") from error


def _pruned(package: PackageRecord) -> PackageRecord:
    """Its row has Debian's name for the architecture, and an RPM's own went with the file."""
    return (
        replace(package, architecture=None) if package.format == "rpm" and package.architecture else package
    )
