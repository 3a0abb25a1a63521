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
from worker.build.sandbox import make_sandbox, place_for_dependencies

# A recipe's folders go before hipship's own, which the build still needs.
_SEARCH_PATHS = ("PATH", "CMAKE_PREFIX_PATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH")
_LIBRARIES = ("lib", "lib64", "lib/*-linux-*")
# The linker looks for what a library needs in LD_LIBRARY_PATH, and so does the loader of a test.
_IN_A_PREFIX = {
    "CPATH": ("include",),
    "LIBRARY_PATH": _LIBRARIES,
    "LD_LIBRARY_PATH": _LIBRARIES,
    "PKG_CONFIG_PATH": tuple(f"{folder}/pkgconfig" for folder in (*_LIBRARIES, "share")),
}


def why_no_sandbox(request: BuildRequest) -> str | None:
    """Why this build has to go without a sandbox, if it may."""
    problem = sandbox_problem()
    if problem and request.recipe.build_root:
        raise ToolchainError(
            f"build_root: It needs a sandbox, and {problem}. `hipship doctor` says what to do."
        )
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
    programs = [path for name in (*tools, "ccache") if (path := plan.root.find(name))]
    rocm = plan.toolchain.rocm_path
    search = plan.root.search_path([*programs, *([rocm / "bin/hipcc"] if rocm else [])], sandboxed=sandboxed)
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
    from_prefix = _search_paths(plan.dependencies.folder) if plan.dependencies else {}
    for name, value in (*from_prefix.items(), *plan.env.items()):
        env[name] = os.pathsep.join(filter(None, (value, env.get(name)))) if name in _SEARCH_PATHS else value
    if not sandboxed:
        return replace(runner, env=env)
    readable = plan.root.to_show(plan.toolchain, programs, map(Path, plan.recipe.readable))
    read_only = {}
    if plan.dependencies:
        read_only[plan.dependencies.folder] = place_for_dependencies(
            Path(plan.recipe.prefix), readable, plan.root
        )
    return replace(
        runner,
        env=env,
        sandbox=make_sandbox(runner.workdir, objects, readable, private, plan.root, read_only),
    )


def _search_paths(prefix: Path) -> dict[str, str]:
    found = {
        name: os.pathsep.join(str(folder) for pattern in patterns for folder in sorted(prefix.glob(pattern)))
        for name, patterns in _IN_A_PREFIX.items()
    }
    return {"CMAKE_PREFIX_PATH": str(prefix), **{name: value for name, value in found.items() if value}}
