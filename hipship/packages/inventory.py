"""One release as every check sees it, whatever format it came in."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hipship.options import Paths
from hipship.packages.entries import Entry, FileType, Package
from hipship.packages.layout import Layout, detect_layout

_MAX_LINKS = 40  # as Linux


@dataclass(frozen=True)
class Conflict:
    """One path that two packages of a set fill differently."""

    path: str
    packages: tuple[str, str]


@dataclass(frozen=True)
class Inventory:
    label: str
    packages: tuple[Package, ...]
    entries: dict[str, Entry]  # by installed path, sorted
    layout: Layout
    conflicts: tuple[Conflict, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def has_contents(self) -> bool:
        return all(package.has_contents for package in self.packages)

    @property
    def headers_only(self) -> bool:
        return any(package.headers_only for package in self.packages)

    @cached_property
    def folders(self) -> frozenset[str]:
        """Every folder, whether a package owns it or only puts something in it."""
        folders = {"/"}
        for path, entry in self.entries.items():
            folder = path if entry.type is FileType.DIR else path[: path.rfind("/")]
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder[: folder.rfind("/")]
        return frozenset(folders)

    @cached_property
    def files(self) -> dict[str, Entry]:
        """Everything that is installed and is not a folder."""
        return {
            path: entry
            for path, entry in self.entries.items()
            if entry.type in (FileType.FILE, FileType.SYMLINK)
        }

    @cached_property
    def includables(self) -> dict[str, Entry]:
        """The files and links in the include roots, by include spelling. The main root wins a tie."""
        ranked = [
            (*found, entry)
            for path, entry in self.files.items()
            if (found := self.layout.header_spelling(path))
        ]
        ranked.sort(key=lambda row: -row[0])
        return dict(sorted({spelling: entry for _, spelling, entry in ranked}.items()))

    @cached_property
    def headers(self) -> dict[str, Entry]:
        """Each header by include spelling; for a link, the file that it leads to."""
        headers = {}
        for spelling, entry in self.includables.items():
            target = self.follow(entry)
            if target and target.type is FileType.FILE:
                headers[spelling] = target
        return headers

    def resolve(self, path: str) -> str | None:
        """The path with every link in it followed, inside this inventory alone. None for a dangling link."""
        pending = path.split("/")[::-1]
        here, links = "", 0
        while pending:
            part = pending.pop()
            if part == "..":
                here = here[: here.rfind("/")]
            elif part not in ("", "."):
                entry = self.entries.get(f"{here}/{part}")
                if entry is None or entry.link is None:
                    here = f"{here}/{part}"
                    continue
                links += 1
                if links > _MAX_LINKS:
                    return None
                here = "" if entry.link.startswith("/") else here
                pending += entry.link.split("/")[::-1]
        here = here or "/"
        return here if here in self.files or here in self.folders else None

    def follow(self, entry: Entry) -> Entry | None:
        """The entry itself, or what a link leads to."""
        if entry.link is None:
            return entry
        path = self.resolve(entry.path)
        return None if path is None else self.entries.get(path) or Entry(path, FileType.DIR, 0)

    def with_headers(self, headers: Mapping[str, Entry]) -> "Inventory":
        """This release with files added at these include spellings, in its main include root."""
        roots = self.layout.include_roots or (posixpath.join(self.layout.prefix, "include"),)
        added = {
            (path := posixpath.join(roots[0], spelling)): replace(entry, path=path)
            for spelling, entry in headers.items()
        }
        return replace(self, entries=self.entries | added, layout=replace(self.layout, include_roots=roots))

    def find_header(self, spelling: str) -> str | None:
        """The path of the file or folder that this spelling reaches, through any links."""
        if header := self.headers.get(spelling):
            return header.path
        top, _, _ = spelling.partition("/")
        is_plain = top and top != "." and ".." not in spelling
        roots = self._roots_holding.get(top, ()) if is_plain else self.layout.include_roots
        return next(filter(None, (self.resolve(posixpath.join(root, spelling)) for root in roots)), None)

    @cached_property
    def _roots_holding(self) -> dict[str, list[str]]:
        """For each name, the include roots that have it, in order: a release can have thousands of roots."""
        names: dict[str, list[str]] = {root: [] for root in self.layout.include_roots}
        for path in self.folders.union(self.files):
            folder, _, name = path.rpartition("/")
            if (inside := names.get(folder or "/")) is not None:
                inside.append(name)
        holding: dict[str, list[str]] = {}
        for root, inside in names.items():
            for name in inside:
                holding.setdefault(name, []).append(root)
        return holding


def merge(
    label: str,
    packages: Sequence[Package],
    notes: Sequence[str] = (),
    paths: Paths | None = None,
) -> Inventory:
    """The packages as they would be when installed together."""
    entries: dict[str, Entry] = {}
    owners: dict[str, Package] = {}
    conflicts = []
    for package in packages:
        for entry in package.entries:
            first = entries.get(entry.path)
            if first is None or _has_unknown_type(first):
                entries[entry.path], owners[entry.path] = entry, package
            elif not _has_unknown_type(entry) and differs(first, entry):
                conflicts.append(Conflict(entry.path, (owners[entry.path].origin, package.origin)))
    files = [path for path, entry in entries.items() if entry.type in (FileType.FILE, FileType.SYMLINK)]
    layout = detect_layout(label, files, paths or Paths())
    return Inventory(
        label, tuple(packages), dict(sorted(entries.items())), layout, tuple(conflicts), tuple(notes)
    )


def _has_unknown_type(entry: Entry) -> bool:
    """A ghost has no content, and what a plain file list calls a file may be a folder or a link."""
    return entry.type is FileType.GHOST or (entry.type is FileType.FILE and entry.size is None)


def differs(one: Entry, other: Entry) -> bool:
    """Whether two entries are known to differ."""
    if one.type is not other.type or one.link != other.link:
        return True
    if one.type is not FileType.FILE:
        return False
    if one.digest and other.digest and one.digest.partition(":")[0] == other.digest.partition(":")[0]:
        return one.digest != other.digest
    return one.size is not None and other.size is not None and one.size != other.size
