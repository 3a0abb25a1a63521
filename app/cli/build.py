"""`hipship build`: build and package a CMake project, with no server."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.build_records import write_records
from app.cli.build_summary import explain_failure, say, summarise
from app.cli.cache import keep_cache_in_limit
from hipship.errors import InputError

if TYPE_CHECKING:
    from hipship.recipe import Recipe
    from hipship.settings import Settings
    from worker.build import BuildRequest, BuildResult
    from worker.build.model import Dependency


def build(
    source: Annotated[
        str | None, typer.Argument(help="A folder, or a git URL. Default: the recipe's.", show_default=False)
    ] = None,
    recipe_file: Annotated[
        Path | None, typer.Option("--recipe", metavar="FILE", help="A recipe in TOML. Flags override it.")
    ] = None,
    ref: Annotated[str | None, typer.Option(help="The branch, tag or commit to build.")] = None,
    targets: Annotated[
        str | None,
        typer.Option(help="GPU targets, separated by ; , or spaces.", show_default="gfx90a;gfx1030"),
    ] = None,
    out: Annotated[Path, typer.Option(help="For the packages, build.log and provenance.json.")] = Path("out"),
    subfolder: Annotated[str | None, typer.Option(help="Where CMakeLists.txt is, inside the source.")] = None,
    prefix: Annotated[
        str | None, typer.Option(help="Where the packages install.", show_default="/opt/rocm")
    ] = None,
    define: Annotated[
        list[str] | None,
        typer.Option("--define", "-D", metavar="NAME=VALUE", help="A CMake cache entry. Repeats."),
    ] = None,
    preset: Annotated[str | None, typer.Option(help="A configure preset from CMakePresets.json.")] = None,
    build_target: Annotated[
        list[str] | None, typer.Option(help="A CMake target to build. Repeats.", show_default="all")
    ] = None,
    formats: Annotated[
        list[str] | None, typer.Option("--format", metavar="rpm|deb|tar", help="Repeats.", show_default="all")
    ] = None,
    tests: Annotated[
        str | None, typer.Option(metavar="TIER", help="Run CTest: quick, standard, comprehensive or full.")
    ] = None,
    timeout: Annotated[
        int | None, typer.Option(metavar="SECONDS", help="For the whole build.", show_default="12 hours")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Parallel compiles, at most.", show_default="cores")
    ] = None,
    compiler: Annotated[str | None, typer.Option(help="The HIP compiler.")] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A variable for the build. Repeats.")
    ] = None,
    patch: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Applied after the recipe's patches. Repeats.")
    ] = None,
    package_version: Annotated[
        str | None, typer.Option(help="The packages' version, such as {tag}.", show_default="the project's")
    ] = None,
    package_release: Annotated[
        str | None, typer.Option(help="The packages' release number.", show_default="from the commit")
    ] = None,
    build_number: Annotated[int | None, typer.Option(min=0, help="For {build} in the recipe.")] = None,
    build_root: Annotated[
        Path | None, typer.Option(help="A root file system to build in: a folder or a tar archive.")
    ] = None,
    depends_on: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATH", help="Another project's package, or a folder of them. Repeats."),
    ] = None,
) -> None:
    """Build a CMake HIP project and package it as RPM, DEB and tar.gz."""
    from concurrent.futures import ThreadPoolExecutor

    from hipship.toolchain.discovery import find_toolchain

    with ThreadPoolExecutor() as pool:
        # The search waits on hipcc while the rest loads. Its answer is cached, and the build reports a failure.
        pool.submit(find_toolchain, compiler)
        from hipship.recipe import Recipe
        from hipship.recipe.overrides import parse_variables
        from hipship.settings import load_settings
        from hipship.toolchain.targets import parse_targets
        from worker.build import BuildRequest
        from worker.build.recipe_file import load_recipe

    settings = load_settings(jobs=jobs)
    flags = {
        "source": source,
        "ref": ref,
        "subfolder": subfolder,
        "prefix": prefix,
        "preset": preset,
        "build_targets": build_target or None,
        "formats": formats or None,
        "tests": tests,
        "timeout_seconds": timeout,
        "version": package_version,
        "release": package_release,
        "build_root": build_root and os.path.abspath(build_root),
    }
    additions = Recipe(
        cmake_options=tuple(f"-D{entry}" for entry in define or ()),
        patches=tuple(map(os.path.abspath, patch or ())),
        env=parse_variables(env or ()),
    )
    recipe = load_recipe(recipe_file, flags, additions)
    if recipe.source is None:
        raise InputError("Nothing to build: give a folder or a git URL, or a --recipe with a source.")
    # Packages of an earlier build are not part of the source.
    within_source = Path(recipe.source).resolve() in out.resolve().parents
    request = BuildRequest(
        recipe,
        gpu_targets=None if targets is None else parse_targets(targets),
        jobs=settings.jobs,
        compiler=compiler or (None if recipe.build_root else _compiler(recipe, settings)),
        number=build_number,
        built_against=_dependencies(depends_on) if depends_on else (),
        limits=settings.limits,
        roots_dir=settings.cache_dir / "roots",
        private=(*settings.private_paths, *([out] if within_source else [])),
    )
    _check_writable(out)
    result = _build_into(out, request, settings.cache_dir)
    keep_cache_in_limit(settings)
    summarise(result)
    if not result.succeeded:
        explain_failure(result)
        say(f"The full log is in {result.log}")
        raise typer.Exit(1)
    built_for = ", ".join(result.gpu_targets) or "the host alone"
    say(f"Built for {built_for} in {result.seconds:.1f} s. The log is in {result.log}")
    for package in result.packages:
        print(package)


def _dependencies(entries: list[str]) -> tuple["Dependency", ...]:
    from hipship.packages.sets import packages_in
    from worker.build.model import Dependency

    files: dict[str, list[Path]] = {}
    for entry in entries:
        name, _, place = entry.partition("=")
        if not (name and place):
            raise InputError(f"--depends-on: {entry!r} must have the form NAME=PATH.")
        path = Path(os.path.abspath(os.path.expanduser(place)))
        found = packages_in(path) if path.is_dir() else [path] if path.is_file() else []
        if not found:
            raise InputError(f"--depends-on: {place} is neither a package nor a folder of packages.")
        files.setdefault(name, []).extend(found)
    return tuple(Dependency(name, tuple(dict.fromkeys(found))) for name, found in files.items())


def _compiler(recipe: "Recipe", settings: "Settings") -> str | None:
    known = settings.compilers
    if recipe.toolchain not in known:
        raise InputError(
            f"The recipe's toolchain {recipe.toolchain!r} is not among this machine's ({', '.join(known)}). "
            "Add it to [toolchains] in hipship.toml, or give --compiler."
        )
    return known[recipe.toolchain]


def _check_writable(out: Path) -> None:
    """Checked first, so that a finished build is never thrown away because it cannot be written."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write packages to {out}: {nearest} is not a writable folder.")


def _build_into(out: Path, request: "BuildRequest", cache_dir: Path) -> "BuildResult":
    from hipship.cache import open_cache
    from hipship.cache.folders import in_use
    from worker.build import run_build

    project_cache = cache_dir / "ccache" / _project_key(request.recipe)
    with (
        in_use(project_cache),
        open_cache(project_cache, "peaks") as cache,
        tempfile.TemporaryDirectory(prefix="hipship-build-") as workdir,
    ):
        peaks = cache.get("peaks") or {}
        request = replace(request, earlier_peaks=peaks)
        result = run_build(request, Path(workdir), ccache_dir=project_cache, on_progress=say)
        measured = {
            unit.name: unit.peak_bytes for unit in result.units if unit.peak_bytes and not unit.cached
        }
        cache.put({"peaks": peaks | measured})
        out.mkdir(parents=True, exist_ok=True)
        log, *packages = (Path(shutil.move(path, out / path.name)) for path in (result.log, *result.packages))
    result = replace(result, log=log, packages=tuple(packages))
    write_records(result, out, request.recipe)
    return result


def _project_key(recipe: "Recipe") -> str:
    """A build can write to its cache, so each project has its own."""
    import hashlib

    from hipship.credentials import hide_credentials

    source = recipe.source or ""
    origin = os.path.realpath(source) if os.path.isdir(source) else hide_credentials(source)
    return hashlib.sha256(os.fsencode(f"{origin}\0{recipe.subfolder or ''}")).hexdigest()[:16]
