"""What a changelog entry says of each name in it.

"Replaced `a` with `b`" names two things and announces the end of one. A name takes its role from the
verb before it, or from a passive verb after it, or else from the heading that the entry stands under.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from unicodedata import normalize

from hipship.changelog.sections import Entry, Section
from hipship.changelog.short_names import plain_name


class Role(IntEnum):
    OTHER = 0  # added, deprecated, improved, or another's replacement
    ALTERED = 1  # still there, and different: "Removed the last parameter of `f`"
    SUBJECT = 2  # removed, renamed, moved or changed


@dataclass(frozen=True)
class Mention:
    name: str
    role: Role


_NAME = r"(?:::|/)?~?\w(?:[\w+]|[./-](?=\w)|::~?(?=\w))*"
_TOKEN = re.compile(
    rf"(?<!`)(`{{1,9}})(?!`)(.+?)(?<!`)\1(?!`)|(?P<word>{_NAME})(?P<call>\([^()]*\))?|->|=>|[\u2192.;:,()]"
)
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)|\bhttps?://\S+")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_REMOVES = _words("removed remove removes removal dropped drop drops deleted delete deletes retired")
_MOVES = _words(
    "renamed rename renames moved move moves relocated merged merge split folded replaced superseded"
)
_CHANGES = _words("changed change changes modified reordered breaking")
_VERBS = _REMOVES | _MOVES | _CHANGES | _words("replace gone")
_HARMLESS = _words(
    "added add adds introduced introduces new deprecated deprecate deprecates improved optimized fixed "
    "kept restored unchanged unaffected"
)
_SUCCESSOR = _words("use using favor favour prefer see replacement replacements successor -> => \u2192")
_AUXILIARY = _words("is are was were has have been be now also being will not would may to longer no")
_HEDGES = _words("will not would may never")
_FILLERS = _words("the a an and or , header headers function functions class struct macro enum alias type")
_BOUNDS = _FILLERS | _VERBS | _AUXILIARY | _words(". ; : ( ) from with in instead of -> => \u2192")
_PARTS = _words("parameter parameters argument arguments virtual enumerator")
_HARMLESS_HEADING = re.compile(
    r"add|new|feature|optimi|improve|fix|resolved|deprecat|upcoming", re.IGNORECASE
)
_BREAKING_HEADING = re.compile(r"remov|breaking|^chang", re.IGNORECASE)


def _tokens(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each token as a word of prose, if it is one, and as the names that it may be."""
    for token in _TOKEN.finditer(_LINK_TARGET.sub("", normalize("NFC", text))):
        if code := token[2]:
            plain = plain_name(code)
            inner = [] if "operator" in code else re.findall(_NAME, plain)
            yield "", [code.strip(), plain, *(name.removeprefix("::") for name in inner)]
        elif not (word := token["word"]):
            yield token[0], []
        elif token["call"] or not re.fullmatch(r"[A-Za-z][a-z]*|BREAKING|REMOVED|CHANGED", word):
            yield (
                "",
                [word.removeprefix("::"), word.strip("_")]
                if word[0] == word[-1] == "_"
                else [plain_name(word)],
            )
        else:
            yield word.lower(), [word]


def mentions_in(sections: Iterable[Section]) -> list[tuple[Mention, Entry]]:
    """An accented name comes in both Unicode forms, since macOS and Linux spell file names differently."""
    found = []
    handed: dict[int, tuple[Role, str]] = {}  # by the id of an entry, which comes before those under it
    for entry in (entry for section in sections for entry in section.entries):
        opening = (
            handed[id(entry.parent)]
            if entry.parent
            else (_heading_role(entry.category), entry.category.lower())
        )
        own, handed[id(entry)] = _read(entry, *opening)
        found += [
            (replace(mention, name=name), entry)
            for mention in own
            for name in dict.fromkeys((mention.name, normalize("NFD", mention.name)))
        ]
    return found


def _read(entry: Entry, opening: Role, opening_verb: str) -> tuple[list[Mention], tuple[Role, str]]:
    """The mentions, and the role and the verb that the entry hands to the bullets under it."""
    tokens = list(_tokens(entry.text))
    words = [".", *(word for word, _ in tokens), "."]
    found: list[Mention] = []
    role, verb, run = opening, opening_verb, 0  # `run`: where the names of the present clause start
    outer, has_part = role, False

    def set_role(to: Role) -> None:
        found[run:] = [replace(mention, role=to) for mention in found[run:]]

    for index, (word, names) in enumerate(tokens, 1):
        before, after = words[index - 1], words[index + 1]
        hedged = not _HEDGES.isdisjoint(words[max(index - 3, 0) : index]) or words[index - 2 : index] == [
            "to",
            "be",
        ]
        passive = before in _AUXILIARY - {"to"} or (before == "" and after in (".", ";", ",", ")"))
        has_part = has_part or word in _PARTS
        if word in ("replaces", "supersedes") or (before, word) in (("to", "replace"), ("instead", "of")):
            set_role(Role.OTHER)
            role, verb = Role.SUBJECT, ""
        elif word in _VERBS or (before, word) == ("no", "longer"):
            role, verb = Role.OTHER if hedged else Role.SUBJECT, word
            if passive:
                set_role(role)
        elif word in _HARMLESS:
            if passive:
                set_role(Role.OTHER)
            elif before == "," and word == "deprecated":
                continue  # "`f`, deprecated since 6.0"
            elif before in _VERBS | _FILLERS - {"and", ","} and verb in _VERBS:
                continue  # an adjective: "Removed the deprecated `f`"
            role, verb = Role.OTHER, word
            if after == "and":
                continue  # "`f` was deprecated and is now removed"
        elif word in ("remains", "remain", "stays", "still"):
            set_role(Role.OTHER)
            role = Role.OTHER
        elif word in _SUCCESSOR or (word in ("to", "into", "with", "by") and verb in _MOVES | {"replace"}):
            role = Role.OTHER
        elif word in ("to", "of", "from", "for", "in") and has_part and (role or verb.startswith("add")):
            role = Role.ALTERED
        elif word in ("from", "in") and verb in _REMOVES and len(found) > run:
            role = min(role, Role.ALTERED)
        elif word in (".", ";") and index < len(tokens):
            role, verb, has_part = opening, opening_verb, False
        elif word == "(":
            outer = role
        elif word == ")":
            role = outer
        elif word != ":":
            # An everyday word is a name only where nothing but a name could stand.
            if not word or (word not in _BOUNDS and {before, after} <= _BOUNDS):
                found += [Mention(name, role) for name in names]
            continue
        run = len(found)
    return found, (role, verb)


def _heading_role(category: str) -> Role:
    if "known" in category.lower():
        return Role.ALTERED
    return (
        Role.OTHER
        if _HARMLESS_HEADING.search(category) and not _BREAKING_HEADING.search(category)
        else Role.SUBJECT
    )
