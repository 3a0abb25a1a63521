"""`hipship build` against bare CMake, Ninja and CPack: python -m benchmarks.building [SOURCE] [--runs N].

The bare build has the same compiler, targets and package formats, and no ccache, sandbox or checks.
"""

import argparse
import compileall
import os
import resource
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import HIPSHIP, Command, describe_machine, measure
from hipship.bundled import bundled
from hipship.toolchain.discovery import find_toolchain
from worker.build import DEFAULT_GPU_TARGETS
from worker.build.tools import require_tool

_COLD_AT_MOST, _REBUILD_AT_LEAST = 1.1, 5

# For a project with no CPack settings of its own.
_CPACK_CONFIG = """\
set(CPACK_CMAKE_GENERATOR Ninja)
set(CPACK_INSTALL_CMAKE_PROJECTS "{build};bench;ALL;/")
set(CPACK_PACKAGE_NAME bench)
set(CPACK_PACKAGE_VERSION 1.0)
set(CPACK_PACKAGE_FILE_NAME bench-1.0)
set(CPACK_PACKAGE_DESCRIPTION bench)
set(CPACK_PACKAGE_CONTACT bench)
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/rocm)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __os_install_post %{{nil}}")
"""


def bare_build(source: Path, scratch: Path) -> Command:
    toolchain, build = find_toolchain(), scratch / "build"
    (scratch / "CPackConfig.cmake").write_text(_CPACK_CONFIG.format(build=build))
    entries = {
        "CMAKE_MAKE_PROGRAM": require_tool("ninja"),
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_HIP_COMPILER": toolchain.compiler,
        "CMAKE_HIP_PLATFORM": "amd",
        "CMAKE_HIP_FLAGS": shlex.join(toolchain.codegen_flags),
        **dict.fromkeys(("GPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"), ";".join(DEFAULT_GPU_TARGETS)),
    }
    definitions = [f"-D{name}={value}" for name, value in entries.items()]
    steps: list[Command] = [
        ["export", "HIP_PLATFORM=amd", "CMAKE_POLICY_VERSION_MINIMUM=3.5"],
        [require_tool("cmake"), "-S", source, "-B", build, "-G", "Ninja", *definitions],
        [require_tool("ninja"), "-C", build, "-j", str(len(os.sched_getaffinity(0)))],
        ["cp", "--no-clobber", scratch / "CPackConfig.cmake", build],
        [
            require_tool("cpack"),
            "--config",
            build / "CPackConfig.cmake",
            "-G",
            "RPM;DEB;TGZ",
            "-B",
            scratch / "bare",
        ],
    ]
    return ["sh", "-c", " && ".join(shlex.join(map(str, step)) for step in steps)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, nargs="?", default=bundled("ck_kernels"))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    source = arguments.source.resolve()
    print(describe_machine(), find_toolchain().description, sep="\n")
    # As pip does on installing. A checkout under PYTHONDONTWRITEBYTECODE would be compiled anew at each start.
    for package in ("app", "hipship", "worker"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    seconds: dict[str, list[float]] = {"bare": [], "cold": [], "rebuild": []}
    for _ in range(arguments.runs):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            commands: dict[str, Command] = {
                name: [HIPSHIP, "build", source, "--out", scratch / name] for name in ("cold", "rebuild")
            }
            for name, command in {"bare": bare_build(source, scratch), **commands}.items():
                before = _cpu_seconds()
                seconds[name].append(measure(command, scratch / "home", [0]).seconds)
                print(f"{name:8}{seconds[name][-1]:6.1f} s, CPU {_cpu_seconds() - before:.1f} s", flush=True)
            if _packages(scratch / "cold") != _packages(scratch / "rebuild"):
                sys.exit("The rebuild's packages differ from the first build's.")
    bare, cold, rebuild = (statistics.median(times) for times in seconds.values())
    print(f"A cold build costs {cold / bare:.2f}x the bare one (at most {_COLD_AT_MOST}x)")
    print(
        f"A rebuild is {cold / rebuild:.1f}x faster (at least {_REBUILD_AT_LEAST}x), with the same packages"
    )
    sys.exit(cold / bare > _COLD_AT_MOST or cold / rebuild < _REBUILD_AT_LEAST)


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _packages(out: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in out.iterdir() if path.suffix in (".rpm", ".deb", ".gz")}


if __name__ == "__main__":
    main()
