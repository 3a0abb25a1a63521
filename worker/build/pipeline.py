"""A build from start to finish: check out, configure, compile, install, package."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from hipship.errors import InputError
from hipship.toolchain.discovery import find_toolchain
from worker.build import cmake, ninja
from worker.build.commands import CommandFailed, Runner, build_environment, hide_credentials
from worker.build.model import BuildRequest, BuildResult, Plan, Unit
from worker.build.packaging import package
from worker.build.recipes import check_recipe
from worker.build.source import check_out, check_source
from worker.build.targets import choose_targets
from worker.build.tools import find_tool, require_tool


def run_build(
    request: BuildRequest,
    workdir: Path,
    *,
    ccache_dir: Path | None,
    on_progress: Callable[[str], None] | None = None,
) -> BuildResult:
    """Build in `workdir`, replacing what an earlier attempt left there.

    A project that does not configure, compile or package is a result. A bad request raises InputError, and a
    missing tool ToolchainError. An exception from `on_progress` stops the build and all its processes.
    """
    started = time.monotonic()
    recipe = request.recipe
    origin, ref = _check_request(request)
    toolchain = find_toolchain(request.compiler)
    targets = choose_targets(request.gpu_targets, recipe, toolchain)
    # Better to learn of these now than after hours of compiling.
    for tool in ("cmake", "ninja", "cpack", "rpmbuild"):
        require_tool(tool)
    ccache = find_tool("ccache") if ccache_dir else None

    workdir = workdir.resolve()
    source, build, stage, out = _fresh_folders(workdir, origin)
    log_path = workdir / "build.log"
    units: tuple[Unit, ...] = ()
    packages: tuple[Path, ...] = ()
    with log_path.open("w", encoding="utf-8", errors="replace") as log:
        runner = Runner(log, workdir, _environment(workdir, ccache_dir))
        report = on_progress or (lambda _: None)

        def step(text: str) -> None:
            runner.note(f"==> {text}")
            report(text)

        step(f"Checking out {hide_credentials(origin)}")
        commit = check_out(origin, ref, source, runner)
        project = _project_folder(source, origin, recipe.subfolder)
        epoch = int(max(path.lstat().st_mtime for path in project.rglob("*")))
        plan = Plan(recipe, targets, toolchain, commit, epoch, project, build, stage, out)
        try:
            step(f"Configuring for {', '.join(targets) or 'the host alone'} with {toolchain.description}")
            cmake.configure(plan, ccache, runner)
            step("Compiling")
            jobs = request.jobs or len(os.sched_getaffinity(0))
            units, error = ninja.compile_all(project, build, jobs, runner, report)
            if error is None:
                packages = package(plan, runner, step)
        except CommandFailed as failure:
            error = ninja.relative_to_project(str(failure), project, build)
        runner.note(f"==> Failed: {error}" if error else "==> Succeeded")

    return BuildResult(
        succeeded=error is None,
        error=error,
        packages=packages,
        log=log_path,
        gpu_targets=targets,
        commit=commit,
        toolchain=toolchain.description,
        seconds=time.monotonic() - started,
        units=units,
    )


def _check_request(request: BuildRequest) -> tuple[str, str | None]:
    """Returns the source and the ref to check out."""
    recipe = request.recipe
    if recipe.source is None:
        raise InputError("The recipe names no source.")
    check_recipe(recipe)
    ref = recipe.ref if request.ref is None else request.ref
    check_source(recipe.source, ref)
    if request.jobs is not None and request.jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, not {request.jobs}.")
    return recipe.source, ref


def _fresh_folders(workdir: Path, origin: str) -> list[Path]:
    if os.path.isdir(origin) and Path(origin).resolve().is_relative_to(workdir):
        raise InputError(f"The source must not be inside the build's own folder, {workdir}.")
    workdir.mkdir(parents=True, exist_ok=True)
    folders = [workdir / name for name in ("source", "build", "stage", "packages")]
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
    return folders


def _project_folder(source: Path, origin: str, subfolder: str | None) -> Path:
    project = (source / (subfolder or "")).resolve()
    if not project.is_relative_to(source) or not os.path.isfile(project / "CMakeLists.txt"):
        where = f"{subfolder!r} of {origin}" if subfolder else origin
        raise InputError(f"There is no CMakeLists.txt in {hide_credentials(where)}.")
    return project


def _environment(workdir: Path, ccache_dir: Path | None) -> dict[str, str]:
    extra = {
        # Where nvcc is installed, hipcc would pick it.
        "HIP_PLATFORM": "amd",
        # CMake 4 otherwise refuses files written for older versions, such as HIP 5's own hip-config.cmake.
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
    }
    if ccache_dir:
        # Each build has its own folder, which must stay out of the cache's keys.
        extra |= {
            "CCACHE_DIR": str(ccache_dir.resolve()),
            "CCACHE_BASEDIR": str(workdir),
            "CCACHE_NOHASHDIR": "1",
        }
    return build_environment(extra)
