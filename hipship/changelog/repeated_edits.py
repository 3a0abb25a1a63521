"""Whether an entry announces an edit in all the places where it was made."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from hipship.changelog.mentions import Role
from hipship.changelog.sections import Entry
from hipship.changelog.short_names import plain_name
from hipship.findings import Finding
from hipship.findings.causes import RepeatedEdit
from hipship.grouping import grouped

_EVERYWHERE = re.compile(r"\b(?:all|every|each|everywhere|throughout|classes|\d+ more)\b", re.IGNORECASE)
_ADDITION = re.compile(r"\b(?:add(?:s|ed)?|new|gain(?:s|ed)?|takes?)\b", re.IGNORECASE)
_PARAMETER = re.compile("param", re.IGNORECASE)


class RepeatedEdits:
    def __init__(self, findings: Sequence[Finding], said: Mapping[str, tuple[Role, Entry]]) -> None:
        self._said = said
        self._below = grouped(findings, lambda one: one.caused_by or None)
        self._roots = grouped(self._below.get(None, ()), lambda one: one.subject.rpartition("::")[2])
        # One entry may tell of many edits.
        self._words = cache(lambda text: set(re.findall(r"\w+", text)))
        self._says = cache(lambda pattern, text: bool(pattern.search(text)))

    def announcing_name(self, cause: Finding, needed: Role) -> str | None:
        """The name by which an entry tells of the whole of a repeated edit, and not of one place."""
        edit = cause.expect(RepeatedEdit)
        places = [plain_name(finding.subject).split("::") for finding in self._below.get(cause.id, ())]
        for name in (cause.subject, *edit.edit_names):
            if name not in self._said:
                continue
            role, entry = self._said[name]
            if role < needed and not (edit.adds and self._says(_ADDITION, entry.text)):
                continue
            if name == cause.subject or self._says(_EVERYWHERE, entry.text):
                return name
            words = self._words(entry.text)
            # What tells one place from the others: its class, or where they share none, its own name.
            shared = set.intersection(*map(set, places)) if places else set()
            named = [not words.isdisjoint(set(place[-2:]) - shared - {name}) for place in places]
            has_rival = any(finding is not cause for finding in self._roots.get(name, ()))
            # "Added `stream`" alone may as well announce a new feature.
            is_plain = not (any(named) or has_rival) and (
                role >= needed or self._says(_PARAMETER, entry.text)
            )
            if all(named) or is_plain:
                return name
        return None
