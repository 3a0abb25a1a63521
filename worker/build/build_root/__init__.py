"""A recipe's `build_root`: another distribution's file system, in which the whole build runs."""

import json
import os
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from hipship.errors import InputError, ToolchainError
from hipship.recipe import Recipe
from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.sandbox import sandbox_command
from worker.build.build_root.lending import LENT, Loans, lend_programs
from worker.build.build_root.storage import NOT_CONTENTS, store_root
from worker.build.root import SYSTEM_PATH, Root

_MOST_LINKS = 40  # As the kernel has it.
_FIND_TOOLCHAIN = """
import dataclasses, json, sys
sys.path.insert(0, sys.argv[1])
from hipship.errors import ToolchainError
from hipship.toolchain.discovery import find_toolchain
try:
    print(json.dumps(dataclasses.asdict(find_toolchain(sys.argv[2] or None)), default=str))
except ToolchainError as error:
    sys.exit(str(error))
"""


@dataclass(frozen=True)
class BuildRoot(Root):
    name: str
    folder: Path = field()
    sha256: str = field()
    loans: Loans
    readable: tuple[Path, ...]
    env: Mapping[str, str]
    """The recipe's, which may say where ROCm is."""

    def locate(self, path: str | Path) -> Path:
        """Links are followed within the root, where /etc/alternatives is not the worker's."""
        found, remaining, links = Path("/"), list(Path(path).parts), 0
        while remaining:
            found = Path(os.path.normpath(found / remaining.pop(0)))
            if links < _MOST_LINKS and os.path.islink(self._on_worker(found)):
                remaining[:0] = self._on_worker(found).readlink().parts
                found, links = found.parent, links + 1
        return self._on_worker(found)

    def _on_worker(self, path: Path) -> Path:
        if path.is_relative_to(LENT):
            return "/" / path.relative_to(LENT)
        is_workers = any(path.is_relative_to(folder) for folder in self.readable)
        return path if is_workers else self.folder / path.relative_to("/")

    def find(self, name: str) -> Path | None:
        own = (Path(folder, name) for folder in SYSTEM_PATH)
        return self.loans.tools.get(name) or next((path for path in own if self.locate(path).is_file()), None)

    def require(self, name: str) -> Path:
        if tool := self.find(name):
            return tool
        raise ToolchainError(f"build_root: {name} is not installed in {self.name}, and this build needs it.")

    def launcher(self) -> list[str]:
        return self.loans.launcher

    def find_toolchain(self, compiler: str | None) -> Toolchain:
        """By the same search as on the worker, run inside."""
        said = self.ask(*self.loans.python, "-c", _FIND_TOOLCHAIN, self.loans.library, compiler or "")
        if said.returncode != 0:
            reason = said.stderr.strip().rpartition("\n")[2]
            raise ToolchainError(f"build_root: In {self.name}, {reason}")
        found = TypeAdapter(Toolchain).validate_python(json.loads(said.stdout))
        return replace(found, launch=self._launch())

    def ask(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return super().ask(*self._launch(), *command)

    def _launch(self) -> tuple[str, ...]:
        command = sandbox_command(self.readable, system=self.mounts([*self.readable, Path("/var/tmp")]))
        command += ["--dir", "/var/tmp", "--chdir", "/", "--clearenv"]
        search = os.pathsep.join(filter(None, (self.env.get("PATH"), *SYSTEM_PATH)))
        for name, value in {**self.env, "PATH": search, "HOME": "/tmp", "LC_ALL": "C.UTF-8"}.items():
            command += ["--setenv", name, value]
        return (*command, "--")

    def search_path(self, programs: Iterable[Path], *, sandboxed: bool) -> list[str]:
        return [*super().search_path(programs, sandboxed=sandboxed), str(self.loans.spare_programs)]

    def to_show(self, toolchain: Toolchain, programs: Iterable[Path], readable: Iterable[Path]) -> list[Path]:
        return list(readable)

    def mounts(self, taken: Collection[Path]) -> list[str]:
        every = {*taken, LENT, *(Path("/", name) for name in NOT_CONTENTS)}
        return [*self._mounts_below(Path("/"), every), *self.loans.mounts]

    def _mounts_below(self, folder: Path, taken: Collection[Path]) -> Iterator[str]:
        """Nothing can be mounted in a read-only folder, so one that leads to a mount is shown entry by entry."""
        for entry in sorted((self.folder / folder.relative_to("/")).iterdir()):
            inside = folder / entry.name
            if inside in taken:
                continue
            if entry.is_symlink():
                yield from ("--symlink", os.readlink(entry), str(inside))
            elif entry.is_dir() and any(inside in path.parents for path in taken):
                yield from self._mounts_below(inside, taken)
            else:
                yield from ("--ro-bind", str(entry), str(inside))


def open_build_root(
    recipe: Recipe,
    kept: Path,
    scratch: Path,
    private: Sequence[Path],
    on_progress: Callable[[str], None],
    held: ExitStack,
) -> BuildRoot:
    """An archive is unpacked under `kept`, and stays until `held` closes. The build cannot see `scratch`."""
    assert recipe.build_root is not None
    name = recipe.build_root
    named = Path(name).resolve()
    if named.is_dir() and (hidden := next((path for path in private if path.is_relative_to(named)), None)):
        raise InputError(f"build_root: {name} holds {hidden}, which builds must not see.", field="build_root")
    folder, sha256 = store_root(Path(name), kept, on_progress, held)
    root = BuildRoot(
        name, folder, sha256, lend_programs(scratch), tuple(map(Path, recipe.readable)), recipe.env
    )
    if not root.locate("/bin/sh").is_file():
        is_image = (folder / "manifest.json").exists() or (folder / "oci-layout").exists()
        advice = " It is an image in layers. Make a flat one with `docker export`." if is_image else ""
        raise InputError(
            f"build_root: {name} is not a root file system, as it has no /bin/sh.{advice}", field="build_root"
        )
    return root
