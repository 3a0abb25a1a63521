"""`hipship demo`."""

import sys
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from app.cli.output import progress


def demo(
    serve: Annotated[bool, typer.Option(help="Serve the dashboard at the end.")] = True,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 takes a free one.", show_default="8000")
    ] = None,
) -> None:
    """Build and release ck_kernels and ck_tensor, then audit a careless build of the first that breaks the second."""
    from rich.console import Console

    from app.demo.scenario import demo_settings, issue_token, run_scenario
    from app.server import listen, run_server, url_of
    from hipship.report.migration_files import write_migrations
    from hipship.report.terminal import print_report
    from hipship.service.audits.reports import find_report
    from hipship.settings import load_settings
    from hipship.store.database import open_store
    from hipship.toolchain.discovery import find_toolchain
    from hipship.toolchain.sandbox import sandbox_problem
    from worker.runtime import running_worker

    # The demo compiles only hipship's own code, so it can do without the sandbox.
    settings = demo_settings(load_settings(port=port, allow_unsandboxed=bool(sandbox_problem()) or None))
    find_toolchain(settings.compiler)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(settings)) if serve else None
        store = stack.enter_context(open_store(settings))
        stack.enter_context(running_worker(settings, store))
        with progress() as on_progress:
            audit = run_scenario(settings, store, on_progress)
        with store.read() as session:
            report = find_report(session, audit)
        assert report is not None  # the scenario waits for the audit to succeed
        print(file=sys.stderr)
        print_report(report, Console())
        for message in write_migrations(report, settings.home / "ck_tensor.patch"):
            print(f"\n{message}", file=sys.stderr)
        if listener:
            print(f"\nThe dashboard is at {url_of(listener)} (Ctrl-C stops it).", file=sys.stderr)
            print(f"To try waiving and releasing, sign in with:\n  {issue_token(store)}", file=sys.stderr)
            with suppress(KeyboardInterrupt):
                run_server(settings, store, listener)
