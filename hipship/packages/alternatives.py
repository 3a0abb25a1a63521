"""Packages that declare a conflict, as `foo-dev` and `foo-mpi-dev` do. A user has only one of them.

Read together, one would supply what the other lost.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipship.packages.coinstallation import exclude_each_other
from hipship.packages.entries import FileType, Package
from hipship.packages.layout import is_byproduct
from hipship.packages.variants import Group, Variant

_VERSION = re.compile(r"\d+(?:\.\d+)+")
_DOCUMENTS = re.compile(r"/share/(?:doc|licenses|lintian)/")  # each package has its own


def with_alternatives(variants: Sequence[Variant], earlier: Sequence[Variant] | None = None) -> list[Variant]:
    """The variants, and one more for each package whose rivals ship what it does not.

    `earlier` are those of the release before. A package that they lack has no users who could lose anything.
    """
    known = {_name(package) for variant in earlier or variants for package in variant.packages}
    return [
        *variants,
        *(
            Variant(tuple(chosen if each is group else each for each in variant.groups))
            for variant in variants
            for group in variant.groups
            for chosen in _choices(group, known)
        ),
    ]


def _choices(group: Group, known: set[str]) -> Iterator[Group]:
    declaring = [each for each in group.packages if each.install_rules and each.install_rules.conflicts]
    for package in group.packages if declaring else ():
        others = group.packages if package.install_rules and package.install_rules.conflicts else declaring
        rivals = [other for other in others if exclude_each_other(package, other)]
        if _name(package) in known and any(not _files(rival) <= _files(package) for rival in rivals):
            yield replace(
                group,
                form=group.form._replace(flavour=f"{group.form} with {_name(package)}"),
                packages=[each for each in group.packages if all(each is not rival for rival in rivals)],
            )


def _name(package: Package) -> str:
    return _VERSION.sub("*", package.name)


def _files(package: Package) -> set[tuple[str, str | None]]:
    return {
        (entry.path, entry.link or entry.digest)
        for entry in package.entries
        if entry.type is not FileType.DIR and not (is_byproduct(entry.path) or _DOCUMENTS.search(entry.path))
    }
