"""GET /healthz and GET /readyz. Neither needs a token, so neither says more than yes or no."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from app.web.addresses import PREFIX
from app.web.problems import problem
from hipship.service.projects import find_project
from hipship.store.database import Store

log = logging.getLogger("hipship.health")

TIMEOUT_SECONDS = 3.0

router = APIRouter(tags=["service"])


class Readiness:
    """Requests share the check that is under way, so storage that hangs holds one thread and no more."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._checks: dict[str, Future[str | None]] = {}

    async def faults(self) -> dict[str, str]:
        for part, ask in (("database", self._ask_database), ("storage", self._store.blobs.ping)):
            if part not in self._checks or self._checks[part].done():
                answer: Future[str | None] = Future()
                self._checks[part] = answer
                threading.Thread(target=_check, args=(ask, answer), name="readiness", daemon=True).start()
        checks = {part: asyncio.wrap_future(check) for part, check in self._checks.items()}
        await asyncio.wait(checks.values(), timeout=TIMEOUT_SECONDS)
        answers = {part: check.result() if check.done() else "no answer" for part, check in checks.items()}
        return {part: fault for part, fault in answers.items() if fault}

    def _ask_database(self) -> None:
        with self._store.read() as session:
            find_project(session, "")  # A real table, since SQLite answers SELECT 1 without its file.


def _check(ask: Callable[[], None], answer: Future[str | None]) -> None:
    try:
        ask()
    except Exception as error:
        answer.set_result(str(error).partition("\n")[0] or type(error).__name__)
    else:
        answer.set_result(None)


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
@router.get(f"{PREFIX}/healthz", include_in_schema=False)
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
@router.get(f"{PREFIX}/readyz", include_in_schema=False)
async def ready(request: Request) -> Response:
    """The database and artifact storage answer. 503 if not."""
    faults = await request.app.state.readiness.faults()
    for part, fault in faults.items():
        log.warning("Not ready: %s: %s", part, fault)
    if faults:
        return problem(503, "The service is not ready. Its log has the cause.")
    return JSONResponse({"status": "ok"})
