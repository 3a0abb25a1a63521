"""Whether old code would mean the same with a replacement, given aliases for what was renamed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hipship.cxx.compare.demands import Demand, Demands
from hipship.cxx.compare.interface import Difference, HeaderDiff
from hipship.cxx.compare.lookup import is_constructor, is_interface, owner_word
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex

_MAX_DIFFERENCES = 5


@dataclass(frozen=True)
class Replacement:
    header: str
    evidence: str
    differences: tuple[str, ...]  # none for a drop-in
    renames: dict[str, str]  # old qualified names, each with its new one

    @property
    def drop_in(self) -> bool:
        return not self.differences


Replacements = Mapping[str, Sequence[Replacement]]  # by removed header, best first


def is_umbrella(index: HeaderIndex, header: str) -> bool:
    """Whether it is there for what it includes."""
    declared = (one for one in index.declarations(header) if is_interface(one))
    return bool(index.includes[header]) and all(one.kind is Kind.MACRO for one in declared)


def judge(diff: HeaderDiff, evidence: str, known: Replacements, demands: Demands) -> Replacement:
    """`known` has the replacements of the removed headers that the old one included."""
    old, new, header, replacement = diff.old_index, diff.new_index, diff.old_header, diff.new_header or ""
    found = sorted(diff.differences(follow_renames=True), key=lambda one: (-one.fit, one.old.is_member))
    differences = [_difference_text(one) for one in found if one.fit > Fit.COMPATIBLE]
    differences += _demand_texts(list(demands.between(header, replacement, diff.renames)))
    if is_umbrella(old, header):
        differences += _lost_includes(diff, new.closure(replacement), known)
    differences = list(dict.fromkeys(differences))
    if len(differences) > _MAX_DIFFERENCES:
        differences[_MAX_DIFFERENCES:] = [f"and {len(differences) - _MAX_DIFFERENCES} more"]
    is_copy = old.inventory.headers[header].digest == new.inventory.headers[replacement].digest
    if old.parsed[header].problems and not is_copy:
        differences.append("the removed header could not be read fully, so not all was compared")
    return Replacement(replacement, evidence, tuple(differences), diff.renames)


def _demand_texts(demands: Sequence[Demand]) -> Iterator[str]:
    """All the new names first, since a summary shows one line."""
    reading = [demand for demand in demands if demand.reads]
    if reading[1:]:
        reads = sorted({name for demand in reading for name in demand.reads})
        dropped = sorted({name for demand in reading for name in demand.dropped})
        yield f"it {replace(reading[0], reads=reads, dropped=dropped).text}"
    for demand in sorted(demands, key=lambda demand: not demand.reads):
        yield f"{_short_name(demand.old)}: {demand.text}"


def _lost_includes(diff: HeaderDiff, reach: set[str], known: Replacements) -> Iterator[str]:
    for included in sorted(diff.old_index.includes[diff.old_header]):
        successor = next(iter(known.get(included, ())), None)
        now = diff.new_index.header(included) or (successor.header if successor else included)
        if now not in reach:
            yield f"it does not include {now}"
        elif successor and (successor.renames or not successor.drop_in):
            yield f"it includes {now}, whose interface is not that of {included}"


def _short_name(old: Declaration) -> str:
    if is_constructor(old):
        return f"the constructor of {old.word}"
    if old.arguments is not None:
        return f"a specialisation of {old.word}"
    return f"{owner_word(old)}::{old.word}" if old.is_member else old.word


def _difference_text(difference: Difference) -> str:
    name = _short_name(difference.old)
    return f"{name} is not in it" if difference.removed else f"{name}: {difference.text}"
