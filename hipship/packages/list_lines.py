"""The lines of a saved file list: which of them name a file, and what each says about it."""

import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from hipship.packages.entries import FileType
from hipship.packages.intake import Damaged, Refused, WrongForm
from hipship.text import decode_name, stream_saved_text

_MAX_LINE = 10_000  # a path, a link's target and the columns before them
_MAX_SKIPPED_LINES = 10_000
_STRAY = " \t\f\x1a\xa0\u200b\ufeff"  # a BOM turns up in mid-file when lists are joined
_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*+[A-Za-z]|\][^\x07\x1b]*+\x07)")
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")

_PROMPT = re.compile(
    r"""(?:\([\w .-]++\)\ )?                     # a virtual environment
    (?: \[[^\]]++\]\ ?[$\#%]                     # [me@host dir]$
      | [\w.-]++@[\w.-]++[:\ ][^$\#%>]*+[$\#%>]  # me@host:~$
      | [\w.-]*+[$\#%]                           # bash-5.2$, or the sign alone
      | [~/]\S*+\ [$\#](?=$|\ (?:sudo|find|tar|rpm|dpkg|cat)\b)  # BusyBox
      | PS\ [^>]++> | [\u276f\u279c] | \++(?=\ )  # PowerShell, zsh themes, set -x
    )(?=\s|$)""",
    re.VERBOSE,
)
# CMake's manifest has no last line end, so after `cat` the prompt follows the last path.
_JOINED_PROMPT = re.compile(r"(?:\]|@[\w.-]++:[~/][^$#@]*+)[$#]$")
_TOOL_MESSAGE = re.compile(
    r"""(?:rpm:\ |dpkg(?:-\w+)?:\ )?(?:[Ww]arning|WARNING|Warnung|attention|advertencia)\ ?:\ .*
    | \(contains\ no\ files\) | Package\ \S+\ does\ not\ contain\ any\ files.*
    | (?:package\ diverts\ others|locally\ diverted|diverted\ by\ \S+)\ to:?\ /.*
    | (?:bsd)?tar:\ (?:Removing\ leading|Ignoring\ unknown\ extended\ header|Record\ size).*
    | Last\ metadata\ expiration\ check:.* | Updating\ and\ loading\ repositories: | Repositories\ loaded\.
    | Updating\ Subscription\ Management\ repositories\. | Not\ root,\ Subscription\ Management.*
    | [^/|].*B/s\ \|.*\d\d[:m]\d\ds?             # dnf's progress
    | \[sudo\]\ password\ for\ .* | Script\ (?:started|done)\ on\ .*""",
    re.VERBOSE,
)
_FAILURE = re.compile(
    r"(?:\S*/)?(?:find|tar|bsdtar|gzip|xz|zstd|rpm|dpkg[\w-]*|cat|-?bash|[Ee]rror)(?: \(\w+\))?: .*"
    r"|package \S+ is not installed"
)

_MODE = r"(?P<kind>[-dlhbcps])(?P<mode>[-r][-w][-xsS][-r][-w][-xsS][-r][-w][-xtT])[.+@*]?"
_SIZE = r"(?P<size>\d{1,20}+|\d++, *+\d++)"  # a device has two numbers instead
_GNU_TAR = re.compile(
    rf"{_MODE}\s++[^/]*+/.*?\s{_SIZE}\s++\d{{4}}-\d\d-\d\d\s++\d\d:\d\d(?::[\d.]++)?\s++(?P<name>.+)"
)
# rpm and BSD tar. The month is in the user's language, on either side of the day.
_LS = re.compile(
    rf"{_MODE}\s++\d++\s++\S++\s++(?:\S++\s++)?{_SIZE}\s++"
    r"(?:\S++\s++\d\d?|\d\d?\s++\S++)\s++(?:\d\d?:\d\d|\d{4})\s++(?P<name>.+)"
)
_RPM_DUMP = re.compile(
    r"(?P<name>.+?) (?P<size>\d{1,20}) \d++ (?P<digest>[0-9a-f]*+) +(?P<mode>0[0-7]{4,6}) "
    r"\S++ \S++ [01] [01] \S++ (?P<link>.+)"
)
_VERBOSE_START = re.compile(rf"{_MODE}(?:\s|$)")
_DUMP_START = re.compile(r" \d++ \d++ [0-9a-f]{32}| \d++ \d{10}(?: |$)")
_PASTED_COLUMN = re.compile(r"\xa0\d++\xa0")  # a web page or an email makes the spaces no-break ones
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|[\\abfnrtv])")


@dataclass(frozen=True, slots=True)
class Row:
    """A line that names a file."""

    number: int
    name: str
    type: FileType | None = None  # None in a plain list
    size: int | None = None
    link: str | None = None
    same_as: str | None = None  # the name that a hard link shares its content with


def quote(number: int, text: str) -> str:
    return f"line {number} ({text if len(text) <= 100 else text[:100] + '...'!r})"


def rows(stream: BinaryIO) -> Iterator[Row]:
    """Every line but the blank ones, prompts and messages of the tool that made the list."""
    prompt, skipped = "", 0
    for number, line in _lines(stream):
        text = _COLOUR.sub("", line).strip(_STRAY)
        if CONTROL.search(text):
            raise Refused(f"{quote(number, text)} is not text")
        found = _PROMPT.match(text)
        if found or not text or _TOOL_MESSAGE.fullmatch(text):
            prompt = found[0] if found else prompt
            skipped += 1
            if skipped > _MAX_SKIPPED_LINES:
                raise Refused(
                    f"it is not a file list: up to line {number}, {skipped:,} in a row name no file"
                )
            continue
        skipped = 0
        if _FAILURE.fullmatch(text):
            raise Refused(f"{quote(number, text)} is an error, so files may be missing. Save the list again")
        if _JOINED_PROMPT.search(text):
            if len(prompt) < 2 or not text.endswith(prompt):
                raise Refused(f"{quote(number, text)} runs into a shell prompt. Take the prompt out")
            text = text.removesuffix(prompt)
        yield _row(number, text)


def unescape(name: str) -> str:
    """tar prints a backslash, a control character and, in the C locale, any byte above 127 as C does."""
    if "\\" not in name:
        return name
    return decode_name(_ESCAPE.sub(lambda m: m[0].decode("unicode_escape").encode("latin-1"), name.encode()))


def _lines(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    """Each line after its number. A compressed list is never held whole."""
    number, rest = 0, ""
    try:
        for piece in stream_saved_text(stream):
            *lines, rest = (rest + piece).split("\n")
            for offset, line in enumerate((*lines, rest), number + 1):
                if len(line) > _MAX_LINE:
                    raise WrongForm(f"it is not a file list: {quote(offset, line)} is too long for a path")
            yield from enumerate(lines, number + 1)
            number += len(lines)
    except UnicodeDecodeError as error:
        raise Damaged(
            f"its {error.encoding[:6].upper()} text is cut short or invalid after line {number}"
        ) from error
    yield number + 1, rest


def _row(number: int, text: str) -> Row:
    if "\xa0" in text and _PASTED_COLUMN.search(text):
        text = text.replace("\xa0", " ")
    if _VERBOSE_START.match(text):
        if match := _GNU_TAR.fullmatch(text):
            return _long_row(number, match, is_tar=True)
        if match := _LS.fullmatch(text):
            # rpm escapes nothing, and only its names are absolute.
            return _long_row(number, match, is_tar=not match["name"].startswith("/"))
    elif not _DUMP_START.search(text):
        return Row(number, text)
    elif match := _RPM_DUMP.fullmatch(text):
        return _dump_row(number, match)
    raise Damaged(f"{quote(number, text)} starts as a line of a verbose list, and lacks some of its columns")


def _long_row(number: int, match: re.Match[str], is_tar: bool) -> Row:
    kind, name = match["kind"], unescape(match["name"]) if is_tar else match["name"]
    size = int(match["size"]) if match["size"].isdigit() else 0
    if kind == "d":
        return Row(number, name, FileType.DIR, 0)
    # BSD tar may show a hard link with a plain file's mode.
    if kind in "lh" or (is_tar and size == 0 and " link to " in name and match.re is _LS):
        name, _, target = name.partition(" -> " if kind == "l" else " link to ")
        if not target:
            raise Damaged(
                f"{quote(number, match[0])} is a link with no target in the form that LC_ALL=C gives"
            )
        if kind == "l":
            return Row(number, name, FileType.SYMLINK, len(target.encode()), link=target)
        return Row(number, name, FileType.FILE, same_as=target)
    # rpmbuild gives no permissions to a ghost that the build root lacks. Other ghosts look like files.
    is_ghost = not is_tar and size == 0 and match["mode"] == "-" * 9
    return Row(number, name, FileType.GHOST if is_ghost else FileType.FILE, size)


def _dump_row(number: int, match: re.Match[str]) -> Row:
    name, size, mode = match["name"], int(match["size"]), int(match["mode"], 8) & 0o177777
    if stat.S_ISDIR(mode):
        return Row(number, name, FileType.DIR, 0)
    if stat.S_ISLNK(mode):
        return Row(number, name, FileType.SYMLINK, size, link=match["link"])
    is_ghost = stat.S_ISREG(mode) and not match["digest"].strip("0")
    return Row(number, name, FileType.GHOST if is_ghost else FileType.FILE, size)
