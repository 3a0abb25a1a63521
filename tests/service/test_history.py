import json
import random

import pytest
from alembic import command
from sqlalchemy import inspect, text
from sqlmodel import select

from hipship.service import history, projects, releases
from hipship.service.audits import list_audits
from hipship.service.builds import attempts, submissions
from hipship.service.builds.packages import ListedFile, StoredPackage
from hipship.settings import Settings
from hipship.store.connections import connect_database
from hipship.store.database import alembic_config, open_store
from hipship.store.history_tables import BuildFigures, HeaderRemoval, HeaderRun, SuccessorSearch
from hipship.store.shipped import FileList, shipped_by
from tests.support.history import History


def listed(root, names):
    return [ListedFile(f"{root}/include/lib/{name}.h", "file", 1) for name in names]


@pytest.mark.parametrize("seed", [3, 4])
def test_runs_are_right_in_whatever_order_builds_finish_or_are_withdrawn(store, tmp_path, seed):
    History(store, tmp_path)
    chance, letters = random.Random(seed), "abcdefgh"
    queued = [submissions.queue_build(store, "lib", line=line) for line in ["main"] * 9 + ["stable"]]
    steps, done = queued * 2, {}  # A build finishes at its first step, and is withdrawn at its second.
    chance.shuffle(steps)
    for build in steps:
        if done.pop(build.id, None):
            releases.withdraw_build(store, build.id, by="m")
        else:
            names = chance.sample(letters, 5)
            package = StoredPackage(
                "lib.rpm", "0" * 64, 1, "lib", "1", listed(f"/opt/rocm-6.{build.id}", names)
            )
            attempts.start_build(store, build.id, "only")
            attempts.finish_build(store, build.id, "only", attempts.Outcome(packages=[package]))
            done[build.id] = build.line, names
        with store.read() as session:
            charted = [point.id for point in history.list_points(session, build.project, build.line)]
            assert charted == sorted((key for key in done if done[key][0] == build.line), reverse=True)
            for letter in letters:
                runs = history.list_runs(session, build.project, f"lib/{letter}.h")
                found = [(r.first.id, r.last.id, r.builds, r.dropped_by and r.dropped_by.id) for r in runs]
                assert found == sorted(expected_runs(done, letter), reverse=True)
                assert all(session.get(SuccessorSearch, (last, end)) for _, last, _, end in found if end)


def expected_runs(done, letter):
    for line in ("main", "stable"):
        run = []
        for build_id in [*sorted(key for key in done if done[key][0] == line), None]:
            if build_id and letter in done[build_id][1]:
                run.append(build_id)
            elif run:
                yield run[0], run[-1], len(run), build_id
                run = []


def test_formats_with_the_same_files_count_once():
    library = [ListedFile("/usr/lib/libk.so", "file", 1)]
    headers = [*listed("/usr", "ab"), ListedFile("/usr/include/legacy", "symlink", 3)]
    shipped = shipped_by(
        [
            FileList("k.rpm", 100, library),
            FileList("k-devel.rpm", 10, headers),
            FileList("k.deb", 200, library + headers),
            FileList("k.tar.gz", 400, listed("/k-1.0", "ab")),
        ]
    )
    assert (shipped.headers, shipped.package_bytes) == (2, 110)
    assert shipped.spellings == {"lib/a.h", "lib/b.h", "legacy"}


def test_a_path_too_long_to_index_does_not_refuse_its_build(store, tmp_path):
    History(store, tmp_path)
    build = submissions.queue_build(store, "lib")
    package = StoredPackage("k.rpm", "0" * 64, 1, "k", "1", listed("/usr", [random.randbytes(1900).hex()]))
    attempts.start_build(store, build.id, "only")
    attempts.finish_build(store, build.id, "only", attempts.Outcome(packages=[package]))
    with store.read() as session:
        assert [point.headers for point in history.list_points(session, build.project, "main")] == [1]


def test_an_upgrade_derives_what_would_have_been_recorded(store, tmp_path, new_backend):
    lib = History(store, tmp_path)
    for headers, line in [("ab", "main"), ("a", "main"), ("b", "stable"), ("abc", "main")]:
        lib.upload(headers, line=line)
    settings = Settings(home=tmp_path / "older", **new_backend())
    settings.home.mkdir()
    engine = connect_database(settings)
    with engine.begin() as older, store.engine.connect() as newer:
        command.upgrade(alembic_config(older), "0003")
        for table in ("project", "build", "artifact", "package_file", "audit", "audit_report"):
            names = [column["name"] for column in inspect(older).get_columns(table)]
            columns, values = ", ".join(f'"{n}"' for n in names), ", ".join(f":{n}" for n in names)
            for row in newer.execute(text(f"SELECT {columns} FROM {table}")).mappings():
                plain = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()}
                older.execute(text(f"INSERT INTO {table} ({columns}) VALUES ({values})"), plain)
    engine.dispose()

    def contents(opened):
        with opened.read() as session:
            tables = [
                session.exec(select(table))
                for table in (BuildFigures, HeaderRun, HeaderRemoval, SuccessorSearch)
            ]
            audits = list_audits(session, project=projects.get_project(session, "lib"))
            return [sorted(str(sorted(row.model_dump().items())) for row in rows) for rows in tables], len(
                audits
            )

    with open_store(settings) as upgraded:
        assert contents(upgraded) == contents(store)
    assert [len(rows) for rows in contents(store)[0]] == [4, 5, 2, 1]
