"""What a plain list cannot say of its paths, taken from the release that it is compared with."""

import posixpath
from dataclasses import replace

from hipship.packages.entries import Entry, FileType
from hipship.packages.inventory import Inventory


def infer_types(side: Inventory, other: Inventory) -> Inventory:
    """The side, with each bare path made the folder, link to a folder or ghost that the other has there.

    Otherwise a package would differ from its own `rpm -ql`, in which all of these look like files.
    """
    bare = [entry.path for entry in side.files.values() if entry.size is None and entry.link is None]
    if not bare or not any(package.format == "list" for package in side.packages):
        return side
    places = {other.layout.portable(path): path for path in (*other.folders, *other.entries)}
    filled = {posixpath.dirname(path) for path in places.values()}
    entries = dict(side.entries)
    for path in bare:
        if (there := places.get(side.layout.portable(path))) is None:
            continue
        model = other.entries.get(there) or Entry(there, FileType.DIR, 0)
        if model.link is not None:
            here = side.resolve(posixpath.join(posixpath.dirname(path), model.link))
            fits = here in side.folders and other.resolve(there) in other.folders
        elif side.layout.spelling(path):
            # It may have been a header that gave way to a folder or a ghost, which is a break.
            fits = model.type is FileType.DIR and there not in filled
        else:
            fits = model.type is not FileType.FILE
        if fits:
            entries[path] = replace(model, path=path)
    return replace(side, entries=entries)
