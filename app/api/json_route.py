"""FastAPI reads and parses a JSON body, of any size, before it runs the dependency that checks the token."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from app.api.paging import link_next_page
from app.web.access import token_from_header

MAX_JSON_BYTES = 1 << 20


class JsonRoute(APIRoute):
    """A route whose body is read only for a caller with a token, and only up to a limit.

    A list that it gives by the page gets its link to the next.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def linked(request: Request) -> Response:
            response = await handle(request)
            link_next_page(request, response)
            return response

        async def guarded(request: Request) -> Response:
            await run_in_threadpool(token_from_header, request)
            received = 0

            async def receive() -> Message:
                nonlocal received
                message = await request.receive()
                received += len(message.get("body", b""))
                if received > MAX_JSON_BYTES:
                    raise HTTPException(413, f"A JSON body may be up to {MAX_JSON_BYTES:,} bytes.")
                return message

            bounded = Request(request.scope, receive)
            _refuse_broken_text(await bounded.body())
            return await handle(bounded)

        return linked if self.body_field is None else guarded


def _refuse_broken_text(body: bytes) -> None:
    """JSON can spell half of a surrogate pair. Once stored, it would break every answer that shows it."""
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return  # FastAPI says what is wrong with it.
    for field, value in document.items() if isinstance(document, dict) else ():
        try:
            json.dumps([field, value], ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise HTTPException(
                422, f"{field}: this holds half of a surrogate pair, which is not text."
            ) from None
        except RecursionError:
            raise HTTPException(422, f"{field}: this nests too deeply.") from None
