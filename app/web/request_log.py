"""Counts and logs each request. Only its route's template is recorded: an address may hold a secret."""

import logging
import time
from contextlib import suppress
from http import HTTPMethod

from cachetools import LRUCache
from fastapi import HTTPException, Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web.access import TOKEN_COOKIE, get_settings, require_reader
from app.web.metrics import HttpMetrics

log = logging.getLogger("hipship.request")

_PROBES = ("/healthz", "/readyz")


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: HttpMetrics) -> None:
        self._app, self._metrics = app, metrics
        # Of tokens, by the hash of what was sent. One token has countless spellings as a Basic password.
        self._names: LRUCache[int, str] = LRUCache(1000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def watch(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            return await self._app(scope, receive, watch)
        finally:
            await self._record(scope, status, time.perf_counter() - start)

    async def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        route = _route(scope)
        self._metrics.observe(method, route, status, seconds)
        if not log.isEnabledFor(logging.INFO) or (route.endswith(_PROBES) and status == 200):
            return
        token = None if status == 401 else await self._token_name(Request(scope))
        duration = round(seconds * 1000, 1)
        fields = {"method": method, "route": route, "status": status, "duration_ms": duration, "token": token}
        log.info("%s %s %d %.1f ms %s", method, route, status, duration, token or "-", extra=fields)

    async def _token_name(self, request: Request) -> str | None:
        sent = request.headers.get("authorization") or request.cookies.get(TOKEN_COOKIE)
        if not sent:
            return None
        key = hash(sent)
        if key not in self._names:
            with suppress(HTTPException, SQLAlchemyError):
                if token := await run_in_threadpool(require_reader, request, get_settings(request), None):
                    self._names[key] = token.name
        return self._names.get(key)


def _route(scope: Scope) -> str:
    # In newer FastAPI, only the first of these has the prefixes that the route's router was included with.
    route = scope.get("fastapi", {}).get("effective_route_context") or scope.get("route")
    return getattr(route, "path", None) or "unmatched"
