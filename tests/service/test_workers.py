"""What the store keeps for workers: heartbeats, routes, live logs and earlier peaks."""

from datetime import timedelta

from fastapi.testclient import TestClient
from sqlalchemy import event
from sqlmodel import select

from app.server import create_app
from hipship.recipe import Recipe
from hipship.service import builds, workers
from hipship.service.builds import attempts, logs, submissions
from hipship.service.projects import change_project, create_project
from hipship.settings import Settings
from hipship.store.tables import now
from hipship.store.worker_tables import LogChunk, Worker
from tests.support.service import header_package
from worker.maintenance import hand_back_jobs

MINUTE = timedelta(minutes=1)


def read_log(store, build, offset=0):
    piece = logs.read_piece(store, build.id, offset)
    return piece.data + (read_log(store, build, piece.end) if piece.end < piece.size else b"")


def test_a_log_is_shipped_once_begins_again_with_each_attempt_and_ends_in_storage(store, tmp_path):
    create_project(store, "lib", Recipe(source="/lib"))
    build, path = submissions.queue_build(store, "lib"), tmp_path / "log"
    attempts.start_build(store, build.id, "first")
    text = b""
    for more in (b"\0\xff one\n", b"", b"long " * 300_000, b"last\n"):
        path.write_bytes(text := text + more)
        logs.append_log(store, build.id, "first", path)
    for offset in (0, 3, 7, -7, 1 << 20, 1 << 70, -(1 << 70)):
        assert read_log(store, build, offset=offset) == text[offset:]
    logs.save_units(store, build.id, "first", [{"name": "a"}])

    attempts.start_build(store, build.id, "second")
    logs.append_log(store, build.id, "first", path)
    logs.save_units(store, build.id, "first", [{"name": "late"}])
    with store.read() as session:
        assert (read_log(store, build), builds.get_build_detail(session, build).units) == (b"", [])
    path.write_bytes(b"again\n")
    logs.append_log(store, build.id, "second", path)
    logs.save_units(store, build.id, "second", [{"name": "b"}])
    attempts.finish_build(
        store, build.id, "second", attempts.Outcome(error="no", log_sha256=store.blobs.put(path))
    )
    assert read_log(store, build) == b"again\n"
    with store.read() as session:
        assert session.exec(select(LogChunk)).all() == []
        assert builds.get_build_detail(session, build).units == [{"name": "b"}]


def test_earlier_peaks_are_the_highest_of_the_project_s_real_compiles(store):
    for name in ("lib", "other"):
        create_project(store, name, Recipe(source="/lib"))
    for project, peak, cached in [
        ("lib", 5, False),
        ("lib", 3, False),
        ("lib", 8, True),
        ("other", 9, False),
    ]:
        build = submissions.queue_build(store, project)
        attempts.start_build(store, build.id, "only")
        units = [{"name": "a", "peak_bytes": peak, "cached": cached}, {"name": "b", "peak_bytes": None}]
        attempts.finish_build(store, build.id, "only", attempts.Outcome(error="no", units=units))
    assert attempts.earlier_peaks(store, submissions.queue_build(store, "lib")) == {"a": 5}


def test_silence_during_an_outage_is_not_death(store):
    workers.record_heartbeat(store, "live", {}, MINUTE)
    workers.record_heartbeat(store, "stopped", {}, timedelta())
    with store.write() as session:
        session.add(Worker(id="silent", seen_at=now() - 10 * MINUTE, alive_until=now() - 9 * MINUTE))
    with store.read() as session:
        assert [worker.id for worker in workers.list_live_workers(session)] == ["live"]
        for connected_for, dead in [(MINUTE / 2, {"stopped"}), (2 * MINUTE, {"stopped", "silent"})]:
            assert {
                each.id for each in workers.list_dead_workers(session, connected_for=connected_for)
            } == dead


def test_audits_are_routed_as_they_were_queued_and_a_list_reads_the_workers_once(store, tmp_path):
    package = header_package(tmp_path, "a.h")
    for name, toolchain in [("plain", "default"), ("special", "next")]:
        create_project(store, name, Recipe(source="/lib", toolchain=toolchain))
        submissions.add_upload(store, name, [package], label="1")
        submissions.queue_build(store, name)
    change_project(store, "special", {"toolchain": "default"})
    workers.record_heartbeat(store, "no-compiler", {}, MINUTE)
    with store.read() as session:
        jobs = workers.list_queue(session)
    queues = {job.queue_name for job in store.jobs.states([job.row for job in jobs]).values()}
    assert queues == {"compile", "build", "compile:next", "build:next"}
    assert [job.route.name for job in jobs if not job.blocked] == ["compile"]

    statements = []
    event.listen(store.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    with TestClient(create_app(Settings(home=tmp_path, public=True), store)) as client:
        special, plain = (audit["blocked"] for audit in client.get("/api/v1/audits").json())
    assert "'next'" in special and plain is None
    assert sum("FROM worker" in statement for statement in statements) == 1


def test_what_retention_removed_is_gone_and_not_missing(store, tmp_path):
    create_project(store, "lib")
    build = submissions.add_upload(store, "lib", [header_package(tmp_path, "a.h")], label="1")
    with store.write() as session:
        builds.get_build(session, build.id).pruned_at = now()
    with TestClient(create_app(Settings(home=tmp_path, public=True), store)) as client:
        for part in ("log", "artifacts/lib-1.0.tar.gz"):
            assert client.get(f"/api/v1/builds/{build.id}/{part}").status_code == 410


def test_a_clean_stop_does_not_count_as_a_recovery(store):
    create_project(store, "lib", Recipe(source="/lib"))
    rows = [submissions.queue_build(store, "lib") for _ in range(2)]
    schema = "" if store.engine.dialect.name == "sqlite" else "dbos."
    with store.engine.begin() as connection:
        connection.exec_driver_sql(
            f"UPDATE {schema}workflow_status "
            "SET status = 'PENDING', recovery_attempts = 5, executor_id = 'holder of ' || workflow_uuid"
        )
    hand_back_jobs(store, "holder of build-1")
    assert {name: (job.status, job.recovery_attempts) for name, job in store.jobs.states(rows).items()} == {
        "build-1": ("ENQUEUED", 0),
        "build-2": ("PENDING", 5),
    }
