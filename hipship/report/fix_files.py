"""Writes a report's fixes into a folder: the headers, the changelog section, and one patch for the source tree."""

import re
from collections.abc import Iterator
from pathlib import Path

from hipship.changelog.draft import draft_changelog
from hipship.consumers.migration.patch import diff
from hipship.errors import InputError
from hipship.findings import Report
from hipship.report.fixes import fix_of
from hipship.report.kinds import KINDS

_CHANGELOG = "CHANGELOG.md"


def write_fixes(report: Report, folder: Path, source: Path | None) -> list[Path]:
    """The files written."""
    fixes = {finding.subject: fix for finding in report.findings if (fix := fix_of(finding))}
    files = {f"include/{header}": fix.content.encode() for header, fix in fixes.items()}
    section = draft_changelog(report, KINDS, with_fixes=True)
    if section:
        _spare_changelog(folder / _CHANGELOG)
        files[_CHANGELOG] = section.encode()
    if source:
        changes = [
            diff(fix.source_path.encode(), _read(source / fix.source_path), fix.content.encode())
            for fix in fixes.values()
            if fix.source_path
        ]
        if patch := b"".join([*changes, *_changelog_diff(source, section)]):
            files["fixes.patch"] = patch
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write the fixes to {error.filename}: {error.strerror}") from error
    return [folder / name for name in files]


def _spare_changelog(path: Path) -> None:
    """An earlier draft, which is one section and nothing else, may be overwritten."""
    text = _read(path)
    if text and not (text.startswith(b"## ") and b"\n## " not in text):
        raise InputError(f"{path} is a whole changelog and would be lost; write the fixes to another folder")


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _changelog_diff(source: Path, section: str) -> Iterator[bytes]:
    """The section goes above the newest release, or into that release's own if it is there already."""
    path = next(
        (path for path in sorted(source.iterdir()) if path.name.lower() == _CHANGELOG.lower()),
        source / _CHANGELOG,
    )
    before = _read(path)
    text = before or b""
    if not section or b"\0" in text:  # a patch cannot hold UTF-16
        return
    end = b"\r\n" if b"\r\n" in text else b"\n"
    title, _, body = section.encode().replace(b"\n", end).partition(end * 2)
    version = re.findall(rb"\d+(?:\.\d+)+", title)
    headings = list(re.finditer(rb"^## .*\n(?:\r?\n)?", text, re.M))
    mark = re.escape(version[-1]) if version else rb"(?i:unreleased)"
    if headings and re.search(rb"(?<![\d.])" + mark + rb"(?!\.?\d)", headings[0][0]):
        at, added = headings[0].end(), body + end
    elif headings:
        at, added = headings[0].start(), title + end * 2 + body + end
    else:
        at, added = len(text), (end * (2 - text.endswith(b"\n")) if text else b"") + title + end * 2 + body
    yield diff(path.name.encode(), before, text[:at] + added + text[at:])
