"""Unpacks a release into another prefix."""

import os
import posixpath
from pathlib import Path

from hipship.errors import InputError, ToolchainError
from hipship.packages import FileType, Inventory
from hipship.packages.ownership import is_below


def relocate(inventory: Inventory, root: Path) -> None:
    """Writes what lies in the prefix. Links are made anew from where they lead, so that none leaves the root."""
    prefix = inventory.layout.prefix
    inside = {path: entry for path, entry in inventory.entries.items() if is_below(path, prefix)}
    root.mkdir()
    try:
        for path, entry in inside.items():
            place = moved(inventory, root, path)
            (place if entry.type is FileType.DIR else place.parent).mkdir(parents=True, exist_ok=True)
            if entry.type is FileType.FILE:
                with place.open("wb") as copy:
                    copy.writelines(entry.blob.chunks() if entry.blob else ())
                if "/bin/" in path:
                    place.chmod(0o755)  # a config file may ask a shipped program for its flags
        for path, entry in inside.items():
            place, target = moved(inventory, root, path), entry.link and inventory.resolve(path)
            if target and is_below(target, prefix) and not os.path.lexists(place):
                place.symlink_to(os.path.relpath(moved(inventory, root, target), place.parent))
    except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{inventory.label} has both a file and a folder at {path}") from error
    except OSError as error:
        raise ToolchainError(f"{inventory.label} could not be unpacked: {path}: {error.strerror}") from error


def moved(inventory: Inventory, root: Path, path: str) -> Path:
    return root / posixpath.relpath(path, inventory.layout.prefix)
