"""Share the installed files among a runtime, a development and a tests package, and one for each other component."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.packages.layout import HEADER_SUFFIXES
from worker.build.packaging.identity import package_name
from worker.build.packaging.staging import TEST_COMPONENTS, StagedFile

RUNTIME, DEVEL, TESTS = "runtime", "devel", "tests"

_DEVEL_COMPONENTS = re.compile(r"(?:.*-)?(?:dev|devel|development|headers?|sdk)")
_RUNTIME_COMPONENTS = re.compile(r"(?:.*-)?runtime")
# These names do not say who needs the files: `libraries` often holds static ones and link names too.
_VAGUE_COMPONENTS = re.compile(r"unspecified|main|core|default|libs?|library|libraries|bin|binaries|")
_TEST_PATH = re.compile(r"(?:^|/)tests?(?:/|$)|^(?:bin|libexec)/(?:.*/)?(?:test[-_][^/]+|[^/]+[-_]tests?)$")
_DEVEL_PATH = re.compile(r"(?:^|/)(?:cmake|pkgconfig|aclocal)(?:/|$)|\.(?:a|la|pc|cmake)$")
_FOR_ONE_ARCHITECTURE = re.compile(r"/lib(?:32|64|/\w+-linux-\w+)/")
_POINTER_SIZE_CHECK = re.compile(rb'CMAKE_SIZEOF_VOID_P\}?"? STREQUAL "[48]"')


@dataclass(frozen=True)
class Part:
    """One package."""

    kind: str
    """RUNTIME, DEVEL, TESTS or a component's name."""
    files: tuple[StagedFile, ...]
    """Sorted, with every folder that leads to them."""
    needs: tuple[str, ...]
    """The kinds of the parts that it needs, at exactly its own version."""
    stands_alone: bool
    """A development package with no runtime one, which answers to the project's plain name too."""

    def name(self, project: str, devel: str = DEVEL) -> str:
        return name_of(self.kind, project, devel)

    @property
    def contents(self) -> str:
        known = {RUNTIME: "run-time files", DEVEL: "development files", TESTS: "tests"}
        return known.get(self.kind, f"{self.kind} component")


def name_of(kind: str, project: str, devel: str = DEVEL) -> str:
    return project if kind == RUNTIME else f"{project}-{devel if kind == DEVEL else kind}"


def split(files: Sequence[StagedFile], project: str, prefix: str) -> list[Part]:
    """The runtime package first, then the development one. None is empty."""
    by_path = {file.path: file for file in files}
    parents = {posixpath.dirname(path) for path in by_path}
    sonames = {file.binary.soname for file in files if file.binary and file.binary.soname}
    groups: defaultdict[str, list[StagedFile]] = defaultdict(list)
    for file in files:
        if file.path not in parents:
            groups[_kind(file, project, prefix, sonames)].append(file)
    kinds = [kind for kind, group in groups.items() if not all(file.is_folder for file in group)]
    kinds.sort(key=lambda kind: (kind != RUNTIME, kind != DEVEL, kind))
    for kind in groups.keys() - kinds:
        groups[kinds[0]] += groups[kind]
    libraries = {
        file.binary.soname or posixpath.basename(file.path): kind
        for kind in reversed(kinds)
        for file in groups[kind]
        if file.binary and file.binary.kind == "shared"
    }
    parts = []
    for kind in kinds:
        paths = {path for file in groups[kind] for path in with_folders(file.path)}
        needed = {name for file in groups[kind] if file.binary for name in file.binary.needed}
        needs = {RUNTIME, *(libraries[name] for name in needed & libraries.keys())} - {kind}
        parts.append(
            Part(
                kind,
                tuple(by_path[path] for path in sorted(paths)),
                tuple(other for other in kinds if other in needs),
                stands_alone=kind == DEVEL and RUNTIME not in kinds,
            )
        )
    return parts


def is_noarch(files: Sequence[StagedFile], stage: Path) -> bool:
    for file in files:
        if file.binary or _FOR_ONE_ARCHITECTURE.search(file.path):
            return False
        if file.path.lower().endswith("version.cmake") and not (file.is_link or file.is_folder):
            with file.within(stage).open("rb") as stream:
                if _POINTER_SIZE_CHECK.search(stream.read(1 << 16)):
                    return False
    return True


def _kind(file: StagedFile, project: str, prefix: str, sonames: set[str]) -> str:
    component = package_name(file.component).removeprefix(f"{project}-")
    if TEST_COMPONENTS.fullmatch(component):
        return TESTS
    if _DEVEL_COMPONENTS.fullmatch(component):
        return DEVEL
    if _RUNTIME_COMPONENTS.fullmatch(component):
        return RUNTIME
    if component != project and not _VAGUE_COMPONENTS.fullmatch(component):
        return component
    path = file.path.removeprefix(prefix.rstrip("/") + "/")
    if "include" in path.split("/"):
        return DEVEL
    if _TEST_PATH.search(path):
        return TESTS
    # Programs load a library by its SONAME. Only the linker needs another name that ends in .so.
    is_link_name = file.is_link and path.endswith(".so") and posixpath.basename(path) not in sonames
    is_header = path.endswith(HEADER_SUFFIXES)
    return DEVEL if is_link_name or is_header or _DEVEL_PATH.search(path) else RUNTIME


def with_folders(path: str) -> Iterator[str]:
    while path != "/":
        yield path
        path = posixpath.dirname(path)
