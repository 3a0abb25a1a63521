"""A project's history in an in-process store, with the test in the worker's place."""

import tempfile
from pathlib import Path

from sqlmodel import select

from hipship.auditing import audit
from hipship.options import Depth
from hipship.recipe import Recipe
from hipship.service import builds
from hipship.service.audits import runs
from hipship.service.builds import submissions
from hipship.service.builds.packages import fetch_packages
from hipship.service.projects import create_project
from hipship.settings import Settings
from hipship.store.tables import Audit, Status
from tests.support.service import header_package


class History:
    def __init__(self, store, folder):
        self.store, self.folder = store, folder
        create_project(store, "lib", Recipe(source=str(folder)), depth=Depth.FILES)

    def upload(self, headers, *, line="main", judge=True):
        """A build with one header for each letter."""
        package = self.folder / headers / "lib-1.0.tar.gz"
        if not package.exists():
            header_package(package.parent, *(f"{letter}.h" for letter in headers))
        build = submissions.add_upload(self.store, "lib", [package], label=headers, line=line)
        return self.judge(build) if judge else build

    def judge(self, build):
        """Runs the build's gate, and before it the audits against what users have."""
        while not builds.read_build(self.store, build.id).gate.status.finished:
            self.run(next(each for each in self.queued() if each.new_id == build.id))
        return builds.read_build(self.store, build.id)

    def queued(self):
        with self.store.read() as session:
            query = select(Audit).where(Audit.status == Status.QUEUED, ~Audit.waiting)
            return session.exec(query.order_by(Audit.id)).all()

    def run(self, queued):
        job = runs.start_audit(self.store, queued.id)
        runs.finish_audit(self.store, queued.id, real_report(self.store, job, self.folder))

    def change(self, build, **fields):
        with self.store.write() as session:
            session.get(type(build), build.id).sqlmodel_update(fields)

    def stored(self):
        return {blob.sha256 for blob in self.store.blobs.scan()}


def real_report(store, job, scratch):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        old = job.old and fetch_packages(store, job.old, Path(folder, "old"))
        return audit(old, fetch_packages(store, job.new, Path(folder, "new")), job.options(Settings()))


def sha_of(build):
    return build.artifacts[0].sha256
