"""`hipship serve` and `hipship worker`."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Annotated, Literal

import typer

from hipship.errors import HipshipError

log = logging.getLogger("hipship.service")


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 takes a free one.", show_default="8000")
    ] = None,
    public: Annotated[
        bool | None, typer.Option("--public/--no-public", help="Let anyone read without a token.")
    ] = None,
    with_worker: Annotated[
        bool, typer.Option("--worker/--no-worker", help="Run builds and audits in this process too.")
    ] = True,
) -> None:
    """Serve the REST API and the dashboard, with one worker."""
    from app.server import listen, run_server, url_of
    from hipship.service.tokens import list_tokens
    from hipship.settings import load_settings
    from hipship.store.database import open_store
    from worker.runtime import running_worker

    settings = load_settings(host=host, port=port, public=public)
    with (
        _as_a_service(settings.log_format),
        listen(settings) as listener,
        open_store(settings) as store,
        running_worker(settings, store) if with_worker else nullcontext(),
    ):
        log.info("Serving %s at %s", settings.home, url_of(listener))
        with store.read() as session:
            if not list_tokens(session):
                log.info("There is no token yet. Make one: hipship token create NAME --role admin")
        run_server(settings, store, listener)


def worker() -> None:
    """Run builds and audits from the service's queues."""
    from hipship.settings import load_settings
    from hipship.store.database import open_store
    from worker.runtime import running_worker

    settings = load_settings()
    with _as_a_service(settings.log_format), open_store(settings) as store, running_worker(settings, store):
        # Any thread may get the signal to stop. Python handles it only when the main thread wakes.
        while True:
            time.sleep(0.5)


@contextmanager
def _as_a_service(log_format: Literal["text", "json"]) -> Iterator[None]:
    """Log to standard error, and take SIGTERM, like Ctrl-C, as the request for a clean stop."""
    from app.logs import configure_logging

    configure_logging(log_format)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    except (HipshipError, OSError) as error:
        if log_format == "text":
            raise
        log.error("%s", error)
        raise typer.Exit(2) from error
