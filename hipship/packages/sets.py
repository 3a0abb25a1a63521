"""Which packages make up a release that comes as several."""

import os
import re
from pathlib import Path

from hipship.errors import InputError
from hipship.packages.entries import Package
from hipship.packages.formats import PACKAGE_SUFFIX, as_input_errors, sniff
from hipship.packages.inventory import merge
from hipship.packages.layout import HEADER_SUFFIXES, is_byproduct
from hipship.packages.tree import walk

_PREFERENCE = ("rpm", "deb")
_SIGNS_OF_A_TREE = ("include", "lib", "lib64", "share", "artifact_manifest.txt")
_SOURCES = re.compile(r"\.(?:(?:no)?src\.rpm|(?:orig(?:-[\w-]+)?|debian)\.tar\.\w+)$")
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
        if path.count("/") <= _MAX_DEPTH and is_file and not _SOURCES.search(path):
            files.append(Path(item.path))
    return sorted(filter(_is_package, files))


def _is_package(file: Path) -> bool:
    # The name counts too: a package that is damaged past recognition must be refused, not skipped.
    if PACKAGE_SUFFIX.search(file.name):
        return True
    with as_input_errors(file.name), file.open("rb") as stream:
        return sniff(stream) not in (None, "list")


def check_one_release(packages: list[Package]) -> None:
    """An old package left in `dist/` would supply what the new one dropped, and the audit would pass."""
    versions: dict[tuple[str, str], str] = {}  # formats spell one version differently
    for package in packages:
        other = versions.setdefault((package.format, package.name), package.version)
        if other != package.version:
            raise InputError(
                f"the packages hold two versions of {package.name}, {other} and {package.version}; give one release"
            )


def one_format(packages: list[Package]) -> tuple[list[Package], list[str]]:
    """A build ships the same files as RPM, DEB and tar. Keep the first format, and what only another has."""
    formats = sorted({package.format for package in packages}, key=lambda f: ((*_PREFERENCE, f).index(f), f))
    if len(formats) == 1:
        return packages, []
    kept: list[Package] = []
    known: set[str] = set()
    known_headers: set[str] = set()
    left_out = []
    for name in formats:
        group = [package for package in packages if package.format == name]
        inventory = merge(name, group)
        paths = {inventory.layout.portable(path) for path in inventory.files if not is_byproduct(path)}
        headers = set(inventory.headers)
        # A source archive has many more files, and would supply a header that the packages lack.
        same_headers = 2 * len(headers & known_headers) > min(len(headers), len(known_headers))
        if same_headers or 2 * len(paths & known) > len(paths):
            left_out.append(name)
        else:
            kept += group
            known |= paths
            known_headers |= headers
    note = f"Read the {formats[0]} packages; the {' and '.join(left_out)} ones hold the same files."
    return kept, [note] if left_out else []
