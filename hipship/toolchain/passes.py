"""The runs of the compiler that checking a header takes: a host and a device pass for each target and standard."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hipship.errors import InputError, ToolchainError
from hipship.options import AuditOptions, CompileSetup
from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.program_digest import program_digest
from hipship.toolchain.running import Confinement
from hipship.toolchain.targets import DEFAULT_TARGET, check_known, parse_targets

HOST = "host"  # as a target: plain C or C++, with no HIP
_STANDARD = re.compile(r"(c|gnu)(\+\+(98|03|11|14|17|20|23|26|2[abc])|89|90|99|11|17|23|2x)")
_DEFINE = re.compile(r"[A-Za-z_]\w*(\(.*\))?(=.*)?")
_FOLDER_FLAGS = ("-I", "-isystem", "-idirafter")
_SEARCH_PATH = re.compile(r"^#include <\.\.\.> search starts here:\n(.*?)^End of search list", re.M | re.S)
_PROGRAM = re.compile(r'^ "?(/[^" ]+)', re.M)
_ENTERED = re.compile(r'^# 1 "(/[^"]+)" 1', re.M)
# What differs between two runs that do the same.
_INCIDENTAL = re.compile(r"-cuid=\S+|-f\S+-compilation-dir=\S+")


@dataclass(frozen=True)
class Pass:
    """Equal passes run once: the host pass is the same for every target."""

    fingerprint: str
    command: tuple[str, ...] = field(compare=False)
    system_dirs: tuple[Path, ...] = field(compare=False)
    is_hip: bool = field(compare=False)
    preread: frozenset[str] = field(compare=False)  # the files that it reads even for an empty source
    made_from: tuple[str, ...] = field(compare=False)  # the flags given to `make_pass`


@dataclass(frozen=True)
class Setup:
    target: str  # "host" for a plain C++ compiler
    std: str
    flags: tuple[str, ...]  # for one run of the compiler that makes all the passes
    passes: tuple[Pass, ...]


def check_choices(options: AuditOptions) -> None:
    _targets(options)
    for define in options.setup.defines:
        if not _DEFINE.fullmatch(define):
            raise InputError(f"{define!r} is not a macro definition; those look like NAME or NAME=VALUE")
    for flag in options.setup.flags:
        # What these read would be out of the sandbox's view, and of the cache's.
        if flag.startswith(("-include", "--include", "-imacros", "-iquote", "@")):
            raise InputError(f"the flag {flag} cannot be used; give a prelude, or a dependency")
    for std in options.standards:
        if not _STANDARD.fullmatch(std):
            raise InputError(f"unknown standard {std!r}; standards look like c++17, gnu++20 or c11")


def _targets(options: AuditOptions) -> tuple[str, ...]:
    return parse_targets(name for name in options.targets if name != HOST) + (HOST,) * (
        HOST in options.targets
    )


def named_folders(flags: Sequence[str]) -> Iterator[Path]:
    """The include folders that flags name, which the sandbox must let the compiler see."""
    for flag, following in zip(flags, [*flags[1:], ""], strict=False):
        for option in _FOLDER_FLAGS:
            if flag.startswith(option):
                folder = Path(flag.removeprefix(option) or following)
                if not (folder.is_absolute() and folder.is_dir()):
                    raise InputError(f"the flag {flag} needs the absolute path of a folder that exists")
                yield from {folder, folder.resolve()}


def make_setup(
    toolchain: Toolchain, target: str, std: str, extra: CompileSetup, confinement: Confinement
) -> Setup:
    if target != HOST:
        language = ("-x", "hip", f"--offload-arch={target}", "-nogpulib", *toolchain.hip_flags)
        sides: tuple[tuple[str, ...], ...] = (("--cuda-host-only",), ("--cuda-device-only",))
    else:
        language, sides = ("-x", "c++" if "++" in std else "c"), ((),)
    flags = (*language, f"-std={std}", *(f"-D{define}" for define in extra.defines), *extra.flags)
    if target == HOST and toolchain.include_dir:  # host code may call HIP's API
        flags += (f"-isystem{toolchain.include_dir}",)
    passes = tuple(make_pass(toolchain, (*flags, *side), confinement) for side in sides)
    return Setup(target, std, (*flags, "-fsyntax-only"), passes)


def for_c(toolchain: Toolchain, extra: CompileSetup) -> CompileSetup:
    """The settings of a C++ or HIP compile, as a C user of the same library would have them."""
    flags = [flag for flag in extra.flags if not flag.startswith(("-std=", "--std="))]
    if toolchain.is_clang:  # it takes `enum E : int` in any C, which GCC before 13 does not
        flags.append("-Werror=fixed-enum-extension")
    # Only a HIP compile knows its platform. CMake's hip::host gives it to the others.
    platform = () if "__HIP_PLATFORM" in str(extra) else ("__HIP_PLATFORM_AMD__",)
    return replace(extra, flags=tuple(flags), defines=(*extra.defines, *platform))


def chosen_setups(toolchain: Toolchain, options: AuditOptions) -> list[tuple[str, str]]:
    """Each target with each standard. HIP is C++, so a C standard is for the host alone."""
    targets = (_targets(options) or (DEFAULT_TARGET,)) if toolchain.is_hip else (HOST,)
    check_known((target for target in targets if target != HOST), toolchain)
    standards = options.standards or ("c++17",)
    return list(
        dict.fromkeys((target if "++" in std else HOST, std) for target in targets for std in standards)
    )


def make_pass(toolchain: Toolchain, flags: tuple[str, ...], confinement: Confinement) -> Pass:
    log, output = confinement.scratch / "describe.log", confinement.scratch / "describe.out"
    # Warnings decide nothing, unless the project's own flags make errors of them.
    quiet = () if any(flag.startswith(("-Werror", "-pedantic-errors")) for flag in flags) else ("-w",)
    command = (
        str(toolchain.compiler),
        *flags,
        *quiet,
        "-Wfatal-errors",
        *["-fno-crash-diagnostics"] * toolchain.is_clang,
    )
    outcome = confinement.run([*command, "-v", "-E", os.devnull, "-o", str(output)], log)
    said = log.read_text(errors="replace").replace(str(confinement.scratch), "")
    found = _SEARCH_PATH.search(said)
    if not outcome.passed or not found:
        problem = outcome.error or "it does not say where it looks for headers"
        raise ToolchainError(f"{toolchain.compiler} fails on an empty file with {' '.join(flags)}: {problem}")
    # The line on which the driver starts the compiler proper holds every option that takes effect.
    proper = [line for line in said.splitlines() if re.search(r" -cc1 |/cc1(plus)? ", line)] or flags
    programs = [toolchain.compiler, *map(Path, _PROGRAM.findall("\n".join(proper)))]
    build = program_digest(programs, "libclang-cpp")
    fingerprint = _INCIDENTAL.sub("", repr((toolchain.version, build, found[1])) + " ".join(proper))
    folders = tuple(Path(os.path.realpath(line.strip())) for line in found[1].splitlines())
    preread = frozenset(map(os.path.realpath, set(_ENTERED.findall(output.read_text(errors="replace")))))
    return Pass(fingerprint, (*command, "-fsyntax-only"), folders, flags[1] == "hip", preread, flags)
