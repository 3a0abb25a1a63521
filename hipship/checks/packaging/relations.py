"""What the packages require and provide."""

import re
from collections.abc import Iterator

from hipship.checks.binaries import symbols
from hipship.checks.check import Check, NotApplicable
from hipship.checks.preexisting import without_versions
from hipship.checks.side import AuditSide
from hipship.findings import (
    Finding,
    Heading,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory, Package

# What rpm adds for its own use.
_BOOKKEEPING = re.compile(r"(?:rpmlib|rtld|config|debuginfo)\(")
_DEBUG_PACKAGE = re.compile(r"-(?:debuginfo|debugsource|dbgsym)[\d.]*$")
_ARCHITECTURE = re.compile(r"\((?:x86|aarch|ppc|s390|riscv)-\d+\)$")


PROVIDES_CHANGED = Kind(
    id="provides-changed",
    title="Changed Provides",
    noun="lost Provides entry",
    remedy="Provide it again.",
    changelog=Heading.CHANGED,
    plural="lost Provides entries",
)
REQUIRES_CHANGED = Kind(
    id="requires-changed",
    title="Changed Requires",
    noun="changed requirement",
    remedy="Check that every supported system has it.",
    changelog=Heading.CHANGED,
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if {package.format for side in (old, new) for package in side.packages} not in ({"rpm"}, {"deb"}):
        raise NotApplicable("needs RPMs on both sides, or DEBs on both")
    required, now_required = _required(old), _required(new)
    for key in sorted(now_required.keys() - required.keys()):
        name, package = now_required[key]
        yield REQUIRES_CHANGED.finding(
            Severity.WARNING,
            name,
            f"Now required by {package}.",
        )
    for key in sorted(required.keys() - now_required.keys()):
        name, package = required[key]
        yield REQUIRES_CHANGED.finding(Severity.INFO, name, f"No longer required by {package}.", remedy="")
    provided, now_provided = _provided(old), _provided(new)
    for key in sorted(provided.keys() - now_provided.keys() - _names(new)):
        name, package = provided[key]
        cause = symbols.SONAME_CHANGED.id_of(name.partition("(")[0])
        yield PROVIDES_CHANGED.finding(  # rpm derives those with parentheses from files, whose loss other checks judge.
            Severity.WARNING if "(" in key or ".so" in key else Severity.BREAK,
            name,
            f"No longer provided by {package}: packages that require it no longer install.",
            caused_by=cause if cause in symbols.CHECK.findings(old, new) else None,
        )
    for key in sorted(now_provided.keys() - provided.keys() - _names(old)):
        name, package = now_provided[key]
        yield PROVIDES_CHANGED.finding(Severity.INFO, name, f"Now provided by {package}.", remedy="")


def _key(name: str) -> str:
    """A package's name may carry the release, as in rocblas6.4.3. The numbers of a SONAME do matter."""
    return name if ".so" in name else without_versions(_ARCHITECTURE.sub("", name))


def _names(inventory: Inventory) -> set[str]:
    return {_key(package.name) for package in inventory.packages}


def _without_debug_packages(inventory: Inventory) -> list[Package]:
    """Tools write what those require and provide, and a side may be given with or without them."""
    return [package for package in inventory.packages if not _DEBUG_PACKAGE.search(package.name)]


def _provided(inventory: Inventory) -> dict[str, tuple[str, str]]:
    """Beyond the packages' own names, each with its spelling and its package."""
    own = _names(inventory)
    return {
        _key(name): (name, package.name)
        for package in _without_debug_packages(inventory)
        for name in package.provides
        if _key(name) not in own and not _BOOKKEEPING.match(name)
    }


def _required(inventory: Inventory) -> dict[str, tuple[str, str]]:
    """From outside the set."""
    inside = _names(inventory) | _provided(inventory).keys()
    return {
        _key(name): (name, package.name)
        for package in _without_debug_packages(inventory)
        for name in package.requires
        if _key(name) not in inside and name not in inventory.entries and not _BOOKKEEPING.match(name)
    }


CHECK = Check(
    "package-relations", Depth.FILES, run, kinds=(PROVIDES_CHANGED, REQUIRES_CHANGED), reads_packaging=True
)
