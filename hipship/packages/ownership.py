"""Whose a path is: the release's, the system's, a required package's, or the build machine's."""

import posixpath
import re
from pathlib import Path

from hipship.packages.entries import FileType, Package
from hipship.packages.inventory import Inventory

_SYSTEM = re.compile(
    r"/(?:usr(?!/src/|/local/src/|/tmp/)|lib(?:32|64|x32)?|s?bin|etc|dev|proc|sys|run|opt/(?:rocm|amdgpu)[^/]*"
    r"|var/(?:run|log|cache|lib(?!/(?:jenkins|buildkite|mock))))/"
)
# Below any prefix, as Layout.portable spells them.
_COMMON_FOLDER = re.compile(
    r"(?:s?bin|libexec|src|include(?:/\w+-linux-\w+)?|etc(?:/[^/]+\.d|/modulefiles)?"
    r"|lib(?:32|64)?(?:/(?:\w+-linux-\w+|cmake|pkgconfig|(?:udev|systemd)(?:/[^/]+)?|[^/]+\.d"
    r"|python[\d.]+(?:/(?:site|dist)-packages)?))?"
    r"|share(?:/(?:cmake|pkgconfig|doc|info|licenses|aclocal|applications|pixmaps"
    r"|(?:man|locale|icons|bash-completion|zsh|fish)(?:/.*)?))?)"
)
_SYSTEM_ROOTS = ("/usr/local/", "/usr/", "/")
_SYSTEM_FOLDERS = re.compile(r"/(?:usr(?:/local)?|opt|srv|run|boot|var(?:/(?:lib|log|cache|run|opt))?)?")
_SHARED_LIBRARY = re.compile(r"(.+\.so)(?:\.[\w~+-]+)*")
_DEVELOPMENT = re.compile(r"[-_]dev(?:el)?(?![a-z])")
# Capabilities, files and the C and C++ runtimes, none of which is the other half of a split package.
_NO_COMPANION = re.compile(r"/|.*\(|.*\.so\b|(?:libc6|glibc|libgcc|libstdc\+\+)")


def is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def is_system_path(path: str) -> bool:
    return bool(_SYSTEM.match(f"{path}/"))


def is_machine_local(inventory: Inventory, path: str) -> bool:
    """Whether an absolute path is neither the system's nor in the place where the release is installed."""
    path = posixpath.normpath(path)
    # A tree may be audited where it was installed.
    homes = [
        str(Path(package.origin).resolve()) for package in inventory.packages if package.format == "tree"
    ]
    homes += [inventory.layout.prefix] * (inventory.layout.prefix not in ("/", "/usr", "/usr/local"))
    return not (
        is_system_path(path) or inventory.resolve(path) or any(is_below(path, home) for home in homes)
    )


def is_common_folder(inventory: Inventory, folder: str) -> bool:
    """Whether many packages share the folder: the system's, the prefix, and the usual ones below either."""
    if _SYSTEM_FOLDERS.fullmatch(folder) or is_below(inventory.layout.prefix, folder):
        return True
    spellings = (inventory.layout.portable(folder), *(folder.removeprefix(root) for root in _SYSTEM_ROOTS))
    return any(
        _COMMON_FOLDER.fullmatch(re.sub(r"^lib(?:64|/\w+-linux-\w+)/", "lib/", name)) for name in spellings
    )


def missing_target(inventory: Inventory, path: str) -> str | None:
    """The missing path at which following `path` ends. None if it leads to something that a package owns."""
    seen = set()
    while path not in seen and not inventory.resolve(path):
        seen.add(path)
        entry = inventory.entries.get(path)
        if entry is None:
            return path
        if entry.link is None:
            return None  # a ghost, which is made at installation
        folder = inventory.resolve(posixpath.dirname(path)) or "/"
        path = posixpath.normpath(posixpath.join(folder, entry.link))
    return path if path in seen else None


def may_come_from_elsewhere(inventory: Inventory, path: str, named_by: str) -> bool:
    """Whether a package that was not given may hold `path`, to which the shipped file `named_by` leads."""
    folder, name = posixpath.split(path)
    if folder in inventory.folders and not is_common_folder(inventory, folder) and ".so" not in name:
        return False
    if not is_below(path, inventory.layout.prefix) or "/".join(path.split("/")[:2]) not in inventory.folders:
        return not is_machine_local(inventory, path)
    if name.endswith(".a"):
        return False  # it belongs beside the CMake files, in the development package
    if library := _SHARED_LIBRARY.fullmatch(name):
        stem = posixpath.join(folder, library[1])
        if any(
            entry.type is FileType.FILE and entry.size and f"{other}.".startswith(f"{stem}.")
            for other, entry in inventory.files.items()
        ):
            return False  # the runtime was given, and has another version
    elif inventory.layout.prefix == "/usr":
        return True  # every package of the system installs there
    return any(
        _lacks_required_package(inventory, package, name)
        for package in inventory.packages
        if len(inventory.packages) == 1 or any(entry.path == named_by for entry in package.entries)
    )


def _lacks_required_package(inventory: Inventory, package: Package, file_name: str) -> bool:
    if len(inventory.packages) == 1 and _DEVELOPMENT.search(package.name):
        return True
    given = {name for other in inventory.packages for name in (other.name, *other.provides)}
    stem = file_name.partition(".so")[0] + ".so"
    return any(
        name.startswith(stem) or not _NO_COMPANION.match(re.sub(r"\((?:x86|aarch|ppc)-\d+\)$", "", name))
        for name in package.requires
        if name not in given
    )
