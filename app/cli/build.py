"""`hipship build`: build and package a CMake project, with no server."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hipship.errors import InputError
from hipship.text import printable

if TYPE_CHECKING:
    from worker.build import BuildResult


def build(
    source: Annotated[str, typer.Argument(help="A folder, or a git URL.")],
    ref: Annotated[str | None, typer.Option(help="The branch, tag or commit to build.")] = None,
    targets: Annotated[
        str | None,
        typer.Option(help="GPU targets, separated by ; , or spaces.", show_default="gfx90a;gfx1030"),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the packages and build.log.")] = Path("out"),
    subfolder: Annotated[str, typer.Option(help="Where CMakeLists.txt is, inside the source.")] = "",
    prefix: Annotated[str, typer.Option(help="Where the packages install.")] = "/opt/rocm",
    define: Annotated[
        list[str] | None,
        typer.Option("--define", "-D", metavar="NAME=VALUE", help="A CMake cache entry. Repeats."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Parallel compiles.", show_default="cores")] = None,
    compiler: Annotated[str | None, typer.Option(help="The HIP compiler.")] = None,
) -> None:
    """Build a CMake HIP project and package it as RPM, DEB and tar.gz."""
    from hipship.recipe import Recipe
    from hipship.settings import load_settings
    from hipship.toolchain.targets import parse_targets
    from worker.build import BuildRequest, run_build

    settings = load_settings(jobs=jobs, compiler=compiler)
    request = BuildRequest(
        Recipe(
            source=source,
            ref=ref,
            subfolder=subfolder,
            prefix=prefix,
            cmake_options=tuple(f"-D{entry}" for entry in define or ()),
        ),
        gpu_targets=None if targets is None else parse_targets(targets),
        jobs=settings.jobs,
        compiler=settings.compiler,
    )
    _check_writable(out)
    with tempfile.TemporaryDirectory(prefix="hipship-build-") as workdir:
        result = run_build(request, Path(workdir), ccache_dir=settings.cache_dir / "ccache", on_progress=_say)
        out.mkdir(parents=True, exist_ok=True)
        log = shutil.move(result.log, out / result.log.name)
        packages = [shutil.move(package, out / package.name) for package in result.packages]
    if not result.succeeded:
        _explain_failure(result)
        _say(f"The full log is in {log}")
        raise typer.Exit(1)
    _say(f"Built for {', '.join(result.gpu_targets)} in {result.seconds:.1f} s. The log is in {log}")
    for package in packages:
        print(package)


def _check_writable(out: Path) -> None:
    """Checked first, so that a finished build is never thrown away for want of a place to put it."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write packages to {out}: {nearest} is not a writable folder.")


def _explain_failure(result: "BuildResult") -> None:
    _say(f"Build failed: {result.error}")
    failed = [unit for unit in result.units if unit.status == "fail"]
    if failed:
        _say(f"{len(failed)} of {len(result.units)} source files did not compile:")
    for unit in failed:
        _say(f"  {unit.name}" if unit.error == result.error else f"  {unit.name}: {unit.error}")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
