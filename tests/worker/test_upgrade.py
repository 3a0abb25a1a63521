from alembic import command
from sqlalchemy import MetaData, text

from hipship.service import builds, projects
from hipship.settings import Settings
from hipship.store.connections import connect_database
from hipship.store.database import alembic_config, open_store
from hipship.store.jobs import JobQueue
from hipship.store.tables import now
from tests.support.cluster import jobs_table
from tests.support.service import wait_for
from tests.support.sources import header_project
from worker.runtime import running_worker


def make_first_version(engine, source):
    """A database at migration 0001: build 1 has failed, 2 was running, and 3 is queued."""
    with engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
    client, tables = JobQueue(engine)._client, MetaData()
    tables.reflect(engine, only=["project", "build", "worker"])
    with engine.begin() as connection:

        def add(table, **values):
            connection.execute(tables.tables[table].insert().values(**values))

        recipe = {"source": str(source.parent), "subfolder": source.name, "gpu_targets": ["gfx90a"]}
        add("project", name="lib", ref="v1", depth="files", compile={}, created_at=now(), **recipe)
        common = {"project_id": 1, "line": "main", "origin": "built", "created_at": now(), **recipe}
        units = [{"name": "a.hip", "status": "fail", "seconds": 1.5}]
        add("build", label="old", status="failed", error="no luck", units=units, **common)
        for number, status in [(2, "running"), (3, "queued")]:
            add("build", label=status, status=status, units=[], **common)
            job = {"workflow_name": "build", "queue_name": "build", "workflow_id": f"build-{number}"}
            client.enqueue_in_transaction(connection, job | {"app_version": "1"}, number)
        add("worker", id="host-1", seen_at=now())
        connection.execute(
            text(
                f"UPDATE {jobs_table(engine)} SET status = 'PENDING', executor_id = 'host-1' "
                "WHERE workflow_uuid = 'build-2'"
            )
        )


def test_an_upgrade_keeps_the_data_and_runs_the_jobs_from_before_it(tmp_path, backend):
    settings, source = Settings(home=tmp_path, **backend), header_project(tmp_path / "source/lib")
    engine = connect_database(settings)
    make_first_version(engine, source)
    engine.dispose()

    with open_store(settings) as store, running_worker(settings, store):
        with store.read() as session:
            recipe, old = projects.get_project(session, "lib").recipe, builds.get_build(session, 1)
            assert (recipe.source, recipe.subfolder) == (str(source.parent), "lib")
            assert (recipe.ref, recipe.gpu_targets) == ("v1", ("gfx90a",))
            assert (old.label, old.error, old.gpu_targets) == ("old", "no luck", ["gfx90a"])
            assert [unit["name"] for unit in builds.get_build_detail(session, old).units] == ["a.hip"]
        wait_for(lambda: all(builds.read_build(store, n).status.finished for n in (2, 3)), "the builds")
        assert [builds.read_build(store, number).error for number in (2, 3)] == [None, None]
        assert wait_for(lambda: builds.read_build(store, 3).verdict, "the last verdict") == "pass"
