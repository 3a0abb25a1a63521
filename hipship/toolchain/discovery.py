"""Finds a compiler, and the flags with which it compiles HIP.

This also runs inside a build root, where there is only Python's standard library.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.processes import run_tool
from hipship.toolchain.sandbox import sandbox_command, sandbox_problem

_HOW_TO_GET = "install ROCm, or run `apt-get install hipcc`, or name a compiler with --compiler"
_SYSTEM = Path("/usr")
_VERSION_FILE = "include/hip/hip_version.h"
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
    driver: Path | None = None  # the clang that answers when `compiler` is run, which may be a wrapper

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
        homes = []
        if self.rocm_path:  # Its files may be links into another prefix, as those of ROCm's devel wheel are.
            homes += [
                self.rocm_path,
                *filter(_hip_version, (self.rocm_path / _VERSION_FILE).resolve().parents),
            ]
        programs = [self.compiler, self.driver] if self.driver else [self.compiler]
        for program in (*programs, *map(Path.resolve, programs)):
            # The folder above bin/ is the toolchain's only if it looks like one: it might be someone's home.
            home = program.parent.parent
            is_toolchain = any((home / part).is_dir() for part in ("lib/clang", "lib/gcc", "lib/llvm"))
            homes += [home if is_toolchain else program, *filter(_hip_version, _around(program))]
        homes += [self.device_libraries] if self.device_libraries else []
        own = dict.fromkeys(home for home in homes if home != Path("/") and not home.is_relative_to(_SYSTEM))
        return tuple(home for home in own if own.keys().isdisjoint(home.parents))

    @property
    def include_dir(self) -> Path | None:
        """Where its HIP headers are, unless they are the system's."""
        return self.rocm_path / "include" if self.rocm_path and self.rocm_path != _SYSTEM else None

    @property
    def hip_flags(self) -> tuple[str, ...]:
        if not self.is_hip:
            return ()
        # --rocm-path alone leaves a HIP in /usr/include ahead. This comes before the system's folders, and after
        # every -I and -isystem wherever those stand: ROCm may hold an installed copy of what is being compiled.
        headers = (f"-cxx-isystem{self.include_dir}",) if self.include_dir else ()
        # Without --hip-version, clang leaves out its HIP runtime wrapper on Debian and good headers fail.
        return (f"--rocm-path={self.rocm_path}", f"--hip-version={self.hip_version}", *headers)

    @property
    def codegen_flags(self) -> tuple[str, ...]:
        libraries = (f"--rocm-device-lib-path={self.device_libraries}",) if self.device_libraries else ()
        return self.hip_flags + libraries

    @property
    def link_flags(self) -> tuple[str, ...]:
        """For the end of a link command. clang looks for the HIP runtime in the system's folders before ROCm's."""
        return (f"-L{self.include_dir.with_name('lib')}",) if self.include_dir else ()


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
                return Toolchain(Path(found), _introduction(Path(found)).splitlines()[0])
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
    # No compile in a sandbox has these, and they would change which headers are found.
    environment |= {"CPATH": "", "CPLUS_INCLUDE_PATH": ""}
    try:
        return run_tool(command, input=source, errors="replace", env=environment, timeout=120)
    except (ChildProcessError, subprocess.TimeoutExpired) as error:
        raise _Killed(f"{command[0]} does not run: {error}") from error
    except OSError as error:
        raise ToolchainError(f"{command[0]} does not run: {error}") from error


def _clang_behind(hipcc: Path) -> Path | None:
    try:
        # Naming a target keeps hipcc from looking for a GPU.
        return _driver(_run(hipcc, "--version", "--offload-arch=gfx90a").stdout)
    except _Killed:
        raise
    except ToolchainError:
        return None


def _driver(introduction: str) -> Path | None:
    """A clang says where it is, whatever started it."""
    match = re.search(r"clang version (\d+).*?^InstalledDir: (.+?)$", introduction, re.S | re.M)
    if not match:
        return None
    folder = Path(os.path.abspath(match[2]))
    return next(filter(Path.is_file, (folder / f"clang++-{match[1]}", folder / "clang++")), None)


def _introduction(compiler: Path) -> str:
    result = _run(compiler, "--version")
    if result.returncode != 0 or not result.stdout.strip():
        raise ToolchainError(f"{compiler} is not a working compiler: `--version` gave no answer")
    return result.stdout.strip()


def _describe(compiler: Path) -> Toolchain:
    introduction = _introduction(compiler)
    toolchain = Toolchain(compiler, introduction.splitlines()[0], driver=_driver(introduction))
    return _fit_for_sandbox(_with_hip(toolchain)) if toolchain.is_clang else toolchain


def _around(program: Path) -> list[Path]:
    """The prefixes that it may belong to: it is in bin, llvm/bin or lib/llvm/bin."""
    return list(program.parents[1:4])


def _with_hip(toolchain: Toolchain) -> Toolchain:
    compiler, driver = toolchain.compiler, toolchain.driver or toolchain.compiler
    named = [*_around(compiler), *_around(compiler.resolve())]
    # /usr/bin may hold only a link or a script, which leads to a ROCm with a prefix of its own.
    own = [home for home in (*named, *_around(driver), *_around(driver.resolve())) if home != _SYSTEM]
    home = next(filter(_hip_version, (*own, *named, *_rocm_homes(), _SYSTEM)), None)
    if home is None:
        return toolchain
    chosen = replace(toolchain, hip_version=_hip_version(home), rocm_path=home)
    read = _home_read(chosen) or home
    libraries = _device_libraries(read, driver) or _device_libraries(home, driver)
    return replace(toolchain, hip_version=_hip_version(read), rocm_path=read, device_libraries=libraries)


def _home_read(toolchain: Toolchain) -> Path | None:
    """The prefix of the HIP headers that it does read. Its configuration file or /usr/local may have others."""
    command = (str(toolchain.compiler), *toolchain.hip_flags, "-x", "c++", "-E", "-")
    text = _run(*command, source="#include <hip/hip_version.h>\n").stdout
    match = re.search(r'^# 1 "(/.*)/include/hip/hip_version\.h"', text, re.M)
    if not match or not _hip_version(home := Path(match[1]).resolve()):
        return None
    return None if toolchain.rocm_path and home == toolchain.rocm_path.resolve() else home


def _fit_for_sandbox(toolchain: Toolchain) -> Toolchain:
    """A wrapper may need what no sandbox shows, as a Python environment. If it adds nothing, its clang will do."""
    compiler, driver = toolchain.compiler, toolchain.driver
    if not driver or not toolchain.folders or compiler.parent.resolve() == driver.resolve().parent:
        return toolchain
    if sandbox_problem() or _runs_in_sandbox(toolchain):
        return toolchain
    for clang in (driver.resolve().with_name("clang++"), driver):
        if clang.is_file() and _effective_options(clang) == _effective_options(compiler):
            return replace(toolchain, compiler=clang)
    return toolchain


def _runs_in_sandbox(toolchain: Toolchain) -> bool:
    confined = (*sandbox_command(toolchain.folders), "--clearenv", "--setenv", "PATH", os.defpath)
    # The header is one of clang's own, which it finds only from its true place.
    command = (str(toolchain.compiler), "-x", "c++", "-fsyntax-only", "-")
    return _run(*confined, *command, source="#include <stddef.h>\n").returncode == 0


def _effective_options(compiler: Path) -> list[str]:
    said = _run(compiler, "-###", "-x", "c++", "-fsyntax-only", os.devnull).stderr
    words = re.findall(r'"([^"]*)"', said)
    return [os.path.realpath(word) if word.startswith("/") else word for word in words]


def _hip_version(home: Path) -> str | None:
    try:
        text = (home / _VERSION_FILE).read_text(errors="replace")
    except OSError:
        return None
    parts = dict(re.findall(r"#define HIP_VERSION_(MAJOR|MINOR|PATCH)\s+(\d+)", text))
    return "{MAJOR}.{MINOR}.{PATCH}".format(**parts) if len(parts) == 3 else None


def _device_libraries(home: Path, driver: Path) -> Path | None:
    if named := os.environ.get("HIP_DEVICE_LIB_PATH"):
        if not os.path.isfile(Path(named, "ocml.bc")):
            raise ToolchainError(f"HIP_DEVICE_LIB_PATH is {named}, which holds no device libraries (ocml.bc)")
        return Path(named).resolve()
    llvm = driver.resolve().parent.parent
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
