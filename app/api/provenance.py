"""A build's bill of materials and SLSA provenance statement, and their signatures."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Response

from app.api.downloads import NO_SNIFF
from app.web.access import SettingsDep, StoreDep, require_reader
from hipship.service.builds import read_build
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.signing import open_signer, read_key
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.errors import NotFoundError
from worker.records.model import BuildRecord
from worker.records.sbom import write_sbom
from worker.records.slsa import write_statement
from worker.records.stored import read_record

router = APIRouter(prefix="/builds/{build_id}", tags=["builds"], dependencies=[Depends(require_reader)])

_SBOM = "application/vnd.cyclonedx+json"
_STATEMENT = "application/vnd.in-toto+json"
_SIGNATURE = "application/pgp-signature"


def _gives(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/sbom", **_gives(_SBOM))
def get_sbom(build_id: int, store: StoreDep) -> Response:
    """Its bill of materials, as CycloneDX 1.6."""
    return Response(write_sbom(read_record(store, build_id)), headers=NO_SNIFF, media_type=_SBOM)


@router.get("/slsa", **_gives(_STATEMENT))
def get_slsa_statement(build_id: int, store: StoreDep) -> Response:
    """An in-toto Statement v1 about its packages, with a SLSA provenance v1 predicate."""
    return Response(write_statement(read_record(store, build_id)), headers=NO_SNIFF, media_type=_STATEMENT)


@router.get("/sbom.asc", **_gives(_SIGNATURE))
def get_sbom_signature(build_id: int, store: StoreDep, settings: SettingsDep) -> Response:
    """For a released build, a detached OpenPGP signature of its bill of materials."""
    return _signature(settings, store, build_id, write_sbom)


@router.get("/slsa.asc", **_gives(_SIGNATURE))
def get_slsa_signature(build_id: int, store: StoreDep, settings: SettingsDep) -> Response:
    """For a released build, a detached OpenPGP signature of its statement."""
    return _signature(settings, store, build_id, write_statement)


def _signature(
    settings: Settings, store: Store, build_id: int, write: Callable[[BuildRecord], bytes]
) -> Response:
    if not (released_at := read_build(store, build_id).released_at):
        raise NotFoundError(f"Build {build_id} is not released, so its documents are not signed.")
    try:
        if not (key := read_key(settings)):
            raise NotFoundError("The service has no signing_key.")
        content = write(read_record(store, build_id))
        with open_signer(key) as signer:
            (document := signer.home / "document").write_bytes(content)
            signature = signer.sign(document, int(released_at.timestamp()))
    except RepositoryError as error:
        raise HTTPException(503, str(error)) from error
    return Response(signature, headers=NO_SNIFF, media_type=_SIGNATURE)
