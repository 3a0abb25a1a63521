"""Sends stored packages, whole or in part, in bounded memory (RFC 9110, sections 13 and 14)."""

import logging
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Send

from app.web.access import SessionDep, StoreDep, require_reader
from hipship.service import builds
from hipship.service.builds import check_not_pruned
from hipship.store.blobs import Blobs, DamagedBlobError
from hipship.store.errors import NotFoundError
from hipship.store.tables import StoredFile

log = logging.getLogger("hipship.api")
router = APIRouter(tags=["builds"], dependencies=[Depends(require_reader)])

BYTES = "application/octet-stream"
# Packages hold what a build's author chose, so a browser must not guess that they are HTML.
NO_SNIFF = {"X-Content-Type-Options": "nosniff"}
FILE_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The file. Its ETag is its SHA-256.", "content": {BYTES: {}}},
    206: {"description": "The part of a package that `Range` asked for.", "content": {BYTES: {}}},
    304: {"description": "`If-None-Match` has the file's ETag."},
}


@router.head("/builds/{build_id}/artifacts/{name}", include_in_schema=False)
@router.get("/builds/{build_id}/artifacts/{name}", response_class=Response, responses=FILE_RESPONSES)
def download_artifact(
    build_id: int, name: str, request: Request, session: SessionDep, store: StoreDep
) -> Response:
    """A package, as it was audited. Honours `Range`, `If-Range`, `If-Match` and `If-None-Match`."""
    check_not_pruned(builds.get_build(session, build_id))
    return send_artifact(request, store.blobs, builds.get_artifact(session, build_id, name).audited)


@router.head("/builds/{build_id}/signed/{name}", include_in_schema=False)
@router.get("/builds/{build_id}/signed/{name}", response_class=Response, responses=FILE_RESPONSES)
def download_signed_artifact(
    build_id: int, name: str, request: Request, session: SessionDep, store: StoreDep
) -> Response:
    """The signed copy of a released RPM. Honours the same headers."""
    if not (signed := builds.get_artifact(session, build_id, name).signed):
        raise NotFoundError(f"{name} has no signed copy. Only an RPM that was released with a key has one.")
    return send_artifact(request, store.blobs, signed)


def send_artifact(request: Request, blobs: Blobs, artifact: StoredFile) -> Response:
    etag, size = f'"{artifact.sha256}"', artifact.size
    headers = {"ETag": etag, "Accept-Ranges": "bytes", "Cache-Control": "private, no-cache", **NO_SNIFF}
    if not {etag, "*"} & _tags(request.headers.get("if-match", "*")):
        raise HTTPException(412, f"If-Match lacks the file's ETag, which is {etag}.")
    if is_not_modified(request, etag):
        return Response(status_code=304, headers=headers)
    part = _part(request, etag, size)
    headers |= {
        "Content-Disposition": _attachment(artifact.name),
        "Content-Length": str(size if part is None else len(part)),
    }
    if request.method == "HEAD":
        return Response(headers=headers, media_type=BYTES)
    if part is not None:
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return _Download(_chunks(blobs, artifact, part), 200 if part is None else 206, headers, BYTES)


class _Download(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        try:
            await super().stream_response(send)
        except DamagedBlobError as error:  # The server closes the connection of an answer that has not ended.
            log.error("A download was cut short: %s", error)


def _chunks(blobs: Blobs, artifact: StoredFile, part: range | None) -> Iterator[bytes]:
    """What ends a download is verified, so a damaged file falls short of its Content-Length, even if resumed."""
    if part is not None and part.stop < artifact.size:
        return blobs.stream(artifact.sha256, part)
    try:
        if blobs.size(artifact.sha256) != artifact.size:
            raise DamagedBlobError(f"the stored copy of {artifact.name} is damaged: its size has changed")
        chunks = blobs.stream_verified(artifact.sha256, artifact.name, start=part.start if part else 0)
        return chain([next(chunks)], chunks)  # So that a small file is refused in words.
    except DamagedBlobError as error:
        raise HTTPException(500, f"This cannot be sent: {error}.") from error


def is_not_modified(request: Request, etag: str) -> bool:
    return bool({etag, f"W/{etag}", "*"} & _tags(request.headers.get("if-none-match", "")))


def _tags(header: str) -> set[str]:
    return {tag.strip() for tag in header.split(",")}


def _part(request: Request, etag: str, size: int) -> range | None:
    """None for the whole file, which also answers a request for several ranges or a malformed one."""
    asked = re.fullmatch(r"bytes=([0-9]{0,100})-([0-9]{0,100})", request.headers.get("range", ""), re.I)
    if not asked or request.method != "GET" or request.headers.get("if-range", etag) != etag:
        return None
    first, last = (int(number) if number else None for number in asked.groups())
    if first is None:
        if last is None:
            return None
        part = range(max(size - last, 0), size)
    elif last is not None and last < first:
        return None
    else:
        part = range(first, size if last is None else min(last + 1, size))
    if not part:
        raise HTTPException(
            416,
            f"The range is outside the file, which has {size:,} bytes.",
            {"Content-Range": f"bytes */{size}"},
        )
    return part


def _attachment(name: str) -> str:
    """RFC 6266: a name that needs no escaping, and the real one, encoded, where they differ."""
    plain = re.sub(r"[^A-Za-z0-9._+~^-]", "_", name)
    header = f'attachment; filename="{plain}"'
    return header if plain == name else f"{header}; filename*=UTF-8''{quote(name, safe='')}"
