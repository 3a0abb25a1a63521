"""Packages of one release that cannot be installed together."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hipship.checks.check import Check
from hipship.checks.preexisting import downgrade_preexisting, without_versions
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Fact,
    Finding,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.coinstallation import (
    Clash,
    clashes,
    is_declared,
    is_diverted,
    multi_arch_clashes,
    one_breaks_the_other,
)
from hipship.packages.inventory import Conflict
from hipship.text import count

_SHOWN = 5


class Owners(Evidence, frozen=True):
    """The two packages that ship the path."""

    packages: list[str]


class SharedPaths(Evidence, frozen=True):
    """The first few of the paths that the installer refuses."""

    paths: list[str]

    def explain(self) -> Iterator[Fact]:
        yield from (Fact("Both ship", path) for path in self.paths)


FILE_CONFLICT = Kind(
    id="file-conflict",
    title="Conflicts between packages",
    noun="file conflict",
    remedy="Ship it in one package.",
    evidence=(Owners,),
)
PACKAGE_CONFLICT = Kind(
    id="package-conflict",
    title="Packages that cannot be installed together",
    noun="undeclared conflict",
    remedy="Ship each path in one package, or declare Conflicts.",
    evidence=(Owners, SharedPaths),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    yield from _different_files(old, new)
    known, told = (
        {_key(clash) for clash in clashes(old)},
        {(each.path, each.packages) for each in new.conflicts},
    )
    for first, second, paths in clashes(new):
        if paths := [path for path in paths if (path, (first.origin, second.origin)) not in told]:
            clash = Clash(first, second, paths)
            finding = _finding(clash, [first.name, second.name], _why_refused(clash))
            if one_breaks_the_other(first, second):
                finding = replace(
                    finding, severity=Severity.WARNING, remedy="Declare Replaces beside Breaks."
                )
            yield _against(old, finding, clash, known)


def between_architectures(old: Iterable[Inventory], new: Iterable[Inventory]) -> Iterator[Finding]:
    """For the audit to give, since a check sees only one variant of each release."""
    old = list(old)
    known = set(map(_key, multi_arch_clashes([package for side in old for package in side.packages])))
    control = next((side for side in old if side.packages and side.packages[0].format == "deb"), old[0])
    for clash in multi_arch_clashes([package for side in new for package in side.packages]):
        names = [f"{package.name}:{package.architecture}" for package in (clash.first, clash.second)]
        finding = _finding(clash, names, "with different content, which dpkg refuses under Multi-Arch: same")
        finding = replace(
            finding, remedy="Move what differs to an architecture's folder, or drop Multi-Arch."
        )
        yield _against(control, finding, clash, known)


def _why_refused(clash: Clash) -> str:
    if clash.first.format == "deb":
        return "and no Conflicts or Replaces covers it, so dpkg refuses the second"
    return "with another mode, owner or content, and no Conflicts covers it, so rpm refuses the second"


def _key(clash: Clash) -> str:
    """The same for the next release's pair, whose names may carry another version."""
    first, second = clash.first, clash.second
    pair = (each.architecture if first.name == second.name else each.name for each in (first, second))
    name = first.name if first.name == second.name else ""
    return without_versions(" ".join([first.format, name, *sorted(pair)]))


def _finding(clash: Clash, names: list[str], why: str) -> Finding:
    return PACKAGE_CONFLICT.finding(
        Severity.BREAK,
        " and ".join(sorted(names)),
        f"They share {count(len(clash.paths), 'path')}, {why}.",
        Owners([clash.first.origin, clash.second.origin]),
        SharedPaths(sorted(clash.paths)[:_SHOWN]),
        id=PACKAGE_CONFLICT.id_of(_key(clash)),
    )


def _against(old: Inventory, finding: Finding, clash: Clash, known: set[str]) -> Finding:
    """Only packages of the same format can show that the conflict is new."""
    if not any(package.install_rules and package.format == clash.first.format for package in old.packages):
        return replace(finding, severity=Severity.WARNING)
    return downgrade_preexisting(old, finding, _key(clash) in known)


def _undeclared(inventory: Inventory) -> list[Conflict]:
    packages = {package.origin: package for package in inventory.packages}
    pairs = {conflict.packages for conflict in inventory.conflicts}
    declared = {pair for pair in pairs if is_declared(packages[pair[0]], packages[pair[1]])}
    return [
        each
        for each in inventory.conflicts
        if each.packages not in declared
        and not is_diverted(packages[each.packages[0]], packages[each.packages[1]], each.path)
    ]


def _different_files(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    known = {old.layout.portable(conflict.path) for conflict in _undeclared(old)}
    for conflict in _undeclared(new):
        subject = new.layout.portable(conflict.path)
        first, second = conflict.packages
        if subject not in known:
            severity, ending = Severity.BREAK, "."
        elif new.options.baseline_failed:  # this is the one fault that fails a first build
            severity, ending = Severity.BREAK, ". The baseline had this too, and did not pass."
        else:
            severity, ending = Severity.WARNING, ", as before."
        yield FILE_CONFLICT.finding(
            severity,
            subject,
            f"{first} and {second} both ship it, with different content{ending}",
            Owners([first, second]),
        )


CHECK = Check(
    "package-conflicts",
    Depth.FILES,
    run,
    kinds=(FILE_CONFLICT, PACKAGE_CONFLICT),
    needs_old=False,
    reads_packaging=True,
)
