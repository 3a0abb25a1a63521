"""The web application, and the server that runs it."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI
from starlette.types import ASGIApp

from app.api import (
    audits,
    build_log,
    builds,
    compile_status,
    downloads,
    events,
    findings,
    history,
    openapi,
    projects,
    provenance,
    release_sets,
    releases,
    reports,
    repositories,
    service,
    tokens,
    workers,
)
from app.dashboard import install as install_dashboard
from app.web import health, metrics
from app.web.access import require_reader
from app.web.addresses import PREFIX
from app.web.concurrency_limit import ConcurrencyLimit
from app.web.problems import MEDIA_TYPE, Problem, install_problems
from app.web.request_log import RequestLog
from app.web.uploads import remove_abandoned_uploads
from hipship.errors import HipshipError
from hipship.settings import Settings
from hipship.store.database import Store, open_store
from hipship.version import __version__

_API = (
    projects,
    history,
    downloads,
    repositories,
    builds,
    provenance,
    build_log,
    compile_status,
    findings,
    reports,
    releases,
    release_sets,
    audits,
    workers,
    events,
    tokens,
    service,
)
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": f"An RFC 9457 problem, as {MEDIA_TYPE}.", "model": Problem}
}


class _Application(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        # add_middleware would put it inside the handler of crashes, where their status is not known.
        return RequestLog(ConcurrencyLimit(super().build_middleware_stack()), self.state.http_metrics)

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            self.openapi_schema = openapi.describe(self, self.state.settings)
        return self.openapi_schema


def create_app(settings: Settings, store: Store | None = None) -> FastAPI:
    """The API and the dashboard, with no worker. Without a `store`, it opens its own while it runs."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with nullcontext(store) if store else open_store(settings) as opened:
            remove_abandoned_uploads(opened.work_dir)
            app.state.store = opened
            app.state.readiness = health.Readiness(opened)
            yield

    # FastAPI's own documentation routes need no token, and load their scripts from a CDN.
    app = _Application(
        title="hipship",
        version=__version__,
        lifespan=lifespan,
        openapi_url=None,
        generate_unique_id_function=openapi.operation_id,
    )
    app.state.stopping = lambda: False
    app.state.settings = settings
    app.state.http_metrics = metrics.HttpMetrics()
    install_problems(app)
    app.include_router(health.router)
    app.include_router(metrics.router)

    @app.get(f"{PREFIX}/openapi.json", include_in_schema=False, dependencies=[Depends(require_reader)])
    def describe() -> dict[str, Any]:
        return app.openapi()

    for part in _API:
        app.include_router(part.router, prefix=PREFIX, responses=_PROBLEMS)
    install_dashboard(app)
    return app


def listen(settings: Settings) -> socket.socket:
    """Bind now, so that a port in use is reported before any work starts. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise HipshipError(f"Cannot listen on {settings.host} port {settings.port}: {cause}.") from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run_server(settings: Settings, store: Store, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM, which uvicorn raises again once it has stopped."""
    # asyncio turns off Nagle's delay only on sockets that it made; accepted ones inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # An upload gives up the GIL for every block, and by default waits 5 ms to get it back from a busy thread.
    sys.setswitchinterval(0.0005)
    app = create_app(settings, store)
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,
        # Longer than clients and proxies keep an idle connection, or one may send on it just as it closes.
        timeout_keep_alive=95,
        timeout_graceful_shutdown=10,
    )
    server = uvicorn.Server(config)
    app.state.stopping = lambda: server.should_exit  # An answer that never ends would hold the stop up.
    server.run(sockets=[listener])
