"""Writes a report's migration patches, one file for each consumer."""

import re
from collections.abc import Iterator
from pathlib import Path

from hipship.consumers.migration.patch import patch_bytes
from hipship.errors import InputError
from hipship.findings import Report


def write_migrations(report: Report, path: Path) -> Iterator[str]:
    """Says what it wrote. Each patch applies in its own tree, so of several, each has its consumer's name.

    A patch with no edit is written too, so that none from an earlier run is taken for it.
    """
    if not report.migrations:
        yield f"No consumer's source was migrated, so {path} was not written"
    taken: set[Path] = set()
    for number, migration in enumerate(report.migrations, 1):
        name = re.sub(r"[^\w.+-]", "_", migration.consumer)
        target = path.with_stem(f"{path.stem}-{name}") if report.migrations[1:] else path
        while target in taken:
            target = target.with_stem(f"{target.stem}-{number}")
        taken.add(target)
        try:
            target.write_bytes(patch_bytes(migration.patch))
        except OSError as error:
            raise InputError(f"cannot write the migration to {target}: {error.strerror}") from error
        empty = "" if migration.patch else ". It is empty, since nothing can be rewritten"
        yield f"Wrote {target} for {migration.consumer}{empty}"
