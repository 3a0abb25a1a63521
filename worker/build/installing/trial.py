"""One format's trial install: where it runs, and what it finds."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.packages import Package
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Requirement
from worker.build.root import Root

# The sandbox has one user and no privileges. A real install has root's, and a disk of its own.
_NOT_THE_PACKAGES_FAULT = re.compile(
    r"No space left on device|Disk quota exceeded|needs \S+ .*on the .* filesystem"
    r"|Permission denied|Operation not permitted|error setting ownership"
    r"|cpio: (?:open|mkdir|mknod|symlink|chown|write) failed"  # rpm may give another call's errno.
)
_KILLED_OR_NOT_STARTED = 126


class CannotInstall(Exception):
    """The packages were not judged. The message says why."""


@dataclass(frozen=True)
class Findings:
    requirements: Sequence[Requirement] = ()
    refusals: Sequence[str] = ()
    """The tool's own words."""
    conflicts: Collection[frozenset[str]] = ()
    """The pairs of packages that say that they exclude each other. They may have files in common."""


@dataclass(frozen=True)
class Answer:
    succeeded: bool
    lines: list[str]


@dataclass(frozen=True)
class Trial:
    folder: Path
    """New, and removed afterwards."""
    system: Root
    runner: Runner
    dependencies: Mapping[Path, Package]
    """The packages of this format that the build's `depends_on` has, by file."""

    @property
    def target(self) -> Path:
        """The empty root."""
        return self.folder / "root"

    def program(self, name: str) -> Path:
        if found := self.system.find(name):
            return found
        raise CannotInstall(f"{name} is not installed on the system that the build ran on.")

    def run(self, *command: str | Path, **env: str) -> Answer:
        """With a home of its own: the build's may hold settings for the tool."""
        lines: list[str] = []
        env |= {"HOME": str(self.folder), "XDG_CONFIG_HOME": str(self.folder), "TMPDIR": "/tmp"}
        try:
            self.runner.run(command, env=env, on_line=lines.append, quiet=True)
        except CommandFailed as failure:
            if failure.status is None:
                raise
            if fault := next(filter(_NOT_THE_PACKAGES_FAULT.search, lines), None):
                raise CannotInstall(f"The sandbox could not hold the install: {fault.strip()}") from None
            if failure.status >= _KILLED_OR_NOT_STARTED and not lines:
                raise CannotInstall(f"{failure}.") from None
            return Answer(False, lines or [str(failure)])
        return Answer(True, lines)


def of_the_build(name: str) -> str:
    """As a requirement's provider."""
    return f"this build's {name}"


def of_a_dependency(name: str, version: str) -> str:
    return f"a dependency's {name} {version}"


def of_the_system(name: str) -> str:
    return f"the system's {name}"
