"""Whether an entry announces an edit in all the places where it was made."""

import re
from collections.abc import Mapping, Sequence

from hipship.changelog.mentions import Role
from hipship.changelog.sections import Entry
from hipship.changelog.short_names import plain_name
from hipship.findings import Finding
from hipship.findings.causes import RepeatedEdit

_EVERYWHERE = re.compile(r"\b(?:all|every|each|everywhere|throughout|classes|\d+ more)\b", re.IGNORECASE)
_ADDITION = re.compile(r"\b(?:add(?:s|ed)?|new|gain(?:s|ed)?|takes?)\b", re.IGNORECASE)


def announcing_name(
    cause: Finding, findings: Sequence[Finding], said: Mapping[str, tuple[Role, Entry]], needed: Role
) -> str | None:
    """The name in `said` by which an entry tells of the whole of a repeated edit, and not of one place."""
    edit = cause.expect(RepeatedEdit)
    places = [
        plain_name(finding.subject).split("::") for finding in findings if finding.caused_by == cause.id
    ]
    for name in (cause.subject, *edit.edit_names):
        if name not in said:
            continue
        role, entry = said[name]
        if role < needed and not (edit.adds and _ADDITION.search(entry.text)):
            continue
        if name == cause.subject or _EVERYWHERE.search(entry.text):
            return name
        words = set(re.findall(r"\w+", entry.text)) - {name}
        # What tells one place from the others: its class, or where they share none, its own name.
        shared = set.intersection(*map(set, places)) if places else set()
        named = [not words.isdisjoint(set(place[-2:]) - shared) for place in places]
        has_rival = any(
            finding.subject.rpartition("::")[2] == name and not (finding.caused_by or finding is cause)
            for finding in findings
        )
        # "Added `stream`" alone may as well announce a new feature.
        is_plain = not (any(named) or has_rival) and (role >= needed or "param" in entry.text.lower())
        if all(named) or is_plain:
            return name
    return None
