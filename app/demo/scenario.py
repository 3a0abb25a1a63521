"""Runs the demo's two builds through the service's own queues."""

import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from app.demo.careless_import import write_careless_import
from hipship.bundled import bundled
from hipship.errors import HipshipError
from hipship.recipe import Recipe
from hipship.service import builds, projects
from hipship.service.builds import submissions
from hipship.service.projects import create_project
from hipship.service.tokens import create_token, revoke_token
from hipship.settings import Settings
from hipship.store.database import Store, open_store
from hipship.store.errors import NotFoundError
from hipship.store.tables import DEFAULT_LINE, Audit, Role, Status, now

PROJECT = "ck_kernels-demo"
_POLL_SECONDS = 0.2
_TOKEN_NAME = f"{PROJECT} manager"
_TOKEN_LIFE = timedelta(days=1)


def demo_settings(settings: Settings) -> Settings:
    """The demo is public, so it keeps out of a home that holds real projects."""
    with open_store(settings) as store, store.read() as session:
        shared = any(project.name != PROJECT for project in projects.list_projects(session))
    return settings.model_copy(
        update={"public": True, "home": settings.home / "demo" if shared else settings.home}
    )


def run_scenario(settings: Settings, store: Store, on_progress: Callable[[str], None]) -> Audit:
    """Builds ck_kernels, then a careless copy of it, and gives the audit of the second against the first."""
    line = _fresh_line(store)
    copy = settings.home / "demo-source"
    write_careless_import(bundled("ck_kernels"), copy)
    on_progress("[1/2] Building ck_kernels as it is")
    first = submissions.queue_build(
        store, PROJECT, label="1.0.0", line=line, source=str(bundled("ck_kernels"))
    )
    _wait_for_gate(store, first.id, on_progress)
    on_progress("[2/2] Building a copy that drops Stream-K and renames a header")
    second = submissions.queue_build(store, PROJECT, label="1.0.0-import", line=line, source=str(copy))
    return _wait_for_gate(store, second.id, on_progress)


def issue_token(store: Store) -> str:
    """Lets a newcomer waive and release in the demo's project. It takes the place of an earlier run's."""
    with store.write() as session:
        with suppress(NotFoundError):
            revoke_token(session, _TOKEN_NAME)
        return create_token(
            session, _TOKEN_NAME, Role.MANAGER, project=PROJECT, expires_at=now() + _TOKEN_LIFE
        )


def _fresh_line(store: Store) -> str:
    """Each run has a release line of its own, and so its own baseline."""
    with store.read() as session:
        project = projects.find_project(session, PROJECT)
        taken = projects.list_lines(session, project) if project else []
    if project is None:
        create_project(store, PROJECT, Recipe(source=str(bundled("ck_kernels"))))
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
