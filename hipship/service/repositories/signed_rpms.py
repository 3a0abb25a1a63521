"""Makes the signed copies of a build's RPMs. gpg is given bytes to sign, and never reads a package as one."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import col, select

from hipship.cache.folders import in_use
from hipship.packages.formats import as_input_errors, sniff
from hipship.packages.rpm_header import RpmHeader, read_header
from hipship.packages.rpm_signature import with_signatures
from hipship.service.repositories.channels import Manager
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.publishing import locked
from hipship.service.repositories.signing import Signer, open_signer, read_key
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.tables import Artifact, Build


@dataclass(frozen=True)
class SignedCopy:
    """As the columns of an artifact."""

    signed_sha256: str
    signed_size: int
    signed_by: str
    payload_sha256: str


def store_signed_copies(settings: Settings, store: Store, build: Build) -> dict[int, SignedCopy]:
    """By artifact id, and none without a key that rpm reads. No row is changed."""
    rpms = [artifact for artifact in build.artifacts if artifact.name.endswith(Manager.DNF.suffix)]
    if not rpms or not (key := read_key(settings)):
        return {}
    # One release at a time on a server, so that a killed one's gigabytes are found and removed by the next.
    scratch = settings.cache_dir / "signing" / "draft"
    with locked(scratch.parent), in_use(scratch), open_signer(key) as signer:
        if not signer.signs_rpms():
            return {}
        scratch.mkdir(exist_ok=True)
        try:
            return {rpm.id: copy for rpm in rpms if (copy := _store_copy(store, rpm, signer, scratch))}
        finally:
            shutil.rmtree(scratch)


def _store_copy(store: Store, artifact: Artifact, signer: Signer, scratch: Path) -> SignedCopy | None:
    audited, signed = scratch / "audited", scratch / "signed"
    store.blobs.copy_to(artifact.sha256, audited)
    with audited.open("rb") as stream:
        if sniff(stream) != "rpm":  # Another archive under that name, which no repository serves.
            return None
    with as_input_errors(artifact.name):
        payload_sha256 = sign_rpm(audited, signed, signer, _first_stored(store, artifact))
    return SignedCopy(store.blobs.put(signed), signed.stat().st_size, signer.fingerprint, payload_sha256)


def _first_stored(store: Store, artifact: Artifact) -> int:
    """The signature's date. So every server, at every release of these bytes, makes the same copy."""
    query = select(Build.finished_at).join(Artifact).where(Artifact.sha256 == artifact.sha256)
    with store.read() as session:
        moment = session.exec(query.order_by(col(Artifact.id)).limit(1)).one()
    assert moment is not None
    return int(moment.timestamp())


def sign_rpm(audited: Path, signed: Path, signer: Signer, at: int) -> str:
    """Write `signed`, and return the SHA-256 of the payload that both files have."""
    header, payload_sha256 = _contents(audited)
    header_offset = header.payload_offset - len(header.raw)
    with audited.open("rb") as source:
        start = source.read(header_offset)
        signed.write_bytes(header.raw)
        of_header, of_body = signer.sign(signed, at, armor=False), None
        # Before rpm 4.14 a header has no digest of the payload, so its signature does not cover the files.
        if header.payload_digest is None:
            with signed.open("wb") as body:
                shutil.copyfileobj(source, body)
            of_body = signer.sign(signed, at, armor=False)
        start = with_signatures(start, of_header, of_body)
        source.seek(header_offset)
        with signed.open("wb") as out:
            out.write(start)
            shutil.copyfileobj(source, out)
    copied, copied_sha256 = _contents(signed)
    if (copied.raw, copied_sha256) != (header.raw, payload_sha256):
        raise RepositoryError("The signed copy does not have the header and the payload that were audited.")
    return payload_sha256


def _contents(package: Path) -> tuple[RpmHeader, str]:
    with package.open("rb") as stream:
        return read_header(stream), hashlib.file_digest(stream, "sha256").hexdigest()
