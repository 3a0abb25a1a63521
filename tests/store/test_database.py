import json
import sys
from contextlib import ExitStack
from subprocess import PIPE, Popen

import obstore
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text
from sqlmodel import SQLModel

from hipship.errors import HipshipError
from hipship.service.projects import list_projects
from hipship.settings import Settings
from hipship.store.connections import connect_storage
from hipship.store.database import open_store


def test_migrations_make_exactly_the_tables_of_the_models(store):
    def ours(name, kind, parents):  # DBOS keeps its own tables in the same file.
        return kind != "table" or name in SQLModel.metadata.tables

    with store.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours, "compare_type": True})
        assert compare_metadata(context, SQLModel.metadata) == []
        assert set(SQLModel.metadata.tables) <= set(inspect(connection).get_table_names())


START = """
import json
import sys
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.service.projects import create_project

print(flush=True)
sys.stdin.read()  # With the imports done, all go at the same moment.
with open_store(Settings(home=sys.argv[1], **json.loads(sys.argv[3]))) as store:
    create_project(store, sys.argv[2])
"""


def test_processes_that_start_together_share_one_new_database(tmp_path, backend):
    with ExitStack() as stack:
        homes = {name: tmp_path / name if backend else tmp_path for name in "abc"}
        commands = [
            [sys.executable, "-c", START, home, name, json.dumps(backend)] for name, home in homes.items()
        ]
        processes = [stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE)) for command in commands]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.close()
    assert [process.returncode for process in processes] == [0, 0, 0]
    with open_store(Settings(home=tmp_path, **backend)) as store, store.read() as session:
        assert [project.name for project in list_projects(session)] == list("abc")


def test_a_home_that_cannot_be_used_is_explained(tmp_path):
    with open_store(Settings(home=tmp_path / "newer")) as store, store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    (tmp_path / "file").touch()
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/hipship.db").write_text("not a database" * 100)
    for home, message in [
        ("newer", "newer hipship"),
        ("file", "cannot be used"),
        ("damaged", "not a database"),
    ]:
        with pytest.raises(HipshipError, match=message), open_store(Settings(home=tmp_path / home)):
            pass


def test_a_damaged_artifact_is_not_handed_to_an_audit(store, backend, tmp_path):
    (tmp_path / "a.rpm").write_text("as built")
    sha256 = store.blobs.put(tmp_path / "a.rpm")
    objects = connect_storage(Settings(home=tmp_path / "home", **backend))
    obstore.put(objects, f"sha256/{sha256[:2]}/{sha256}", b"bit rot")
    with pytest.raises(OSError, match=r"b\.rpm is damaged"):
        store.blobs.copy_to(sha256, tmp_path / "b.rpm")
