"""Which headers took the place of a removed one.

"None" is a good answer and a wrong one is costly, so no single weak signal is enough: similar text alone pairs
unrelated files that share boilerplate, and so do names that dozens of headers declare.
"""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice

from hipship.cxx.compare.additions import Additions
from hipship.cxx.compare.demands import Demands
from hipship.cxx.compare.drop_in import Replacement, Replacements, is_umbrella, judge
from hipship.cxx.compare.header_names import (
    is_later_version,
    name_features,
    name_parts,
    name_similarity,
    new_folder,
    renamed_folders,
    unversioned,
)
from hipship.cxx.compare.interface import HeaderDiff
from hipship.cxx.compare.lookup import is_declared_in, is_everywhere, is_interface
from hipship.cxx.compare.renames import Parts, is_extended
from hipship.cxx.compare.shortlist import Shortlist
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex
from hipship.errors import InputError
from hipship.findings.header_evidence import Fate
from hipship.text import count

_MAX_REPLACEMENTS = 4
_MOST_INCLUDERS = 50  # to include what so many do says nothing of a header
_COMMONPLACE = 3  # headers; a helper that is pasted into so many says nothing of any
_INTERNAL_WEIGHT = 0.1  # users miss the public names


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
    renamed_folder: bool  # it stands where the removed header's neighbours went
    later_version: bool  # its path is the same, but for `v2` in the place of `v1`

    @property
    def score(self) -> float:
        nearness = (
            0.5 * bool(self.includers) + 0.6 * (self.same_folder or self.renamed_folder) + self.file_name
        )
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
        if self.renamed_folder:
            reasons.append("it is in the folder to which the headers around it moved")
        if self.later_version:
            reasons.append("its file name is that of a later version")
        elif self.file_name >= 0.5:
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
        # A header that did not change took nothing over, unless it is a copy or a later version.
        self._candidates = [h for h in new.outlines if h not in old.outlines or h in changed]
        self._fresh = Additions(old, new, self._candidates)
        self._named_like = Shortlist(self._candidates, name_features)
        self._twins: defaultdict[Hashable, list[str]] = defaultdict(list)
        for header in new.outlines:
            digest = new.inventory.headers[header].digest
            for key in ((digest, None), (digest, name_parts(header)), unversioned(header)):
                self._twins[key].append(header)
        self._parts = cache(lambda header: Parts(old.declarations(header)))

    def ranked(self, header: str, folder: str | None = None) -> list[_Signals]:
        """The convincing candidates, best first. `folder` is what became of the header's own."""
        convincing = [one for one in self._all_signals(header, folder) if self._is_convincing(header, one)]
        return sorted(convincing, key=lambda signals: (-signals.score, signals.header))[:_MAX_REPLACEMENTS]

    def _forwarded(self, header: str) -> dict[str, str]:
        """A header that only led to another is replaced by that one."""
        targets = self._old.includes[header]
        kinds = {one.kind for one in self._old.declarations(header) if is_interface(one)}
        if len(targets) != 1 or not (target := self._new.header(min(targets))):
            return {}
        aliased = all(
            self._old.outlines[min(targets)].classes & set(re.findall(r"\w+", one.type.partition("<")[0]))
            for one in self._old.declarations(header)
            if one.kind in (Kind.ALIAS, Kind.USING)
        )
        if kinds - {Kind.ALIAS, Kind.USING} or not aliased:
            return {}
        return {target: "the removed header only forwarded to it"}

    def by_includes(self, header: str, known: Replacements) -> dict[str, str]:
        """With its evidence, what replaces a header that was there for what it included."""
        old, new = self._old, self._new
        if (forwarded := self._forwarded(header)) or not is_umbrella(old, header):
            return forwarded
        weights = {included: 1 / len(old.includers[included]) for included in sorted(old.includes[header])}
        gathered: defaultdict[str, list[str]] = defaultdict(list)
        for included in weights:
            now = new.header(included) or next((one.header for one in known.get(included, ())), "")
            includers = new.includers.get(now, set())
            for includer in includers.difference(old.outlines) if len(includers) <= _MOST_INCLUDERS else ():
                gathered[includer].append(included)
        scores = {}
        for candidate, found in sorted(gathered.items()):
            share = sum(map(weights.__getitem__, found)) / sum(weights.values())
            # A header for the whole library includes them too, among many others.
            focus = len(found) / len(new.includes[candidate]) + name_similarity(header, candidate)
            if share > 0.5 and focus > 0.5 and is_umbrella(new, candidate):
                scores[candidate] = share + focus
        if not scores:
            return {}
        best = max(scores, key=scores.__getitem__)
        share_text = f"{len(gathered[best])} of the {count(len(weights), 'header')}"
        return {best: f"it includes {share_text} that the removed one did, or their replacements"}

    def _is_convincing(self, header: str, signals: _Signals) -> bool:
        if signals.identical or signals.share >= 0.25:
            return True
        is_in_its_place = bool(signals.includers) or signals.renamed_folder
        if signals.names and is_in_its_place and signals.file_name >= 0.5 and signals.text >= 0.35:
            return True
        if signals.renamed_folder and signals.file_name == 1:
            return True
        if signals.later_version and (signals.is_new or signals.includers):
            before = {unversioned(one.name) for one in self._own(self._old, header)}
            if any(unversioned(one.name) in before for one in self._own(self._new, signals.header)):
                return True
        if not signals.is_new or signals.file_name < 0.5 or signals.text < (0.35 if is_in_its_place else 0.7):
            return False
        # Siblings in a family share most of their text, and differ in one word of their names.
        ours, theirs = self._own(self._old, header), self._own(self._new, signals.header)
        related = any(a.kind is b.kind and is_extended(a.word, b.word) for a in ours for b in theirs)
        if not (ours or theirs):
            return signals.file_name == 1 or signals.text >= 0.9
        if not related and (
            signals.text < (0.8 if is_in_its_place else 0.9)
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
        words = self._parts(header).of(one)
        return not words or any(
            other.kind is one.kind and set(words) <= set(self._parts(elsewhere).of(other))
            for elsewhere in old.mentioning(*words)
            if elsewhere != header
            for other in old.declarations(elsewhere)
        )

    def _sources(self, one: Declaration) -> set[str]:
        """The old headers that declared the name, and no longer do."""
        before = {site.header for site in self._old.lookup(one.name, one.word)}
        return before - {site.header for site in self._new.lookup(one.name, one.word, before)}

    @cached_property
    def _weights(self) -> dict[str, float]:
        """A word counts by its rarity, so that what every header says counts for nothing."""
        outlines = [*self._old.outlines.values(), *self._new.outlines.values()]
        frequency = Counter(chain.from_iterable(outline.words for outline in outlines))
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

    def _all_signals(self, header: str, folder: str | None) -> list[_Signals]:
        old, new = self._old, self._new
        # A name that a surviving header gave up too may have come from that one.
        own = {
            one.name: one
            for one in self._own(old, header)
            if not (is_declared_in(2, one, old) and any(map(new.header, self._sources(one))))
        }
        weights = {name: _INTERNAL_WEIGHT if self._is_internal("", name) else 1 for name in own}
        total = math.fsum(weights.values()) or 1
        includers = sorted(old.includers[header] & new.outlines.keys())
        providers: defaultdict[str, set[str]] = defaultdict(set)
        for name, one in own.items():
            for site in self._fresh.named(header, one):
                if (site.declaration.kind is Kind.MACRO) == (one.kind is Kind.MACRO):
                    providers[site.header].add(name)
        renamed_copies = self._renamed_copies(header, own.values())
        copies = self._twins[old.inventory.headers[header].digest, None if own else name_parts(header)]
        versions = [other for other in self._twins[unversioned(header)] if is_later_version(header, other)]
        namesakes = self._named_like.like(name_features(posixpath.join(folder or "", header)))
        signals = []
        for candidate in dict.fromkeys([*providers, *renamed_copies, *copies, *versions, *namesakes]):
            file_name = name_similarity(header, candidate)
            is_new = candidate not in old.outlines
            taken_up = [
                h for h in includers if candidate in new.includes[h] and candidate not in old.includes[h]
            ]
            # Its declarations may have gone to a header that the successor includes.
            through = new.closure(candidate) if is_new and taken_up and file_name >= 0.5 else [candidate]
            names = frozenset(name for h, some in providers.items() if h in through for name in some)
            identical = candidate in copies
            same = renamed_copies.get(candidate, {})
            if names or same or identical or file_name >= 0.5:
                share = math.fsum(weights[name] for name in {*names, *same}) / total
                signals.append(
                    _Signals(
                        candidate,
                        is_new,
                        identical,
                        names,
                        same,
                        share,
                        tuple(taken_up),
                        self._similarity(header, candidate),
                        file_name,
                        posixpath.dirname(header) == posixpath.dirname(candidate),
                        is_new and folder == posixpath.dirname(candidate),
                        candidate in versions,
                    )
                )
        return signals

    def _renamed_copies(self, header: str, own: Collection[Declaration]) -> dict[str, dict[str, str]]:
        """By new header, the definitions that it has word for word under another name.

        One that the old release had twice is boilerplate, and so is one with nothing in it.
        """
        old, new = self._old, self._new
        renamed_copies: dict[str, dict[str, str]] = {}
        for one in own:
            words = self._parts(header).of(one) if "defined" in one.flags else []
            if not words or new.lookup(one.name, one.word):
                continue
            alike = self._fresh.shaped_as(header, one, words)
            found = list(
                islice((s for s in alike if not old.lookup(s.declaration.name, s.declaration.word)), 2)
            )
            if len(found) == 1 and not any(
                other.shape == one.shape and other.name != one.name
                for elsewhere in old.mentioning(*words)
                for other in old.declarations(elsewhere)
            ):
                renamed_copies.setdefault(found[0].header, {})[one.name] = found[0].declaration.name
        return renamed_copies

    def _similarity(self, header: str, candidate: str) -> float:
        """Of their words. What the file name gained or lost, as `_fwd`, those are likely to have too."""
        renamed = (
            name_parts(header) ^ name_parts(candidate) if name_similarity(header, candidate) >= 0.5 else ()
        )
        noise = re.compile(
            "|".join(["_", *sorted((part for part in renamed if len(part) > 1), key=len, reverse=True)])
        )
        one, other = (
            {noise.sub("", word.lower()): self._weights[word] for word in sorted(outline.words)}
            for outline in (self._old.outlines[header], self._new.outlines[candidate])
        )
        # `sum` would round by the order of the set, and so break ties differently in each process.
        shared = math.fsum(one[word] + other[word] for word in one.keys() & other.keys())
        return shared / (math.fsum([*one.values(), *other.values()]) or 1)


def _choose(ranked: Sequence[_Signals], taken: Collection[str]) -> dict[str, str]:
    """Headers, each with its evidence. `taken` are the first choices of all removed headers."""
    best, *others = ranked
    chosen = {best.header: best.evidence}
    covered = {*best.names, *best.renamed_copies}
    for signals in others:
        # Only one that holds other declarations, or is as good: a split, not a lookalike.
        as_good = signals.is_new and signals.header not in taken and signals.score >= 0.9 * best.score
        if {*signals.names, *signals.renamed_copies} - covered or (
            as_good and (signals.identical or not covered)
        ):
            chosen[signals.header] = signals.evidence
            covered |= {*signals.names, *signals.renamed_copies}
    return chosen


def _stated(header: str, name: str, new: HeaderIndex) -> str:
    if (replacement := new.header(name)) is None:
        raise InputError(f"the settings replace {header} with {name}, which is not in the new release")
    return replacement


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
    moves = {header: signals[0].header for header, signals in ranked.items() if signals}
    folders, taken = renamed_folders(moves, new.outlines) if moves else {}, set(moves.values())
    for header in ranked:
        if header not in moves and (folder := new_folder(header, folders)):
            ranked[header] = [one for one in search.ranked(header, folder) if one.header not in taken]
    found: dict[str, list[Replacement]] = {}
    demands = Demands(old, new)
    # An umbrella comes after the headers that it includes.
    for header in sorted(removed, key=lambda one: is_umbrella(old, one) and len(old.closure(one))):
        if header in stated:
            names = (_stated(header, name, new) for name in stated[header])
            chosen = dict.fromkeys(names, "the maintainers say so, in the settings")
        else:
            chosen = _choose(ranked[header], taken) if ranked[header] else search.by_includes(header, found)
        found[header] = [
            judge(HeaderDiff(old, new, header, h), why, found, demands) for h, why in chosen.items()
        ]
    return {header: found[header] for header in removed}


def fate(header: str, replacements: Sequence[str], old: HeaderIndex, shared: Collection[str]) -> Fate:
    """`shared` are the headers that replace more than one."""
    if not replacements:
        return "gone"
    if len(replacements) > 1:
        return "split"
    if replacements[0] in old.outlines or replacements[0] in shared:
        return "merged"
    return "moved" if posixpath.basename(header) == posixpath.basename(replacements[0]) else "renamed"
