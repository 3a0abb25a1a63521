"""Which headers took the place of a removed one.

"None" is a good answer and a wrong one is costly, so no single weak signal is enough: similar text alone pairs
unrelated files that share boilerplate, and so do names that dozens of headers declare.
"""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from hipship.cxx.compare.interface import Difference, HeaderDiff
from hipship.cxx.compare.lookup import is_constructor, is_declared_in, is_everywhere, is_interface, owner_word
from hipship.cxx.compare.renames import is_extended, parts
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex
from hipship.errors import InputError
from hipship.findings.header_evidence import Fate
from hipship.text import count

_MAX_REPLACEMENTS = 4
_MAX_DIFFERENCES = 5
_COMMONPLACE = 3  # headers; a helper that is pasted into so many says nothing of any
_INTERNAL_WEIGHT = 0.1  # users miss the public names


@dataclass(frozen=True)
class Replacement:
    header: str
    evidence: str
    differences: tuple[str, ...]  # none for a drop-in
    renames: dict[str, str]  # old qualified names, each with its new one

    @property
    def drop_in(self) -> bool:
        return not self.differences


@dataclass(frozen=True)
class _Signals:
    header: str
    is_new: bool
    identical: bool
    names: frozenset[str]  # those of the removed header that it provides, and did not before
    renamed_copies: Mapping[str, str]  # those that it defines in the same words, each with its new name
    share: float  # what part of the removed header's own names those two are
    includers: tuple[str, ...]  # former includers of the removed header that took it up
    text: float
    file_name: float
    same_folder: bool

    @property
    def score(self) -> float:
        nearness = 0.5 * bool(self.includers) + 0.6 * self.same_folder + self.file_name
        return 3 * self.identical + 2 * self.share + 1.5 * self.text + nearness

    @property
    def evidence(self) -> str:
        if self.identical:
            return "it has the same content"
        reasons = []
        if self.names:
            more = f" and {len(self.names) - 1} more of its names" if len(self.names) > 1 else ""
            first = min(self.names, key=lambda name: (name.count("::") or math.inf, name))
            reasons.append(f"it now provides {first.rpartition('::')[2]}{more}")
        if self.renamed_copies:
            old, new = min(self.renamed_copies.items())
            reasons.append(f"its {new} is defined as {old} was")
        if len(self.includers) == 1:
            reasons.append(f"{posixpath.basename(self.includers[0])} now includes it instead")
        elif self.includers:
            reasons.append(f"{count(len(self.includers), 'former includer')} now include it instead")
        if self.text >= 0.35:
            reasons.append(f"their vocabulary is {self.text:.0%} alike")
        if self.file_name >= 0.5:
            reasons.append(
                "the file names are the same" if self.file_name == 1 else "the file names are alike"
            )
        return "; ".join(reasons)


class _Search:
    def __init__(
        self,
        old: HeaderIndex,
        new: HeaderIndex,
        changed: Collection[str],
        is_internal: Callable[[str, str], bool],
    ) -> None:
        self._old, self._new, self._is_internal = old, new, is_internal
        # A header that did not change took nothing over, unless former includers turned to it.
        self._candidates = [h for h in new.outlines if h not in old.outlines or h in changed]

    def ranked(self, header: str) -> list[_Signals]:
        """The convincing candidates, best first."""
        convincing = [
            signals for signals in self._all_signals(header) if self._is_convincing(header, signals)
        ]
        return sorted(convincing, key=lambda signals: (-signals.score, signals.header))[:_MAX_REPLACEMENTS]

    def choose(self, header: str, ranked: Sequence[_Signals], taken: Collection[str]) -> list[Replacement]:
        """`taken` are the first choices of all removed headers."""
        if not ranked:
            return self._forwarded(header)
        best, *others = ranked
        chosen = [self.judge(header, best.header, best.evidence)]
        covered = {*best.names, *best.renamed_copies}
        for signals in others:
            # Only one that holds other declarations, or is as good: a split, not a lookalike.
            as_good = signals.is_new and signals.header not in taken and signals.score >= 0.9 * best.score
            if {*signals.names, *signals.renamed_copies} - covered or (
                as_good and (signals.identical or not covered)
            ):
                chosen.append(self.judge(header, signals.header, signals.evidence))
                covered |= {*signals.names, *signals.renamed_copies}
        return chosen

    def _forwarded(self, header: str) -> list[Replacement]:
        """A header that only led to another is replaced by that one."""
        targets = self._old.includes[header]
        kinds = {one.kind for one in self._old.declarations(header) if is_interface(one)}
        if len(targets) != 1 or not (target := self._new.header(min(targets))):
            return []
        aliased = all(
            self._old.outlines[min(targets)].classes & set(re.findall(r"\w+", one.type.partition("<")[0]))
            for one in self._old.declarations(header)
            if one.kind in (Kind.ALIAS, Kind.USING)
        )
        if kinds - {Kind.ALIAS, Kind.USING} or not aliased:
            return []
        return [self.judge(header, target, "the removed header only forwarded to it")]

    def _is_convincing(self, header: str, signals: _Signals) -> bool:
        if signals.identical or signals.share >= 0.25:
            return True
        if signals.names and signals.includers and signals.file_name >= 0.5 and signals.text >= 0.35:
            return True
        if (
            not signals.is_new
            or signals.file_name < 0.5
            or signals.text < (0.35 if signals.includers else 0.7)
        ):
            return False
        # Siblings in a family share most of their text, and differ in one word of their names.
        ours, theirs = self._own(self._old, header), self._own(self._new, signals.header)
        related = any(a.kind is b.kind and is_extended(a.word, b.word) for a in ours for b in theirs)
        if not (ours or theirs):
            return signals.file_name == 1 or signals.text >= 0.9
        if not related and (
            signals.text < (0.8 if signals.includers else 0.9)
            or all(self._is_boilerplate(header, one) for one in ours)
        ):
            return False
        # Similarity means little if what the new header declares came from some other header.
        sources = [self._sources(one) - {header} for one in theirs]
        if signals.includers:  # then two removed headers may have been merged
            sources = [{source for source in found if self._new.header(source)} for found in sources]
        return 2 * sum(map(bool, sources)) <= len(sources) - bool(sources)

    def _is_boilerplate(self, header: str, one: Declaration) -> bool:
        """Whether it has no members, or none that a class in another header did not have too."""
        old = self._old
        words = parts(one, old.declarations(header))
        return not words or any(
            other.kind is one.kind and set(words) <= set(parts(other, old.declarations(elsewhere)))
            for elsewhere in old.mentioning(*words)
            if elsewhere != header
            for other in old.declarations(elsewhere)
        )

    def _sources(self, one: Declaration) -> set[str]:
        """The old headers that declared the name, and no longer do."""
        before = {site.header for site in self._old.lookup(one.name, one.word)}
        return before - {site.header for site in self._new.lookup(one.name, one.word, before)}

    def judge(self, header: str, replacement: str, evidence: str) -> Replacement:
        """Drop-in means that with aliases for what was renamed, old code would mean the same."""
        diff = HeaderDiff(self._old, self._new, header, replacement)
        found = sorted(diff.differences(follow_renames=True), key=lambda one: (-one.fit, one.old.is_member))
        differences = list(dict.fromkeys(_difference_text(one) for one in found if one.fit > Fit.COMPATIBLE))
        if not self._old.declarations(header):  # it was there for what it includes
            included = {self._new.header(one) for one in self._old.includes[header]} - {None}
            lost = included - self._new.closure(replacement)
            differences += sorted(f"it does not include {one}" for one in lost)
        if len(differences) > _MAX_DIFFERENCES:
            differences[_MAX_DIFFERENCES:] = [f"and {len(differences) - _MAX_DIFFERENCES} more"]
        if self._old.parsed[header].problems and not self._is_identical(header, replacement):
            differences.append("the removed header could not be read fully, so not all was compared")
        return Replacement(replacement, evidence, tuple(differences), diff.renames)

    def _is_identical(self, header: str, other: str) -> bool:
        return self._old.inventory.headers[header].digest == self._new.inventory.headers[other].digest

    @cached_property
    def _weights(self) -> dict[str, float]:
        """A word counts by its rarity, so that what every header says counts for nothing."""
        outlines = [*self._old.outlines.values(), *self._new.outlines.values()]
        frequency = Counter(word for outline in outlines for word in outline.words)
        return {word: math.log((len(outlines) + 2) / number) for word, number in frequency.items()}

    def _own(self, index: HeaderIndex, header: str) -> list[Declaration]:
        """The declarations that tell a header from others."""
        return [
            one
            for one in index.declarations(header)
            if is_interface(one)
            and not one.is_member
            and one.arguments is None
            and one.kind is not Kind.ENUMERATOR
            and (one.kind is not Kind.CLASS or "defined" in one.flags)
            and not one.word.startswith("operator")
            and not is_everywhere(one, index)
            and not (one.kind is not Kind.FUNCTION and is_declared_in(_COMMONPLACE, one, self._old))
        ]

    def _all_signals(self, header: str) -> list[_Signals]:
        old, new = self._old, self._new
        # A name that a surviving header gave up too may have come from that one.
        own = {
            one.name: one
            for one in self._own(old, header)
            if not (is_declared_in(2, one, old) and any(map(new.header, self._sources(one))))
        }
        weights = {name: _INTERNAL_WEIGHT if self._is_internal("", name) else 1 for name in own}
        taken_up: dict[str, list[str]] = {}
        for includer in sorted(old.includers[header] & new.outlines.keys()):
            for target in sorted(new.includes[includer] - old.includes[includer]):
                taken_up.setdefault(target, []).append(includer)
        copies = [other for other in new.outlines if self._is_identical(header, other)]
        renamed_copies = self._renamed_copies(header, own.values())
        signals = []
        for candidate in dict.fromkeys([*self._candidates, *taken_up, *copies]):
            file_name = _name_similarity(header, candidate)
            is_new = candidate not in old.outlines
            # Its declarations may have gone to a header that the successor includes.
            through = is_new and candidate in taken_up and file_name >= 0.5
            names = self._gained(own.values(), new.closure(candidate) if through else [candidate])
            identical = candidate in copies and (bool(own) or file_name == 1)
            same = renamed_copies.get(candidate, {})
            if names or same or identical or file_name >= 0.5:
                share = sum(weights[name] for name in {*names, *same}) / (sum(weights.values()) or 1)
                signals.append(
                    _Signals(
                        candidate,
                        is_new,
                        identical,
                        names,
                        same,
                        share,
                        tuple(taken_up.get(candidate, ())),
                        self._similarity(header, candidate),
                        file_name,
                        posixpath.dirname(header) == posixpath.dirname(candidate),
                    )
                )
        return signals

    def _gained(self, own: Collection[Declaration], headers: Collection[str]) -> frozenset[str]:
        """The names that one of these headers declares, and did not before."""
        old, new = self._old, self._new
        return frozenset(
            one.name
            for header in headers
            for one in own
            if one.word in new.outlines[header].words
            and any(
                (found.kind is Kind.MACRO) == (one.kind is Kind.MACRO)
                for found in new.names(header).get(one.name, ())
            )
            and not (header in old.outlines and one.name in old.names(header))
        )

    def _renamed_copies(self, header: str, own: Collection[Declaration]) -> dict[str, dict[str, str]]:
        """By new header, the definitions that it has word for word under another name.

        One that the old release had twice is boilerplate, and so is one with nothing in it.
        """
        old, new = self._old, self._new
        renamed_copies: dict[str, dict[str, str]] = {}
        for one in own:
            words = parts(one, old.declarations(header)) if "defined" in one.flags else []
            if not words or new.lookup(one.name, one.word):
                continue
            found = [
                (candidate, other.name)
                for candidate in self._candidates
                if new.outlines[candidate].words.issuperset(words)
                for other in new.declarations(candidate)
                if other.shape == one.shape and not old.lookup(other.name, other.word)
            ]
            if len(found) == 1 and not any(
                other.shape == one.shape and other.name != one.name
                for elsewhere in old.mentioning(*words)
                for other in old.declarations(elsewhere)
            ):
                renamed_copies.setdefault(found[0][0], {})[one.name] = found[0][1]
        return renamed_copies

    def _similarity(self, header: str, candidate: str) -> float:
        """Of their words. What the file name gained or lost, as `_fwd`, those are likely to have too."""
        renamed = _parts(header) ^ _parts(candidate) if _name_similarity(header, candidate) >= 0.5 else set()
        noise = re.compile(
            "|".join(["_", *sorted((part for part in renamed if len(part) > 1), key=len, reverse=True)])
        )
        one, other = (
            {noise.sub("", word.lower()): self._weights[word] for word in sorted(outline.words)}
            for outline in (self._old.outlines[header], self._new.outlines[candidate])
        )
        shared = sum(one[word] + other[word] for word in one.keys() & other.keys())
        return shared / (sum(one.values()) + sum(other.values()) or 1)


def _difference_text(difference: Difference) -> str:
    old = difference.old
    name = f"{owner_word(old)}::{old.word}" if old.is_member else old.word
    if is_constructor(old):
        name = f"the constructor of {old.word}"
    elif old.arguments is not None:
        name = f"a specialisation of {old.word}"
    if not difference.removed:
        return f"{name}: {difference.text}"
    return f"{name} is not in it"


@lru_cache(maxsize=4096)
def _parts(header: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+[a-z]?", posixpath.splitext(posixpath.basename(header))[0].lower()))


def _name_similarity(one: str, other: str) -> float:
    ours, theirs = _parts(one), _parts(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def find_replacements(
    old: HeaderIndex,
    new: HeaderIndex,
    removed: Sequence[str],
    changed: Collection[str],
    stated: Mapping[str, Sequence[str]],
    is_internal: Callable[[str, str], bool],
) -> dict[str, list[Replacement]]:
    """`stated` holds a maintainer's answers, which take the place of the search."""
    search = _Search(old, new, changed, is_internal)
    ranked = {header: search.ranked(header) for header in removed if header not in stated}
    taken = {signals[0].header for signals in ranked.values() if signals}
    found = {}
    for header in removed:
        if header not in stated:
            found[header] = search.choose(header, ranked[header], taken)
            continue
        found[header] = []
        for name in stated[header]:
            if (replacement := new.header(name)) is None:
                raise InputError(
                    f"the settings replace {header} with {name}, which is not in the new release"
                )
            found[header].append(search.judge(header, replacement, "the maintainers say so, in the settings"))
    return found


def fate(header: str, replacements: Sequence[str], old: HeaderIndex, shared: Collection[str]) -> Fate:
    """`shared` are the headers that replace more than one."""
    if not replacements:
        return "gone"
    if len(replacements) > 1:
        return "split"
    if replacements[0] in old.outlines or replacements[0] in shared:
        return "merged"
    return "moved" if posixpath.basename(header) == posixpath.basename(replacements[0]) else "renamed"
