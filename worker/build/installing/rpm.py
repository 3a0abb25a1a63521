"""Installs RPMs with rpm, and asks it which of their requirements are not met."""

import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from worker.build.installing.system_files import find_without_database
from worker.build.installing.trial import (
    Answer,
    Findings,
    Trial,
    of_a_dependency,
    of_the_build,
    of_the_system,
)
from worker.build.model import Requirement

_DATABASES = ("/usr/lib/sysimage/rpm", "/var/lib/rpm")
_DATABASE_FILES = ("rpmdb.sqlite", "Packages.db", "Packages")
# Each command has a /tmp of its own.
_EMPTY_DATABASE = ("--dbpath", "/tmp/rpm")
# The packages are signed when they are released.
_NO_CODE = ("--nosignature", "--noscripts", "--notriggers", "--noplugins")
# It reads no payload, and does not mind that the sandbox's /usr has no room.
_TEST = ("--test", "--nodigest", "--ignoresize", *_NO_CODE)
_QUERY = r"P %{NAME} %{EVR} %{NEVRA}\n[O %{PROVIDENAME}\n][O %{FILENAMES}\n][R %{REQUIRENEVRS}\n]"
_PROBLEM = re.compile(r"\t(.+) (is needed by|conflicts with|is obsoleted by) (\S+)")
_SHARED_FILE = re.compile(r"\tfile .+ conflicts between attempted installs of (\S+) and (\S+)")
# A name in a requirement, which may be rich: (a >= 1 or b(x86-64)).
_NAME = re.compile(r"(?:[<=>] \S+)|((?:[^\s()<=>]|(?<=[^\s(])\([^\s()]*\))+)")


@dataclass(frozen=True)
class _Package:
    name: str
    version: str
    full_name: str
    offers: set[str] = field(default_factory=set)
    """What it provides, and its paths."""
    needs: list[str] = field(default_factory=list)


def install_rpms(packages: Sequence[Path], trial: Trial) -> Findings:
    rpm = trial.program("rpm")
    listed = trial.run(rpm, *_EMPTY_DATABASE, "-qp", "--nosignature", "--qf", _QUERY, *packages)
    if not listed.succeeded:
        return Findings(refusals=[line for line in listed.lines if line[:2] not in ("P ", "O ", "R ")])
    own = _read_packages(listed)
    names = {package.full_name: package.name for package in own}

    tested = trial.run(rpm, *_EMPTY_DATABASE, "-i", *_TEST, *packages)
    # rpm passes over a package that another of the set obsoletes, and so over what it needs.
    unmet = _unmet(tested, names) | {
        (package.name, needs)
        for package in own
        for needs in package.needs
        if not needs.startswith(("(", "rpmlib(")) and not any(_offering(needs, own))
    }
    conflicts = {
        frozenset((names[found[3]], other.name))
        for found in filter(None, map(_PROBLEM.fullmatch, tested.lines))
        if found[2] != "is needed by" and found[3] in names
        for other in _offering(found[1], own)
        if other.name != names[found[3]]
    }
    outside = _met_by_dependencies(unmet, packages, names, trial)
    outside |= _met_by_the_system(unmet - outside.keys(), packages, names, trial)
    requirements = [
        Requirement(
            package.name,
            needs,
            outside.get((package.name, needs))
            if (package.name, needs) in unmet
            else _own_provider(needs, own),
        )
        for package in own
        for needs in package.needs
        if (package.name, needs) in unmet or not needs.startswith("rpmlib(")
    ]
    return Findings(requirements, _install(packages, names, conflicts, trial), conflicts)


def _install(
    packages: Sequence[Path], names: dict[str, str], declared: Collection[frozenset[str]], trial: Trial
) -> list[str]:
    """Returns what rpm refuses. Its --root needs chroot, which the sandbox forbids, so the files are relocated."""
    trial.target.mkdir()
    place = ("--badreloc", "--relocate", f"/={trial.target}")
    command = (trial.program("rpm"), *_EMPTY_DATABASE, "-i", "--nodeps", "--nocaps", *_NO_CODE, *place)
    answer = trial.run(*command, *packages)
    shared = [found for line in answer.lines if (found := _SHARED_FILE.fullmatch(line))]
    undeclared = [found[0] for found in shared if frozenset(map(names.get, found.groups())) not in declared]
    if shared and not undeclared:
        answer = trial.run(*command, "--replacefiles", *packages)
    if answer.succeeded:
        return []
    # Debian's rpm starts every install with advice, as "rpm: ...".
    said = undeclared or [line for line in answer.lines if not line.startswith(("rpm: ", "warning: "))]
    return [line.strip().replace(str(trial.runner.inside(trial.target)), "") for line in said or answer.lines]


def _met_by_dependencies(
    unmet: Collection[tuple[str, str]], packages: Sequence[Path], names: dict[str, str], trial: Trial
) -> dict[tuple[str, str], str]:
    """By package and requirement. The sandbox shows no file of theirs, so those that may serve are copied in."""
    wanted = {name for _, needs in unmet for name in _names_in(needs)}
    copies = [
        shutil.copyfile(file, trial.folder / f"dependency-{number}.rpm")
        for number, (file, package) in enumerate(trial.dependencies.items())
        if wanted.intersection((package.name, *package.provides, *(entry.path for entry in package.entries)))
    ]
    if not copies:
        return {}
    rpm = (trial.program("rpm"), *_EMPTY_DATABASE)
    theirs = _read_packages(trial.run(*rpm, "-qp", "--nosignature", "--qf", _QUERY, *copies))
    still_unmet = _unmet(trial.run(*rpm, "-i", *_TEST, *packages, *copies), names)
    return {
        (name, needs): of_a_dependency(provider.name, provider.version)
        for name, needs in set(unmet) - still_unmet
        if (provider := next(_offering(needs, theirs), None))
    }


def _met_by_the_system(
    unmet: Collection[tuple[str, str]], packages: Sequence[Path], names: dict[str, str], trial: Trial
) -> dict[tuple[str, str], str]:
    """By package and requirement. The set replaces the system's packages of the same names, so those meet nothing."""
    if not unmet:
        return {}
    wanted, replaced = {needs for _, needs in unmet}, set(names.values())
    installed = []
    if database := _copy_database(trial):
        rpm = (trial.program("rpm"), "--dbpath", database)
        asked = sorted({"/bin/sh", *(name for needs in wanted for name in _names_in(needs))})
        installed = _read_packages(trial.run(*rpm, "-q", "--qf", _QUERY, "--whatprovides", "--", *asked))
    # Other distributions can have a database too, which knows nothing of their own files.
    if not any(package.offers & {"/bin/sh", "/usr/bin/sh"} for package in installed):
        found = find_without_database(wanted, replaced, trial.system)
        return {(name, needs): of_the_system(found[needs]) for name, needs in unmet if needs in found}
    still_unmet = _unmet(trial.run(*rpm, "-U", "--force", *_TEST, *packages), names)
    kept = [package for package in installed if package.name not in replaced]
    return {
        (name, needs): of_the_system(f"{provider.name} {provider.version}")
        for name, needs in set(unmet) - still_unmet
        if (provider := next(_offering(needs, kept), None))
    }


def _copy_database(trial: Trial) -> Path | None:
    """rpm writes beside a database even to read it, and the sandbox shows the system read-only."""
    for place in _DATABASES:
        if any(trial.system.locate(Path(place, name)).is_file() for name in _DATABASE_FILES):
            copy = trial.folder / "system"
            copy.mkdir()
            for name in (path.name for path in trial.system.locate(place).iterdir()):
                file = trial.system.locate(Path(place, name))
                if file.is_file() and not name.startswith((".", "__db.")):  # Those are locks.
                    shutil.copyfile(file, copy / name)
            return copy
    return None


def _read_packages(answer: Answer) -> list[_Package]:
    packages = []
    for line in answer.lines:
        kind, _, text = line.partition(" ")
        if kind == "P" and text.count(" ") == 2:
            name, version, full_name = text.split(" ")
            packages.append(_Package(name, version, full_name))
        elif kind == "O" and packages:
            packages[-1].offers.add(text)
        elif kind == "R" and packages:
            packages[-1].needs.append(text)
    return packages


def _unmet(answer: Answer, names: dict[str, str]) -> set[tuple[str, str]]:
    """Each as a package and what it needs."""
    problems = filter(None, map(_PROBLEM.fullmatch, answer.lines))
    return {
        (names[found[3]], found[1]) for found in problems if found[2] == "is needed by" and found[3] in names
    }


def _names_in(needs: str) -> list[str]:
    return list(filter(None, _NAME.findall(needs))) if needs.startswith("(") else needs.split()[:1]


def _offering(needs: str, packages: Sequence[_Package]) -> Iterator[_Package]:
    """By name alone. It is for rpm to compare the versions."""
    return (package for name in _names_in(needs) for package in packages if name in package.offers)


def _own_provider(needs: str, own: Sequence[_Package]) -> str:
    """Of a requirement that rpm found met. A conditional one may need no package."""
    return of_the_build(next((package.name for package in _offering(needs, own)), "packages"))
