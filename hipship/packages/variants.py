"""Splits a release into variants, each of which is what one user would install: `deb arm64`, or `tar.gz`.

Read together, the packages of one variant would supply what those of another lost.
"""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from hipship.errors import InputError
from hipship.options import Paths
from hipship.packages.entries import Package
from hipship.packages.inventory import Inventory, merge
from hipship.packages.layout import is_byproduct
from hipship.packages.sources import without_sources

_PREFERENCE = ("rpm", "deb")
_NAMED_FORMATS = ("rpm", "deb", "wheel")  # whose packages state their names
_TAR_SUFFIX = re.compile(r"\.(t[gx]z|tbz2|tzst|tar\.(?:gz|xz|zst|bz2))$")
_VERSION = re.compile(r"[-_]v?\d+(?:\.\d+)+(?:-\d+)?")  # with its build number


class Form(NamedTuple):
    """What a user chooses a download by."""

    format: str  # with a tar's compression: tar.gz
    architecture: str = ""
    flavour: str = ""  # the file's name, where nothing else sets it apart: lib-rhel9.tar.gz

    def __str__(self) -> str:
        return self.flavour or f"{self.format} {self.architecture}".strip()

    def serves(self, other: "Form") -> bool:
        """Whether users of the one can take the other. What is not stated fits all."""
        return all(ours == theirs or not (ours and theirs) for ours, theirs in zip(self, other, strict=True))


@dataclass(frozen=True, eq=False)
class Group:
    """The packages of one form."""

    form: Form
    packages: list[Package]
    paths: Paths

    @cached_property
    def contents(self) -> tuple[set[str], set[str]]:
        """Its headers and its files, under names that are the same in every format."""
        inventory = merge_loosely(str(self.form), self.packages, (), self.paths)
        files = {inventory.layout.portable(path) for path in inventory.files if not is_byproduct(path)}
        return set(inventory.headers), files

    def repeats(self, other: "Group") -> bool:
        """Whether the two hold much the same. One with no file adds nothing to any other."""
        if not (self.contents[1] and other.contents[1]):
            return True
        return any(
            2 * len(ours & theirs) > min(len(ours), len(theirs))
            for ours, theirs in zip(self.contents, other.contents, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Variant:
    """One group, and those of other formats that complete it."""

    groups: tuple[Group, ...]

    def __str__(self) -> str:
        return " + ".join(map(str, self.forms))

    @property
    def forms(self) -> list[Form]:
        return [group.form for group in self.groups]

    @property
    def packages(self) -> list[Package]:
        return [package for group in self.groups for package in group.packages]


def split_variants(
    packages: Sequence[Package], paths: Paths, earlier: Sequence[Variant] = ()
) -> tuple[list[Variant], list[str]]:
    """RPM first, then DEB, and amd64 before other architectures; and notes on what is in no variant.

    `earlier` are those of the release before. They show what a package was meant to hold, when it lost that.
    """
    built, notes = without_sources(packages)
    before = {group.form: group for variant in earlier for group in variant.groups}
    groups = _groups(built, paths, before)

    def are_alternatives(one: Group, other: Group) -> bool:
        architectures = {one.form.architecture, other.form.architecture} - {""}
        if len(architectures) > 1 or one.repeats(other):
            return True
        return before.get(one.form, one).repeats(before.get(other.form, other))

    variants: list[Variant] = []
    for first in groups:
        if not any(first in variant.groups for variant in variants):
            kept = [first]
            for group in groups:
                if group is not first and not any(are_alternatives(group, each) for each in kept):
                    kept.append(group)
            variants.append(Variant(tuple(kept)))
    return variants or [Variant(())], notes


def merge_loosely(label: str, packages: Sequence[Package], notes: Sequence[str], paths: Paths) -> Inventory:
    """As `merge`, without those of the given paths that are another variant's: a tar has its own prefix."""
    for given in dict.fromkeys((paths, Paths(None, paths.include_roots))):
        if given != Paths():
            with suppress(InputError):
                return merge(label, packages, notes, given)
    return merge(label, packages, notes)


def _groups(packages: Sequence[Package], paths: Paths, earlier: Iterable[Form]) -> list[Group]:
    forms = _forms(packages, {form.flavour for form in earlier})

    def joins(form: Form, other: Form) -> bool:
        """A noarch package is installed with those of each architecture."""
        return form in (other, other._replace(architecture=""))

    distinct = set(forms)
    leading = [form for form in distinct if sum(joins(form, other) for other in distinct) == 1]
    return [
        Group(form, [each for each, own in zip(packages, forms, strict=True) if joins(own, form)], paths)
        for form in sorted(leading, key=_preference)
    ]


def _forms(packages: Sequence[Package], flavours: set[str]) -> list[Form]:
    """Each package's. Two that would be read together, and are each other's double, are told apart by name."""
    forms = [Form(_format(package), package.architecture) for package in packages]
    names = [_VERSION.sub("", posixpath.basename(package.origin)) for package in packages]
    alike: dict[tuple[str, str], list[int]] = {}
    for at, package in enumerate(packages):
        if package.format in (*_NAMED_FORMATS, "tar", "zip"):
            name = package.name if package.format in _NAMED_FORMATS else ""
            alike.setdefault((forms[at].format, name), []).append(at)
    for places in (places for places in alike.values() if len(places) > 1):
        headers = {at: _below_include(packages[at]) for at in places}
        for one, other in combinations((at for at in places if headers[at]), 2):
            most = max(len(headers[one]), len(headers[other]))
            if forms[one].serves(forms[other]) and 2 * len(headers[one] & headers[other]) >= most:
                flavours = flavours | {names[one], names[other]}
    return [
        form._replace(flavour=name) if name in flavours else form
        for form, name in zip(forms, names, strict=True)
    ]


def _below_include(package: Package) -> set[str]:
    """Near enough to its headers, and far quicker to find in a set of hundreds."""
    paths = (entry.path for entry in package.entries if entry.type != "dir" and not is_byproduct(entry.path))
    return {path.partition("/include/")[2] for path in paths} - {""}


def _format(package: Package) -> str:
    suffix = _TAR_SUFFIX.search(package.origin) if package.format == "tar" else None
    return suffix[1] if suffix else package.format


def _preference(form: Form) -> tuple[int, str, bool, Form]:
    rank = (*_PREFERENCE, form.format).index(form.format)
    return rank, form.format, form.architecture not in ("", "amd64"), form
