"""Asks abidiff which types of a shared library changed their layout."""

import hashlib
import posixpath
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from hipship.cache import Cache
from hipship.errors import ToolchainError
from hipship.findings import CompileStatus
from hipship.options import AuditOptions
from hipship.packages import Entry
from hipship.toolchain.program_digest import program_digest
from hipship.toolchain.running import Confinement

_OPTIONS = (
    "--leaf-changes-only",
    "--changed-fns",  # else a type's changes are reported under a variable that has it, and not under its name
    "--impacted-interfaces",
    "--no-default-suppression",
    "--no-added-syms",
    "--ignore-soname",
    "--no-show-locs",
    "--show-bytes",
)
# Of its exit status, 4 and 8 say that something changed. Any other bit says that it could not tell.
_RUN = '"$@" >&2; status=$?; exit $((status & ~12 ? status : 0))'
_MAX_REPORT = 64 << 20
_CHANGED_TYPE = re.compile(r"^'(?:struct|class|union|enum) (.+?)(?: at \S+)?' changed:\n((?:  .*\n)*)", re.M)
_MOVED_SLOT = re.compile(
    r"^    (the vtable offset of (.+) changed from .*)\n.*change to the vtable of (?:struct|class) (.+)", re.M
)
_IMPACTED = re.compile(r"^ +(?:one|\d+) impacted interfaces?:\n", re.M)
_LAYOUT = re.compile(
    r"size changed|offset changed|data member (?:insertion|deletion)|base class (?:insertion|deletion)"
    r"|type '.*' of '.*' changed|enumerator (?:change|deletion)"
)


@dataclass(frozen=True)
class TypeChange:
    name: str
    changes: list[str]  # in abidiff's words
    interfaces: list[str]


@dataclass(frozen=True)
class Library:
    file: Entry
    debug_files: Mapping[str, Entry]  # by build id


def changed_types(
    abidiff: Path, sides: Sequence[Library], includes: Sequence[str], options: AuditOptions, cache: Cache
) -> list[TypeChange]:
    """`sides` holds the old and the new library, and `includes` the headers of both releases."""
    # abidiff takes a type for private unless a header has the name of the file that defines it.
    headers = sorted(set(map(posixpath.basename, includes)))
    digests = [[entry.digest for entry in (side.file, *side.debug_files.values())] for side in sides]
    key = hashlib.sha256(
        repr(
            (Path(__file__).read_bytes(), program_digest([abidiff], "libabigail"), digests, headers)
        ).encode()
    ).hexdigest()
    if (stored := cache.get(key)) is None:
        stored = [astuple(change) for change in _parse(_report(abidiff, sides, headers, options))]
        cache.put({key: stored})
    return [TypeChange(*row) for row in stored]


def _copy(entry: Entry, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    with to.open("wb") as copy:
        copy.writelines(entry.blob.chunks() if entry.blob else ())


def _report(abidiff: Path, sides: Sequence[Library], headers: list[str], options: AuditOptions) -> str:
    with tempfile.TemporaryDirectory(prefix="hipship-") as folder:
        scratch = Path(folder).resolve()
        inputs, work, log = scratch / "inputs", scratch / "work", scratch / "log"
        (inputs / "headers").mkdir(parents=True)
        work.mkdir()
        command = [str(abidiff), *_OPTIONS]
        for name in headers:
            if len(name.encode()) < 256:
                (inputs / "headers" / name).touch()
        for number, side in enumerate(sides, 1):
            _copy(side.file, inputs / f"{number}.so")
            debug = inputs / f"debug{number}"
            for build_id, entry in side.debug_files.items():
                _copy(entry, debug / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
            command += [f"--debug-info-dir{number}", str(debug)] * bool(side.debug_files)
            command += [f"--headers-dir{number}", str(inputs / "headers")] * bool(headers)
        command += [str(inputs / "1.so"), str(inputs / "2.so")]
        # An installation outside /usr, as conda's, keeps its libraries beside bin.
        own = [] if abidiff.is_relative_to("/usr") else [abidiff, *abidiff.parents[1].glob("lib")]
        confinement = Confinement(
            (inputs, *own),
            work,
            options.compile_seconds,
            options.compile_memory_bytes,
            hidden_files=options.hidden_files,
        )
        outcome = confinement.run(["/bin/sh", "-c", _RUN, "sh", *command], log)
        with log.open(errors="replace") as stream:
            said = stream.read(_MAX_REPORT)
    path = sides[1].file.path
    if outcome.status is CompileStatus.TIMEOUT:
        raise ToolchainError(f"abidiff timed out on {path} after {options.compile_seconds} s")
    if not outcome.passed:
        first = said.replace(f"{inputs}/", "").strip().partition("\n")[0]
        raise ToolchainError(f"abidiff failed on {path}: {first[:300] or 'no message'}")
    if len(said) == _MAX_REPORT:
        raise ToolchainError(f"abidiff's report on {path} is too long to read")
    return said


def _parse(report: str) -> list[TypeChange]:
    found = {}
    for name, body in _CHANGED_TYPE.findall(report):
        changes, *impacted = _IMPACTED.split(body, maxsplit=1)
        if _LAYOUT.search(changes):
            interfaces = [line.strip() for part in impacted for line in part.splitlines()]
            found[name] = TypeChange(name, [line[2:] for line in changes.splitlines()], sorted(interfaces))
    for change, method, name in _MOVED_SLOT.findall(report):
        owner = found.setdefault(name, TypeChange(name, [], []))
        owner.changes.append(change)
        owner.interfaces.append(method)
    return list(found.values())
