"""The system that a build runs on: the worker's own, unless the recipe names a build root."""

import os
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from hipship.toolchain.discovery import Toolchain, find_toolchain
from hipship.toolchain.sandbox import system_mounts
from worker.build.tools import find_tool, launcher_command, launcher_files, require_tool, tool_home

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")

# Beyond what a compiler needs: how tools tell the distribution, and what rpmbuild and dpkg-shlibdeps read.
_SYSTEM = (
    "/sbin",
    "/etc/os-release",
    "/etc/debian_version",
    "/etc/redhat-release",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/magic",
    "/etc/rpm",
    "/etc/dpkg",
    "/var/lib/dpkg",
    "/var/lib/rpm",
)


class Root:
    """The worker's own system. Every path is as the build's commands see it."""

    folder: Path = Path("/")
    sha256: str | None = None

    def locate(self, path: str | Path) -> Path:
        """Where the worker can read that file."""
        return Path(path)

    def find(self, name: str) -> Path | None:
        """A program."""
        return find_tool(name)

    def require(self, name: str) -> Path:
        return require_tool(name)

    def launcher(self) -> list[str]:
        return launcher_command()

    def find_toolchain(self, compiler: str | None) -> Toolchain:
        return find_toolchain(compiler)

    def ask(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        """Runs one of the system's own programs, on nothing that a build made."""
        return subprocess.run(command, capture_output=True, errors="replace", check=False)

    def search_path(self, programs: Iterable[Path], *, sandboxed: bool) -> list[str]:
        """The folders of PATH."""
        first = [str(program.parent) for program in programs if str(program.parent) not in SYSTEM_PATH]
        return [*first, *(SYSTEM_PATH if sandboxed else os.get_exec_path())]

    def to_show(self, toolchain: Toolchain, programs: Iterable[Path], readable: Iterable[Path]) -> list[Path]:
        """The worker's paths that a sandbox must show, beyond `mounts`."""
        wanted = [*toolchain.folders, *map(tool_home, programs), *launcher_files(), *readable]
        return [path for path in wanted if not path.is_relative_to("/usr")]

    def mounts(self, taken: Collection[Path]) -> list[str]:
        """bubblewrap's options that show this system. The sandbox puts its own files at `taken`."""
        return [*system_mounts(), *(part for place in _SYSTEM for part in ("--ro-bind-try", place, place))]
