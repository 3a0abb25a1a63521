"""What a build's commands can see once the source is checked out."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.errors import InputError
from hipship.toolchain.sandbox import sandbox_command
from worker.build.root import Root

# The same for every build: ccache's keys and clang's HIP symbol names both hash the real paths.
TREE = Path("/build")
CCACHE = Path("/ccache")
_DEPENDENCIES = Path("/dependencies")
_VAR_TMP = Path("/var/tmp")

# The HIP runtime finds the GPUs through /sys.
_GPU_DEVICES = ("/dev/kfd", "/dev/dri")
_GPU_TOPOLOGY = ("/sys/class", "/sys/devices", "/sys/bus", "/sys/dev", "/sys/module")
# Every build runs as the same user on the same host, so that neither differs between two packages.
_IDENTITY = {
    "passwd": "root:x:0:0:root:/tmp:/bin/sh\n",
    "group": "root:x:0:\n",
    "hosts": "127.0.0.1 hipship localhost\n",
}
# The sandbox has its own, or they hold sockets and other processes' environments.
_RESERVED = (TREE, CCACHE, _DEPENDENCIES, Path("/proc"), Path("/dev"), Path("/sys"), Path("/run"))


@dataclass(frozen=True)
class Sandbox:
    writable: Mapping[Path, Path]
    """Folders of this machine, and where each is inside."""
    read_only: Mapping[Path, Path]
    """The same, for the dependencies' prefix."""
    readable: tuple[Path, ...]
    private: tuple[Path, ...]
    """Covered up where they lie within a folder that is in view, such as a home under /usr."""
    identity: Path
    root: Root

    def translate(self, text: str) -> str:
        """Spell this machine's paths in `text` as they are inside."""
        spellings = {str(host): str(inside) for host, inside in {**self.writable, **self.read_only}.items()}
        pattern = "|".join(re.escape(host) for host in sorted(spellings, key=len, reverse=True))
        return re.sub(rf"(?:{pattern})(?![\w.-])", lambda found: spellings[found[0]], text)

    def command(self, *, gpu: bool) -> list[str]:
        taken = [
            *self.readable,
            *self.writable.values(),
            *self.read_only.values(),
            _VAR_TMP,
            *(Path("/etc", name) for name in _IDENTITY),
        ]
        command = sandbox_command(self.readable, system=self.root.mounts(taken))
        command += ["--uid", "0", "--gid", "0", "--hostname", "hipship"]
        for place in _GPU_TOPOLOGY if gpu and os.path.exists(_GPU_DEVICES[0]) else ():
            command += ["--ro-bind-try", place, place]
        for device in _GPU_DEVICES if gpu else ():
            command += ["--dev-bind-try", device, device]
        for name in _IDENTITY:
            command += ["--ro-bind", str(self.identity / name), f"/etc/{name}"]
        for path in self.private:
            for seen in self._spellings_in_view(path):
                command += ["--tmpfs", seen] if path.is_dir() else ["--ro-bind", os.devnull, seen]
        for host, inside in self.writable.items():
            command += ["--bind", str(host), str(inside)]
        for host, inside in self.read_only.items():
            command += ["--ro-bind", str(host), str(inside)]
        return [*command, "--dir", str(_VAR_TMP), "--chdir", str(TREE)]

    def _spellings_in_view(self, path: Path) -> list[str]:
        if not path.exists():
            return []
        system = [Path("/usr")] if self.root.folder == Path("/") else []
        around = (folder for folder in (*system, *self.readable) if path.is_relative_to(folder.resolve()))
        return [str(folder / path.relative_to(folder.resolve())) for folder in around]


def make_sandbox(
    tree: Path,
    ccache: Path | None,
    readable: Iterable[Path],
    private: Iterable[Path],
    root: Root,
    read_only: Mapping[Path, Path] | None = None,
) -> Sandbox:
    """Writes the sandbox's /etc beside `tree`, where the build cannot change it."""
    identity = tree.with_name("etc")
    identity.mkdir(exist_ok=True)
    for name, text in _IDENTITY.items():
        (identity / name).write_text(text)
    writable = {tree: TREE} | ({ccache: CCACHE} if ccache else {})
    return Sandbox(writable, read_only or {}, _outermost(readable), _outermost(private), identity, root)


def place_for_dependencies(prefix: Path, readable: Iterable[Path], root: Root) -> Path:
    """The recipe's prefix, as on a user's machine, unless a mount there would hide the system's own files."""
    is_free = prefix.is_relative_to("/opt") and not os.path.lexists(root.locate(prefix))
    return prefix if is_free and not any(map(prefix.is_relative_to, readable)) else _DEPENDENCIES


def _outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    every = set(paths)
    return tuple(sorted(path for path in every if not every.intersection(path.parents)))


def check_readable(folders: Sequence[str], private: Iterable[Path]) -> None:
    """Refuse a recipe's folder that this machine lacks, or that would show a build what is not its own."""
    forbidden = (*private, *_RESERVED)
    for folder in folders:
        real = Path(folder).resolve()
        if not real.is_dir():
            raise InputError(f"readable: The readable folder {folder} does not exist on this machine.")
        for path in forbidden:
            if path.is_relative_to(real) or real.is_relative_to(path):
                raise InputError(
                    f"readable: The folder {folder} cannot be readable: builds must not see {path}."
                )
