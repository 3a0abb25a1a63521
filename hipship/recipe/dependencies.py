"""The requirements that a recipe adds to its packages, drops and renames."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hipship.recipe import Dependencies

_NAMES = {
    # A package, a file, or what a package provides, as pkgconfig(zlib) or libz.so.1()(64bit).
    "rpm": r"[A-Za-z0-9_/][A-Za-z0-9_.+/-]*(?:\([A-Za-z0-9_.+:/-]*\))*",
    "deb": r"[a-z0-9][a-z0-9.+-]+(?::[a-z0-9-]+)?",
}
_VERSIONS = {
    "rpm": r"(?:[0-9]+:)?[A-Za-z0-9][A-Za-z0-9_.+~^]*(?:-[A-Za-z0-9_.+~^]+)?",
    "deb": r"(?:[0-9]+:)?[0-9][A-Za-z0-9.+~-]*(?<!-)",
}
_FORMS = {
    "rpm": "NAME or NAME >= VERSION",
    "deb": "NAME, NAME (>= VERSION) or NAME | OTHER, with names in lower case",
}
_RELATION = re.compile(r"\s*([^\s<>=]+?)\s*(?:(\()?\s*(<<|>>|[<>]=?|=)\s*([^\s()]+)\s*(?(2)\)))?\s*")
# A name or a version can hold a colon too, but no space after it.
_SCOPE = re.compile(r"\s*([A-Za-z0-9_.+*?!\[\]-]+):\s+(.*)")


class Relation(NamedTuple):
    name: str
    operator: str = ""
    """As rpm writes it."""
    version: str = ""


# Any one of them will do.
Requirement = tuple[Relation, ...]


class Addition(NamedTuple):
    packages: str | None
    """A pattern for their names. None: the main package."""
    requirements: tuple[Requirement, ...]


def split_requirement(text: str) -> Requirement:
    """In either format's spelling. What has another form is kept whole, as a name."""
    matches = ((each, _RELATION.fullmatch(each)) for each in text.split("|"))
    return tuple(
        Relation(found[1], re.sub(r"(.)\1", r"\1", found[3] or ""), found[4] or "")
        if found
        else Relation(each.strip())
        for each, found in matches
    )


def spell(requirement: Requirement, package_format: str) -> str:
    if package_format == "rpm":
        return " ".join(filter(None, requirement[0]))
    strict = {"<": "<<", ">": ">>"}
    return " | ".join(
        f"{name} ({strict.get(operator, operator)} {version})" if operator else name
        for name, operator, version in requirement
    )


def parse_addition(entry: str) -> Addition:
    scoped = _SCOPE.fullmatch(entry)
    listed = scoped[2] if scoped else entry
    return Addition(scoped[1] if scoped else None, tuple(map(split_requirement, listed.split(","))))


def dependency_faults(dependencies: Dependencies) -> Iterator[tuple[str, str]]:
    """Each with the key at fault."""
    for name, rules in dependencies:
        key, forms = f"dependencies.{name}", _FORMS[name]
        for entry in rules.add:
            if not (
                entry.isprintable()
                and all(_is_valid(one, name) for one in parse_addition(entry).requirements)
            ):
                advice = "For other packages than the main one, start with a pattern, as in `*-devel: NAME`."
                yield f"{key}.add", f"{entry!r} is not a requirement. Write {forms}. {advice}"
        for field, patterns in (("drop", rules.drop), ("rename", rules.rename)):
            for pattern in patterns:
                if not (pattern.isprintable() and re.fullmatch(r"[^\s,|<>=]+", pattern)):
                    yield f"{key}.{field}", f"{pattern!r} is not one name or pattern, such as libfoo.so.*."
        for replacement in rules.rename.values():
            if not (replacement.isprintable() and _is_valid(split_requirement(replacement), name)):
                yield f"{key}.rename", f"{replacement!r} is not a requirement. Write {forms}."


def _is_valid(requirement: Requirement, package_format: str) -> bool:
    return (package_format == "deb" or len(requirement) == 1) and all(
        re.fullmatch(_NAMES[package_format], name)
        and (not operator or re.fullmatch(_VERSIONS[package_format], version))
        and ".." not in version
        for name, operator, version in requirement
    )
