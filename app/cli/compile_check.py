"""`hipship compile-check`."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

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
)
from app.cli.output import print_json, progress
from hipship.errors import InputError
from hipship.options import Paths
from hipship.report.formats import Format, write_report


def compile_check(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="A release: packages or a tree.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Only headers whose include spelling matches; repeats."),
    ] = None,
    include_root: IncludeRoots = None,
    prefix: Prefix = None,
    target: Targets = None,
    std: Standards = None,
    compiler: Compiler = None,
    define: Defines = None,
    flag: Flags = None,
    dependency: Dependencies = None,
    prelude: Prelude = None,
    jobs: Jobs = None,
    output: Annotated[
        Literal["text", "json", "markdown", "html", "junit", "sarif"], typer.Option("--format")
    ] = "text",
    config: Config = None,
) -> None:
    """Compile each header of a release alone. Exit 1 if any fails, else 2 if any could not be checked."""
    from hipship.findings import SCHEMA
    from hipship.packages import open_inventory
    from hipship.packages.description import describe
    from hipship.report.compiled import report_compiles
    from hipship.report.compiled_text import print_compile_results
    from hipship.settings import load_settings
    from hipship.toolchain.compiler import open_compiler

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
    )
    paths = Paths(prefix, tuple(include_root or ()))
    with (
        progress() as on_progress,
        open_inventory(
            inputs, contents=True, limits=settings.limits, paths=paths, on_progress=on_progress
        ) as inventory,
    ):
        if not inventory.has_contents:
            raise InputError(
                f"{inventory.label} is only a file list, and compiling needs the headers themselves"
            )
        if not inventory.headers:
            raise InputError(f"{inventory.label} has no headers")
        for pattern in only or ():
            if not any(fnmatchcase(header, pattern) for header in inventory.headers):
                example = next(iter(inventory.headers))
                raise InputError(f"--only {pattern!r} matches no header; they are spelled like {example}")
        headers = [
            name for name in inventory.headers if any(fnmatchcase(name, glob) for glob in only or ["*"])
        ]
        options = settings.audit_options(on_progress=on_progress)
        with open_compiler(options) as session:
            results = session.check_headers(session.lay_out(inventory), headers)
    report = report_compiles(describe(inventory), results)
    if output == "json":
        print_json({"schema": SCHEMA, "results": [result.to_json() for result in results]})
    elif output == "text":
        print_compile_results(results)
    else:
        write_report(report, Format(output))
    keep_cache_in_limit(settings)
    raise typer.Exit(report.verdict.exit_status)
