"""Finds builds by what people call them: a label, a project and a label, or a number."""

import re
from collections.abc import Mapping, Sequence

from sqlalchemy import and_, or_
from sqlmodel import Session, col, select

from hipship.errors import InputError
from hipship.service.builds import get_build
from hipship.store.errors import NotFoundError
from hipship.store.escaping import storable
from hipship.store.tables import Build, Project, Status

MAX_CHOICES = 20

_NUMBER = re.compile(r"(?P<mark>#|[Bb]uild #?)?(?P<id>[0-9]{1,18})(?P<rest>\s.*)?")


class AmbiguousLabelError(InputError):
    """`choices` has the builds that each ambiguous side could mean, newest first."""

    def __init__(self, names: Mapping[str, int | str], choices: Mapping[str, Sequence[Build]]) -> None:
        self.choices = {side: found[:MAX_CHOICES] for side, found in choices.items()}
        self.summary = " ".join(
            f"The {side} label, {names[side]!r}, could be any of {len(found)} builds."
            for side, found in choices.items()
        )
        listed = dict.fromkeys(
            f"{describe(build)} (line {build.line})" for found in self.choices.values() for build in found
        )
        super().__init__(f"{self.summary} Give its number: {', '.join(listed)}.")


def describe(build: Build) -> str:
    """A name that is never ambiguous."""
    return f"#{build.id} {build.project.name} {build.label}"


def find_pair(session: Session, old: int | str, new: int | str, *, within: Project | None) -> tuple[int, int]:
    """The ids of a comparison's builds. Labels are looked for `within` a token's project, if it has one."""
    names = {"old": old, "new": new}
    found = {side: _candidates(session, side, name, within) for side, name in names.items()}
    # Projects often share labels, and two builds that are compared are nearly always of one project.
    shared = {build.project_id for build in found["old"]} & {build.project_id for build in found["new"]}
    if shared:
        found = {side: [each for each in found[side] if each.project_id in shared] for side in found}
    if choices := {side: candidates for side, candidates in found.items() if len(candidates) > 1}:
        raise AmbiguousLabelError(names, choices)
    return found["old"][0].id, found["new"][0].id


def _candidates(session: Session, side: str, name: int | str, within: Project | None) -> Sequence[Build]:
    """A number is a label only where no build has it as its id, so that it never changes to another build's."""
    if isinstance(name, int):
        return [get_build(session, name)]
    name = name.strip()
    number = _NUMBER.fullmatch(name)
    if number and (number["mark"] == "#" or not (number["mark"] or number["rest"])):
        try:
            return [get_build(session, int(number["id"]))]
        except NotFoundError:
            pass
    if labelled := _labelled(session, storable(name), within):
        return labelled
    if number:
        return [get_build(session, int(number["id"]))]
    raise InputError(
        f"No build has the label {name!r}. Give the {side} build by its label, or by its number, such as #12."
    )


def _labelled(session: Session, name: str, within: Project | None) -> Sequence[Build]:
    project, _, label = name.partition(" ")
    in_project = and_(col(Build.project).has(col(Project.name) == project), col(Build.label) == label)
    query = select(Build).where(or_(col(Build.label) == name, in_project)).order_by(col(Build.id).desc())
    found = session.exec(query.where(Build.project_id == within.id) if within else query).all()
    # A retry has the label of the build that failed, which has nothing to compare.
    return [build for build in found if build.status not in (Status.FAILED, Status.CANCELLED)] or found[:1]
