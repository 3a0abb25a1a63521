"""The order of builds and audits, with the test in the worker's place so that it chooses the timing."""

from datetime import timedelta

import pytest
from sqlalchemy import text

from hipship.auditing import audit
from hipship.options import AuditOptions, Depth
from hipship.policy import Policy
from hipship.recipe import Recipe
from hipship.service import audits, builds
from hipship.service.audits import runs, scheduling, verdicts
from hipship.service.audits.gates import list_companions
from hipship.service.builds import attempts, submissions
from hipship.service.builds.packages import fetch_packages, store_packages
from hipship.service.projects import change_project, create_project
from hipship.service.waivers import lifecycle
from hipship.store.errors import ConflictError
from hipship.store.tables import Build, now
from tests.support.cluster import jobs_table
from tests.support.service import header_package


@pytest.fixture
def upload(store, tmp_path):
    create_project(store, "lib", Recipe(source=str(tmp_path)), depth=Depth.FILES)
    return lambda *headers, line="main": submissions.add_upload(
        store, "lib", [header_package(tmp_path, *headers)], label="1", line=line
    )


@pytest.fixture
def judge(store, tmp_path_factory):
    """Run a build's gate, which must have a job; return its baseline's id and its verdict."""

    def run(build):
        gate = builds.read_build(store, build.id).gate
        with store.read() as session:
            for companion in list_companions(session, gate).values():
                runs.fail_audit(store, companion.id, "not of interest here")
        assert f"audit-{gate.id}" in jobs(store)
        job = runs.start_audit(store, gate.id)
        old, new, depth = job.old, job.new, job.depth
        folder = tmp_path_factory.mktemp("audit")
        old_files = old and fetch_packages(store, old, folder / "old")
        report = audit(old_files, fetch_packages(store, new, folder / "new"), AuditOptions(depth=depth))
        runs.finish_audit(store, gate.id, report)
        return old and old.id, builds.read_build(store, build.id).verdict

    return run


def jobs(store):
    with store.engine.connect() as connection:
        return dict(
            connection.execute(
                text(f"SELECT workflow_uuid, queue_name FROM {jobs_table(store.engine)}")
            ).all()
        )


def read_audit(store, audit_id):
    with store.read() as session:
        return audits.get_audit(session, audit_id)


def test_builds_that_arrive_together_get_the_baseline_that_they_would_get_one_by_one(store, upload, judge):
    arrived = [upload("a.h"), upload("a.h", "b.h"), upload("a.h"), upload("a.h"), upload("a.h", "b.h")]
    assert list(jobs(store)) == ["audit-1"]
    assert [judge(build) for build in arrived] == [
        (None, "pass"),
        (1, "pass"),
        (2, "fail"),  # Against the first build it would have passed.
        (2, "fail"),  # Building again clears nothing.
        (2, "pass"),
    ]


def test_a_new_line_does_not_wait_for_the_verdicts_of_main(upload, judge):
    upload("a.h", "b.h")
    assert judge(upload("a.h", line="release/7.0")) == (1, "fail")


def test_a_new_line_waits_for_the_first_build_of_its_project(store, upload, judge):
    first = submissions.queue_build(store, "lib")
    second = upload("a.h", line="release/7.0")
    assert jobs(store) == {"build-1": "build"}
    attempts.fail_build(store, first.id, "no compiler")
    assert judge(second) == (None, "pass")


def test_pinned_comes_before_released_and_released_before_passed(store, upload, judge):
    for _ in range(3):
        judge(upload("a.h"))
    with store.write() as session:
        builds.get_build(session, 2).released_at = now()
    assert judge(upload("a.h")) == (2, "pass")
    with store.write() as session:
        builds.get_build(session, 1).pinned_at = now()
    assert judge(upload("a.h")) == (1, "pass")


def test_an_audit_that_could_not_run_is_incomplete_and_the_first_build_stays_the_baseline(
    store, upload, judge
):
    first, second, third = upload("a.h", "b.h"), upload("a.h"), upload("a.h")
    runs.fail_audit(store, first.gate.id, "out of memory")
    runs.fail_audit(store, second.gate.id, "out of memory")
    assert builds.read_build(store, second.id).verdict == "incomplete"
    assert judge(third) == (first.id, "fail")


def test_audits_wait_without_a_job_for_a_build_and_end_with_it(store, upload, judge):
    made = submissions.queue_build(store, "lib")
    uploaded = upload("a.h")
    asked = scheduling.request_audit(store, uploaded.id, made.id)
    assert jobs(store) == {"build-1": "build"}

    attempts.fail_build(store, made.id, "no compiler")
    assert read_audit(store, asked.id).error == "Build 1 failed, so it has no packages to audit."
    assert judge(uploaded) == (None, "pass")
    with pytest.raises(ConflictError, match="Build 1 failed"):
        scheduling.request_audit(store, uploaded.id, made.id)


def test_audits_that_compile_have_their_own_queue(store, upload):
    build = upload("a.h")
    asked = [scheduling.request_audit(store, build.id, build.id, depth) for depth in Depth]
    assert [jobs(store)[f"audit-{each.id}"] for each in asked] == ["quick", "quick", "compile"]


def test_a_row_and_its_job_are_stored_together_or_not_at_all(store, upload, monkeypatch):
    enqueue = store.jobs.enqueue

    def enqueue_then_fail(session, row):
        enqueue(session, row)
        raise OSError("the disk is full")

    monkeypatch.setattr(store.jobs, "enqueue", enqueue_then_fail)
    for add in (lambda: submissions.queue_build(store, "lib"), lambda: upload("a.h")):
        with pytest.raises(OSError, match="full"):
            add()
    with store.read() as session:
        assert (builds.list_builds(session), audits.list_audits(session), jobs(store)) == ([], [], {})


def test_only_the_latest_attempt_publishes_and_only_once(store, upload, tmp_path):
    build = submissions.queue_build(store, "lib")
    good = attempts.Outcome(packages=store_packages(store, [header_package(tmp_path, "a.h")]))
    attempts.start_build(store, build.id, "taken-for-dead")
    attempts.start_build(store, build.id, "latest")
    attempts.finish_build(store, build.id, "taken-for-dead", attempts.Outcome(error="too late"))
    attempts.finish_build(store, build.id, "latest", good)
    attempts.finish_build(store, build.id, "latest", good)
    assert attempts.start_build(store, build.id, "recovered") is None
    build = builds.read_build(store, build.id)
    assert (build.status, len(build.artifacts), build.gate.id) == ("succeeded", 1, 1)


def waive(store, baseline, **more):
    return lifecycle.create_waiver(
        store, "lib", finding="lib/b.h", baseline_id=baseline.id, reason="unused", author="me", **more
    )


def verdicts_of(store, *made):
    return [builds.read_build(store, build.id).verdict for build in made]


def test_a_waiver_holds_for_one_baseline_and_a_waived_pass_becomes_the_next(store, upload, judge):
    first, second = upload("a.h", "b.h"), upload("a.h")
    assert [judge(first), judge(second)] == [(None, "pass"), (1, "fail")]
    waive(store, first)
    assert verdicts_of(store, second) == ["pass"]
    assert judge(upload("a.h", "b.h")) == (2, "pass")
    assert judge(upload("a.h")) == (3, "fail")


@pytest.mark.parametrize("end", ["revoked", "expired"])
def test_builds_that_stood_on_a_waived_pass_do_not_outlive_the_waiver(store, upload, judge, monkeypatch, end):
    made = [upload("a.h", "b.h"), upload("a.h"), upload("a.h"), upload("a.h")]
    waiver = waive(store, made[0], expires=now().date())
    assert [judge(build) for build in made] == [(None, "pass"), (1, "pass"), (2, "pass"), (3, "pass")]
    if end == "revoked":
        lifecycle.revoke_waiver(store, "lib", waiver.id, by="me")
    else:
        monkeypatch.setattr(verdicts, "now", lambda: now() + timedelta(days=1))
        scheduling.update_verdicts(store)
    assert verdicts_of(store, *made) == ["pass", "fail", None, None]
    assert [judge(build) for build in made[2:]] == [(1, "fail"), (1, "fail")]


def test_a_released_build_keeps_its_verdict(store, upload, judge):
    first, second = upload("a.h", "b.h"), upload("a.h")
    waiver = waive(store, first)
    assert [judge(first), judge(second)] == [(None, "pass"), (1, "pass")]
    with store.write() as session:
        builds.get_build(session, second.id).released_at = now()
    lifecycle.revoke_waiver(store, "lib", waiver.id, by="me")
    assert verdicts_of(store, second) == ["pass"]


def test_a_new_policy_gates_each_build_again_but_for_one_whose_baseline_is_pruned(store, upload, judge):
    made = []
    for _ in range(3):
        made.append(upload("a.h"))
        judge(made[-1])
    with store.write() as session:
        session.get_one(Build, made[0].id).pruned_at = now()
    change_project(store, "lib", {}, policy=Policy(internal_names=()))
    assert [builds.read_build(store, each.id).verdict for each in made] == ["pass", "pass", None]
    assert judge(made[2]) == (made[1].id, "pass")
