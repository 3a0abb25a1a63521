"""Paths of the build machine in RPATH, RUNPATH, CMake files and pkg-config files."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hipship.binaries.release import Binaries
from hipship.checks.check import Check
from hipship.checks.preexisting import downgrade_preexisting, stable_path
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.cmake_files import Command, cmake_files
from hipship.packages.ownership import is_machine_local

_RPATH = "RPATH or RUNPATH"
# Not the tail of `${prefix}/lib`, of a URL or of `C:/Program Files`.
_ABSOLUTE = re.compile(r"(?:^|[\s;,=\"']|(?<!\b[A-Za-z]):|(?<![\w/])-[ILB]|-isystem)(/[\w.][^\s;,:\"'<>\\]*)")
_WORKING_PLACE = re.compile(
    r"/(?:home|root|tmp|var/tmp|mnt|scratch|Users|__w|builds?|builddir|work|workspace|(?:usr/)?src)(?:/|$)"
)
_PKG_CONFIG_LINE = re.compile(r"^[ \t]*([\w.]+)[ \t]*[:=]([^#\n]*)", re.M)
_PROSE = ("Name", "Description", "URL")
_DOCUMENTS = re.compile(r"(?:^|/)share/doc/")


class LeakedPaths(Evidence, frozen=True):
    """The paths, and the variable, property or ELF entry that holds them."""

    where: str
    paths: list[str]


BUILD_PATH_LEAK = Kind(
    id="build-path-leak",
    title="Paths of the build machine",
    noun="build path",
    remedy="Name the path from the prefix, or look the dependency up on the user's machine.",
    evidence=(LeakedPaths,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    before = {
        (stable_path(old, file), where): paths for (file, where), paths in _leaks(old, old.binaries).items()
    }
    for (file, where), paths in _leaks(new, new.binaries).items():
        # A folder in /opt may be a dependency that users are told to install there.
        is_certain = not all(path.startswith("/opt/") for path in paths)
        finding = BUILD_PATH_LEAK.finding(
            Severity.BREAK if is_certain else Severity.WARNING,
            new.layout.portable(file),
            f"Its {where} names {', '.join(paths)}, which a user's machine need not have.",
            LeakedPaths(where, paths),
            remedy="Install with an RPATH relative to $ORIGIN." if where == _RPATH else None,
            id=BUILD_PATH_LEAK.id_of(stable_path(new, file), where),
        )
        # Each build may run in another folder, so a leak is known by its place and not by its text.
        yield downgrade_preexisting(
            old, finding, len(paths) <= len(before.get((stable_path(new, file), where), ()))
        )


def _leaks(inventory: Inventory, binaries: Binaries) -> dict[tuple[str, str], list[str]]:
    leaks: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for file, where, path in _named_paths(inventory, binaries):
        # Without a prefix in its paths, a release does not say where in /opt it is to be installed.
        may_be_prefix = inventory.layout.prefix == "/" and path.startswith("/opt/")
        if not may_be_prefix and not _DOCUMENTS.search(file) and is_machine_local(inventory, path):
            leaks[file, where][path] = None
    return {key: list(paths) for key, paths in leaks.items()}


def _named_paths(inventory: Inventory, binaries: Binaries) -> Iterator[tuple[str, str, str]]:
    for file, binary in binaries.files.items():
        folders = (folder for entry in binary.rpaths for folder in entry.split(":"))
        yield from ((file, _RPATH, folder) for folder in folders if folder.startswith("/"))
    for file, commands in cmake_files(inventory).items():
        yield from ((file, where, path) for command in commands for where, path in _in_command(command))
    for file, fields in pkg_config_fields(inventory).items():
        yield from ((file, key, path) for key, value in fields.items() for path in absolute_paths(value))


def absolute_paths(text: str) -> list[str]:
    return _ABSOLUTE.findall(text)


def pkg_config_fields(inventory: Inventory) -> dict[str, dict[str, str]]:
    """The variables and fields of each file, but for those that are prose."""
    return {
        file: {key: value for key, value in _PKG_CONFIG_LINE.findall(entry.blob.text()) if key not in _PROSE}
        for file, entry in inventory.files.items()
        if file.endswith(".pc") and entry.blob and not _DOCUMENTS.search(file)
    }


def _in_command(command: Command) -> Iterator[tuple[str, str]]:
    if command.name in ("message", "string") or not command.arguments:
        return
    properties = list(command.properties())
    variable = command.arguments[0] if command.name in ("set", "set_and_check") else f"{command.name}()"
    for where, value in properties or [(variable, ";".join(command.arguments))]:
        for path in absolute_paths(value):
            # `/W4` is a compiler's flag, and outside a target's properties a path is often only a place to search.
            if _WORKING_PLACE.match(path) or (
                path.count("/") > 1 and (properties or not command.is_conditional) and not _searches(command)
            ):
                yield where, path


def _searches(command: Command) -> bool:
    return command.name.startswith("find_") or command.name in ("if", "elseif", "foreach", "list")


CHECK = Check("build-paths", Depth.STATIC, run, kinds=(BUILD_PATH_LEAK,), needs_old=False)
