"""Configure a CMake project."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from worker.build.commands import CommandFailed, Runner
from worker.build.diagnostics import FirstError
from worker.build.model import Plan
from worker.build.targets import target_entries, target_flags
from worker.build.untrusted import read_plain

_CACHE_ENTRY = re.compile(r"^(\w+):[A-Z]+=(.*)$", re.MULTILINE)
_OFFLINE = re.compile(r"Could(n't| not) resolve host")
_OFFLINE_ADVICE = (
    "(A build has no network. Install what the project downloads, or list a copy's folder in the recipe's "
    "`readable` and name it with -DFETCHCONTENT_SOURCE_DIR_<NAME>=FOLDER.)"
)

_DEBUG_OPTIONS = "debug-options.cmake"
_PROJECT_INCLUDE = re.compile(r"-DCMAKE_PROJECT_INCLUDE_BEFORE(?::\w+)?=(.*)")
# As options, they outlast a project that sets CMAKE_CXX_FLAGS. The build type would change the code as well.
# On the device, debug information multiplies the time of a compile and the size of the kernels.
_DEBUG_SCRIPT = """\
foreach(script IN LISTS HIPSHIP_PROJECT_INCLUDE_BEFORE)
  include("${script}")
endforeach()
include_guard(GLOBAL)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,HIP>:-g>")
set(hipship_clang "$<OR:$<COMPILE_LANGUAGE:HIP>,$<COMPILE_LANG_AND_ID:CXX,Clang>>")
add_compile_options(
  "$<${hipship_clang}:SHELL:--start-no-unused-arguments -Xarch_device -g0 --end-no-unused-arguments>")
add_link_options("LINKER:--build-id=sha1")
"""


def configure_arguments(plan: Plan, ccache: Path | None, runner: Runner) -> tuple[str, ...]:
    """Of two values for one entry the later holds, and any here holds over a preset's."""
    recipe = plan.recipe
    launcher = ";".join([*plan.root.launcher(), *([str(ccache)] if ccache else [])])
    defaults = {
        "CMAKE_MAKE_PROGRAM": str(plan.root.require("ninja")),
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "CMAKE_INSTALL_PREFIX": recipe.prefix,
        **_compilers(plan),
        **{f"CMAKE_{language}_COMPILER_LAUNCHER": launcher for language in ("C", "CXX", "HIP")},
        **({"BUILD_TESTING": "ON"} if recipe.tests else {}),
    }
    return (
        *(["--preset", recipe.preset] if recipe.preset else []),
        *("-S", str(runner.inside(plan.project)), "-B", str(runner.inside(plan.build))),
        *("-G", "Ninja", "-Wno-unused-cli"),
        *(f"-D{name}={value}" for name, value in defaults.items()),
        *([] if recipe.preset else ["-DCMAKE_BUILD_TYPE=Release"]),
        *(option for option in recipe.cmake_options if not _is_hip_flags(option)),
        *(
            f"-D{name}={value}"
            for name, value in (target_entries(plan) | _debug_entries(plan, runner)).items()
        ),
    )


def configure(plan: Plan, arguments: Sequence[str], runner: Runner) -> None:
    if plan.recipe.debug_packages:
        (runner.workdir / _DEBUG_OPTIONS).write_text(_DEBUG_SCRIPT, "utf-8")
    # A project's helpers may complain and do no harm, as git does of a copy with no .git.
    own_error = FirstError()
    started = offline = False

    def read(line: str) -> None:
        nonlocal started, offline
        started |= line.startswith("CMake Error")
        offline |= bool(_OFFLINE.search(line))
        if started:
            own_error.read(line)

    try:
        # The variable is the default for a preset that names no build type.
        env = {"CMAKE_BUILD_TYPE": "Release"} | dict(runner.env)
        runner.run([plan.root.require("cmake"), *arguments], env=env, on_line=read)
    except CommandFailed as failure:
        if not own_error.text:
            raise
        advice = f" {_OFFLINE_ADVICE}" if offline and runner.sandbox else ""
        raise CommandFailed(own_error.text + advice, failure.status) from failure


def read_cache(build: Path) -> dict[str, str]:
    return dict(_CACHE_ENTRY.findall(read_plain(build / "CMakeCache.txt", build) or ""))


def _debug_entries(plan: Plan, runner: Runner) -> dict[str, str]:
    if not plan.recipe.debug_packages:
        return {}
    theirs = [
        found[1] for option in plan.recipe.cmake_options if (found := _PROJECT_INCLUDE.fullmatch(option))
    ]
    return {
        "CMAKE_PROJECT_INCLUDE_BEFORE": str(runner.inside(runner.workdir / _DEBUG_OPTIONS)),
        **({"HIPSHIP_PROJECT_INCLUDE_BEFORE": theirs[-1]} if theirs else {}),
        # Some projects strip a library as soon as it is linked.
        "CMAKE_STRIP": str(plan.root.require("true")),
    }


def _is_hip_flags(option: str) -> bool:
    return option.startswith(("-DCMAKE_HIP_FLAGS=", "-DCMAKE_HIP_FLAGS:"))


def _compilers(plan: Plan) -> dict[str, str]:
    recipe, compiler = plan.recipe, str(plan.toolchain.compiler)
    flags = [*plan.toolchain.codegen_flags, *target_flags(plan)]
    # CMake reads HIPFLAGS only where the entry is not given.
    own_flags = [value for name, value in plan.env.items() if name == "HIPFLAGS"]
    own_flags += [option.partition("=")[2] for option in recipe.cmake_options if _is_hip_flags(option)]
    entries = {
        "CMAKE_HIP_COMPILER": compiler,
        "CMAKE_HIP_PLATFORM": "amd",
        "CMAKE_HIP_FLAGS": " ".join([shlex.join(flags), *own_flags[-1:]]),
    }
    if link_flags := shlex.join(plan.toolchain.link_flags):
        entries |= {f"CMAKE_{language}_STANDARD_LIBRARIES": link_flags for language in ("CXX", "HIP")}
    if recipe.preset:
        # A preset names the compilers of its author's machine.
        entries |= {"CMAKE_C_COMPILER": "cc", "CMAKE_CXX_COMPILER": compiler}
    if recipe.hip_as_cxx:
        # As part of the compiler, the flags outlast a project that sets CMAKE_CXX_FLAGS. Plain C++ files
        # leave them unused, which -Werror must not count.
        quiet = ["--start-no-unused-arguments", *flags, "--end-no-unused-arguments"]
        entries["CMAKE_CXX_COMPILER"] = ";".join([compiler, *quiet])
    return entries
