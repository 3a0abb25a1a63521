"""What differs between the two sides, as far as several checks and stages need to know it."""

from contextlib import suppress
from typing import TYPE_CHECKING

from hipship.binaries.release import pair_binaries
from hipship.checks.side import AuditSide, per_audit
from hipship.errors import ToolchainError
from hipship.options import Depth
from hipship.packages import Entry
from hipship.packages.pairing import Pairing, pair_files

if TYPE_CHECKING:
    from hipship.cxx.compare.deprecation import Deprecations
    from hipship.cxx.compare.drop_in import Replacement
    from hipship.cxx.parse.notices import Notice
    from hipship.toolchain.header_tree import HeaderTree


@per_audit
def removed_headers(old: AuditSide, new: AuditSide) -> dict[str, Entry]:
    """Headers and links that no longer answer to their spelling, with their old entries."""
    stubs = error_stubs(old, new)
    return {
        spelling: entry
        for spelling, entry in old.includables.items()
        if spelling in stubs or _lost(old, new, spelling, entry)
    }


def deprecations(side: AuditSide) -> "Deprecations":
    from hipship.cxx.compare.deprecation import Deprecations

    return side.once((deprecations, side.index), lambda: Deprecations(side.index))


@per_audit
def error_stubs(old: AuditSide, new: AuditSide) -> dict[str, "Notice"]:
    """Headers whose path now holds an #error, which is a removal with a better message."""
    if not (new.options.depth.reaches(Depth.STATIC) and old.has_contents and new.has_contents):
        return {}
    stubs = {}
    for spelling in old.headers:
        was, now = old.index.header(spelling), new.index.header(spelling)
        if was and now and "error" in new.index.outlines[now].words:
            notice = deprecations(new).refusal(now)
            if notice and not deprecations(old).fails(was):
                stubs[spelling] = notice
    return stubs


def _lost(old: AuditSide, new: AuditSide, spelling: str, entry: Entry) -> bool:
    before, now = old.follow(entry), new.find_header(spelling)
    if before is None:
        # A link into some other package: only its own absence can be seen from here.
        return now is None and spelling not in new.includables
    return now is None or (before.path in old.folders) != (now in new.folders)


@per_audit
def added_headers(old: AuditSide, new: AuditSide) -> list[str]:
    return [spelling for spelling in new.headers if not old.find_header(spelling)]


@per_audit
def changed_headers(old: AuditSide, new: AuditSide) -> dict[str, str]:
    """Surviving headers with other content, each with the new header that its spelling reaches. All are parsed."""
    # What a template would have generated is not known well enough to be compared.
    unknown = {path for side in (old, new) for package in side.packages for path in package.generated_headers}
    changed = {}
    for header in old.index.outlines:
        if (now := new.index.header(header)) and header not in error_stubs(old, new):
            before, after = old.headers[header], new.headers[now]
            if (
                before.digest != after.digest or old.index.context(header) != new.index.context(now)
            ) and unknown.isdisjoint((before.path, after.path)):
                changed[header] = now
    old.index.load_with(new.index, changed)
    old.index.load(removed_headers(old, new).keys() & old.index.outlines.keys())
    for header, now in changed.items() if new.options.depth.reaches(Depth.COMPILE) else ():
        if old.index.parsed[header].problems or new.index.parsed[now].problems:
            with suppress(ToolchainError):  # it then stays unread, and the checks that compile say why
                _read_preprocessed(old, new, header, now)
    return changed


def _read_preprocessed(old: AuditSide, new: AuditSide, header: str, now: str) -> None:
    """Both sides or neither, so that they are spelled alike."""
    from hipship.toolchain.preprocessing import preprocessed

    before = preprocessed(old.compiler, old_tree(old, new), header)
    if before and (after := preprocessed(new.compiler, new_tree(old, new), now)):
        old.index.read_again(header, before)
        new.index.read_again(now, after)


@per_audit
def replacements(old: AuditSide, new: AuditSide) -> dict[str, list["Replacement"]]:
    """For each removed header that was a file, what took its place, best first."""
    from hipship.cxx.compare.successors import find_replacements

    removed = [
        header
        for header, entry in removed_headers(old, new).items()
        if entry.link is None and header in old.index.outlines
    ]
    changed = changed_headers(old, new)
    return find_replacements(
        old.index, new.index, removed, changed, new.options.replacements, new.is_internal
    )


@per_audit
def compared_headers(old: AuditSide, new: AuditSide) -> dict[str, str | None]:
    """Each changed or removed header, with the one that its users would include now."""
    best = {header: found[0].header if found else None for header, found in replacements(old, new).items()}
    return {**changed_headers(old, new), **best}


@per_audit
def other_files(old: AuditSide, new: AuditSide) -> Pairing:
    return pair_files(old, new)


@per_audit
def binary_pairs(old: AuditSide, new: AuditSide) -> list[tuple[str, str]]:
    """The old and the new path of each binary that both releases have."""
    files = other_files(old, new)
    return pair_binaries(old.binaries, new.binaries, files.kept + files.moved)


@per_audit
def changed_libraries(old: AuditSide, new: AuditSide) -> list[tuple[str, str]]:
    """The pairs of shared libraries whose bytes differ."""
    return [
        (before, after)
        for before, after in binary_pairs(old, new)
        if old.binaries.files[before].kind == new.binaries.files[after].kind == "shared"
        and old.files[before].digest != new.files[after].digest
    ]


@per_audit
def old_tree(old: AuditSide, new: AuditSide) -> "HeaderTree":
    """The old headers on disk. A header that only the other side has cannot be found elsewhere on the machine."""
    return old.compiler.lay_out(old, absent=added_headers(old, new))


@per_audit
def new_tree(old: AuditSide, new: AuditSide) -> "HeaderTree":
    return new.compiler.lay_out(new, absent=removed_headers(old, new))
