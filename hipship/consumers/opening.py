"""Reads the consumers that an audit was given."""

from pathlib import Path

from hipship.checks.side import AuditSide, per_audit
from hipship.consumers.model import Consumer, Unit
from hipship.cxx.parse.source_tree import files_in
from hipship.options import NamedConsumer
from hipship.packages.layout import HEADER_SUFFIXES


@per_audit
def open_consumers(old: AuditSide, new: AuditSide) -> list[Consumer]:
    named = [
        each if isinstance(each, NamedConsumer) else NamedConsumer(Path(each).resolve().name, (each,))
        for each in new.options.consumers
    ]
    return [_from_folder(each.name, Path(each.inputs[0])) for each in named]


def _from_folder(name: str, folder: Path) -> Consumer:
    files = {file.name: file for file in files_in(folder)}
    units = tuple(Unit(path) for path in files if not path.endswith((*HEADER_SUFFIXES, ".in")))
    return Consumer(name, files, units, folder)
