"""A set is released whole or not at all, and never past a break between its libraries."""

from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from app.api.workers import JobOut
from app.server import create_app
from hipship.errors import InputError
from hipship.service import builds
from hipship.service.builds import submissions
from hipship.service.events import list_events
from hipship.service.release_sets import deciding, list_sets
from hipship.service.release_sets.breaks import list_breaks, list_verdicts
from hipship.service.release_sets.requesting import NewSet, request_set
from hipship.service.releases import withdraw_build
from hipship.service.retention import apply_retention
from hipship.service.workers import list_queue, record_heartbeat
from hipship.settings import Settings
from hipship.store.errors import ConflictError
from hipship.store.references import needed_hashes
from hipship.store.scope import limit_to_project
from tests.support.consumers import make_key
from tests.support.packaging import make_rpm, make_tar, write_tree
from tests.support.stack import Stack

CORE, USES_LEGACY = "int core(void);", "#include <core/legacy.h>"


@pytest.fixture
def stack(store, tmp_path):
    """`tool` uses core without saying so."""
    return Stack(store, tmp_path, core="", blas="core", tool="")


def first_core(stack):
    return stack.add("core", "1.0", core=CORE, legacy="int legacy(void);")


def second_core(stack):
    return stack.add("core", "2.0", core=CORE, removed="legacy")


def libraries(release_set):
    return {
        each.build.project.name: (each.build_id, each.old_id, each.carried) for each in release_set.libraries
    }


def test_a_project_of_the_last_set_is_carried_until_it_is_dropped(stack):
    old, tool = first_core(stack), stack.add("tool", "1.0", tool=USES_LEGACY)
    assert stack.decide(stack.ask(old, tool)).state == "released"
    core = second_core(stack)

    refused = stack.decide(stack.ask(core))

    assert libraries(refused) == {"core": (core.id, old.id, False), "tool": (tool.id, tool.id, True)}
    assert refused.reason.startswith("core breaks tool. tool/tool.h: ")
    assert [(each.verdict, each.breaks, each.broken_by) for each in list_verdicts(refused)] == [
        ("fail", ["tool"], []),
        ("fail", [], ["core"]),
    ]
    assert not stack.is_released(core)
    dropped = stack.decide(stack.ask(core, drop=["tool"]))
    assert (dropped.state, list(libraries(dropped))) == ("released", ["core"])


def test_a_released_dependent_that_was_in_no_set_counts_and_a_manager_may_waive_its_break(stack):
    stack.release(first_core(stack))
    stack.release(stack.add("blas", "1.0", blas=USES_LEGACY))
    stack.release(stack.add("tool", "1.0"))
    core = second_core(stack)
    refused = stack.decide(stack.ask(core))
    assert libraries(refused).keys() == {"core", "blas"}
    (found,) = list_breaks(refused)
    assert (found.breaking, found.broken) == ("core", "blas")

    waived = stack.decide(stack.ask(core, waivers=[{"finding": found.id, "reason": "blas is retired"}]))

    assert stack.is_released(core) and list_breaks(waived)[0].waived == "blas is retired"


@pytest.mark.parametrize("package", ["core-tools", "core-extra", "core"])
def test_projects_are_told_apart_whatever_their_packages_are_named(stack, package):
    def upload(project, name, version, text, **more):
        folder = stack.folder / project / version
        tree = write_tree(folder / "tree", {f"usr/include/{project}/api.h": text})
        files = [make_tar(tree, folder / f"{name}-{version}.tar.gz")]
        return stack.judge(submissions.add_upload(stack.store, project, files, label=version, **more))

    user = "#include <core/api.h>\ninline int tool() { return legacy(); }\n"
    old = upload("core", "core", "1.0", f"{CORE}\nint legacy(void);\n")
    assert stack.decide(stack.ask(old, upload("tool", package, "1.0", user))).state == "released"
    core = upload("core", "core", "2.0", f"{CORE}\n", changelog="## 2.0\n### Removed\n- `legacy`\n")

    refused = stack.decide(stack.ask(core, upload("tool", package, "2.0", user)))

    assert [(each.breaking, each.broken) for each in list_breaks(refused)] == [("core", "tool")]
    assert not stack.is_released(core)


def test_a_use_of_what_was_added_since_the_last_set_and_is_now_removed_is_a_break(stack):
    stack.decide(stack.ask(stack.add("core", "1.0"), stack.add("tool", "1.0")))
    stack.release(stack.add("core", "2.0", core=f'{CORE}\n#include "brief.h"', brief="int brief(void);"))
    stack.release(
        stack.add(
            "tool",
            "2.0",
            tool="#include <core/core.h>\nint tool(void);\ninline int use() { return brief(); }",
        )
    )

    refused = stack.decide(stack.ask(stack.add("core", "3.0", core=CORE, removed="brief")))

    assert refused.reason.startswith("core breaks tool. tool/tool.h: ")


def test_what_a_release_since_the_last_set_broke_is_not_held_against_the_next(stack):
    old = first_core(stack)
    stack.decide(stack.ask(old, stack.add("tool", "1.0")))
    core = stack.release(second_core(stack))
    following = stack.decide(stack.ask(stack.add("tool", "2.0")))
    assert (following.state, libraries(following)["core"]) == ("released", (core.id, old.id, True))


def test_an_excuse_against_another_lines_release_does_not_reach_the_users_of_the_last_set(stack):
    both = {"core": CORE, "legacy": "int legacy(void);"}
    stack.release(stack.add("core", "1.0", line="stable", **both))
    stack.decide(stack.ask(stack.add("core", "3.0", **both)))
    stable = stack.add("core", "2.0", line="stable", core=CORE, removed="legacy")

    refused = stack.decide(stack.ask(stable, line="main"))

    assert refused.state == "refused" and "core/legacy.h" in refused.reason
    assert stack.decide(stack.ask(stable)).state == "released"


def test_a_request_is_refused_unless_each_build_could_be_released(stack):
    released = stack.release(first_core(stack))
    failing, candidate = (
        stack.add("core", "2.0", core=CORE),
        stack.add("core", "3.0", core=CORE, removed="legacy"),
    )
    blas = stack.finish(stack.queue("blas", candidate))
    for members, more, fault in (
        ([failing], {}, "fails on 1 break"),
        ([blas], {}, "which is not released"),
        ([released, candidate], {}, "two of 'core'"),
        ([candidate], {"seen": {candidate.id: "stale"}}, "have changed since you read them"),
        ([candidate], {"drop": ["core"]}, "drop: 'core' has a build in this set"),
    ):
        with pytest.raises(InputError, match=fault):
            stack.ask(*members, **more)
    stack.release(candidate)
    with pytest.raises(ConflictError, match="a later release has taken its place"):
        stack.ask(released)


def test_a_library_cannot_be_in_a_set_with_an_older_dependency_than_it_was_built_against(stack):
    newer = stack.release(stack.add("core", "2.0", line="next"))
    older = stack.release(stack.add("core", "1.0"))
    blas = stack.finish(stack.queue("blas", newer))
    fault = rf"built against core 2.0 \(build {newer.id}, of the line 'next'\), .* the older 1.0"
    for members in ([blas], [blas, older]):
        with pytest.raises(ConflictError, match=fault):
            stack.ask(*members)
    assert stack.ask(blas, newer).state == "queued"

    stack.release(blas)
    with pytest.raises(ConflictError, match=fault):
        stack.ask(older)
    assert libraries(stack.ask(older, drop=["blas"])).keys() == {"core"}
    assert libraries(stack.ask(stack.add("core", "3.0"))).keys() == {"core", "blas"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda stack, tool: withdraw_build(stack.store, tool.id, by="manager"), "was withdrawn"),
        (lambda stack, _: stack.release(stack.add("blas", "1.0")), "Another release came between"),
    ],
)
def test_a_change_during_the_audit_releases_none(stack, change, reason):
    core, tool = first_core(stack), stack.add("tool", "1.0")
    asked = stack.ask(core, tool)
    report = stack.audit_set(asked)
    change(stack, tool)
    assert reason in stack.decide(asked, report).reason
    assert not stack.is_released(core) and not stack.is_released(tool)


def test_a_job_that_runs_twice_decides_once_and_a_limited_token_sees_no_set(stack):
    core = first_core(stack)
    asked = stack.ask(core, stack.add("tool", "1.0"))
    report = stack.audit_set(asked)
    stack.decide(asked, report)
    deciding.refuse_set(stack.store, asked.id, "late")
    assert stack.decide(asked, report).state == "released"
    assert deciding.start_set(stack.store, asked.id) is None
    with stack.store.read() as session:
        actions = [event.action for event in list_events(session, limit=4)]
        assert actions == ["set-released", "build-released", "build-released", "set-requested"]
        assert list_sets(session)
    with stack.store.read() as session:
        limit_to_project(session, core.project_id)
        assert not list_sets(session)
        assert not [event for event in list_events(session) if "tool" in event.summary]


def test_an_undecided_set_is_in_the_queue(stack):
    def queue():
        with stack.store.read() as session:
            jobs = map(JobOut.of, list_queue(session))
            return [(job.kind, job.id, job.project, job.status, bool(job.blocked)) for job in jobs]

    asked = stack.ask(first_core(stack), stack.add("tool", "1.0"))
    assert queue() == [("release-set", asked.id, "core, tool", "queued", True)]
    report = stack.audit_set(asked)
    assert queue() == [("release-set", asked.id, "core, tool", "running", True)]
    stack.decide(asked, report)
    assert queue() == []


def test_the_overview_and_the_workers_are_shown_while_a_set_is_undecided(stack, tmp_path):
    asked = stack.ask(first_core(stack))
    record_heartbeat(stack.store, "idle", {}, timedelta(minutes=1))
    with TestClient(create_app(Settings(home=tmp_path / "server", public=True), stack.store)) as client:
        assert f'<a href="/release-sets/{asked.id}">Release set of core' in client.get("/").text
        deciding.start_set(stack.store, asked.id)
        assert "Starting" in client.get("/").text
        assert [each["jobs"] for each in client.get("/api/v1/workers").json()] == [[]]


def test_retention_keeps_the_builds_of_an_undecided_set(stack):
    spare, member = stack.add("tool", "1.0"), stack.add("tool", "2.0")
    stack.add("tool", "3.0")
    stack.ask(member)
    apply_retention(Settings(keep_builds=1), stack.store)
    assert builds.read_build(stack.store, spare.id).pruned_at
    assert not builds.read_build(stack.store, member.id).pruned_at


def test_a_signed_copy_is_kept_while_its_set_is_undecided_and_no_longer_once_it_is_refused(stack, tmp_path):
    write_tree(tmp_path / "tree", {"usr/include/tool/tool.h": "int tool(void);\n"})
    rpm = make_rpm(tmp_path / "tree", tmp_path / "tool.rpm")
    tool = stack.judge(submissions.add_upload(stack.store, "tool", [rpm], label="1.0"))
    signing = Settings(home=tmp_path / "server", signing_key=make_key(tmp_path / "key")[0])

    asked = request_set(stack.store, NewSet(builds=[tool.id]), by="manager", signing=signing)

    with stack.store.read() as session:
        assert len(stack.stored()) == 2 and needed_hashes(session.connection()) == stack.stored()
    deciding.refuse_set(stack.store, asked.id, "Its worker stopped.")
    with stack.store.read() as session:
        assert needed_hashes(session.connection()) == {tool.artifacts[0].sha256}
    assert builds.read_build(stack.store, tool.id).artifacts[0].signed is None
