"""What an audit is asked to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any


class Depth(StrEnum):
    FILES = "files"
    STATIC = "static"
    COMPILE = "compile"

    def reaches(self, other: "Depth") -> bool:
        order = list(Depth)
        return order.index(self) >= order.index(other)


class Release(StrEnum):
    PATCH = "patch"
    MINOR = "minor"
    MAJOR = "major"


class Headers(StrEnum):
    """Which of them are compiled alone. The verdict is the same."""

    ALL = "all"
    AFFECTED = "affected"  # those that a change can reach


def no_finding(finding: object) -> None:
    """The default for `on_finding`."""


def no_progress(message: str) -> None:
    """The default for `on_progress`."""


@dataclass(frozen=True)
class Paths:
    """Overrides what is detected of one side's layout."""

    prefix: str | None = None
    include_roots: tuple[str, ...] = ()  # absolute, or below the prefix


@dataclass(frozen=True)
class Limits:
    """How much one input may hold. The defaults are well above what ROCm ships."""

    max_files: int = 1_000_000
    max_unpacked_bytes: int = 128 << 30
    max_expansion_ratio: int = 1000
    # Sparse data packs tightly and is harmless when small, so the ratio counts only above this size.
    ratio_applies_above: int = 8 << 30
    allowed_hosts: tuple[str, ...] | None = None  # Where it may be fetched from. None: anywhere.


@dataclass(frozen=True)
class Changelog:
    name: str  # what a note calls it
    text: str


@dataclass(frozen=True)
class Waiver:
    finding: str  # an id, or a pattern for subjects, with or without `KIND:` before it
    baseline: str  # a version or the name of the old release
    reason: str
    author: str
    expires: date | None = None  # the last day on which it holds, in UTC


@dataclass(frozen=True)
class CompileSetup:
    """What a library's headers need beyond themselves."""

    flags: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    dependencies: tuple[str | Path, ...] = ()  # inputs whose headers are put on the include path
    prelude: str | None = None  # read before each header: a file on this machine, else an include spelling


@dataclass(frozen=True)
class NamedConsumer:
    name: str  # what the report calls it
    inputs: tuple[str | Path, ...]  # a source folder, a compile_commands.json, or packages that ship together


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    depth: Depth = Depth.STATIC
    old_paths: Paths = Paths()
    new_paths: Paths = Paths()
    limits: Limits = Limits()
    internal_names: tuple[str, ...] = ("detail", "internal")  # folders and namespaces that give only warnings
    replacements: Mapping[str, Sequence[str]] = field(
        default_factory=dict
    )  # a maintainer's, by removed header
    kernel_threshold: float = 0.1  # the growth in a kernel's cost that is reported
    size_threshold: float = 0.1
    size_budgets: Mapping[str, int] = field(default_factory=dict)  # bytes, by FILE or FILE@TARGET patterns
    public_paths: tuple[str, ...] = ()  # patterns for the headers that users may include. Empty: all
    consumers: tuple[str | Path | NamedConsumer, ...] = ()
    wants_migration: bool = False
    source: Path | None = None
    release: Release | None = None  # None: inferred from the versions
    changelog: Changelog | None = None  # None: that of `source`, if it has one
    waivers: tuple[Waiver, ...] = ()
    targets: tuple[str, ...] = ()  # empty: gfx90a
    standards: tuple[str, ...] = ()  # empty: c++17
    compiler: str | None = None
    jobs: int | None = None
    setup: CompileSetup = CompileSetup()
    headers: Headers = Headers.ALL
    wants_fixes: bool = False  # verify compatibility headers even below depth compile
    compile_seconds: int = 120  # for one header
    compile_memory_bytes: int = 8 << 30
    cache_dir: Path | None = None  # None: keep nothing between runs
    require_sandbox: bool = False
    on_progress: Callable[[str], None] = no_progress
    # Gets the Finding of each break as it is found. A later step may refute it, and the gate may excuse it.
    on_finding: Callable[[Any], None] = no_finding
    # The old side is a first build that did not pass, so that a fault it had too is no excuse:
    # whatever would fail the new side as a first build stays a break.
    baseline_failed: bool = False
    allow_unsandboxed: bool = False  # run even a package's CMake code where bubblewrap cannot run
    hidden_files: tuple[Path, ...] = ()  # no sandbox shows them, even in a folder that it shows
    # Stands in for `Compiler.compile`, so that other machines can share the work. It is given the compiler, each
    # run with the keys of its probes, and `record`.
    spread: Callable[..., None] | None = None
    # In a set, the library that each input is of. Without it, the packages' names tell.
    libraries: Mapping[str | Path, str] = field(default_factory=dict)
