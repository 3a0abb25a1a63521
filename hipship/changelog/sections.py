"""Reads a changelog into releases and their entries, and finds the section of one release."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hipship.errors import InputError
from hipship.options import Changelog
from hipship.packages.release_names import Identity, read_identity
from hipship.packages.versions import Version
from hipship.text import decode_saved_text

MAX_BYTES = 4 << 20

_NAMES = ("changelog.md", "changelog.rst", "changelog.txt", "changelog")
_COMMENT = re.compile(r"(`[^`\n]+`)|<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCE = re.compile(r"\s*(?:```[^`]*|~~~+\w*)$")
_HASHES = re.compile(r"\s*(#{1,6})(?!#|include|define|if|endif|pragma|\d+\b(?!\.))\s*(\S.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}|~{3,}|\^{3,}")
_BULLET = re.compile(r"(\s*)(?:(?:[-*+\u2013\u2014]|\d+[.)])\s+|[\u2022\u25e6\u25aa\u00b7]\s*)(.*)")
_LINK = re.compile(r"\]\([^()\s]*\)")
_DATE = re.compile(r"\b(?:\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d)\b")
_UNRELEASED = re.compile(r"\bunreleased\b", re.IGNORECASE)
_CATEGORY = re.compile(
    r"(?:(?:api|abi|breaking|new|bug|known|resolved|upcoming|other) )*"
    r"(?:add(?:ed|itions?)|chang(?:ed|es?)|remov(?:ed|als?)|fix(?:ed|es)|optimi[sz](?:ed|ations?)|"
    r"deprecat(?:ed|ions?)|issues?|features?|breaking|renamed|improve(?:d|ments)|security)\b",
    re.IGNORECASE,
)
# A title with no markup to show that it is one: a name, a version, and at most a date.
_BARE_TITLE = re.compile(
    r"(?:\(?unreleased\)?(?: [\w.-]+){0,7}|(?:\(unreleased\) )?(?:[\w-]+ ){0,5}[\w-]*?\d+(?:\.\d+)+"
    r"(?: for rocm [\d.]*\d)?(?: \(.*\)| [-\u2013\u2014] .*)?)",
    re.IGNORECASE,
)
_LONGEST_TITLE = 300
_DEEPEST = 6  # levels of bullets
_PLAIN = 7  # the level of a heading with no markup


@dataclass
class Entry:
    category: str  # the heading above it, such as "Removed"
    text: str
    parent: "Entry | None" = None  # the bullet that it is nested under


@dataclass(frozen=True)
class Section:
    title: str
    identity: Identity
    entries: list[Entry] = field(default_factory=list)

    @property
    def unreleased(self) -> bool:
        return bool(_UNRELEASED.search(self.title))


def decode_changelog(name: str, data: bytes) -> Changelog:
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is too large for a changelog: the limit is {MAX_BYTES:,} bytes")
    text = decode_saved_text(data)
    if "\0" in text:
        raise InputError(f"{name} is not text: give the changelog as Markdown or plain text")
    return Changelog(name, text)


def read_changelog(path: Path) -> Changelog:
    try:
        with path.open("rb") as file:
            return decode_changelog(str(path), file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"cannot read the changelog {path}: {error.strerror}") from error


def find_changelog(source: Path) -> Changelog | None:
    """The one at the top of a source tree."""
    name = choose_changelog(path.name for path in source.glob("[Cc]*") if path.is_file())
    return read_changelog(source / name) if name else None


def choose_changelog(names: Iterable[str]) -> str | None:
    """Among the names of the files at the top of a source tree."""
    found = (name for name in names if name.lower() in _NAMES)
    return min(found, key=lambda name: _NAMES.index(name.lower()), default=None)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its level as a heading, which is 0 for one that is none."""
    text = _COMMENT.sub(r"\1", text).replace("\ufeff", "").replace("\u200b", "").replace("\u00a0", " ")
    lines = [line.expandtabs(4).rstrip() for line in text.splitlines()]
    fenced = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _FENCE.match(line):
            fenced = not fenced
        elif fenced or _UNDERLINE.fullmatch(line.strip()):
            continue
        elif not line or _BULLET.match(line):
            yield 0, line
        elif hashes := _HASHES.match(line):
            yield len(hashes[1]), _title(hashes[2])
        elif _UNDERLINE.fullmatch(following.strip()) and not line.startswith(" "):
            yield "=-~^".index(following.strip()[0]) + 1, _title(line)
        elif len(title := _title(line)) < 100 and (_CATEGORY.fullmatch(title) or _is_bare_title(title)):
            yield _PLAIN, title
        else:
            yield 0, line


def _title(line: str) -> str:
    line = line[:_LONGEST_TITLE]
    return " ".join(re.sub(r"[][*`]", "", _LINK.sub("", line)).strip(" #_:").split())


def _is_bare_title(title: str) -> bool:
    return bool(_BARE_TITLE.fullmatch(title)) and not _CATEGORY.match(title)


def read_sections(text: str) -> list[Section]:
    """In the file's order. The first has no title, and holds what stands above every release."""
    sections = [Section("", Identity())]
    release_level, category = _PLAIN, ""
    open_bullets: list[tuple[int, Entry]] = []
    current: Entry | None = None
    for level, line in _lines(text):
        if level:
            identity = read_identity(_DATE.sub("", line))
            names_release = identity or _UNRELEASED.search(line)
            is_peer = level <= release_level and not _CATEGORY.match(line)
            if level == _PLAIN > release_level and names_release:
                level = 0  # Among marked-up titles, a bare line with a version is prose.
            elif (names_release and (is_peer or _is_bare_title(line))) or (is_peer and len(sections) > 1):
                sections.append(Section(line, identity))
                release_level, category = level, ""
            elif _CATEGORY.match(line) or level <= release_level + 1 or not category:
                category = line
        if level:
            open_bullets, current = [], None
        elif not line:
            current = None
        elif bullet := _BULLET.match(line):
            open_bullets = [(indent, entry) for indent, entry in open_bullets if indent < len(bullet[1])]
            del open_bullets[_DEEPEST:]
            current = Entry(category, bullet[2], open_bullets[-1][1] if open_bullets else None)
            open_bullets.append((len(bullet[1]), current))
            sections[-1].entries.append(current)
        elif current and (open_bullets[-1][0] >= 0 or not line[0].isupper()):
            current.text += f" {line.strip()}"
        else:
            current = Entry(category, line.strip())
            open_bullets = [(-1, current)]
            sections[-1].entries.append(current)
    return sections


def choose_sections(sections: Sequence[Section], old: Identity, new: Identity) -> tuple[list[Section], str]:
    """Those of the new release, with why they are. There are several where one was pasted above another."""
    preamble, *titled = sections
    if not titled:
        return [preamble], "it has no release headings"
    unreleased = [section for section in titled if section.unreleased]
    if unreleased and (not new or new == old):
        return _like(unreleased[0], unreleased), "the new release has no version of its own yet"
    if not new:
        first = next((section for section in titled if section.identity), titled[0])
        if old and _names(first.identity, old):
            return [], ""
        return _like(first, titled), "it is the first, and the new release states no version"
    if named := [section for section in titled if _names(section.identity, new)]:
        return _like(named[0], named), f"it names {new}"
    return [section for section in unreleased if not section.identity], f"no section names {new}"


def _like(first: Section, sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if _agree(first.identity, section.identity)]


def _agree(one: Identity, other: Identity) -> bool:
    return _names(one, other) if one and other else not one and not other


def _names(heading: Identity, release: Identity) -> bool:
    # A library's own version can stay the same for many ROCm releases, so ROCm's decides.
    if heading.rocm and release.rocm:
        return _same(heading.rocm, release.rocm)
    if release.own and release.rocm:
        return _same(heading.own, release.own) or _same(heading.own, release.rocm)
    version = release.own or release.rocm
    return _same(heading.own, version) or _same(heading.rocm, version)


def _same(one: Version | None, other: Version | None) -> bool:
    return one is not None and other is not None and one.numbers == other.numbers
