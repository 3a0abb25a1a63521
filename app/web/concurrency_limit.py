"""Lets a few reads work at a time, and has the rest wait, in order, on no thread.

Python runs one thread at a time, so forty reads at once finish no sooner than four. They would each open a
database connection, and leave an upload or a heartbeat a fortieth of the interpreter.
"""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SLOTS = 4
# A read that takes longer is waiting for something, such as storage, and goes on without holding others up.
_SLOT_SECONDS = 1.0
_PROBES = ("/healthz", "/readyz")


class ConcurrencyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._free = asyncio.Semaphore(_SLOTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("GET", "HEAD") or scope["path"].endswith(_PROBES):
            return await self._app(scope, receive, send)
        await self._free.acquire()

        def release_slot() -> None:
            if not timer.cancelled():
                timer.cancel()
                self._free.release()

        async def answer(message: Message) -> None:
            release_slot()  # A download or a log may go on for hours.
            await send(message)

        timer = asyncio.get_running_loop().call_later(_SLOT_SECONDS, release_slot)
        try:
            await self._app(scope, receive, answer)
        finally:
            release_slot()
