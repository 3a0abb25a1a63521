"""Install a build into its stage, and learn which component each file belongs to."""

import os
import re
import stat
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hipship.binaries.gpu_reading import GPU_MAGICS
from hipship.binaries.model import Binary, Corrupt
from hipship.binaries.reading import read_binary
from hipship.packages import Blob
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import make_empty, walk
from worker.build.untrusted import is_plain_file

TEST_COMPONENTS = re.compile(r"(?:.*[-_])?(?:tests?|testing)", re.IGNORECASE)

_COMPONENT_OR_INCLUDE = re.compile(
    r'^if\(CMAKE_INSTALL_COMPONENT STREQUAL "(?P<component>[^"]+)"(?P<default> OR NOT CMAKE_INSTALL_COMPONENT)?'
    r'|^ *include\("(?P<script>[^"]+/cmake_install\.cmake)"\)',
    re.MULTILINE,
)
_COPY_RULE = re.compile(r'(file\(INSTALL DESTINATION "[^"]*" TYPE \w+)([^\n]*? FILES)((?:\s+"[^"]*")+)')
_BINARY_MAGICS = (b"\x7fELF", b"!<arch>\n", *GPU_MAGICS)


@dataclass(frozen=True)
class StagedFile:
    """A file, a link or a folder."""

    path: str
    """Where it installs, such as /opt/rocm/lib."""
    component: str
    mode: int
    size: int
    binary: Binary | None
    build_id: str | None = None
    """Only of a binary that hipship stripped."""
    unstripped_size: int | None = None

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    def within(self, stage: Path) -> Path:
        return stage / self.path[1:]


def install(plan: Plan, runner: Runner, requested: Collection[str]) -> list[StagedFile]:
    """Sorted by path. `requested`: components to install although they are EXCLUDE_FROM_ALL."""
    make_empty(plan.stage)
    components = _prepare_rules(plan, runner, requested)
    cmake = plan.root.require("cmake")
    owners: dict[str, str] = {}
    found: dict[str, os.stat_result] = {}
    for component in components:
        runner.run(
            [cmake, "--install", plan.build, "--component", component], env={"DESTDIR": str(plan.stage)}
        )
        # CMake's manifest would miss what install(CODE) makes.
        found = dict(walk(plan.stage)) if os.path.lexists(plan.stage) else {}
        owners = dict.fromkeys(found, component) | owners
    files = [describe(path, owners[path], found[path], plan.stage) for path in sorted(found)]
    if all(file.is_folder for file in files):
        if plan.recipe.build_targets:
            raise CommandFailed(f"Nothing is installed from {', '.join(plan.recipe.build_targets)}.")
        raise CommandFailed("The project installs no files: it needs install() rules.")
    return files


def _prepare_rules(plan: Plan, runner: Runner, requested: Collection[str]) -> list[str]:
    """The components to install, in the project's order. Rules for what was not built become optional."""
    components: dict[str, None] = {}
    seen: set[Path] = set()
    inner = runner.inside(plan.build)

    def on_host(path: str) -> Path | None:
        return plan.build / Path(path).relative_to(inner) if Path(path).is_relative_to(inner) else None

    def make_optional(rule: re.Match[str]) -> str:
        sources = filter(None, map(on_host, re.findall(r'"([^"]*)"', rule[3])))
        absent = [source for source in sources if not os.path.lexists(source)]
        if not absent or " OPTIONAL" in rule[2]:
            return rule[0]
        for source in absent:
            runner.note(f"Left out of the packages, as it was not built: {source.relative_to(plan.build)}")
        return f"{rule[1]} OPTIONAL{rule[2]}{rule[3]}"

    def read(script: Path | None) -> None:
        if script is None or script in seen or not is_plain_file(script, plan.build):
            return
        seen.add(script)
        text = script.read_text("utf-8", "surrogateescape")
        blocks = re.split(r"(?m)^(?=if\()", text)
        for number, block in enumerate(blocks):
            on_request = False
            for match in _COMPONENT_OR_INCLUDE.finditer(block):
                if match["script"]:
                    read(on_host(match["script"]))
                # Tests are often installed, and built, only on request.
                elif (
                    match["default"]
                    or match["component"] in requested
                    or TEST_COMPONENTS.fullmatch(match["component"])
                ):
                    components[match["component"]] = None
                    on_request = not match["default"]
            if on_request or plan.recipe.build_targets:
                blocks[number] = _COPY_RULE.sub(make_optional, block)
        if "".join(blocks) != text:
            script.unlink()
            script.write_text("".join(blocks), "utf-8", "surrogateescape")

    read(plan.build / "cmake_install.cmake")
    return list(components) or ["Unspecified"]


def describe(path: str, component: str, status: os.stat_result, stage: Path) -> StagedFile:
    if not path.isprintable():
        raise CommandFailed(f"The project installs {path!a}, a name that a package cannot hold.")
    binary = None
    if stat.S_ISREG(status.st_mode):
        file = stage / path[1:]
        with file.open("rb") as stream:
            is_binary = stream.read(max(map(len, _BINARY_MAGICS))).startswith(_BINARY_MAGICS)
        try:
            binary = read_binary(Blob(file, 0, status.st_size)) if is_binary else None
            if binary and binary.damage:
                raise Corrupt(binary.damage)
        except Corrupt as error:
            raise CommandFailed(f"The installed {path} is damaged: {error}.") from error
        if binary:
            # Packaging needs none of these, and a large library has millions.
            binary.exports, binary.weak, binary.undefined, binary.kernels = set(), set(), set(), {}
            binary.packed = {}
    elif not (stat.S_ISDIR(status.st_mode) or stat.S_ISLNK(status.st_mode)):
        raise CommandFailed(f"The project installs {path}, which is not a file, a folder or a link.")
    return StagedFile(path, component, status.st_mode, status.st_size, binary)
