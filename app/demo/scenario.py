"""Runs the demo's builds and its release set through the service's own queues."""

import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

from app.demo.careless_import import write_careless_import
from hipship.bundled import bundled
from hipship.errors import HipshipError
from hipship.findings import Verdict
from hipship.service import builds, projects
from hipship.service.builds import submissions
from hipship.service.project_consumers import ProjectConsumer
from hipship.service.release_sets import get_set
from hipship.service.release_sets.requesting import NewSet, request_set
from hipship.service.releases import start_afresh
from hipship.service.tokens import create_token, revoke_token
from hipship.settings import Settings
from hipship.store.database import Store, open_store
from hipship.store.errors import NotFoundError
from hipship.store.tables import DEFAULT_LINE, Audit, Role, Status, now

PROJECT = "ck_kernels-demo"
DEPENDENT = "ck_tensor-demo"
_ACTOR = "(demo)"
_POLL_SECONDS = 0.2
_TOKEN_NAME = f"{PROJECT} manager"
_TOKEN_LIFE = timedelta(days=1)


def demo_settings(settings: Settings) -> Settings:
    """The demo is public, so it keeps out of a home that holds real projects."""
    with open_store(settings) as store, store.read() as session:
        shared = any(project.name not in (PROJECT, DEPENDENT) for project in projects.list_projects(session))
    return settings.model_copy(
        update={"public": True, "home": settings.home / "demo" if shared else settings.home}
    )


def run_scenario(settings: Settings, store: Store, on_progress: Callable[[str], None]) -> Audit:
    """Releases ck_kernels and ck_tensor, and gives the audit of a careless copy of ck_kernels against that."""
    # The consumer is ck_tensor's source: its packages show nothing of ck_kernels, which it links statically.
    tensor_source = str(bundled("ck_tensor"))
    _set_up_project(store, PROJECT, str(bundled("ck_kernels")), [], [ProjectConsumer(source=tensor_source)])
    _set_up_project(store, DEPENDENT, tensor_source, [PROJECT], [])
    line = _fresh_line(store)

    on_progress("[1/4] Building ck_kernels as it is")
    kernels = _build_first(store, PROJECT, line, [], on_progress)
    on_progress("[2/4] Building ck_tensor, which depends on it")
    tensor = _build_first(store, DEPENDENT, line, [kernels], on_progress)
    on_progress("[3/4] Releasing the two as a set")
    _release_set(store, [kernels, tensor])

    on_progress("[4/4] Building a copy of ck_kernels that drops Stream-K and renames a header")
    copy = settings.home / "demo-source"
    write_careless_import(bundled("ck_kernels"), copy)
    careless = submissions.queue_build(store, PROJECT, label="1.0.0-import", line=line, source=str(copy))
    return _wait_for_gate(store, careless.id, on_progress)


def issue_token(store: Store) -> str:
    """Lets a newcomer waive and release in the demo's project. It takes the place of an earlier run's."""
    with store.write() as session:
        with suppress(NotFoundError):
            revoke_token(session, _TOKEN_NAME)
        return create_token(
            session, _TOKEN_NAME, Role.MANAGER, project=PROJECT, expires_at=now() + _TOKEN_LIFE
        )


def _set_up_project(
    store: Store, name: str, source: str, depends_on: Sequence[str], consumers: Sequence[ProjectConsumer]
) -> None:
    with store.read() as session:
        project = projects.find_project(session, name)
    if project is None:
        projects.create_project(store, name)
    # A release takes its version for good, so each build has a release number of its own.
    recipe = {"source": source, "depends_on": tuple(depends_on), "release": "{build}"}
    projects.change_project(store, name, recipe, consumers=consumers)


def _build_first(
    store: Store, project: str, line: str, depends_on: Sequence[int], on_progress: Callable[[str], None]
) -> int:
    build = submissions.queue_build(store, project, label="1.0.0", line=line, depends_on=depends_on)
    gate = _wait_for_gate(store, build.id, on_progress)
    if gate.old_id and gate.verdict != Verdict.PASS:  # An earlier run's careless copy was waived or released.
        start_afresh(store, build.id, by=_ACTOR)
        _wait_for_gate(store, build.id, on_progress)
    return build.id


def _release_set(store: Store, build_ids: list[int]) -> None:
    release_set = request_set(store, NewSet(builds=build_ids, label="1.0.0"), by=_ACTOR)
    while not release_set.state.finished:
        time.sleep(_POLL_SECONDS)
        with store.read() as session:
            release_set = get_set(session, release_set.id)
    if release_set.reason:
        raise HipshipError(f"the demo's release set was refused: {release_set.reason}")


def _fresh_line(store: Store) -> str:
    """Each run has a release line of its own, and so its own baseline."""
    with store.read() as session:
        taken = projects.list_lines(session, projects.get_project(session, PROJECT))
    names = itertools.chain([DEFAULT_LINE], (f"run-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _wait_for_gate(store: Store, build_id: int, on_progress: Callable[[str], None]) -> Audit:
    shown = None
    while True:
        build = builds.read_build(store, build_id)
        job = build.gate or build
        if job.status in (Status.FAILED, Status.CANCELLED):
            raise HipshipError(f"the demo's build {build.label!r} {job.status}: {job.error}")
        if build.gate and build.gate.status is Status.SUCCEEDED:
            return build.gate
        if job.progress and job.progress != shown:
            shown = job.progress
            on_progress(f"      {shown}")
        time.sleep(_POLL_SECONDS)
