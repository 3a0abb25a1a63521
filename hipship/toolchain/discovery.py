"""Finds a compiler, and the flags with which it compiles HIP.

This also runs inside a build root, where there is only Python's standard library.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.processes import run_tool

_HOW_TO_GET = "install ROCm, or run `apt-get install hipcc`, or name a compiler with --compiler"
_HIP_PROBE = "#include <hip/hip_runtime.h>\n__global__ void probe(int* out) { *out = threadIdx.x; }\n"


class _Killed(ToolchainError):
    """It may well work, so another compiler must not take its place."""


@dataclass(frozen=True)
class Toolchain:
    compiler: Path
    version: str  # the first line of --version
    hip_version: str | None = None  # None: a plain C++ compiler
    rocm_path: Path | None = None
    device_libraries: Path | None = None
    launch: tuple[str, ...] = ()  # For one in a build root: what goes before a command to run it there.

    @property
    def is_hip(self) -> bool:
        return self.hip_version is not None

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def description(self) -> str:
        return f"{self.version}, HIP {self.hip_version}" if self.is_hip else self.version

    @property
    def folders(self) -> tuple[Path, ...]:
        """What it needs in view inside a sandbox, beyond the system's own folders."""
        homes = [self.rocm_path] if self.rocm_path else []
        for compiler in (self.compiler, self.compiler.resolve()):
            # The folder above bin/ is the toolchain's only if it looks like one: it might be someone's home.
            home = compiler.parent.parent
            is_toolchain = any((home / part).is_dir() for part in ("lib/clang", "lib/gcc", "lib/llvm"))
            homes.append(home if is_toolchain else compiler)
        if self.device_libraries and not any(self.device_libraries.is_relative_to(home) for home in homes):
            homes.append(self.device_libraries)
        return tuple(
            dict.fromkeys(home for home in homes if home != Path("/") and not home.is_relative_to("/usr"))
        )

    @property
    def hip_flags(self) -> tuple[str, ...]:
        # Without --hip-version, clang leaves out its HIP runtime wrapper on Debian and good headers fail.
        return (f"--rocm-path={self.rocm_path}", f"--hip-version={self.hip_version}") if self.is_hip else ()

    @property
    def codegen_flags(self) -> tuple[str, ...]:
        libraries = (f"--rocm-device-lib-path={self.device_libraries}",) if self.device_libraries else ()
        return self.hip_flags + libraries


@cache
def find_toolchain(compiler: str | None = None, *, hip: bool = True) -> Toolchain:
    """The compiler named, else ROCm's, else the clang that hipcc uses, else the newest that works.

    With `hip` false, a plain C++ compiler will do where there is no HIP one.
    """
    if compiler:
        return _named(compiler, hip)
    problems = []
    for candidate, made_for_hip in _hip_candidates():
        try:
            toolchain = _describe(candidate)
        except _Killed:
            raise
        except ToolchainError as error:
            problems.append(str(error))
            continue
        # Trying one costs seconds, and whoever compiles with it runs a control of their own.
        problem = None if made_for_hip and toolchain.is_hip else _hip_problem(toolchain)
        if problem is None:
            return toolchain
        problems.append(f"{candidate}: {problem}")
    if not hip:
        for name in ("g++", "clang++", "c++"):
            if found := shutil.which(name):
                return Toolchain(Path(found), _version(Path(found)))
    tried = f" ({problems[0]})" if problems else ""
    raise ToolchainError(f"no working HIP compiler was found{tried}; {_HOW_TO_GET}")


@cache
def gpu_processors(compiler: Path, launch: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The GPUs that its back end has. Empty if it does not say."""
    result = _run(*launch, compiler, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus")
    listed = re.findall(r"^\s+(gfx\S+)", result.stdout + result.stderr, re.M)
    return tuple(listed) if result.returncode == 0 else ()


def _named(compiler: str, hip: bool) -> Toolchain:
    found = shutil.which(os.path.expanduser(compiler))
    if found is None:
        raise ToolchainError(f"the compiler {compiler} does not exist or is not executable")
    path = Path(found).absolute()
    if path.name == "hipcc":
        path = _clang_behind(path) or path
    toolchain = _describe(path)
    if hip and not toolchain.is_hip:
        raise ToolchainError(f"{compiler} cannot compile HIP: {_hip_problem(toolchain)}")
    return toolchain


def _rocm_homes() -> list[Path]:
    named = [Path(value) for name in ("ROCM_PATH", "HIP_PATH") if (value := os.environ.get(name))]
    versioned = [*Path("/opt/rocm").glob("core-*"), *Path("/opt").glob("rocm-*")]
    return [*named, Path("/opt/rocm"), *sorted(versioned, key=_numbers, reverse=True)]


def _numbers(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path.name)]


def _hip_candidates() -> Iterator[tuple[Path, bool]]:
    """Best first, each with whether it was installed for HIP."""
    for home in _rocm_homes():
        for place in ("bin/amdclang++", "llvm/bin/clang++", "lib/llvm/bin/clang++"):
            if (home / place).is_file():
                yield home / place, True
    if amdclang := shutil.which("amdclang++"):
        yield Path(amdclang), True
    if (hipcc := shutil.which("hipcc")) and (clang := _clang_behind(Path(hipcc))):
        yield clang, True
    clangs = {path for folder in os.get_exec_path() for path in Path(folder).glob("clang++*")}
    for path in sorted(clangs, key=lambda path: (_numbers(path), path), reverse=True):
        yield path, False


def _run(*command: str | Path, source: str = "") -> subprocess.CompletedProcess[str]:
    # Where nvcc is installed, hipcc picks it unless told the platform.
    environment = {**os.environ, "HIP_PLATFORM": "amd", "LC_ALL": "C"}
    try:
        return run_tool(command, input=source, errors="replace", env=environment, timeout=120)
    except (ChildProcessError, subprocess.TimeoutExpired) as error:
        raise _Killed(f"{command[0]} does not run: {error}") from error
    except OSError as error:
        raise ToolchainError(f"{command[0]} does not run: {error}") from error


def _clang_behind(hipcc: Path) -> Path | None:
    try:
        # Naming a target keeps hipcc from looking for a GPU.
        output = _run(hipcc, "--version", "--offload-arch=gfx90a").stdout
    except _Killed:
        raise
    except ToolchainError:
        return None
    match = re.search(r"clang version (\d+).*?^InstalledDir: (.+?)$", output, re.S | re.M)
    if not match:
        return None
    places = (Path(match[2]) / name for name in (f"clang++-{match[1]}", "clang++"))
    return next((place for place in places if place.is_file()), None)


def _version(compiler: Path) -> str:
    result = _run(compiler, "--version")
    if result.returncode != 0 or not result.stdout.strip():
        raise ToolchainError(f"{compiler} is not a working compiler: `--version` gave no answer")
    return result.stdout.strip().splitlines()[0]


def _describe(compiler: Path) -> Toolchain:
    version = _version(compiler)
    if "clang" in version:
        around = [*compiler.parents[1:4], *compiler.resolve().parents[1:4]]
        for home in (*around, *_rocm_homes(), Path("/usr")):
            if hip_version := _hip_version(home):
                return Toolchain(compiler, version, hip_version, home, _device_libraries(home, compiler))
    return Toolchain(compiler, version)


def _hip_version(home: Path) -> str | None:
    try:
        text = (home / "include/hip/hip_version.h").read_text(errors="replace")
    except OSError:
        return None
    parts = dict(re.findall(r"#define HIP_VERSION_(MAJOR|MINOR|PATCH)\s+(\d+)", text))
    return "{MAJOR}.{MINOR}.{PATCH}".format(**parts) if len(parts) == 3 else None


def _device_libraries(home: Path, compiler: Path) -> Path | None:
    if named := os.environ.get("HIP_DEVICE_LIB_PATH"):
        if not os.path.isfile(Path(named, "ocml.bc")):
            raise ToolchainError(f"HIP_DEVICE_LIB_PATH is {named}, which holds no device libraries (ocml.bc)")
        return Path(named).resolve()
    llvm = compiler.resolve().parent.parent
    places = (
        *llvm.glob("lib/clang/*/amdgcn/bitcode"),
        *llvm.glob("lib/clang/*/lib/amdgcn/bitcode"),
        home / "amdgcn/bitcode",
        *home.glob("lib/*/amdgcn/bitcode"),
    )
    return next((place for place in places if (place / "ocml.bc").is_file()), None)


def _hip_problem(toolchain: Toolchain) -> str | None:
    if not toolchain.is_clang:
        return "it is not a clang"
    if not toolchain.is_hip:
        return "the HIP headers (hip/hip_version.h) were not found; set ROCM_PATH"
    flags = ("-x", "hip", "--offload-arch=gfx90a", "--cuda-device-only", "-nogpulib", "-fsyntax-only")
    result = _run(toolchain.compiler, *flags, *toolchain.hip_flags, "-", source=_HIP_PROBE)
    if result.returncode == 0:
        return None
    return next(
        (line for line in result.stderr.splitlines() if "error" in line), "it fails on a trivial file"
    )
