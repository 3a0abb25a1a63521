from datetime import timedelta

import pytest

from hipship.errors import InputError
from hipship.options import Depth, Release
from hipship.recipe import Recipe
from hipship.service import releases
from hipship.service.audits import scheduling
from hipship.service.builds import submissions
from hipship.service.events import list_events
from hipship.service.idempotency import IdempotencyKey
from hipship.service.projects import create_project
from hipship.service.retention import apply_retention
from hipship.service.waivers import lifecycle
from hipship.settings import Settings
from hipship.store.errors import ConflictError
from hipship.store.tables import now
from tests.support.history import History, sha_of
from tests.support.service import header_package


@pytest.fixture
def history(store, tmp_path):
    return History(store, tmp_path)


def test_a_break_is_not_cleared_by_a_new_audit_once_its_baseline_is_pruned(store, history):
    baseline, broken, _ = (history.upload(headers) for headers in ("ab", "a", "ab"))
    assert [build.id for build in apply_retention(Settings(keep_builds=2), store).builds] == [baseline.id]
    with pytest.raises(ConflictError, match=f"the baseline of build {broken.id}"):
        releases.audit_again(store, broken.id, by="ci")
    with pytest.raises(ConflictError, match="passing gate"):
        releases.release_build(store, broken.id, by="m")


def test_passes_that_rest_on_a_pass_that_is_audited_again_are_audited_again(store, history):
    first, *chain = (history.upload(headers) for headers in ("ab", "abc", "abc", "abc"))
    releases.audit_again(store, chain[0].id, by="ci", release=Release.MINOR)
    with pytest.raises(ConflictError, match="Waiting for earlier builds"):
        releases.release_build(store, chain[-1].id, by="m")
    assert [history.judge(build).gate.old_id for build in chain] == [first.id, chain[0].id, chain[1].id]


def test_the_log_of_a_project_names_no_build_of_another(store, history, tmp_path):
    create_project(store, "other", Recipe(), depth=Depth.FILES)
    foreign = submissions.add_upload(store, "other", [header_package(tmp_path, "a.h")], label="secret")
    own = history.upload("a", judge=False)
    scheduling.request_audit(store, foreign.id, own.id)
    with store.read() as session:
        assert "with a build of another project" in list_events(session, project=own.project)[0].summary


def test_a_waiver_sent_again_after_its_expiry_is_the_first_one(store, history, monkeypatch):
    baseline = history.upload("a", judge=False)
    waive = {
        "finding": "*",
        "baseline_id": baseline.id,
        "reason": "r",
        "author": "m",
        "expires": now().date(),
    }
    first = lifecycle.create_waiver(store, "lib", **waive, idempotency=IdempotencyKey("m", "key"))
    monkeypatch.setattr(lifecycle, "now", lambda: now() + timedelta(days=2))
    assert (
        lifecycle.create_waiver(store, "lib", **waive, idempotency=IdempotencyKey("m", "key")).id == first.id
    )


def test_an_upload_that_reuses_a_key_stores_nothing(store, history, tmp_path):
    def send(header):
        package = header_package(tmp_path / header, header)
        return submissions.add_upload(
            store, "lib", [package], label="1", idempotency=IdempotencyKey("ci", "key")
        )

    first = send("a.h")
    with pytest.raises(InputError, match="different request"):
        send("b.h")
    assert history.stored() == {sha_of(first)}
