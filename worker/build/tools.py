"""Find the programs that a build runs."""

import os
import re
import shutil
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from hipship.errors import ToolchainError

# Each with the distribution on PyPI that has it.
OWN_TOOLS = {"cmake": "cmake", "cpack": "cmake", "ctest": "cmake", "ninja": "ninja"}
_LAUNCHER = Path(__file__).resolve().with_name("launcher.py")


def find_tool(name: str) -> Path | None:
    """Prefer the build installed beside hipship: Debian's CMake cannot enable the HIP language."""
    if name in OWN_TOOLS and (installed := installed_with_hipship(name)):
        return installed
    found = shutil.which(name)
    return Path(found) if found else None


def require_tool(name: str) -> Path:
    if tool := find_tool(name):
        return tool
    raise ToolchainError(f"{name} is not installed. `hipship doctor` says how to get it.")


def tool_home(program: Path) -> Path:
    """What a sandbox must show for the program to run: CMake needs its modules."""
    prefix = program.resolve().parent.parent
    return prefix if any(prefix.glob("share/cmake-*/Modules")) else program


def launcher_command() -> list[str]:
    return [os.path.realpath(sys.executable), "-I", "-S", str(_LAUNCHER)]


def launcher_files() -> list[Path]:
    """What a sandbox must show for the launcher to run."""
    libraries = (Path(sys.base_prefix, name).resolve() for name in ("lib", "lib64"))
    return [_LAUNCHER, Path(sys.executable).resolve(), *filter(Path.is_dir, libraries)]


@cache
def installed_with_hipship(name: str) -> Path | None:
    try:
        distribution = metadata.distribution(OWN_TOOLS[name])
    except metadata.PackageNotFoundError:
        return None
    # Its `files` would take longer over CMake's 4,000 than CMake takes to start.
    programs = re.findall(rf"^(.*/bin/{name}),", distribution.read_text("RECORD") or "", re.MULTILINE)
    # The program inside the package comes before its launcher in ../bin, which costs a Python start-up.
    for program in sorted(programs, key=lambda file: file.startswith("..")):
        path = Path(str(distribution.locate_file(program))).resolve()
        if os.access(path, os.X_OK):
            return path
    return None
