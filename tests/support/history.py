"""A project's history in an in-process store, with the test in the worker's place."""

import tempfile
from pathlib import Path

from hipship.auditing import audit
from hipship.options import AuditOptions, Depth
from hipship.recipe import Recipe
from hipship.service import builds
from hipship.service.audits import runs
from hipship.service.builds import submissions
from hipship.service.builds.packages import fetch_packages
from hipship.service.projects import create_project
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
        gate = builds.read_build(self.store, build.id).gate
        job = runs.start_audit(self.store, gate.id)
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        old = job.old and fetch_packages(self.store, job.old, folder / "old")
        new = fetch_packages(self.store, job.new, folder / "new")
        runs.finish_audit(self.store, gate.id, audit(old, new, AuditOptions(depth=job.depth)))
        return builds.read_build(self.store, build.id)

    def change(self, build, **fields):
        with self.store.write() as session:
            session.get(type(build), build.id).sqlmodel_update(fields)

    def stored(self):
        return {blob.sha256 for blob in self.store.blobs.scan()}


def sha_of(build):
    return build.artifacts[0].sha256
