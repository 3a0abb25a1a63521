"""The builds of other projects that a build is compiled against."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from hipship.errors import InputError
from hipship.options import AuditOptions, Depth
from hipship.service.baselines import find_release, is_newer
from hipship.service.builds import get_build, why_no_packages
from hipship.service.builds.packages import fetch_packages
from hipship.service.project_graph import check_depends_on
from hipship.service.projects import get_project, list_projects
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.tables import Build, BuildDependency, Origin

_FIELD = "depends_on"


def needed_projects(build: Build) -> tuple[str, ...]:
    """An upload has no recipe of its own."""
    return (build.recipe or build.project.recipe).depends_on


def list_dependencies(session: Session, build: Build) -> Sequence[Build]:
    """As they were chosen when it was queued, with those that they need."""
    query = select(Build).join(BuildDependency, col(BuildDependency.dependency_id) == Build.id)
    return session.exec(query.where(BuildDependency.build_id == build.id).order_by(col(Build.id))).all()


def choose_dependencies(
    session: Session, build: Build, named_ids: Sequence[int], retry_of: Build | None
) -> None:
    """Of each project: the named build, else the candidate that a named one was built against, else the release."""
    check_depends_on(session, build.project.name, needed_projects(build))
    named: dict[str, Build] = {}
    for each in (get_build(session, build_id) for build_id in named_ids):
        if named.setdefault(each.project.name, each) is not each:
            raise InputError(f"{_FIELD}: Name one build of {each.project.name!r}, not two.", field=_FIELD)
    if retry_of:
        preferred = {each.project.name: each for each in list_dependencies(session, retry_of)}
    else:
        preferred = _candidates_behind(session, named) | named
    chosen = _resolve(session, build, preferred)
    for name in named.keys() - chosen.keys():
        raise InputError(
            f"{_FIELD}: Build {named[name].id} is of {name!r}, which this recipe does not depend on.",
            field=_FIELD,
        )
    for name, dependency in chosen.items():
        if dependency is None:
            raise ConflictError(
                f"{_FIELD}: {name!r} has no release. Release it, or name one of its builds.", field=_FIELD
            )
        if reason := why_no_packages(dependency):
            raise ConflictError(f"{_FIELD}: {reason}", field=_FIELD)
        session.add(BuildDependency(build_id=build.id, dependency_id=dependency.id))


def _candidates_behind(session: Session, named: dict[str, Build]) -> dict[str, Build]:
    found: dict[str, Build] = {}
    for each in (behind for build in named.values() for behind in list_dependencies(session, build)):
        name = each.project.name
        if not each.released_at and name not in named and found.setdefault(name, each) is not each:
            raise InputError(
                f"{_FIELD}: The named builds were built against builds {found[name].id} and {each.id} "
                f"of {name!r}. Name the one to use.",
                field=_FIELD,
            )
    return found


def _resolve(session: Session, build: Build, preferred: dict[str, Build]) -> dict[str, Build | None]:
    chosen: dict[str, Build | None] = {}
    pending = list(needed_projects(build))
    for name in pending:
        # An old release may have depended on this very project.
        if name not in chosen and name != build.project.name:
            chosen[name] = found = preferred.get(name) or find_release(
                session, get_project(session, name), build.line
            )
            pending += needed_projects(found) if found else ()
    return chosen


def why_dependency_is_unreleased(
    session: Session, build: Build, together: Collection[int] = ()
) -> str | None:
    """No audit compares that build with the one that users would get in its place."""
    for each in list_dependencies(session, build):
        if not each.released_at and each.id not in together:
            return (
                f"It was built against build {each.id} of {each.project.name}, which is not released. "
                "Release the two as a set, or build it again."
            )
    return None


def why_dependency_is_older(session: Session, libraries: Sequence[Build]) -> str | None:
    """A build may use whatever it was built against. No audit compares that with an older release."""
    present = {build.project_id: build for build in libraries}
    for build in libraries:
        for needed in list_dependencies(session, build):
            if (found := present.get(needed.project_id)) and is_newer(needed, found):
                name = build.project.name
                return (
                    f"Build {build.id} of {name} was built against {needed.project.name} {needed.label} "
                    f"(build {needed.id}, of the line {needed.line!r}), and the set would have the older "
                    f"{found.label} (build {found.id}). Build {name} again against build {found.id}, "
                    f"put build {needed.id} or a later one in the set, or drop {name}."
                )
    return None


def list_other_releases(session: Session, line: str, but: Collection[str]) -> dict[str, Build]:
    """What users of that line have of each project, by its name."""
    return {
        project.name: release
        for project in list_projects(session)
        if project.name not in but and (release := find_release(session, project, line))
    }


def list_dependents(session: Session, build: Build) -> list[Build]:
    """The releases that need its project, directly or through another. Only a set's audit checks them."""
    reached = [build.project.name]
    releases = list_other_releases(session, build.line, but=reached)
    for name in reached:
        reached += [
            other
            for other, each in releases.items()
            if name in needed_projects(each) and other not in reached
        ]
    return [release for name, release in releases.items() if name in reached]


def list_builds_in_use(session: Session) -> set[int]:
    """Those that an unpruned build was built against. It needs them to run, to be retried and to be audited."""
    user = aliased(Build)
    query = select(BuildDependency.dependency_id).join(user, col(user.id) == BuildDependency.build_id)
    return set(session.exec(query.where(col(user.pruned_at).is_(None))))


def fetch_dependencies(store: Store, build: Build, folder: Path) -> list[tuple[Build, Path]]:
    """Each with the folder of its packages. What an upload was built against is unknown, so it gets the releases."""
    with store.read() as session:
        if build.origin is Origin.BUILT:
            found = list_dependencies(session, build)
        else:
            found = list(filter(None, _resolve(session, session.get_one(Build, build.id), {}).values()))
    fetched = [(each, folder / each.project.name) for each in found]
    for each, place in fetched:
        folder.mkdir(exist_ok=True)
        fetch_packages(store, each, place)
    return fetched


def with_dependencies(store: Store, build: Build, folder: Path, options: AuditOptions) -> AuditOptions:
    """The options for the build's audit, with their headers ahead of the project's other compile dependencies."""
    if options.depth is not Depth.COMPILE:
        return options
    fetched = (place for _, place in fetch_dependencies(store, build, folder))
    return replace(
        options, setup=replace(options.setup, dependencies=(*fetched, *options.setup.dependencies))
    )
