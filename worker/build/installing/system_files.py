"""What meets an RPM's requirements on a system with no rpm database, such as Debian."""

import os
import platform
import re
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path, PurePosixPath

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection

from hipship.packages.version_order import compare_rpm
from worker.build.installing.dpkg_database import file_lists, installed_debs, is_within
from worker.build.root import Root

_LIBRARY = re.compile(r"([^\s/()]+\.so[^\s/()]*)(?:\(([^()]*)\))?(\(64bit\))?")
_PACKAGE = re.compile(r"([\w.+-]+)(?:\([\w]+-(?:32|64)\))?(?: ([<=>]+) (\S+))?")
_LIBRARY_FOLDERS = (f"lib/{platform.machine()}-linux-gnu", "lib64", "lib")
_SYSTEM_FOLDER = re.compile(r"(?:/usr)?(/(?:s?bin|lib|lib64|libexec|share)/.+)")


def find_without_database(wanted: Collection[str], replaced: Collection[str], system: Root) -> dict[str, str]:
    """The provider of each requirement that has one. `replaced` names the packages that do not count."""
    owner = cache(partial(_owner, system=system))
    versions = cache(_symbol_versions)

    def provider(needs: str) -> str | None:
        if needs == "rtld(GNU_HASH)":  # Any glibc's loader since 2006.
            needs = "libc.so.6"
        if choice := re.fullmatch(r"\((\S+(?: [<=>]+ \S+)?(?: or \S+(?: [<=>]+ \S+)?)+)\)", needs):
            return next(filter(None, map(provider, choice[1].split(" or "))), None)
        if needs.startswith("/"):
            found = owner(needs)
        elif library := _LIBRARY.fullmatch(needs):
            paths = (f"{top}/{folder}/{library[1]}" for folder in _LIBRARY_FOLDERS for top in ("/usr", ""))
            path = next(filter(owner, paths), None)
            is_enough = path and (not library[2] or library[2] in versions(system.locate(path)))
            found = owner(path) if is_enough else None
        else:
            found = _namesake(needs, system)
        return None if found in replaced else found

    return {needs: found for needs in wanted if (found := provider(needs))}


def _owner(path: str, system: Root) -> str | None:
    """The package that ships a file in the system's own folders, or its path if there is no dpkg to ask."""
    found = _SYSTEM_FOLDER.fullmatch(os.path.normpath(path))
    if not found or not os.path.isfile(system.locate(path)):
        return None
    # With a merged /usr, a package may list either spelling.
    spellings = [os.fsencode(f"\n{top}{found[1]}\n") for top in ("", "/usr")]
    listed = False
    for package, paths in file_lists(system, likely=PurePosixPath(path).name.partition(".")[0]):
        if any(spelling in paths for spelling in spellings):
            return package
        listed = True
    if not listed:
        return path
    # No package lists a link that update-alternatives made, such as awk.
    link = system.locate(PurePosixPath(path).parent.as_posix()) / PurePosixPath(path).name
    if link.is_symlink() and link.readlink().is_relative_to("/etc/alternatives"):
        real = Path("/", os.path.relpath(os.path.realpath(system.locate(path)), system.folder))
        return _owner(str(real), system)
    return None


def _symbol_versions(library: Path) -> set[str]:
    try:
        with library.open("rb") as file:
            sections = (each for each in ELFFile(file).iter_sections() if isinstance(each, GNUVerDefSection))
            return {next(names).name for section in sections for _, names in section.iter_versions()}
    except ELFError:
        return set()


def _namesake(needs: str, system: Root) -> str | None:
    """An installed DEB of that name. Its epoch and revision are Debian's own, and mean nothing to an RPM."""
    if wanted := _PACKAGE.fullmatch(needs):
        name, signs, version = wanted.groups()
        for package in installed_debs(system, [name]):
            upstream = re.sub(r"^\d+:|-[^-]*$", "", package.version)
            if package.name == name and (not signs or is_within(upstream, signs, version, compare_rpm)):
                return name
    return None
