"""Installs DEBs with dpkg: it unpacks them into an empty root, and then configures them."""

import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

from hipship.packages import Package
from hipship.recipe.dependencies import Relation, spell
from worker.build.installing.dpkg_database import DebPackage, installed_debs, names_in, read_packages
from worker.build.installing.trial import (
    Answer,
    Findings,
    Trial,
    of_a_dependency,
    of_the_build,
    of_the_system,
)
from worker.build.model import Requirement
from worker.build.untrusted import read_plain

_FIELDS = ("package", "version", "architecture", "multi-arch", "provides")
_NEEDS, _EXCLUSIONS = ("pre-depends", "depends"), ("conflicts", "breaks")
# dpkg has no option against scripts. It gets a package's control files from dpkg-deb, and this stands before that.
# Alternatives must be unpacked side by side for all to be checked, so what keeps them apart gets another name.
# The fields are kept here, since dpkg forgets a package once others have taken all its files.
_DPKG_DEB = """\
#!/bin/sh
[ "$1" = --control ] || exec {real} "$@"
set -e
{real} --field "$2" {fields} >>"$HOME/fields"
echo >>"$HOME/fields"
{real} "$@"
cd "$3"
rm -f preinst postinst prerm postrm
sed -i -E 's/^(Conflicts|Breaks):/Declared-&/I' control
"""
_FORCED = "--force-not-root,bad-path,unsafe-io,depends,overwrite"
_UNMET = re.compile(r" (\S+?)(?::\S+)? depends on (.+); however:")
_OVERWRITTEN = re.compile(r"trying to overwrite .*, which is also in package ([^\s:]+).*")
_UNPACKING = re.compile(r"Unpacking ([^\s:]+)")
_ERROR = re.compile(r"^dpkg(?:-deb)?: (?:error|unrecoverable).*(?:\n .*)*", re.MULTILINE)


def install_debs(packages: Sequence[Path], trial: Trial) -> Findings:
    dpkg, programs = _dpkg(trial.folder / "database", trial), trial.folder / "bin"
    (trial.folder / "database/status").touch()
    trial.target.mkdir()
    programs.mkdir()
    real, fields = shlex.quote(str(trial.program("dpkg-deb"))), " ".join((*_FIELDS, *_NEEDS, *_EXCLUSIONS))
    (programs / "dpkg-deb").write_text(_DPKG_DEB.format(real=real, fields=fields))
    (programs / "dpkg-deb").chmod(0o755)

    unpacked = trial.run(*dpkg, "--unpack", *packages, PATH=f"{programs}:{trial.runner.env['PATH']}")
    own = read_packages(read_plain(trial.folder / "fields", trial.runner.workdir) or "")
    conflicts = {
        frozenset((one.name, other.name))
        for one, other in permutations(own, 2)
        if any(map(other.satisfies, one.entries(*_EXCLUSIONS)))
    }
    refusals = [*_errors(unpacked), *_file_conflicts(unpacked, conflicts)]
    needs = [(package.name, entry) for package in own for entry in package.entries(*_NEEDS)]
    if not needs:
        return Findings((), refusals, conflicts)

    # The set replaces the system's packages of the same names, so those meet nothing.
    names = {name for _, entry in needs for name in names_in(entry)}
    siblings = list({each.name: _as_installed(each) for each in trial.dependencies.values()}.values())
    replaced = {package.name for package in (*own, *siblings)}
    system = [package for package in installed_debs(trial.system, names) if package.name not in replaced]
    records = [
        *(_record(package, "unpacked", *_NEEDS) for package in own),
        *(_record(package, "installed") for package in (*siblings, *system)),
    ]
    configured = _configure(records, trial)
    unmet = {found.groups() for line in configured.lines if (found := _UNMET.fullmatch(line))}
    requirements = [
        Requirement(name, entry, None if (name, entry) in unmet else _provider(entry, own, siblings, system))
        for name, entry in needs
    ]
    return Findings(requirements, [*refusals, *_errors(configured)], conflicts)


def _dpkg(database: Path, trial: Trial) -> tuple[str | Path, ...]:
    """The command, with a new database."""
    for folder in ("info", "updates"):
        (database / folder).mkdir(parents=True)
    places = (f"--instdir={trial.target}", f"--admindir={database}", "--log=/dev/null")
    # Container images tell dpkg to leave out documentation.
    return (trial.program("dpkg"), *places, _FORCED, "--path-include=*", "--abort-after=1000000")


def _configure(records: Sequence[str], trial: Trial) -> Answer:
    """This is when dpkg judges the requirements. A package's links may have led anywhere, so the folder is new."""
    database = Path(tempfile.mkdtemp(dir=trial.folder))
    (database / "status").write_text("\n".join(records), "utf-8")
    return trial.run(*_dpkg(database, trial), "--configure", "--pending")


def _record(package: DebPackage, state: str, *more: str) -> str:
    fields = {name: package.fields[name] for name in (*_FIELDS, *more) if name in package.fields}
    fields |= {"status": f"install ok {state}", "maintainer": "-", "description": "-"}
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def _as_installed(package: Package) -> DebPackage:
    provides = package.install_rules.provides if package.install_rules else ()
    fields = {
        "package": package.name,
        "version": package.version,
        "architecture": package.architecture or "all",
        "provides": ", ".join(spell((Relation(*each),), "deb") for each in provides),
    }
    return DebPackage({name: value for name, value in fields.items() if value})


def _provider(
    entry: str, own: Sequence[DebPackage], siblings: Sequence[DebPackage], system: Sequence[DebPackage]
) -> str | None:
    for package in own:
        if package.satisfies(entry):
            return of_the_build(package.name)
    for package in siblings:
        if package.satisfies(entry):
            return of_a_dependency(package.name, package.version)
    return next(
        (of_the_system(f"{each.name} {each.version}") for each in system if each.satisfies(entry)), None
    )


def _errors(answer: Answer) -> list[str]:
    if answer.succeeded:
        return []
    return [" ".join(error.split()) for error in _ERROR.findall("\n".join(answer.lines))] or answer.lines


def _file_conflicts(answer: Answer, declared: set[frozenset[str]]) -> Iterator[str]:
    """What dpkg would have refused, had it not been told to go on."""
    package = ""
    for line in answer.lines:
        if found := _UNPACKING.match(line):
            package = found[1]
        elif (found := _OVERWRITTEN.search(line)) and {package, found[1]} not in declared:
            yield f"{package}: {found[0]}"
