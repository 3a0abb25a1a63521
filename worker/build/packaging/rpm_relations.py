"""Read what rpmbuild made RPMs require and provide, and work out what a second run must state.

rpmbuild finds requirements while it runs, so only a finished package says what a recipe's rules apply to.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.recipe.dependencies import Relation, Requirement, spell
from worker.build.commands import Runner
from worker.build.model import Plan
from worker.build.packaging.contents import LIBRARY_NAME, Contents, match_staged
from worker.build.packaging.requirements import Requirements
from worker.build.packaging.staging import StagedFile
from worker.build.packaging.suppliers import rpm_capability

SCRIPTS = ("pre", "post", "preun", "postun")

_QUERY = (
    r"package\t%{NAME}\t%{EVR}\t%{ARCH}\n"
    r"credit\tLicense\t%{LICENSE}\n%|VENDOR?{credit\tVendor\t%{VENDOR}\n}|"
    r"[requires\t%{REQUIREFLAGS:deptype}\t%{REQUIRENAME}\t%{REQUIREFLAGS:depflags}\t%{REQUIREVERSION}\t.\n]"
    r"[provides\t%{PROVIDEFLAGS:deptype}\t%{PROVIDENAME}\t%{PROVIDEFLAGS:depflags}\t%{PROVIDEVERSION}\t.\n]"
    r"[file\t%{FILENAMES}\n]"
)


@dataclass(frozen=True)
class Rpm:
    contents: Contents
    requires: Mapping[str, Sequence[Requirement]]
    """By rpm's word for where each came from: manual, auto, or a script such as post."""
    provides: Mapping[str, Sequence[Requirement]]


@dataclass(frozen=True)
class Relations:
    tags: Mapping[str, Mapping[str, str]]
    """By package, then by tag, such as Requires(post): the values, as a spec has them."""
    exclusion: str
    """A line of a spec that keeps out the automatic requirements that were dropped or renamed."""
    differ: bool
    """From those of the packages that were read."""


def read_rpms(paths: Sequence[Path], staged: Sequence[StagedFile], plan: Plan, runner: Runner) -> list[Rpm]:
    rows: list[defaultdict[str, list[list[str]]]] = []
    for line in runner.lines([plan.root.require("rpm"), "-qp", "--qf", _QUERY, *paths], quiet=True):
        kind, *fields = line.split("\t")
        if kind == "package":
            rows.append(defaultdict(list))
        if rows:
            rows[-1][kind].append(fields)
    rpms = []
    for path, found in zip(paths, rows, strict=True):
        name, version, architecture = found["package"][0]
        files = match_staged((fields[0] for fields in found["file"]), staged)
        credits = {tag: " ".join(words) for tag, *words in found["credit"]}
        contents = Contents(path, name, version, architecture, files, credits)
        rpms.append(Rpm(contents, _by_origin(found["requires"]), _by_origin(found["provides"])))
    return rpms


def settle_relations(rpms: Sequence[Rpm], project: str, plan: Plan, runner: Runner) -> Relations:
    requirements = Requirements("rpm", [rpm.contents for rpm in rpms], project, plan, runner.note)
    tags = {}
    excluded: set[str] = set()
    differ = False
    for rpm in rpms:
        automatic = rpm.requires["auto"]
        wanted = requirements.of(rpm.contents, [*rpm.requires["manual"], *automatic])
        excluded |= {one[0].name for one in automatic if one not in wanted}
        provided = {*rpm.provides["manual"], *rpm.provides["auto"]}
        unprovided = [one for one in _capabilities(rpm.contents) if one not in provided]
        stated = {
            "Requires": [one for one in wanted if one not in automatic],
            **{f"Requires({script})": requirements.rewritten(rpm.requires[script]) for script in SCRIPTS},
            "Provides": [*rpm.provides["manual"], *unprovided],
        }
        tags[rpm.contents.name] = {tag: _listed(values) for tag, values in stated.items() if values}
        differ |= bool(unprovided) or set(wanted) != {*rpm.requires["manual"], *automatic}
    requirements.note_unused()
    return Relations(tags, _exclusion(excluded), differ)


def _by_origin(rows: Iterable[Sequence[str]]) -> Mapping[str, Sequence[Requirement]]:
    found = defaultdict(list)
    for origins, name, operator, version, *_ in rows:
        # rpm adds the interpreter of a script itself.
        for origin in origins.split(",") if "interp" not in origins else ():
            found[origin].append((Relation(name, operator.strip(), version),))
    return found


def _capabilities(package: Contents) -> list[Requirement]:
    """What rpmbuild would make it provide. rocm-cmake turns that off."""
    return [
        (Relation(rpm_capability(soname, version)),)
        for soname, library in sorted(package.sonames.items())
        for version in ("", *filter(LIBRARY_NAME.fullmatch, library.versions))
    ]


def _listed(requirements: Iterable[Requirement]) -> str:
    return ", ".join(spell(one, "rpm") for one in requirements).replace("%", "%%")


def _exclusion(names: set[str]) -> str:
    """With no backslash, since versions of rpm differ in how many of them a macro eats."""
    if not names:
        return ""
    literal = (
        re.sub(r"[^\w/:-]", lambda one: f"[{one[0]}]" if one[0] in "().+" else ".", name) for name in names
    )
    theirs = "%{?__requires_exclude:%{__requires_exclude}|}"
    return f"%global __requires_exclude {theirs}^({'|'.join(sorted(literal))})( .*)?$"
