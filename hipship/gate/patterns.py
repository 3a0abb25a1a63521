"""Which findings a waiver's id or pattern stands for."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from hipship.findings import Finding
from hipship.findings.causes import RepeatedEdit
from hipship.grouping import grouped

_KIND = re.compile(r"([a-z]+(?:-[a-z]+)+):(?!:)\s*(.+)")


class Selector:
    """A pattern is tried only on the subjects that begin, or end, as it does."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._by_id = grouped(range(len(findings)), lambda at: findings[at].id)
        self._by_subject = grouped(range(len(findings)), lambda at: findings[at].subject)

    @cached_property
    def _sorted(self) -> tuple[list[str], list[str]]:
        return sorted(self._by_subject), sorted(subject[::-1] for subject in self._by_subject)

    def _subjects(self, pattern: str) -> list[str]:
        parts = re.split("[*?]", pattern)
        if len(parts) == 1:
            return [pattern] if pattern in self._by_subject else []
        forwards, backwards = self._sorted
        beginning, ending = _starting(forwards, parts[0]), _starting(backwards, parts[-1][::-1])
        near = (
            [backwards[at][::-1] for at in ending]
            if len(ending) < len(beginning)
            else [forwards[at] for at in beginning]
        )
        glob = pattern.replace("[", "[[]")  # as in operator[]
        return [subject for subject in near if fnmatchcase(subject, glob)]

    def select(self, pattern: str) -> list[Finding]:
        """The findings with this id, or whose subject fits `PATTERN` or `KIND:PATTERN`."""
        kind, subject = found.groups() if (found := _KIND.fullmatch(pattern)) else (None, pattern)

        def fits(finding: Finding) -> bool:
            if kind is not None:
                return kind == finding.kind
            # A pattern that was meant for some declarations must not reach others through an edit that they share.
            return subject in ("*", finding.subject) or not finding.evidence(RepeatedEdit)

        places = {
            at for one in self._subjects(subject) for at in self._by_subject[one] if fits(self._findings[at])
        }
        return [self._findings[at] for at in sorted(places.union(self._by_id.get(pattern, ())))]


def _starting(texts: Sequence[str], start: str) -> range:
    """Their places in a sorted list."""
    return range(bisect_left(texts, start), bisect_right(texts, start, key=lambda text: text[: len(start)]))
