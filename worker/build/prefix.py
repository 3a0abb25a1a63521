"""Unpacks the packages of a recipe's `depends_on` into one prefix. They are untrusted, as any package is."""

import posixpath
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from hipship.errors import InputError
from hipship.options import Paths, no_progress
from hipship.packages import Entry, Package
from hipship.packages.inventory import differs, merge
from hipship.packages.layout import is_byproduct
from hipship.packages.opening import open_packages
from hipship.packages.sets import one_format
from hipship.text import decode_name
from worker.build.digests import file_sha256
from worker.build.model import BuildRequest, Dependency, DependencyPackage, DependencyRecord, Prefix

_PROGRAM_MAGICS = (b"\x7fELF", b"#!")


def unpack_dependencies(request: BuildRequest, folder: Path, note: Callable[[str], None]) -> Prefix:
    """Of each dependency, one format is unpacked. What lies outside its own prefix is left out."""
    shutil.rmtree(folder, ignore_errors=True)
    entries: dict[str, tuple[str, Entry]] = {}
    packages: dict[Path, Package] = {}
    records = []
    with ExitStack() as stack:

        def read(files: Sequence[Path], *, contents: bool) -> list[Package]:
            return stack.enter_context(
                open_packages(files, contents, request.limits, Paths(), no_progress, folder.parent)
            )

        for dependency in request.built_against:
            try:
                listed = read(dependency.files, contents=False)
                by_file = {file: _read_from(file, listed) for file in dependency.files}
                kept, _ = one_format(listed)
                wanted = [file for file, package in by_file.items() if package in kept]
                own = dict(
                    _below_prefix(dependency.project, read(wanted, contents=True), request.recipe.prefix)
                )
            except InputError as error:
                raise InputError(f"depends_on: {dependency.project}: {error}", field="depends_on") from error
            for path, entry in own.items():
                project, first = entries.setdefault(path, (dependency.project, entry))
                if differs(first, entry):
                    raise InputError(
                        f"depends_on: {project} and {dependency.project} both install {path}, with other contents."
                    )
            packages |= {file: each for file, each in by_file.items() if each.format in ("rpm", "deb")}
            records.append(_record(dependency, by_file))
            note(f"From {dependency.project}: {', '.join(file.name for file in wanted)}")
        _write({path: entry for path, (_, entry) in entries.items()}, folder, note)
    return Prefix(folder, tuple(records), packages, frozenset(entries))


def _read_from(file: Path, packages: Sequence[Package]) -> Package:
    return next(package for package in packages if package.origin == decode_name(file.name))


def _record(dependency: Dependency, packages: Mapping[Path, Package]) -> DependencyRecord:
    described = (
        DependencyPackage(file.name, file_sha256(file), package.name, package.version or None)
        for file, package in sorted(packages.items())
    )
    return DependencyRecord(dependency.project, dependency.build, tuple(described))


def _below_prefix(project: str, packages: Sequence[Package], own_prefix: str) -> Iterator[tuple[str, Entry]]:
    """Files and links by their relative paths. Each link is made relative, and one that leads out is dropped."""
    inventory = merge(project, packages)
    top = own_prefix.rstrip("/") + "/"
    if not any(path.startswith((f"{top}include/", f"{top}lib/", f"{top}lib64/")) for path in inventory.files):
        top = inventory.layout.prefix.rstrip("/") + "/"
    for path, entry in inventory.files.items():
        if not path.startswith(top) or is_byproduct(path):
            continue
        if entry.link is None:
            yield path.removeprefix(top), entry
            continue
        parent = posixpath.dirname(path)
        target = posixpath.normpath(posixpath.join(parent, entry.link))
        if f"{target}/".startswith(top):
            yield path.removeprefix(top), replace(entry, link=posixpath.relpath(target, parent))


def _write(entries: Mapping[str, Entry], folder: Path, note: Callable[[str], None]) -> None:
    """Every folder is made first, so nothing is ever written through a link."""
    folder.mkdir()
    for parent in {posixpath.dirname(path) for path in entries}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, entry in entries.items():
        place = folder / path
        if place.is_dir():
            note(f"Left out of the prefix, as other files lie below it: {path}")
        elif entry.link is not None:
            place.symlink_to(entry.link)
        elif entry.blob is None:
            note(f"Left out of the prefix, as it is no code and is too large: {path}")
        else:
            with place.open("xb") as stream:
                stream.writelines(entry.blob.chunks())
            place.chmod(0o755 if next(entry.blob.chunks(), b"").startswith(_PROGRAM_MAGICS) else 0o644)
