"""The `hipship` command."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from app.cli import (
    audit,
    build,
    cache,
    compile_check,
    demo,
    doctor,
    inspect,
    maintenance,
    pr,
    schema,
    serve,
    submit,
    token,
)
from hipship.errors import HipshipError
from hipship.text import printable
from hipship.version import __version__

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
cli.command()(audit.audit)
cli.command()(pr.pr)
cli.command()(inspect.inspect)
cli.command()(compile_check.compile_check)
cli.command()(schema.schema)
cli.command()(cache.cache)
cli.command()(build.build)
cli.command()(submit.submit)
cli.command()(serve.serve)
cli.command()(serve.worker)
cli.command()(maintenance.prune)
cli.command()(maintenance.backup)
cli.command()(maintenance.restore)
cli.command()(maintenance.verify)
cli.command()(demo.demo)
cli.command()(doctor.doctor)
cli.add_typer(token.token_app, name="token")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hipship {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Build, package and audit HIP kernel libraries."""


def main() -> None:
    # An audit makes millions of small objects and few cycles, so looking for them often is wasted.
    gc.set_threshold(3_000_000 if sys.argv[1:2] in (["audit"], ["pr"]) else 100_000)
    atexit.register(gc.freeze)  # Python would search them all once more as it ends.
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file name need not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="hipship")
    except (HipshipError, OSError) as error:
        print(f"hipship: error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
