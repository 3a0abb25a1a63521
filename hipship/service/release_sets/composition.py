"""Which libraries a set has, and what each is compared with.

Users keep what a request leaves out. So a set also carries the present release of each project that the last set
had, that one of its libraries depends on, or that depends on one of them.
"""

from collections.abc import Collection, Sequence

from sqlmodel import Session

from hipship.service.baselines import Baselines, Place
from hipship.service.builds.dependencies import list_other_releases, needed_projects
from hipship.service.release_sets import find_last_set
from hipship.store.tables import Build

# The build that users would get, and the one that they have.
Pair = tuple[Build, Build | None]


def compose(session: Session, members: Sequence[Build], line: str, dropped: Collection[str]) -> list[Pair]:
    last_set = find_last_set(session, line)
    last = {each.build.project.name: each.build for each in last_set.libraries} if last_set else {}
    chosen = {build.project.name: build for build in members}
    releases = list_other_releases(session, line, but=(*chosen, *dropped))
    while carried := _related(releases, chosen, last):
        chosen |= {name: releases.pop(name) for name in carried}
    return [(build, last.get(name) or find_shipped(session, build)) for name, build in sorted(chosen.items())]


def _related(releases: dict[str, Build], chosen: dict[str, Build], last: Collection[str]) -> list[str]:
    needed = {name for build in chosen.values() for name in needed_projects(build)}
    return [
        name
        for name, release in releases.items()
        if name in last or name in needed or chosen.keys() & needed_projects(release)
    ]


def find_shipped(session: Session, build: Build) -> Build | None:
    """The release that users of its own project have now."""
    if build.released_at:
        return build
    shipped = Baselines(session, build.project_id).shipped(Place.of(build))
    return session.get_one(Build, shipped[0]) if shipped else None
