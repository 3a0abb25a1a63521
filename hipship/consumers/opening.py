"""Reads the consumers that an audit was given."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from hipship.checks.side import AuditSide, per_audit
from hipship.consumers.database import read_database
from hipship.consumers.folder import is_source, read_folder
from hipship.consumers.gathering import Library
from hipship.consumers.model import Consumer, Unit
from hipship.cxx.parse.source_tree import SourceFile
from hipship.errors import InputError
from hipship.options import NamedConsumer
from hipship.packages import Inventory, open_inventory
from hipship.packages.sets import packages_in
from hipship.packages.tree import walk

_INSTALLED_LIBRARY = re.compile(r"/lib(?:64)?/(?:[\w-]+/)?lib[^/]+\.(?:a|so[.\d]*)$")


@per_audit
def open_consumers(old: AuditSide, new: AuditSide) -> list[Consumer]:
    library = Library(frozenset({*old.headers, *new.headers}), frozenset(old.headers))
    consumers: dict[str, Consumer] = {}
    for given in dict.fromkeys(new.options.consumers):
        name, inputs = (given.name, given.inputs) if isinstance(given, NamedConsumer) else ("", (given,))
        try:
            consumer = _open(inputs, library, new)
        except OSError as error:
            raise InputError(f"the consumer's {error.filename} cannot be read: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"consumer{f' {name}' if name else ''}: {error}") from error
        name = next(each for each in _names(name or consumer.name) if each not in consumers)
        consumers[name] = replace(consumer, name=name, library=library)
    return list(consumers.values())


def _names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _open(inputs: Sequence[str | Path], library: Library, new: AuditSide) -> Consumer:
    if len(inputs) == 1 and (given := str(inputs[0])):
        if os.path.isfile(given) and given.endswith(".json"):
            return read_database(Path(given), library)
        if os.path.isdir(given) and not _holds_packages(Path(given)):
            return read_folder(Path(given), library)
    options = new.options
    return _from_packages(
        library,
        new.keep(
            open_inventory(inputs, contents=True, limits=options.limits, on_progress=options.on_progress)
        ),
    )


def _holds_packages(folder: Path) -> bool:
    """Whether it is a folder of packages or an install tree. A source tree may hold an archive or a library."""
    paths = [path for path, _ in walk(folder)]
    if any(is_source(path) and "/share/" not in path for path in paths):
        return False
    return any(map(_INSTALLED_LIBRARY.search, paths)) or bool(packages_in(folder))


def _from_packages(library: Library, inventory: Inventory) -> Consumer:
    if not inventory.has_contents:
        raise InputError(f"{inventory.label} is not a source folder, a compile_commands.json or a package")
    files = {
        spelling: SourceFile(spelling, entry.blob.text().encode() if entry.blob else b"")
        for spelling, entry in inventory.headers.items()
        if spelling not in library.spellings  # a bundled copy would hide the releases
    }
    name = min((package.name for package in inventory.packages), key=len)
    units = tuple(Unit(spelling, ("",)) for spelling in files)
    return Consumer(name or inventory.label, files, units, packages=inventory)
