"""Configure and install a CMake project."""

import re
import shlex
from pathlib import Path

from worker.build.commands import Runner
from worker.build.model import Plan
from worker.build.targets import target_entries, target_flags
from worker.build.tools import require_tool

_CACHE_ENTRY = re.compile(r"^(\w+):[A-Z]+=(.*)$", re.MULTILINE)


def configure(plan: Plan, ccache: Path | None, runner: Runner) -> None:
    toolchain = plan.toolchain
    entries = {
        "CMAKE_MAKE_PROGRAM": require_tool("ninja"),
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "CMAKE_INSTALL_PREFIX": plan.recipe.prefix,
        "CMAKE_HIP_COMPILER": toolchain.compiler,
        "CMAKE_HIP_PLATFORM": "amd",
        "CMAKE_HIP_FLAGS": shlex.join([*toolchain.codegen_flags, *target_flags(plan)]),
        **target_entries(plan),
    }
    if ccache:
        entries |= {f"CMAKE_{language}_COMPILER_LAUNCHER": ccache for language in ("C", "CXX", "HIP")}
    definitions = [f"-D{name}={value}" for name, value in entries.items()]
    command = [str(require_tool("cmake")), "-S", str(plan.project), "-B", str(plan.build), "-G", "Ninja"]
    runner.run([*command, "-Wno-unused-cli", *definitions, *plan.recipe.cmake_options])


def read_cache(build: Path) -> dict[str, str]:
    return dict(_CACHE_ENTRY.findall((build / "CMakeCache.txt").read_text("utf-8", "replace")))
