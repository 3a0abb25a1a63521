"""A build's log, sent a piece at a time: as far as it goes, or until the build ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import PlainTextResponse, StreamingResponse
from starlette.concurrency import run_in_threadpool

from app.api.downloads import NO_SNIFF
from app.web.access import SessionDep, StoreDep, require_reader
from hipship.service import builds
from hipship.service.builds import check_not_pruned
from hipship.service.builds.logs import LogPiece, read_piece
from hipship.store.database import Store

router = APIRouter(tags=["builds"], dependencies=[Depends(require_reader)])

RESTART_NOTE = b"\n[hipship: the build has started again, and this is its new log]\n"
_POLL_SECONDS = 0.5


@router.get("/builds/{build_id}/log", response_class=PlainTextResponse)
def get_log(
    build_id: int,
    request: Request,
    session: SessionDep,
    store: StoreDep,
    offset: Annotated[int, Query(description="Bytes to skip; a negative number counts from the end.")] = 0,
    follow: Annotated[bool, Query(description="Go on sending until the build has ended.")] = False,
) -> StreamingResponse:
    """The log so far, or as it grows."""
    check_not_pruned(builds.get_build(session, build_id))
    session.close()  # Or each request would hold one connection while it waits for another.
    first = read_piece(store, build_id, offset)  # Now, while a fault can still be told by the status.
    stopping = request.app.state.stopping
    pieces = _follow(store, build_id, first, stopping) if follow else _so_far(store, build_id, first)
    # nginx would otherwise hold lines back until its buffer is full.
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no", **NO_SNIFF}
    return StreamingResponse(pieces, headers=headers, media_type="text/plain")


async def _so_far(store: Store, build_id: int, piece: LogPiece) -> AsyncIterator[bytes]:
    size, started_at = piece.size, piece.started_at
    while piece.data and piece.started_at == started_at:
        yield piece.data
        if piece.end >= size:
            return
        piece = await run_in_threadpool(read_piece, store, build_id, piece.end)


async def _follow(
    store: Store, build_id: int, piece: LogPiece, stopping: Callable[[], bool]
) -> AsyncIterator[bytes]:
    while True:
        if piece.data:
            yield piece.data
        if piece.end == piece.size:
            if piece.build_ended or stopping():
                return
            await asyncio.sleep(_POLL_SECONDS)
        last, piece = piece, await run_in_threadpool(read_piece, store, build_id, piece.end)
        if last.end and piece.started_at != last.started_at:
            yield RESTART_NOTE
            piece = await run_in_threadpool(read_piece, store, build_id, 0)
