"""Several projects of headers in an in-process store, with the test in the worker's place."""

import tempfile
from pathlib import Path

from hipship.options import AuditOptions, Depth, Release
from hipship.recipe import Recipe
from hipship.service import builds
from hipship.service.builds import attempts, submissions
from hipship.service.builds.packages import store_packages
from hipship.service.projects import create_project
from hipship.service.release_sets import deciding, get_set
from hipship.service.release_sets.auditing import prepare_audit
from hipship.service.release_sets.requesting import NewSet, request_set
from hipship.service.releases import release_build
from tests.support.history import History
from tests.support.packaging import make_tar, write_tree


class Stack(History):
    def __init__(self, store, folder, **depends_on):
        self.store, self.folder = store, folder
        for name, needed in depends_on.items():
            recipe = Recipe(source=str(folder), depends_on=needed.split())
            create_project(store, name, recipe, depth=Depth.STATIC)

    def package(self, project, version, headers):
        tree = self.folder / f"{project}-{version}"
        write_tree(tree, {f"usr/include/{project}/{name}.h": f"{text}\n" for name, text in headers.items()})
        return make_tar(tree, self.folder / f"{project}-{version}.tar.gz")

    def add(self, project, version, *, removed=None, line="main", **headers):
        """An upload. Its changelog names the header that it `removed`."""
        changelog = removed and f"## {version}\n### Removed\n- `{project}/{removed}.h`\n"
        files = [self.package(project, version, headers or {project: f"int {project}(void);"})]
        return self.judge(
            submissions.add_upload(
                self.store,
                project,
                files,
                label=version,
                line=line,
                release=Release.MAJOR,
                changelog=changelog,
            )
        )

    def queue(self, project, *against, **choices):
        return submissions.queue_build(
            self.store, project, depends_on=[each.id for each in against], **choices
        )

    def finish(self, build):
        """Ends a queued build, as a worker would."""
        attempts.start_build(self.store, build.id, "attempt")
        package = self.package(
            build.project.name, f"{build.id}.0", {"built": f"int {build.project.name}(void);"}
        )
        outcome = attempts.Outcome(packages=store_packages(self.store, [package]))
        attempts.finish_build(self.store, build.id, "attempt", outcome)
        return self.judge(build)

    def release(self, build):
        return release_build(self.store, build.id, by="manager")

    def is_released(self, build):
        return builds.read_build(self.store, build.id).released_at is not None

    def ask(self, *members, **more):
        return request_set(self.store, NewSet(builds=[each.id for each in members], **more), by="manager")

    def audit_set(self, release_set):
        started = deciding.start_set(self.store, release_set.id)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            return prepare_audit(self.store, started, Path(folder), AuditOptions())()

    def decide(self, release_set, report=None):
        deciding.decide_set(self.store, release_set.id, report or self.audit_set(release_set))
        with self.store.read() as session:
            return get_set(session, release_set.id)
