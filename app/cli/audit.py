"""`hipship audit`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.cache import keep_cache_in_limit
from app.cli.options import (
    Compiler,
    Config,
    Defines,
    Dependencies,
    Flags,
    IncludeRoots,
    Jobs,
    Prefix,
    Prelude,
    Standards,
    Targets,
    WhichHeaders,
)
from app.cli.output import break_lines, progress
from hipship.errors import InputError
from hipship.options import Depth, Paths, Release
from hipship.report.formats import Format, write_report


def audit(
    sides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="OLD NEW", help="The release that people compile against, and the one to ship."
        ),
    ] = None,
    old: Annotated[
        list[str] | None, typer.Option(metavar="INPUT", help="In place of OLD, one of a set; repeats.")
    ] = None,
    new: Annotated[
        list[str] | None, typer.Option(metavar="INPUT", help="In place of NEW, one of a set; repeats.")
    ] = None,
    depth: Annotated[
        Depth, typer.Option(help="File lists alone; contents too; or a compiler too.")
    ] = Depth.STATIC,
    consumer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="INPUT",
            help="What uses the library: a source folder, a compile_commands.json or a package; repeats.",
        ),
    ] = None,
    write_migration: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="Write a patch for the consumer's source. Of several, each gets its name added to FILE's.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="NEW's source tree, for leftover includes and commits.",
        ),
    ] = None,
    release: Annotated[
        Release | None,
        typer.Option(help="A patch release may break nothing. Default: as the versions show, else patch."),
    ] = None,
    changelog: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Excuses the breaks that it names in a minor or major release. Default: that of --source.",
        ),
    ] = None,
    write_fixes: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Write compatibility headers, the changelog section and, with --source, a patch.",
        ),
    ] = None,
    include_root: IncludeRoots = None,
    old_include_root: IncludeRoots = None,
    new_include_root: IncludeRoots = None,
    old_prefix: Prefix = None,
    new_prefix: Prefix = None,
    target: Targets = None,
    std: Standards = None,
    compiler: Compiler = None,
    define: Defines = None,
    flag: Flags = None,
    dependency: Dependencies = None,
    prelude: Prelude = None,
    headers: WhichHeaders = None,
    jobs: Jobs = None,
    output: Annotated[Format, typer.Option("--format")] = Format.TEXT,
    everything: Annotated[bool, typer.Option("--all", help="List what is otherwise only counted.")] = False,
    config: Config = None,
) -> None:
    """Report what NEW breaks for code written against OLD. Exit 0: pass, 1: fail, 2: incomplete or bad input."""
    from hipship import auditing
    from hipship.changelog.sections import read_changelog
    from hipship.gate.waivers import parse_waivers
    from hipship.settings import load_settings

    given = list(sides or ())
    if len(given) + bool(old) + bool(new) != 2:
        raise InputError("give OLD and NEW; for a set of packages, give its folder, or repeat --old or --new")
    old, new = old or given[:1], new or given[-1:]
    _check_consumers(consumer or [], write_migration, depth)
    settings = load_settings(
        config,
        compiler=compiler,
        jobs=jobs,
        targets=target,
        standards=std,
        defines=define,
        flags=flag,
        dependencies=dependency,
        prelude=prelude,
        headers=headers,
    )
    with progress() as on_progress:
        options = settings.audit_options(
            depth=depth,
            consumers=tuple(consumer or ()),
            wants_migration=write_migration is not None,
            source=source,
            wants_fixes=write_fixes is not None,
            release=release,
            changelog=read_changelog(changelog) if changelog else None,
            waivers=parse_waivers(settings.waivers),
            old_paths=Paths(old_prefix, tuple(old_include_root or include_root or ())),
            new_paths=Paths(new_prefix, tuple(new_include_root or include_root or ())),
            on_progress=on_progress,
            on_finding=break_lines(depth),
        )
        report = auditing.audit(old, new, options)
        if write_fixes:
            from hipship.report.fix_files import write_fixes as write_fix_files

            written = write_fix_files(report, write_fixes, source)
            for message in [f"Wrote {path}" for path in written] or ["There is no fix to write"]:
                on_progress(message)
        if write_migration:
            from hipship.report.migration_files import write_migrations

            for message in write_migrations(report, write_migration):
                on_progress(message)
    write_report(report, output, everything, source)
    keep_cache_in_limit(settings)
    raise typer.Exit(report.verdict.exit_status)


def _check_consumers(consumers: list[str], migration: Path | None, depth: Depth) -> None:
    """Consumers are read last, so a slip would otherwise show only after the whole audit."""
    for each in consumers:
        # An address or a git ref has a colon.
        if not each or (":" not in each and not Path(each).exists()):
            raise InputError(f"--consumer {each}: no such file or folder")
    if migration is None:
        return
    if not any(Path(each).is_dir() or each.endswith(".json") for each in consumers):
        raise InputError(
            "--write-migration needs a --consumer that is a source folder or a compile_commands.json"
        )
    if depth is Depth.FILES:
        raise InputError("--write-migration needs depth static or compile")
    if not migration.parent.is_dir():
        raise InputError(f"--write-migration {migration}: the folder {migration.parent} does not exist")
