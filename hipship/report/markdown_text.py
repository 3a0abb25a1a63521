"""Writes a package's text in GitHub's Markdown, so that it stays text."""

import re
from itertools import groupby

from hipship.report.view.wording import one_line
from hipship.text import printable

MARKS = {"fail": "\u274c", "incomplete": "\u26a0\ufe0f", "pass": "\u2705"}
_LONGEST = 600  # of one name or sentence, so that no single one takes the whole comment
_PLAIN_WORD = re.compile(r"(?!(?i:www\.|gh-))[A-Za-z0-9]+(?:[-'.,][A-Za-z0-9]+)*%?|")
_WORD = re.compile(r"""([("']*)(.*?)([.,;:"']*(?:\)[.,;:]*)?)""")


def clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}\u2026"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str) -> str:
    text = clipped(one_line(text))
    pad = " " if "`" in text or not text else ""
    return f"{_ticks(text, 1)}{pad}{text}{pad}{_ticks(text, 1)}"


def fenced(text: str, language: str, indent: str = "") -> str:
    fence = _ticks(text, 3)
    rows = (fence + language, *printable(text).rstrip("\n").split("\n"), fence)
    return "".join(f"{indent}{row}\n" for row in rows)


def as_prose(text: str) -> str:
    """A sentence that stays text. It must not start a line.

    Backslashes would not stop GitHub from making @name a mention or an address a link. A code span does,
    so all but plain words go in one, which suits the names and paths that they mostly are.
    """
    words: list[str] = []
    for is_plain, run in groupby(clipped(one_line(text)).split(), key=_is_plain):
        if is_plain:
            words += run
            continue
        before, core, after = _split(" ".join(run))
        if core.count("(") > core.count(")") and after.startswith(")"):
            core, after = f"{core})", after[1:]
        words.append(before + code_span(core) + after)
    return " ".join(words)


def _split(word: str) -> tuple[str, str, str]:
    match = _WORD.fullmatch(word)
    return (match[1], match[2], match[3]) if match else ("", word, "")


def _is_plain(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(_split(word)[1]))


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n</details>\n\n"
