"""Which packages make up a release that comes as several."""

import os
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hipship.errors import InputError
from hipship.options import Paths
from hipship.packages.documents import document_kind
from hipship.packages.entries import Package
from hipship.packages.formats import PACKAGE_SUFFIX, as_input_errors, sniff
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.sources import SOURCE_PACKAGE, without_sources
from hipship.packages.tree import walk
from hipship.packages.variants import Variant, split_variants
from hipship.text import listed

_SIGNS_OF_A_TREE = ("include", "lib", "lib64", "share", "artifact_manifest.txt")
_MAX_DEPTH = 5  # reaches pool/main/r/rocprim/ in an apt repository


def packages_in(folder: Path) -> list[Path]:
    """The packages in a folder of them. Nothing for an install tree, though that may ship an archive."""
    if (folder / "RPMS").is_dir() and (built := packages_in(folder / "RPMS")):
        return built  # rpmbuild's own folder, which also holds the sources, packed and unpacked
    artifacts = sorted(manifest.parent for manifest in folder.glob("*/artifact_manifest.txt"))
    if artifacts and not any((folder / name).exists() for name in _SIGNS_OF_A_TREE):
        return artifacts + sorted(file for file in folder.iterdir() if file.is_file() and _is_package(file))
    files = []
    for path, item in walk(folder):
        if path.endswith(HEADER_SUFFIXES) or item.name in _SIGNS_OF_A_TREE:
            return []
        # A link to a package that is not there must be refused, like a damaged package.
        is_file = os.path.isfile(item) or (not os.path.exists(item) and PACKAGE_SUFFIX.search(path))
        if path.count("/") <= _MAX_DEPTH and is_file and not SOURCE_PACKAGE.search(path):
            files.append(Path(item.path))
    return sorted(filter(_is_package, files))


def _is_package(file: Path) -> bool:
    # The name counts too: a package that is damaged past recognition must be refused, not skipped.
    if PACKAGE_SUFFIX.search(file.name):
        return True
    with as_input_errors(file.name), file.open("rb") as stream:
        form = sniff(stream)
        if (
            form == "zip"
        ):  # release notes may lie beside the packages; a damaged zip is for its reader to refuse
            with suppress(zipfile.BadZipFile, RuntimeError, ValueError), zipfile.ZipFile(stream) as archive:
                return document_kind(archive) is None
        return form not in (None, "list")


def check_one_release(packages: list[Package]) -> None:
    """An old package left in `dist/` would supply what the new one dropped, and the audit would pass."""
    versions: dict[tuple[str, str], str] = {}  # formats spell one version differently
    for package in without_sources(packages)[0]:
        # An archive's version comes from its name, and takes in what follows: lib-1.0.aarch64.tar.gz.
        form = package.format + (package.architecture if package.format in ("tar", "zip") else "")
        other = versions.setdefault((form, package.name), package.version)
        if other != package.version:
            raise InputError(
                f"the packages hold two versions of {package.name}, {other} and {package.version}; give one release"
            )


def one_format(packages: list[Package]) -> tuple[list[Package], list[str]]:
    """The packages of the first variant, for whoever looks at a release and does not judge it; and notes."""
    (first, *others), notes = split_variants(packages, Paths())
    return first.packages, [*notes, *unread_variants(first, others)]


def unread_variants(read: Variant, others: Sequence[Variant]) -> list[str]:
    return [f"Read {read}, and not {listed(list(map(str, others)))}."] if others else []
