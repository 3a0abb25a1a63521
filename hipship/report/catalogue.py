"""A report made ready for look-up: its findings by id, by filter and by search."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hipship.findings import Finding, Report, Severity
from hipship.report.view.entries import entry_of
from hipship.report.view.sections import Section, arrange


@dataclass(frozen=True)
class Filter:
    severity: Severity | None = None
    kind: str | None = None
    waived: bool | None = None
    search: str = ""  # words that must all occur, in any case

    def __bool__(self) -> bool:
        return self != Filter()


def is_waived(finding: Finding) -> bool:
    return finding.excuse is not None and finding.excuse.kind == "waived"


def has_words(folded_text: str, words: Sequence[str]) -> bool:
    return all(word in folded_text for word in words)


def search_words(search: str) -> list[str]:
    return list(set(search.casefold().split()))


@dataclass(frozen=True)
class Catalogue:
    report: Report

    @cached_property
    def by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in self.report.findings}

    @cached_property
    def kinds(self) -> Counter[str]:
        return Counter(finding.kind for finding in self.report.findings)

    def select(self, wanted: Filter) -> list[Finding]:
        """In the report's order: worst first."""
        words = search_words(wanted.search)
        return [
            finding
            for finding in self.report.findings
            if wanted.severity in (None, finding.severity)
            and wanted.kind in (None, finding.kind)
            and wanted.waived in (None, is_waived(finding))
            and (not words or words == [finding.id] or has_words(self._texts[finding.id], words))
        ]

    def sections(self, wanted: Filter) -> list[Section]:
        """A consequence whose cause is filtered out stands by itself."""
        return arrange(self.select(wanted)) if wanted else self._sections

    def consequences(self, cause: Finding) -> list[Finding]:
        """All that follows from it, the nearest first."""
        found, seen = [cause], {cause.id}
        for finding in found:
            fresh = [each for each in self._effects.get(finding.id, ()) if each.id not in seen]
            seen.update(each.id for each in fresh)
            found += fresh
        return found[1:]

    @cached_property
    def _sections(self) -> list[Section]:
        return arrange(self.report.findings)

    @cached_property
    def _effects(self) -> dict[str | None, list[Finding]]:
        effects: dict[str | None, list[Finding]] = {}
        for finding in self.report.findings:
            effects.setdefault(finding.caused_by, []).append(finding)
        return effects

    @cached_property
    def _texts(self) -> dict[str, str]:
        """What a reader sees of each finding, without the labels, and the id, in which `f16` occurs by chance."""
        return {
            finding.id: "\n".join(
                [finding.subject, finding.message]
                + [f"{fact.code}\n{fact.note}" for fact in entry_of(finding).facts]
            ).casefold()
            for finding in self.report.findings
        }
