"""The worker's programs that a build root borrows, so that it needs only a compiler and the package tools.

Each is shown under /.hipship, where no search of CMake's looks. Python and git run on the worker's own loader and
libraries, since the root's may be older. The CMake and Ninja that are installed with hipship run on any glibc.
"""

import re
import shlex
import subprocess
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import hipship
from worker.build.tools import OWN_TOOLS, find_tool, installed_with_hipship, launcher_command, tool_home

LENT = Path("/.hipship")
# What ldd prints: a library's name and path, or the loader's path alone.
_LINKED = re.compile(r"^\s*(\S+ => )?(/.*) \(0x", re.MULTILINE)


@dataclass(frozen=True)
class Loans:
    """Paths and commands are as the root sees them."""

    mounts: list[str]
    tools: Mapping[str, Path]
    python: list[str]
    launcher: list[str]
    library: Path
    """Where that Python can import hipship from."""
    spare_programs: Path
    """For the end of PATH. Without git, a project would quietly take another version."""


def lend_programs(scratch: Path) -> Loans:
    python, *options, launcher = launcher_command()
    package = Path(hipship.__file__).resolve().parent
    tools = {name: path for name in OWN_TOOLS if (path := installed_with_hipship(name))}
    spare = scratch / "bin"
    spare.mkdir(parents=True, exist_ok=True)
    shown = {package, Path(launcher), *map(tool_home, tools.values())}
    shown |= {
        Path(sysconfig.get_path("stdlib")).resolve(),
        Path(sysconfig.get_config_var("DESTSHARED")).resolve(),
    }

    def on_workers_libraries(program: Path) -> list[str]:
        said = subprocess.run(["ldd", program], capture_output=True, errors="replace", check=False).stdout
        linked = _LINKED.findall(said)
        loader = [Path(path).resolve() for name, path in linked if not name]
        folders = dict.fromkeys(Path(path).parent.resolve() for name, path in linked if name)
        shown.update((program, *loader, *folders))
        search = ":".join(map(_inside, folders))
        return [*([_inside(loader[0]), "--library-path", search] if loader else []), _inside(program)]

    run_python = [*on_workers_libraries(Path(python)), *options]
    if git := find_tool("git"):
        (spare / "git").write_text(
            f'#!/bin/sh\nexec {shlex.join(on_workers_libraries(git.resolve()))} "$@"\n'
        )
        (spare / "git").chmod(0o755)
    outermost = sorted(path for path in shown if not shown.intersection(path.parents))
    mounts = [part for path in outermost for part in ("--ro-bind-try", str(path), _inside(path))]
    return Loans(
        mounts=[*mounts, "--ro-bind", str(spare), str(LENT / "spare")],
        tools={name: Path(_inside(path)) for name, path in tools.items()},
        python=run_python,
        launcher=[*run_python, _inside(Path(launcher))],
        library=Path(_inside(package.parent)),
        spare_programs=LENT / "spare",
    )


def _inside(path: Path) -> str:
    return str(LENT / path.relative_to("/"))
