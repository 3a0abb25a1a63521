"""The gate's rule: what a build is compared with, whether that still stands, and what users have.

A build's baseline is the first of these that exists:

1. the build pinned for its line;
2. the line's last release;
3. the line's last build whose pass stands: its own baseline stands, and no changelog excused it;
4. the project's highest release at or below the build's version, else the baseline of `main`.

When nothing has passed, it is the project's first build, or the one with which the line was started afresh.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import union_all
from sqlmodel import Session, col, select

from hipship.findings import Verdict
from hipship.packages.release_names import read_identity
from hipship.store.rows import MAX_ID
from hipship.store.tables import DEFAULT_LINE, UNFINISHED, Audit, Build, Project, Status

_PASS_STANDS = (
    Audit.gates,
    Audit.verdict == Verdict.PASS.value,
    ~col(Audit.outdated),
    ~col(Audit.documented),
    col(Build.withdrawn_at).is_(None),
)


class Place(NamedTuple):
    """Where a build is in its project. With a line alone, it is that line's next build."""

    line: str
    id: int = MAX_ID
    version: str | None = None

    @classmethod
    def of(cls, build: Build) -> "Place":
        return cls(build.line, build.id, build.version)


@dataclass(frozen=True)
class Baseline:
    id: int | None
    failed: bool = False  # A first build that has not passed: its own breaks count against the next.


def find_version(package_versions: Iterable[str | None], label: str) -> str | None:
    """What orders a build among the releases. ROCm's version counts before the library's own."""
    for texts in (package_versions, [label]):
        stated = (read_identity(text or "") for text in texts)
        if versions := [version for each in stated if (version := each.rocm or each.own)]:
            return max(versions, key=lambda version: version.numbers).text
    return None


def _numbers(version: str | None) -> tuple[int, ...]:
    numbers = tuple(map(int, version.split("."))) if version else ()
    return numbers and numbers + (0,) * (3 - len(numbers))


def is_newer(build: Build, than: Build) -> bool:
    """Of two builds of one project. Between lines the versions decide, where both have one."""
    one, other = _numbers(build.version), _numbers(than.version)
    if build.line != than.line and one and other and one != other:
        return one > other
    return build.id > than.id


def pass_stands(gate: Audit, withdrawn: bool) -> bool:
    """Whether its build may be the baseline of later ones."""
    return gate.verdict == Verdict.PASS and not (gate.outdated or gate.documented or withdrawn)


class Baselines:
    """One project's. It reads the managers' decisions once, so make a new one after changing them."""

    def __init__(self, session: Session, project_id: int, *, pins: bool = True) -> None:
        """Without `pins`, it is as if every pin were lifted."""
        self._session, self._project_id, self._with_pins = session, project_id, pins

    def find(self, place: Place) -> Baseline:
        lines, otherwise = self._choices(place)
        for line in lines:
            if passed := self._last_pass(line, place.id):
                return Baseline(passed)
        return otherwise

    def stands(self, place: Place, gate: Audit, passes: Mapping[int, str]) -> bool:
        """Whether a gate's baseline still serves. `passes` has the line of each build whose pass stands.

        An earlier pass serves as well as the last one: nobody has had either.
        """
        lines, otherwise = self._choices(place)
        old = gate.old_id
        if old is not None and passes.get(old) in lines and old >= self._restart(passes[old], place.id):
            return True
        return old == otherwise.id and (gate.baseline_failed or not otherwise.failed)

    def shipped(self, place: Place) -> list[int]:
        """The releases that users have, and from which they would move to this build."""
        own, highest = self.last_release(place.line, place.id), self._highest_release(place)
        if own and highest and _numbers(own.version) == _numbers(highest.version):
            highest = own
        found = [own, highest] if own or highest else [self.last_release(DEFAULT_LINE, place.id)]
        return list(dict.fromkeys(release.id for release in found if release))

    def last_release(self, line: str, before: int = MAX_ID) -> Place | None:
        return next(
            (each for each in reversed(self.releases) if each.line == line and each.id < before), None
        )

    def restarted_by(self, place: Place) -> str | None:
        """The manager who started its line afresh."""
        restart = self._restart(place.line, place.id)
        return self._session.get_one(Build, restart).afresh_by if restart else None

    def passes_among(self, build_ids: Iterable[int | None]) -> dict[int, str]:
        query = select(Build.id, Build.line).join(Audit, col(Audit.new_id) == Build.id).where(*_PASS_STANDS)
        return dict(self._session.exec(query.where(col(Build.id).in_(set(build_ids)))).all())

    def _choices(self, place: Place) -> tuple[list[str], Baseline]:
        """The lines whose passes serve, in order, and what serves when they have none."""
        if decided := self._decided(place.line, place.id):
            return [], Baseline(decided)
        lines = [place.line]
        if restart := self._restart(place.line, place.id):
            return lines, Baseline(restart, failed=True) if restart < place.id else Baseline(None)
        if release := self._highest_release(place):
            return lines, Baseline(release.id)
        if self._first is None or self._first.id >= place.id:
            return lines, Baseline(None)
        for line in (DEFAULT_LINE, self._first.line):
            if decided := self._decided(line, place.id):
                return lines, Baseline(decided)
            lines.append(line)
            if restart := self._restart(line, place.id):
                return lines, Baseline(restart, failed=True)
        return lines, Baseline(self._first.id, failed=True)

    def _decided(self, line: str, before: int) -> int | None:
        """What a manager made the line's baseline."""
        release = self.last_release(line, before)
        return self._pin(line, before) or (release.id if release else None)

    def _pin(self, line: str, before: int) -> int | None:
        return next((pin.id for pin in self._pins if pin.line == line and pin.id < before), None)

    def _restart(self, line: str, build_id: int) -> int:
        """The build with which the line was started afresh, up to this one. Else 0."""
        ids = [each.id for each in self._restarts if each.line == line and each.id <= build_id]
        return max(ids, default=0)

    def _highest_release(self, place: Place) -> Place | None:
        """A build with no version may follow any release. Of equal ones, the last to be released counts."""
        below = [
            release
            for release in reversed(self.releases)
            if (release.line != place.line or release.id < place.id)
            and (place.version is None or _numbers(release.version) <= _numbers(place.version))
        ]
        return max(below, key=lambda release: _numbers(release.version), default=None)

    def _last_pass(self, line: str, before: int) -> int | None:
        query = (
            select(Build.id)
            .join(Audit, col(Audit.new_id) == Build.id)
            .where(Build.project_id == self._project_id, Build.line == line, *_PASS_STANDS)
            .where(Build.id < before, Build.id >= self._restart(line, before))
        )
        return self._session.exec(query.order_by(col(Build.id).desc()).limit(1)).first()

    @cached_property
    def releases(self) -> list[Place]:
        """In the order in which they were released."""
        return self._places(col(Build.released_at).is_not(None), order=Build.released_at)

    @cached_property
    def _pins(self) -> list[Place]:
        return self._places(col(Build.pinned_at).is_not(None)) if self._with_pins else []

    @cached_property
    def _restarts(self) -> list[Place]:
        return self._places(col(Build.afresh_by).is_not(None))

    @cached_property
    def _first(self) -> Place | None:
        return next(iter(self._places(Build.status == Status.SUCCEEDED, order=Build.id, limit=1)), None)

    def _places(self, test: Any, *, order: Any = None, limit: int | None = None) -> list[Place]:
        query = select(Build.line, Build.id, Build.version).where(
            Build.project_id == self._project_id, col(Build.withdrawn_at).is_(None), test
        )
        return [Place(*row) for row in self._session.exec(query.order_by(order).limit(limit))]


def next_place(session: Session, project: Project, line: str) -> Place:
    """That of the line's next build, taken to have the version of its last."""
    versions = select(Build.version).where(Build.project_id == project.id, Build.line == line)
    last = versions.where(Build.status == Status.SUCCEEDED).order_by(col(Build.id).desc()).limit(1)
    return Place(line, version=session.exec(last).first())


def find_baseline(session: Session, project: Project, line: str) -> Build | None:
    """That of the line's next build."""
    found = Baselines(session, project.id).find(next_place(session, project, line))
    return session.get(Build, found.id) if found.id else None


def find_release(session: Session, project: Project, line: str) -> Build | None:
    """What users of that line have of a project: the line's last release, else that of `main`, else the last."""
    baselines = Baselines(session, project.id)
    found = (
        baselines.last_release(line)
        or baselines.last_release(DEFAULT_LINE)
        or next(reversed(baselines.releases), None)
    )
    return session.get_one(Build, found.id) if found else None


def has_unfinished_before(session: Session, build: Build, *, in_any_line: bool = False) -> bool:
    """Whether an earlier build has yet to get its verdict, and so may become the baseline."""
    # From the few unfinished jobs: going through the line would take longer with each build.
    unfinished = union_all(
        select(Build.id).where(col(Build.status).in_(UNFINISHED)),
        select(Audit.new_id).where(col(Audit.status).in_(UNFINISHED), Audit.gates),
    )
    earlier = select(Build.id).where(
        Build.project_id == build.project_id, Build.id < build.id, col(Build.id).in_(unfinished)
    )
    if not in_any_line:
        earlier = earlier.where(Build.line == build.line)
    return session.exec(earlier.limit(1)).first() is not None


def why_baseline_is_lost(session: Session, build: Build) -> str | None:
    """An audit against some other build, or against nothing, would make its breaks vanish."""
    found = Baselines(session, build.project_id).find(Place.of(build))
    if found.id and session.get_one(Build, found.id).pruned_at:
        return (
            f"Retention has removed the packages of build {found.id}, the baseline of build {build.id}. "
            "A manager can pin an earlier build, or start the line afresh."
        )
    return None
