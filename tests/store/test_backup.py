import json
import shutil
from datetime import date, timedelta

import obstore
import pytest
import sqlalchemy as sa
from alembic import command
from sqlmodel import SQLModel
from typer.testing import CliRunner

from app.cli.main import cli
from hipship.errors import HipshipError, InputError
from hipship.service import builds, projects, retention
from hipship.service.builds import submissions
from hipship.service.projects import create_project
from hipship.service.release_sets import list_sets
from hipship.service.release_sets.deciding import start_set
from hipship.service.statistics import queue_loads
from hipship.service.waivers import lifecycle
from hipship.settings import Settings
from hipship.store.backup import rows, writing
from hipship.store.backup.manifest import Manifest, listed_files, read_manifest, write_manifest
from hipship.store.backup.restoring import restore_backup
from hipship.store.backup.writing import write_backup
from hipship.store.blobs import sha256_of
from hipship.store.connections import connect_storage
from hipship.store.database import alembic_config, open_store
from hipship.store.tables import Status, now
from hipship.store.verification import verify_store
from hipship.store.worker_tables import LogChunk
from tests.support.history import History, sha_of
from tests.support.stack import Stack


@pytest.fixture
def history(store, tmp_path):
    return History(store, tmp_path)


@pytest.fixture
def empty(tmp_path, new_backend):
    with open_store(Settings(home=tmp_path / "second", **new_backend())) as opened:
        yield opened


def contents(store):
    with store.engine.connect() as connection:
        tables = SQLModel.metadata.sorted_tables
        return {t.name: connection.execute(t.select().order_by(*t.primary_key)).all() for t in tables}


def test_a_store_moves_to_one_machine_and_back_unchanged(store, history, empty, tmp_path):
    first = history.upload("ab")
    history.upload("a")
    waive = {"finding": "*", "baseline_id": first.id, "reason": 'é "😀" \\', "author": "m"}
    lifecycle.create_waiver(store, "lib", **waive, expires=date(2999, 1, 1))
    with store.write() as session:
        session.add(LogChunk(build_id=first.id, start=1 << 40, data=bytes(range(256))))

    write_backup(store, tmp_path / "out")
    with open_store(Settings(home=tmp_path / "sqlite")) as between:
        restore_backup(between, tmp_path / "out")
        assert contents(between) == contents(store)
        write_backup(between, tmp_path / "back")
    restore_backup(empty, tmp_path / "back")
    assert contents(empty) == contents(store)
    found = verify_store(empty)
    assert (found.files, found.faults) == (2, ())
    assert submissions.queue_build(empty, "lib").id == 3  # PostgreSQL's sequences go on from the rows.


def test_unfinished_jobs_are_queued_again(store, history, empty, tmp_path):
    history.upload("a", judge=False)
    history.upload("ab", judge=False)  # Its gate waits for the first, and so has no job.
    running = submissions.queue_build(store, "lib")
    history.change(running, status=Status.RUNNING, attempt="gone/1", started_at=now())
    write_backup(store, tmp_path / "out")
    assert restore_backup(empty, tmp_path / "out")[1] == 2
    build = builds.read_build(empty, running.id)
    assert (build.status, build.attempt) == (Status.QUEUED, None)
    with empty.read() as session:
        assert [load.queued for load in queue_loads(session).values()] == [1, 1]


def test_sets_are_restored_and_an_undecided_one_is_queued_again(store, empty, tmp_path):
    stack = Stack(store, tmp_path, core="", tool="")
    released = stack.decide(stack.ask(stack.add("core", "1.0")))
    undecided = stack.ask(stack.add("tool", "1.0"))
    start_set(store, undecided.id)
    write_backup(store, tmp_path / "backup")

    _, jobs = restore_backup(empty, tmp_path / "backup")

    with empty.read() as session:
        states = [(each.id, each.state) for each in list_sets(session)]
        assert states == [(undecided.id, "queued"), (released.id, "released")]
        assert (jobs, queue_loads(session)["sets"].queued) == (1, 1)
    stack.store = empty
    assert stack.decide(undecided).state == "released"


def test_what_is_written_during_a_backup_is_not_half_in_it(store, history, tmp_path, monkeypatch):
    history.upload("a")

    def write_after_each_table(path):
        if path.name.startswith(("project", "build.")):
            history.upload("ab", judge=False)
        return sha256_of(path)

    monkeypatch.setattr(rows, "sha256_of", write_after_each_table)
    manifest, _ = write_backup(store, tmp_path / "out")
    assert [manifest.tables[name].rows for name in ("build", "artifact", "audit")] == [1, 1, 1]
    assert manifest.files == 1 and len(contents(store)["build"]) == 3


def test_retention_during_a_backup_loses_nothing(store, history, tmp_path, monkeypatch):
    history.upload("a")
    kept = history.upload("ab")
    copy = writing._copy

    def prune_then_copy(*arguments):
        retention.apply_retention(Settings(keep_builds=1), store)
        return copy(*arguments)

    monkeypatch.setattr(retention, "GRACE", timedelta(seconds=-5))
    monkeypatch.setattr(writing, "_copy", prune_then_copy)
    manifest, faults = write_backup(store, tmp_path / "out")
    assert (faults, list(listed_files(tmp_path / "out"))) == ([], [sha_of(kept)])
    assert manifest.created_at > builds.read_build(store, 1).pruned_at


def test_a_backup_of_the_first_revision_is_migrated(empty, tmp_path):
    with sa.create_engine("sqlite://").begin() as old:
        command.upgrade(alembic_config(old), "0001")
        old.exec_driver_sql(
            "INSERT INTO project (id, name, source, depth, compile, created_at) "
            "VALUES (7, 'old', '/src', 'files', '{}', '2026-01-02 03:04:05.000000')"
        )
        tables = rows.dump_tables(old, set(sa.inspect(old).get_table_names()) - {"alembic_version"}, tmp_path)
    (tmp_path / "files.txt").touch()
    about = {"format": 1, "hipship": "0", "revision": "0001", "created_at": now(), "files": 0}
    write_manifest(
        tmp_path, Manifest(**about, tables=tables, file_list_sha256=sha256_of(tmp_path / "files.txt"))
    )
    restore_backup(empty, tmp_path)
    with empty.read() as session:
        project = projects.get_project(session, "old")
    assert (project.recipe.source, str(project.created_at)) == ("/src", "2026-01-02 03:04:05+00:00")
    assert create_project(empty, "new").id == 8


def test_a_bad_backup_or_a_used_store_is_refused_and_nothing_changes(store, history, empty, tmp_path):
    sha256 = sha_of(history.upload("a"))
    good, bad = tmp_path / "good", tmp_path / "bad"
    manifest, _ = write_backup(store, good)
    with pytest.raises(InputError, match="not an empty folder"):
        write_backup(store, good)
    with pytest.raises(InputError, match="not empty"):
        restore_backup(store, good)

    def refused(message):
        with pytest.raises(HipshipError, match=message):
            restore_backup(empty, bad)
        assert not any(contents(empty).values())
        shutil.copytree(good, bad, dirs_exist_ok=True)

    refused("not a finished backup")
    for name in ("manifest.json", "files.txt", "tables/audit.jsonl.gz", f"files/{sha256[:2]}/{sha256}"):
        (bad / name).write_bytes((good / name).read_bytes()[:-2])
        refused(f"{name} does not match")
        (bad / name).unlink()
        refused(f"{name} is missing")
    for change, message in [({"format": 2}, "backup format 2"), ({"revision": "9999"}, "revision 9999")]:
        write_manifest(bad, manifest.model_copy(update=change))
        refused(message)
    assert list(empty.blobs.scan()) == []

    # Rows whose parents are absent fail only in the database, after its tables were made anew.
    tables = {"package_file": manifest.tables["package_file"]}
    write_manifest(bad, manifest.model_copy(update={"tables": tables, "revision": "0001"}))
    refused("is unchanged")
    restore_backup(empty, bad)
    assert contents(empty) == contents(store)


def test_the_commands_name_the_builds_whose_files_are_lost(store, history, backend, tmp_path):
    def run(*arguments, **variables):
        settings = {"home": tmp_path / "home", **backend, **variables}
        env = {f"HIPSHIP_{name.upper()}": str(value) for name, value in settings.items()}
        return CliRunner().invoke(cli, list(map(str, arguments)), env=env, catch_exceptions=False)

    damaged, _, missing, _ = (history.upload(headers) for headers in ("a", "a", "ab", "abc"))
    intact = run("verify")
    assert intact.exit_code == 0 and "Checked 3 files" in intact.stdout
    objects = connect_storage(Settings(home=tmp_path / "home", **backend))
    obstore.put(objects, f"sha256/{sha_of(damaged)[:2]}/{sha_of(damaged)}", b"bit rot")
    store.blobs.delete_if_older(sha_of(missing), now() + timedelta(hours=1))

    verified = run("verify", "--format", "json")
    faults = {
        f["state"]: [build["id"] for build in f["builds"]] for f in json.loads(verified.stdout)["faults"]
    }
    assert (verified.exit_code, faults) == (1, {"damaged": [1, 2], "missing": [3]})
    saved = run("backup", tmp_path / "out")
    assert saved.exit_code == 1 and "build 3  lib  main  ab  lib-1.0.tar.gz" in saved.stdout
    assert len(read_manifest(tmp_path / "out").lost_files) == 2
    elsewhere = {"home": tmp_path / "new", "database_url": "", "storage_url": ""}
    with pytest.raises(InputError, match="no database"):
        run("verify", **elsewhere)
    assert "Restored 4 builds and 1 file" in run("restore", tmp_path / "out", **elsewhere).stdout

    assert "Retention is off" in run("prune").stdout
    assert "Would prune 3 builds" in run("prune", "--dry-run", keep_builds=1).stdout
    assert "Pruned 3 builds" in run("prune", keep_builds=1).stdout
    assert run("verify").exit_code == 0
