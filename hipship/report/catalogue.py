"""A report made ready for look-up: its findings by id, by filter and by search."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from hipship.checks.binaries.symbols import LostSymbol
from hipship.findings import Finding, Report, Severity
from hipship.findings.causes import direct_causes
from hipship.report.pasted import read_pasted
from hipship.report.view.consumers import ConsumerSection, consumer_sections, files_broken_by
from hipship.report.view.entries import entry_of
from hipship.report.view.sections import Section, arrange


@dataclass(frozen=True)
class Filter:
    severity: Severity | None = None
    kind: str | None = None
    waived: bool | None = None
    search: str = ""  # words that must all occur, in any case, or pasted text

    def __bool__(self) -> bool:
        return self != Filter()


def is_waived(finding: Finding) -> bool:
    return finding.excuse is not None and finding.excuse.kind == "waived"


def search_texts(folded_texts: Mapping[str, str], search: str) -> set[str]:
    """The keys of the texts that have every word of the search, or of what it names if it was pasted.

    Both count: a pasted error is in the evidence of one finding, and names the subject of another.
    """

    def having(text: str) -> set[str]:
        words = set(text.casefold().split())
        return {key for key, folded in folded_texts.items() if all(word in folded for word in words)}

    return having(search) | next(filter(None, map(having, read_pasted(search))), set())


@dataclass(frozen=True)
class Catalogue:
    report: Report

    @cached_property
    def by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in self.report.findings}

    @cached_property
    def kinds(self) -> Counter[str]:
        return Counter(finding.kind for finding in self.report.findings)

    @cached_property
    def consumers(self) -> list[ConsumerSection]:
        return consumer_sections(self.report)

    def select(self, wanted: Filter) -> list[Finding]:
        """The breaks that hit a consumer, then in the report's order: worst first."""
        found = self._search(wanted.search) if wanted.search.strip() else self.by_id
        return [
            finding
            for finding in self._ordered
            if wanted.severity in (None, finding.severity)
            and wanted.kind in (None, finding.kind)
            and wanted.waived in (None, is_waived(finding))
            and finding.id in found
        ]

    def sections(self, wanted: Filter) -> list[Section]:
        """A consequence whose cause is filtered out stands by itself."""
        return arrange(self.select(wanted), self.report.consumers) if wanted else self._sections

    def consequences(self, cause: Finding) -> list[Finding]:
        """All that follows from it, the nearest first."""
        found, seen = [cause], {cause.id}
        for finding in found:
            fresh = [each for each in self._effects.get(finding.id, ()) if each.id not in seen]
            seen.update(each.id for each in fresh)
            found += fresh
        return found[1:]

    def _search(self, search: str) -> set[str]:
        """An id or a mangled symbol must be whole, since `f16` occurs in them by chance."""
        names = read_pasted(search)
        by_symbol = (found for found, symbol in self._symbols.items() if symbol in names)
        return {*search_texts(self._texts, search), *map(str.casefold, names), *by_symbol}

    @cached_property
    def _symbols(self) -> dict[str, str]:
        return {each.id: lost.symbol for each in self.report.findings if (lost := each.evidence(LostSymbol))}

    @cached_property
    def _sections(self) -> list[Section]:
        return arrange(self.report.findings, self.report.consumers)

    @cached_property
    def _ordered(self) -> list[Finding]:
        hit = files_broken_by(self.report.consumers)
        return sorted(self.report.findings, key=lambda each: not (each.fails_gate and each.id in hit))

    @cached_property
    def _effects(self) -> dict[str, list[Finding]]:
        effects: dict[str, list[Finding]] = {}
        for finding in self.report.findings:
            for cause in direct_causes(finding):
                effects.setdefault(cause, []).append(finding)
        return effects

    @cached_property
    def _texts(self) -> dict[str, str]:
        """What a reader sees of each finding, without the labels and the id."""
        return {
            finding.id: "\n".join(
                [finding.subject, finding.message]
                + [f"{fact.code}\n{fact.note}" for fact in entry_of(finding).facts]
            ).casefold()
            for finding in self.report.findings
        }
