"""Which paths keep dpkg or rpm from installing two packages together, though neither package says so."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import combinations
from typing import NamedTuple

from hipship.packages.entries import Entry, FileType, Package
from hipship.packages.install_rules import InstallRules, Relation
from hipship.packages.inventory import Inventory, differs
from hipship.packages.version_order import compare_deb, compare_rpm


class Clash(NamedTuple):
    first: Package
    second: Package
    paths: list[str]


def clashes(inventory: Inventory) -> Iterator[Clash]:
    """Among the packages of one variant."""
    for first, second, shared in _sharing(inventory.packages):
        if first.name != second.name and not is_declared(first, second):
            paths = [
                one.path
                for one, other in shared
                if _is_refused(inventory, first, second, one, other)
                and not is_diverted(first, second, one.path)
            ]
            yield from [Clash(first, second, paths)] * bool(paths)


def multi_arch_clashes(packages: Sequence[Package]) -> Iterator[Clash]:
    """`Multi-Arch: same` promises that a package's architectures install together, sharing only equal files."""
    for first, second, shared in _sharing([each for each in packages if _rules(each).is_multi_arch_same]):
        if first.name == second.name and first.architecture != second.architecture:
            paths = [one.path for one, other in shared if differs(one, other)]
            yield from [Clash(first, second, paths)] * bool(paths)


def is_declared(first: Package, second: Package) -> bool:
    """Whether one keeps the other out, or may take its files."""
    return first.format == second.format and (
        exclude_each_other(first, second)
        or any(_names(_rules(one).replaces, other) for one, other in ((first, second), (second, first)))
    )


def exclude_each_other(first: Package, second: Package) -> bool:
    return first.name != second.name and any(
        _names(_rules(one).conflicts, other, _rules(other).provides)
        for one, other in ((first, second), (second, first))
    )


def is_diverted(first: Package, second: Package, path: str) -> bool:
    return any(fnmatchcase(path, pattern) for one in (first, second) for pattern in _rules(one).diverted)


def one_breaks_the_other(first: Package, second: Package) -> bool:
    return any(
        _names(_rules(one).breaks, other, _rules(other).provides)
        for one, other in ((first, second), (second, first))
    )


def _rules(package: Package) -> InstallRules:
    return package.install_rules or InstallRules()


def _sharing(packages: Sequence[Package]) -> Iterator[tuple[Package, Package, list[tuple[Entry, Entry]]]]:
    """Each pair of one format that has paths in common, with their entries."""
    known = [package for package in packages if package.install_rules]
    owners: defaultdict[str, list[tuple[int, Entry]]] = defaultdict(list)
    for number, package in enumerate(known if len(known) > 1 else ()):
        for entry in package.entries:
            # A ghost is shared with anything, and dpkg shares any folder.
            if entry.type is not FileType.GHOST and (entry.type, package.format) != (FileType.DIR, "deb"):
                owners[entry.path].append((number, entry))
    shared: defaultdict[tuple[int, int], list[tuple[Entry, Entry]]] = defaultdict(list)
    for found in owners.values():
        for (first, one), (second, other) in combinations(found, 2):
            if known[first].format == known[second].format:
                shared[first, second].append((one, other))
    return ((known[first], known[second], entries) for (first, second), entries in shared.items())


def _is_refused(inventory: Inventory, first: Package, second: Package, one: Entry, other: Entry) -> bool:
    if differs(one, other):
        return True
    if first.format == "rpm":
        return _rules(first).attributes.get(one.path) != _rules(second).attributes.get(one.path)
    # dpkg does not look at contents. It lets be only a link to a folder, which may be another package's.
    target = inventory.resolve(one.path)
    return one.link is None or target in inventory.files or (target is None and ".so" in one.path)


def _names(relations: Sequence[Relation], package: Package, provided: Sequence[Relation] = ()) -> bool:
    offers = (Relation(package.name, "=", package.version), *provided)
    return any(_meets(offer, relation, package.format) for relation in relations for offer in offers)


def _meets(offer: Relation, relation: Relation, form: str) -> bool:
    if offer.name != relation.name or not relation.signs:
        return offer.name == relation.name
    if not offer.signs:
        return form == "rpm"  # to rpm it provides every version, and to dpkg none
    order = (compare_rpm if form == "rpm" else compare_deb)(offer.version, relation.version)
    return "<=>"[order + 1] in relation.signs
