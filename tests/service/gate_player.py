"""Plays a seeded sequence of actions on the real service layer, and holds each step to the model."""

import random
from contextlib import suppress
from datetime import timedelta
from functools import partial
from hashlib import sha256

import pytest
from sqlalchemy import update
from sqlmodel import select

from hipship.options import Depth, Release
from hipship.recipe import Recipe
from hipship.service import releases
from hipship.service.audits import runs, scheduling, verdicts
from hipship.service.builds import attempts, list_builds, submissions
from hipship.service.builds.packages import store_packages
from hipship.service.projects import create_project
from hipship.service.release_breaks import list_comparisons
from hipship.service.standing import Standings, State
from hipship.service.waivers import lifecycle
from hipship.store.errors import ConflictError
from hipship.store.tables import Audit, Status, Waiver, now
from tests.service.gate_model import FAULT, Build, Model
from tests.support.history import real_report
from tests.support.packaging import make_deb, make_tar, write_tree

HEADERS = "abc"
LENGTHS = (5, 6, 7, 8, 8, 16)  # Of a sequence, in actions. The audits that they cause come on top.
SHARED = "usr/share/lib/data"


class Table:
    """What the sequences share: a store, a calendar, and packages and reports that were made before."""

    def __init__(self, store, folder, monkeypatch):
        self.store, self.folder, self.days, self.reports = store, folder, 0, {}
        for module in (verdicts, lifecycle):
            monkeypatch.setattr(module, "now", self.now)

    def now(self):
        return now() + timedelta(days=self.days)

    def packages(self, build):
        """Each form's, and one more, whose copy of a shared file differs if the build is faulty."""
        made = [
            self.package(
                "lib", form, build.version, {f"usr/include/lib/{name}.h": "" for name in sorted(headers)}
            )
            for form, headers in build.forms.items()
        ]
        return [*made, self.package("extra", "all", build.version, {SHARED: "other"} if build.faulty else {})]

    def package(self, name, form, version, files):
        number = ".".join(map(str, version))
        folder = self.folder / sha256(repr((name, form, version, files)).encode()).hexdigest()
        out = folder / (f"{name}-{number}.tar.gz" if form == "tar" else f"{name}_{number}_{form}.deb")
        if not out.exists():
            own = {"usr/include/lib/core.h": ""} if name == "lib" else {}
            tree = write_tree(folder / "tree", {SHARED: "same"} | own | files)
            if form == "tar":
                return make_tar(tree, out)
            make_deb(tree, out, name, number, compressor="gzip", architecture=form)
        return out

    def report(self, job, old, new):
        """The real audit's. Its result depends on the files alone, so equal ones are run once."""
        sides = [side and (tuple(side.forms.items()), side.faulty) for side in (old, new)]
        key = (*sides, job.release, job.changelog, job.baseline_failed, repr(job.new.project.policy))
        if key not in self.reports:
            self.reports[key] = real_report(self.store, job, self.folder)
        return self.reports[key]


class Player:
    lengths = LENGTHS

    def __init__(self, table, seed):
        self.table, self.store, self.name = table, table.store, f"lib{seed}"
        self.chance, self.model = random.Random(seed), Model()
        self.project = create_project(
            self.store, self.name, Recipe(source=str(table.folder)), depth=Depth.FILES
        )
        self.second_form = self.chance.choice(["arm64", "tar", None, None])
        self.lines = self.chance.choice([["main"], ["main", "main", "hotfix"], ["main", "hotfix", "next"]])
        self.gates, self.states, self.log = {}, {}, []

    def actions(self):
        return {
            self.upload: 9,
            self.release: 4,
            self.pin: 1.5,
            self.unpin: 2,
            self.waive: 2.5,
            self.revoke: 1,
            self.next_day: 1,
            self.audit_again: 2,
            self.attach_changelog: 1.5,
            self.retry: 1,
            self.withdraw: 0.7,
            self.start_afresh: 0.5,
        }

    def play(self):
        actions = self.actions()
        try:
            steps = self.chance.choice(self.lengths)
            while steps:
                (action,) = self.chance.choices(list(actions), list(actions.values()))
                with suppress(ConflictError, IndexError):  # It was refused, or had nothing to act on.
                    self.log.append((action.__name__, action()))
                    steps -= 1
                    self.check()
                    while self.chance.random() < 0.9 and self.run_an_audit():
                        self.check()
        except AssertionError as error:
            error.add_note(f"{self.name}: " + "\n".join(map(str, self.log)))
            raise
        finally:
            with self.store.write() as session:  # So that later sequences do not go through them.
                session.execute(update(Audit).where(Audit.waiting).values(waiting=False))
                unfinished = Audit.status == Status.QUEUED
                session.execute(update(Audit).where(unfinished).values(status=Status.CANCELLED))
                session.execute(update(Waiver).where(~Waiver.lapsed).values(lapsed=True))

    def check(self):
        model = self.model
        with self.store.read() as session:
            rows = {row.id: row for row in list_builds(session, project=self.project)}
            standings = Standings(session)
            by_id = {build.id: build for build in model.builds}
            for build in model.builds:
                gate = rows[build.id].gate
                if gate and self.gates.get(build.id) != gate.id:
                    self.gates[build.id], build.audited, build.outcome = gate.id, False, None
            for build in model.builds:
                row = rows[build.id]
                self.states[build] = state = standings.of(row).state
                if build in model.releases:
                    assert (state, row.verdict) == (State.RELEASED, "pass")
                    continue
                if row.gate is None or row.gate.waiting:
                    continue
                if not build.audited:
                    build.audited, build.old = True, by_id.get(row.gate.old_id)
                    build.strict = row.gate.baseline_failed
                    if not model.is_superseded(build):
                        assert (build.old, build.strict) == next(model.candidates(build))
                if build.outcome:
                    assert (row.verdict == "pass") == model.passed(build)
                if build.outcome and not (model.is_superseded(build) or build.withdrawn):
                    assert row.gate.outdated != model.baseline_stands(build)
                if state is State.READY:
                    model.check_promise(build, partial(self.listed, session, row))

    def listed(self, session, row):
        return {
            (each.audit.old_id, FAULT if "conflict" in finding.kind else finding.subject[4:-2]): grounds.kind
            for each in list_comparisons(session, row)
            for finding, grounds in each.breaks
            if grounds
        }

    def run_an_audit(self):
        with self.store.read() as session:
            ready = select(Audit).where(Audit.status == Status.QUEUED, ~Audit.waiting).order_by(Audit.id)
            queued = session.exec(ready).all()
        if not queued:
            return False
        audit, by_id = self.chance.choice(queued), {build.id: build for build in self.model.builds}
        new, crashed = by_id[audit.new_id], self.chance.random() < 0.04
        self.log.append(("audit", audit.old_id, audit.new_id, audit.gates, crashed))
        if crashed:
            runs.fail_audit(self.store, audit.id, "out of memory")
        else:
            job = runs.start_audit(self.store, audit.id)
            runs.finish_audit(self.store, audit.id, self.table.report(job, by_id.get(audit.old_id), new))
        if audit.gates:
            new.outcome, new.internal = "crashed" if crashed else "ran", self.model.internal
        return True

    def any_build(self, *states):
        """Mostly a late one."""
        found = [b for b in self.model.builds if b.built and (not states or self.states[b] in states)]
        return self.chance.choice(found[-2:] if self.chance.random() < 0.6 else found)

    def draw_build(self):
        chance, builds = self.chance, self.model.builds
        headers = next(iter(builds[-1].forms.values())) if builds else frozenset(HEADERS[:2])
        if chance.random() < 0.55:
            headers ^= {chance.choice(HEADERS)}
        forms = {"amd64": headers}
        if self.second_form and chance.random() < 0.7:
            forms[self.second_form] = headers - {chance.choice(HEADERS)} if chance.random() < 0.3 else headers
        was_faulty = bool(builds) and builds[-1].faulty
        faulty = chance.random() < (0.6 if was_faulty else 0.03 if builds else 0.15)
        version = (1, max(len(builds) + chance.choice([0, 0, 0, -1, -3]), 0), 0)
        return Build(0, chance.choice(self.lines), version, forms, faulty, *self.draw_changelog(0.3))

    def draw_changelog(self, odds):
        if self.chance.random() >= odds:
            return "patch", frozenset()
        named = frozenset(self.chance.sample(HEADERS, self.chance.choice([1, 3, 3])))
        return self.chance.choice(["minor", "minor", "minor", "patch"]), named

    def statement(self, build):
        text = "".join(f"- Removed `lib/{name}.h`.\n" for name in sorted(build.changelog))
        return {"release": Release(build.release), "changelog": text}

    def upload(self):
        build = self.draw_build()
        build.id = submissions.add_upload(
            self.store,
            self.name,
            self.table.packages(build),
            label="x",
            line=build.line,
            **self.statement(build),
        ).id
        self.model.builds.append(build)
        return repr(build)

    def retry(self):
        build = self.draw_build()
        failed = submissions.queue_build(self.store, self.name, line=build.line, **self.statement(build))
        attempts.fail_build(self.store, failed.id, "no compiler")
        build.id = submissions.retry_build(self.store, failed.id, by="ci").id
        attempts.start_build(self.store, build.id, "attempt")
        outcome = attempts.Outcome(packages=store_packages(self.store, self.table.packages(build)))
        attempts.finish_build(self.store, build.id, "attempt", outcome)
        self.model.builds.append(build)
        return repr(build)

    def release(self):
        build = self.any_build(State.READY) if self.chance.random() < 0.8 else self.any_build()
        if self.states[build] is not State.READY:
            if build not in self.model.releases:
                with pytest.raises(ConflictError):
                    releases.release_build(self.store, build.id, by="m")
            return None
        if self.chance.random() < 0.15:
            self.release_damaged(build)
        releases.release_build(self.store, build.id, by="m")
        self.model.releases.append(build)
        return build.id

    def release_damaged(self, build):
        package = self.chance.choice(self.table.packages(build))
        digest = self.store.blobs.put(package)
        stored = next(self.store.work_dir.parent.glob(f"artifacts/sha256/*/{digest}"))
        stored.write_bytes(package.read_bytes()[:-1] + b"?")
        try:
            with suppress(ConflictError):
                releases.release_build(self.store, build.id, by="m")
                raise AssertionError("a damaged package was released")
        finally:
            self.store.blobs.put(package)

    def pin(self):
        build = self.any_build()
        releases.pin_build(self.store, build.id, by="m")
        self.model.pins[build.line] = build
        return build.id

    def unpin(self):
        build = self.chance.choice(list(self.model.pins.values()))
        releases.unpin_build(self.store, build.id, by="m")
        return self.model.pins.pop(build.line).id

    def waive(self):
        build = self.any_build(State.FAIL)
        old = self.chance.choice(
            [b for b in (build.old, *sorted(self.model.users_have(build), key=hash)) if b]
        )
        name = self.chance.choice([*sorted(self.model.breaks(old, build) - {FAULT}), "*"])
        expires = self.table.now().date() if self.chance.random() < 0.5 else None
        waiver = lifecycle.create_waiver(
            self.store,
            self.name,
            finding="*" if name == "*" else f"lib/{name}.h",
            baseline_id=old.id,
            reason="Agreed.",
            author="m",
            expires=expires,
        )
        self.model.waive(waiver.id, old, name, expires)
        return old.id, name, expires

    def revoke(self):
        waiver_id = self.chance.choice(list(self.model.waivers))
        lifecycle.revoke_waiver(self.store, self.name, waiver_id, by="m")
        return self.model.waivers.pop(waiver_id)[1:]

    def next_day(self):
        self.chance.choice([each for each in self.model.waivers.values() if each[2]])
        self.table.days += 1
        self.model.waivers = {key: each for key, each in self.model.waivers.items() if not each[2]}
        scheduling.update_verdicts(self.store)

    def audit_again(self):
        build = self.any_build(State.OUTDATED, State.INCOMPLETE, State.FAIL)
        return releases.audit_again(self.store, build.id, by="ci").id

    def attach_changelog(self):
        build = self.any_build()
        stated = Build(0, "", (), {}, False, *self.draw_changelog(0.9))
        releases.audit_again(self.store, build.id, by="ci", **self.statement(stated))
        build.release, build.changelog = stated.release, stated.changelog
        return build.id, build.release, build.changelog

    def withdraw(self):
        build = self.any_build()
        releases.withdraw_build(self.store, build.id, by="m")
        build.withdrawn = True
        self.model.pins = {line: pin for line, pin in self.model.pins.items() if pin is not build}
        return build.id

    def start_afresh(self):
        build = self.any_build()
        releases.start_afresh(self.store, build.id, by="m")
        if not build.afresh:
            build.afresh = True
            self.model.pins.pop(build.line, None)
        return build.id
