"""The record of a build that `hipship build` has just made."""

import os
import sys
from pathlib import Path

from hipship.options import Limits, Paths, no_progress
from hipship.packages.entries import FileType
from hipship.packages.opening import open_packages
from hipship.recipe import Recipe
from worker.build.digests import file_sha256
from worker.build.model import BuildResult
from worker.records.model import BuildRecord, PackageRecord
from worker.records.rpm_tags import with_rpm_tags

# The user's own build made them, and is not to fail at its very end for their size.
_ANY_SIZE = Limits(sys.maxsize, sys.maxsize, sys.maxsize)


def make_record(result: BuildResult, recipe: Recipe) -> BuildRecord:
    """It has no time in it, so two builds of one commit give the same documents."""
    packages = tuple(map(_package, sorted(result.packages)))
    main = min(packages, key=lambda each: len(each.name or each.file_name))
    return BuildRecord(
        name=main.name or main.file_name,
        label=main.version,
        origin="command",
        packages=packages,
        recipe=recipe,
        provenance=result.provenance,
        installs=result.installs,
    )


def _package(path: Path) -> PackageRecord:
    with open_packages([path], False, _ANY_SIZE, Paths(), no_progress) as read:
        only = read[0] if len(read) == 1 else None
        kinds = (FileType.FILE, FileType.SYMLINK)
        package = PackageRecord(
            file_name=path.name,
            sha256=file_sha256(path),
            name=only.name if only else None,
            version=only.version if only else None,
            architecture=only.architecture if only else None,
            files={entry.path: None for each in read for entry in each.entries if entry.type in kinds},
        )
    with path.open("rb") as file:
        return with_rpm_tags(package, lambda offset, size: os.pread(file.fileno(), size, offset))
