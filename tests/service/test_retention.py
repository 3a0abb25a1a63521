import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import obstore
import pytest
from sqlmodel import SQLModel, select

from hipship.service import baselines, builds, projects, retention
from hipship.service.audits import reports, scheduling
from hipship.service.builds import submissions
from hipship.service.events import list_events
from hipship.service.retention import apply_retention
from hipship.service.waivers import lifecycle
from hipship.settings import Settings
from hipship.store import blobs
from hipship.store.errors import NotFoundError
from hipship.store.tables import RequestKey, now
from hipship.store.verification import verify_store
from tests.support.history import History, sha_of


@pytest.fixture
def history(store, tmp_path):
    return History(store, tmp_path)


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(retention, "GRACE", timedelta(seconds=-5))


def prune(store, **settings):
    pruned = [build.id for build in apply_retention(Settings(**settings), store).builds]
    assert verify_store(store).faults == ()
    return pruned


def test_old_builds_lose_their_files_and_keep_their_history(store, history, tmp_path, no_grace):
    first, shared, _, last = (history.upload(headers) for headers in ("a", "ab", "abc", "abcd"))
    history.upload("ab", line="other")
    (tmp_path / "log").write_text("a log")
    history.change(first, log_sha256=store.blobs.put(tmp_path / "log"))
    before = history.stored()

    assert prune(store) == []
    planned = apply_retention(Settings(keep_builds=1), store, dry_run=True)
    assert history.stored() == before and builds.read_build(store, first.id).pruned_at is None
    assert apply_retention(Settings(keep_builds=1), store) == planned
    assert ([build.id for build in planned.builds], planned.files) == ([1, 2, 3], 3)
    assert history.stored() == {sha_of(shared), sha_of(last)}
    with store.read() as session:
        build = builds.get_build(session, first.id)
        assert build.pruned_at and build.log_sha256 is None and reports.find_report(session, build.gate)
        assert [file.path for file in builds.list_files(session, build.artifacts[0])] == [
            "/usr/include/lib/a.h"
        ]
        assert "Retention has removed" in baselines.why_baseline_is_lost(session, last)
        with pytest.raises(NotFoundError, match="Retention has removed"):
            builds.get_artifact(session, first.id, build.artifacts[0].name)


def test_a_build_stays_if_either_setting_keeps_it(store, history):
    made = [history.upload("a") for _ in range(4)]
    for build in (made[0], made[2]):
        history.change(build, finished_at=now() - timedelta(days=8))
    assert prune(store, keep_builds=2, keep_days=7) == [1]
    assert prune(store, keep_days=7) == [3]
    with store.read() as session:
        assert [event.build_id for event in list_events(session) if event.action == "build-pruned"] == [3, 1]


def test_releases_pins_baselines_and_unfinished_work_stay(store, history, no_grace):
    released, _, pinned, last_passed = (history.upload(headers) for headers in ("a", "ab", "abc", "abcd"))
    assert [history.upload("x").verdict for _ in range(2)] == ["fail", "fail"]
    history.change(pinned, pinned_at=now())
    scheduling.request_audit(store, released.id, 5)
    assert prune(store, keep_builds=1) == [2]  # 4 is the baseline once the pin is lifted.

    history.change(released, released_at=now())
    queued = submissions.queue_build(store, "lib")
    history.upload("y", judge=False)
    assert prune(store, keep_builds=1) == [last_passed.id, 6]
    assert builds.read_build(store, queued.id).pruned_at is None


def test_the_baseline_behind_a_waiver_stays_until_a_release(store, history, no_grace):
    history.upload("a")
    baseline = history.upload("ab")
    waive = {"finding": "*", "baseline_id": baseline.id, "reason": "agreed", "author": "m"}
    waiver = lifecycle.create_waiver(store, "lib", **waive)
    history.upload("ac")
    last = history.upload("acd")
    assert prune(store, keep_builds=1) == [1, 3]

    lifecycle.revoke_waiver(store, "lib", waiver.id, by="m")
    last = history.judge(last)
    assert (last.gate.old_id, last.verdict) == (baseline.id, "fail")

    lifecycle.create_waiver(store, "lib", **waive)
    history.change(history.upload("acde"), released_at=now())
    assert prune(store, keep_builds=1) == [baseline.id, last.id]


def test_orphans_wait_out_the_grace_and_many_may_sweep_at_once(store, history, tmp_path, monkeypatch):
    kept = [history.upload(headers) for headers in ("a", "ab", "abc")][-1]
    (tmp_path / "orphan").write_text("its row never came")
    store.blobs.put(tmp_path / "orphan")
    first = apply_retention(Settings(keep_builds=2), store)
    assert (first.files, first.waiting_files, len(history.stored())) == (0, 2, 4)

    monkeypatch.setattr(retention, "GRACE", timedelta(seconds=-5))
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: apply_retention(Settings(keep_builds=1), store), range(4)))
    assert (sum(len(run.builds) for run in runs), sum(run.files for run in runs)) == (1, 3)
    assert history.stored() == {sha_of(kept)}


def test_a_new_database_does_not_empty_an_old_storage(store, history, tmp_path, no_grace):
    (tmp_path / "old").write_text("of the database that was lost")
    sha256 = store.blobs.put(tmp_path / "old")
    with store.read() as session:
        project = projects.get_project(session, "lib")
    history.change(project, created_at=now() + timedelta(days=1))
    prune(store, keep_builds=1)
    assert history.stored() == {sha256}


def test_an_upload_during_the_sweep_keeps_its_file(store, history, no_grace, tmp_path, monkeypatch):
    history.upload("ab")
    scan = store.blobs.scan

    def upload_then_scan():
        history.upload("abc", judge=False)
        return scan()

    monkeypatch.setattr(store.blobs, "scan", upload_then_scan)
    assert apply_retention(Settings(keep_builds=1), store).files == 0

    # And one that puts an old file again, between the look at its age and the delete.
    path = tmp_path / "package"
    path.write_text("old, and uploaded again")
    sha256 = store.blobs.put(path)
    assert not store.blobs.delete_if_older(sha256, now() - timedelta(hours=1))
    upload = threading.Thread(target=store.blobs.put, args=(path,))
    delete = obstore.delete

    def delete_after_a_put(objects, key):
        if key.startswith("sha256/"):
            upload.start()
            upload.join(0.3)  # Were it not held up, it would be over by then.
        delete(objects, key)

    monkeypatch.setattr(blobs.obstore, "delete", delete_after_a_put)
    assert store.blobs.delete_if_older(sha256, now() + timedelta(hours=1))
    upload.join()
    assert store.blobs.read(sha256) == path.read_bytes()


def test_old_request_keys_go_even_with_retention_off(store):
    with store.write() as session:
        for days in (29, 31):
            made = now() - timedelta(days=days)
            session.add(RequestKey(scope="s", key=str(days), fingerprint="", row_id=1, created_at=made))
    prune(store)
    with store.read() as session:
        assert session.exec(select(RequestKey.key)).all() == ["29"]


def test_no_column_names_a_stored_file_unknown_to_retention():
    """A new one goes in hipship/store/references.py, if it names a file, and then here."""
    tables = SQLModel.metadata.tables.values()
    hashes = {str(column) for table in tables for column in table.columns if "sha256" in column.name}
    files = {
        "artifact.sha256",
        "artifact.signed_sha256",
        "build.log_sha256",
        "release_set_signature.signed_sha256",
    }
    assert hashes - files == {
        "artifact.payload_sha256",
        "release_set_signature.payload_sha256",
        "token.sha256",
    }
