"""The environment of a build's commands: a sandbox, and variables that are not inherited from the worker."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from hipship.config_file import default_home, find_config
from hipship.errors import ToolchainError
from hipship.toolchain.sandbox import sandbox_problem
from worker.build.commands import Runner
from worker.build.model import BuildRequest, Plan
from worker.build.sandbox import make_sandbox
from worker.build.tools import find_tool, launcher_files, tool_home

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")


def why_no_sandbox(request: BuildRequest) -> str | None:
    """Why this build has to go without a sandbox, if it may."""
    problem = sandbox_problem()
    if problem and request.require_sandbox:
        raise ToolchainError(
            f"Builds must run in a sandbox, and {problem}. `hipship doctor` says what to do."
        )
    return problem


def private_paths(request: BuildRequest, workdir: Path, cache_dir: Path | None) -> tuple[Path, ...]:
    home = Path(os.environ.get("HIPSHIP_HOME") or default_home()).expanduser()
    paths = {path.resolve() for path in (*request.private, home, find_config(), workdir, cache_dir) if path}
    return tuple(sorted(paths))


def build_runner(
    runner: Runner,
    plan: Plan,
    tools: Iterable[str],
    cache_dir: Path | None,
    private: Iterable[Path],
    *,
    sandboxed: bool,
) -> Runner:
    """The runner for all that follows the checkout."""
    programs = [path for name in (*tools, "ccache") if (path := find_tool(name))]
    rocm = plan.toolchain.rocm_path
    folders = [*(program.parent for program in programs), *([rocm / "bin"] if rocm else [])]
    search = [str(folder) for folder in folders if str(folder) not in _SYSTEM_PATH]
    search += _SYSTEM_PATH if sandboxed else os.get_exec_path()
    scratch = str(runner.workdir / "tmp")
    env = {
        "PATH": os.pathsep.join(dict.fromkeys(search)),
        "HOME": scratch,
        "TMPDIR": scratch,
        # Errors are found by their English wording.
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "SOURCE_DATE_EPOCH": str(plan.epoch),
        # Where nvcc is installed, hipcc would pick it.
        "HIP_PLATFORM": "amd",
        # CMake 4 otherwise refuses files written for older versions, such as HIP 5's own hip-config.cmake.
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
    }
    if rocm and rocm != Path("/usr"):
        env |= {"ROCM_PATH": str(rocm), "CMAKE_PREFIX_PATH": str(rocm)}
    # A folder of its own, because the build can write there and what else is in the cache is trusted.
    objects = cache_dir / "objects" if cache_dir else None
    if objects:
        objects.mkdir(parents=True, exist_ok=True)
        # Without a sandbox each build has its own folder, which must stay out of the cache's keys.
        env |= {"CCACHE_DIR": str(objects), "CCACHE_BASEDIR": str(runner.workdir), "CCACHE_NOHASHDIR": "1"}
    if not sandboxed:
        return replace(runner, env=env)
    readable = [*plan.toolchain.folders, *map(tool_home, programs), *launcher_files()]
    readable += map(Path, plan.recipe.readable)
    return replace(runner, env=env, sandbox=make_sandbox(runner.workdir, objects, readable, private))
