"""Builds a pair in a folder.

`old/` and `new/` are the releases as they ship: include/, and a stripped library under lib/.
`build/` has the sources, the libraries with their DWARF, and the program.
"""

import shutil
import subprocess
from pathlib import Path

from benchmarks.abi_oracle.pairs import Pair, Release
from benchmarks.oracle.library import OracleError, write_files

SIDES = ("old", "new")
_PROBE = Path(__file__).with_name("probe.h")
# C's constraint violations, which these compilers only warn of.
_STRICT_C = ("implicit-function-declaration", "incompatible-pointer-types", "int-conversion")


class Rejected(Exception):
    """The compiler or the linker gave an error."""


def tool(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise OracleError(f"{command[0]} is not installed.") from error


def debug_library(side: str) -> str:
    return f"build/{side}/debug.so"


def build_releases(pair: Pair, folder: Path) -> None:
    write_files(folder / "build", {"probe.h": _PROBE.read_text(), f"program{pair.suffix}": pair.program})
    for side, release in zip(SIDES, (pair.old, pair.new), strict=True):
        _build_release(pair, release, side, folder)


def build_program(pair: Pair, side: str, folder: Path) -> Path:
    """It is not position independent, so it has copy relocations with either compiler."""
    strict = [f"-Werror={name}" for name in _STRICT_C] if pair.language == "c" else []
    if pair.compiler == "gcc":
        strict.append("-Werror=discarded-qualifiers")
    output = f"build/{side}/program"
    flags = "-O1", "-fno-pie", "-no-pie", "-fstack-protector-strong", *strict
    _compile(
        pair,
        side,
        folder,
        output,
        *flags,
        f"build/program{pair.suffix}",
        f"-L{side}/lib",
        f"-l{pair.library}",
    )
    return folder / output


def _build_release(pair: Pair, release: Release, side: str, folder: Path) -> None:
    for each in (folder / side, folder / "build" / side):
        shutil.rmtree(each, ignore_errors=True)
    for name, text in release.files.items():
        write_files(folder / side if name.startswith("include/") else folder / "build" / side, {name: text})
    inputs = [
        f"{'-Wl,--version-script=' if name.endswith('.map') else ''}build/{side}/{name}"
        for name in release.files
        if name.startswith("src/")
    ]
    # By default clang describes a class only in the file that has its constructor, which would handicap abidiff.
    debug = ("-gdwarf-4", "-fstandalone-debug") if "clang" in pair.compiler else ("-g",)
    flags = "-O2", "-fPIC", "-shared", "-Wl,-z,defs", f"-Wl,-soname,{release.soname}", *debug, *release.flags
    _compile(pair, side, folder, debug_library(side), *flags, *inputs)

    lib, real = folder / side / "lib", f"{release.soname}.{SIDES.index(side)}.0"
    lib.mkdir()
    stripped = tool(folder, "strip", "--strip-unneeded", debug_library(side), "-o", f"{side}/lib/{real}")
    if stripped.returncode:
        raise OracleError(f"strip failed on {pair.id}: {stripped.stderr}")
    (lib / release.soname).symlink_to(real)
    (lib / f"lib{pair.library}.so").symlink_to(release.soname)


def _compile(pair: Pair, side: str, folder: Path, output: str, *arguments: str) -> None:
    standard = "-std=gnu11" if pair.language == "c" else "-std=gnu++17"
    done = tool(folder, pair.compiler, standard, f"-I{side}/include", "-Ibuild", *arguments, "-o", output)
    # A compiler that was killed has said nothing about the code.
    if done.returncode not in (0, 1) or "signal" in done.stderr or "Killed" in done.stderr:
        raise OracleError(f"{pair.compiler} did not finish on {pair.id}: {done.stderr[-300:]}")
    if done.returncode:
        lines = done.stderr.splitlines()
        raise Rejected(next((line for line in lines if "error" in line or "undefined" in line), done.stderr))
