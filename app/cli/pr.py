"""`hipship pr`."""

import os
import sys
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.cache import keep_cache_in_limit
from app.cli.options import Jobs, WhichHeaders
from app.cli.output import break_lines, progress
from hipship.config_file import NAME
from hipship.errors import InputError
from hipship.options import Depth, Headers, Release
from hipship.report.formats import Format, write_report

if TYPE_CHECKING:
    from hipship.packages.git_change import Change
    from hipship.settings import Settings


def pr(
    base: Annotated[
        str, typer.Argument(metavar="BASE", help="The branch to be merged into, such as origin/main.")
    ],
    staged: Annotated[
        bool, typer.Option("--staged", help="Audit the index and not HEAD, as a pre-commit hook must.")
    ] = False,
    include_root: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="An include folder, from the top; repeats. Default: detected."),
    ] = None,
    changelog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the one at the top of the repository.")
    ] = None,
    release: Annotated[
        Release | None, typer.Option(help="With patch, the changelog excuses nothing. Default: minor.")
    ] = None,
    depth: Annotated[
        Depth, typer.Option(help="File lists alone; contents too; or a compiler too.")
    ] = Depth.STATIC,
    headers: WhichHeaders = None,
    jobs: Jobs = None,
    output: Annotated[Format, typer.Option("--format")] = Format.MARKDOWN,
    sarif: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write SARIF there too.")
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Settings file. Default: hipship.toml at the top of the repository."
        ),
    ] = None,
    base_config: Annotated[
        bool, typer.Option("--base-config", help="Use BASE's hipship.toml, which the change cannot edit.")
    ] = False,
) -> None:
    """Audit HEAD against its merge base with BASE. Exit 0: pass, 1: fail, 2: incomplete or bad input."""
    from hipship.auditing.pull_request import audit_change, read_proposed_changelog
    from hipship.gate.waivers import parse_waivers
    from hipship.packages.git import find_object
    from hipship.packages.git_change import find_change, find_top
    from hipship.report import pr_comment, pr_sarif
    from hipship.settings import load_settings

    if config and base_config:
        raise InputError("give --config or --base-config, not both")
    top = find_top()
    if staged and not find_object(top, "HEAD"):
        print("This is the first commit, so it can break nothing.", file=sys.stderr)
        return
    change = find_change(top, base, staged, include_root or ())
    proposed = read_proposed_changelog(change, changelog)
    named = config or os.environ.get("HIPSHIP_CONFIG")
    config = Path(named).absolute() if named else None
    # The settings, and the paths in them, are the same from any folder.
    with chdir(top), progress() as on_progress:
        settings = _settings_at(change, base, jobs) if base_config else load_settings(config, jobs=jobs)
        waivers = old_waivers = parse_waivers(settings.waivers)
        if NAME in change.touched and not (base_config or config):
            with suppress(InputError):  # the change may be what repairs them
                old_waivers = parse_waivers(_settings_at(change, change.old, jobs).waivers)
        options = settings.audit_options(
            depth=depth,
            release=release,
            waivers=waivers,
            headers=headers or settings.headers or Headers.AFFECTED,
            on_progress=on_progress,
            on_finding=break_lines(depth),
        )
        report = audit_change(change, proposed, options, old_waivers)
    if sarif:
        sarif.write_text(pr_sarif.render(report, change, proposed.name), encoding="utf-8")
    if output is Format.MARKDOWN:
        sys.stdout.buffer.write(pr_comment.render(report, change.roots, proposed.name).encode())
    elif output is Format.SARIF:
        sys.stdout.write(pr_sarif.render(report, change, proposed.name))
    else:
        write_report(report, output)
    keep_cache_in_limit(settings)
    raise typer.Exit(report.verdict.exit_status)


def _settings_at(change: "Change", ref: str, jobs: int | None) -> "Settings":
    from hipship.packages.git import resolve
    from hipship.settings import load_settings

    with tempfile.TemporaryDirectory(prefix="hipship-") as scratch:
        copy = Path(scratch, NAME)
        copy.write_bytes(change.read(resolve(change.top, ref), NAME) or b"")
        try:
            return load_settings(copy, jobs=jobs)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), f"{ref}:{NAME}")) from error
