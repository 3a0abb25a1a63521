"""Edits of a consumer's includes: those that moved, and those that it must now add."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from hipship.checks.side import AuditSide
from hipship.consumers.migration.edits import Edit
from hipship.consumers.resolving import Hit
from hipship.cxx.parse.source_tree import SourceFile
from hipship.cxx.standard_names import STANDARD_NAMES
from hipship.findings import Finding
from hipship.findings.consumers import ManualEdit
from hipship.findings.header_evidence import Successor, Successors

_OPENING = re.compile(r"\s*(?:#\s*(?:pragma\s+once|include\b.*|define\b.*))?\s*")


def best_successor(removed: Finding) -> Successor | None:
    successors = removed.evidence(Successors)
    return successors.replacements[0] if successors and successors.replacements else None


def follow_removal(new: AuditSide, file: SourceFile, hit: Hit, removed: Finding) -> Edit | ManualEdit:
    """For an include of a removed header, or through a removed link to a folder."""
    quoted = any(one.quoted for one in file.includes if one.line == hit.line)
    told = ManualEdit(file.name, hit.line, removed.message, removed.id, _directive(hit.name, quoted))
    if not (successor := best_successor(removed)):
        return told
    below = hit.name.removeprefix(removed.subject) if hit.name.startswith(f"{removed.subject}/") else ""
    header = successor.header + below
    if not new.find_header(header):
        return told
    told = replace(told, new=_directive(header, quoted))
    if not successor.drop_in:
        difference = next(iter(successor.differences or ()), "it is not drop-in")
        return replace(told, reason=f"{told.reason} It is not rewritten: {difference.rstrip('.')}.")
    is_on_its_line = file.data.decode().split("\n")[hit.line - 1][slice(*hit.span)] == hit.name
    return Edit(hit.line, hit.span, header, told) if is_on_its_line else told


def add_include(old: AuditSide, new: AuditSide, file: SourceFile, hit: Hit, header: str) -> Edit:
    """It follows the include that used to bring the header, and so stands under the same #if."""
    above = [one for one in file.includes if one.line < hit.line]
    reach = {one: old.index.closure(own) for one in above if (own := old.index.header(one.name))}
    before = [one for one in reach if header in reach[one]]
    anchors = (
        [one for one in before if not one.conditional][:1]
        or before[-1:]
        or [one for one in reach if not one.conditional][-1:]
    )
    is_own = bool(new.index.header(header))
    quoted = is_own and all(one.quoted for one in anchors or above) and bool(anchors or above)
    lines = file.code.split("\n")
    line = anchors[0].line if anchors else _end_of_opening(lines, hit.line)
    while lines[line].endswith("\\"):  # as a comment that runs on does
        line += 1
    directive = _directive(header, quoted)
    return Edit(
        line, None, directive, ManualEdit(file.name, hit.line, hit.reason, hit.cause, None, directive)
    )


def add_standard_includes(file: SourceFile, line: int, error: str) -> Iterator[Edit]:
    """For the standard names on that line that the compiler's error is about."""
    lines = file.code.split("\n")
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"'([^']*)'", error))))
    text = "".join(lines[line : line + 1])
    for qualifier, word in re.findall(r"(\bstd\s*::\s*)?(\w+)", text):
        name = STANDARD_NAMES.get(word)
        # With no standard header at all, `std` itself is what the compiler misses.
        if name and (word in quoted or (qualifier and quoted == {"std"})):
            is_of_c = name.home.endswith(".h")
            directive = _directive(
                f"c{name.home.removesuffix('.h')}" if qualifier and is_of_c else name.home, False
            )
            told = ManualEdit(file.name, line, f"{word} is no longer declared.", None, None, directive)
            yield Edit(_end_of_opening(lines, line), None, directive, told)


def _end_of_opening(lines: list[str], use: int) -> int:
    """The last of the guard, includes and macros with which the file starts; else the line before its code."""
    last, guard = None, None
    for number in range(1, use):
        text = lines[number].removesuffix("\\")
        if lines[number - 1].endswith("\\") and last == number - 1:
            last = number
        elif last is None and (guard := re.fullmatch(r"\s*#\s*ifndef\s+(\w+)\s*", text)):
            if lines[number + 1].split() != ["#define", guard[1]]:
                return _before(lines, number)
        elif not _OPENING.fullmatch(text):
            return last or _before(lines, number)
        elif text.strip():
            last = number
    return last or _before(lines, use)


def _before(lines: list[str], number: int) -> int:
    """The nearest line above that does not run on into this one."""
    return next(at for at in reversed(range(number)) if not lines[at].endswith("\\"))


def without_repeats(file: SourceFile, edits: list[Edit]) -> list[Edit]:
    """No edit includes a header that the file, by then, has included for certain."""
    moved = {edit.line: edit for edit in edits if edit.span}
    certain: list[tuple[int, str]] = [
        (one.line, moved[one.line].text if one.line in moved else one.name)
        for one in file.includes
        if not one.conditional
    ]
    conditional = {one.line for one in file.includes if one.conditional}
    texts, kept = file.data.decode().split("\n"), []
    for edit in sorted(edits, key=lambda edit: edit.by_hand.line):
        header = edit.text if edit.span else edit.text.removeprefix("#include ")[1:-1]
        if not any(line < edit.by_hand.line and name == header for line, name in certain):
            kept.append(edit)
            if edit.span is None and edit.line not in conditional:
                certain.append((edit.line, header))
        elif edit.span:
            is_alone = texts[edit.line - 1].strip() == edit.by_hand.old
            kept.append(Edit(edit.line, edit.span, "", edit.by_hand) if is_alone else edit)
    return list({(edit.line, edit.span, edit.text): edit for edit in reversed(kept)}.values())[::-1]


def _directive(header: str, quoted: bool) -> str:
    return f'#include "{header}"' if quoted else f"#include <{header}>"
