import asyncio
import os
import signal
from functools import partial

import pytest
from sqlalchemy import text

from hipship.errors import HipshipError
from hipship.options import Depth
from hipship.recipe import Recipe
from hipship.service import builds
from hipship.service.builds import submissions
from hipship.service.projects import create_project
from hipship.settings import Settings
from hipship.store.database import open_store
from tests.support.cluster import jobs_table
from tests.support.service import header_package, wait_for
from worker.isolation import run_isolated
from worker.runtime import running_worker


def test_jobs_of_a_silent_worker_are_taken_over_and_those_given_up_do_not_block_their_line(tmp_path, backend):
    settings = Settings(home=tmp_path / "home", worker_timeout_seconds=2, **backend)
    with open_store(settings) as store:
        (source := tmp_path / "deleted").mkdir()
        create_project(store, "lib", Recipe(source=str(source)), depth=Depth.FILES)
        source.rmdir()
        orphaned, given_up, dropped = (submissions.queue_build(store, "lib") for _ in range(3))
        behind = submissions.add_upload(store, "lib", [header_package(tmp_path, "a.h")], label="1")
        # What a worker on a machine that lost its power leaves, once even its own row is gone.
        with store.write() as session:
            update = text(
                f"UPDATE {jobs_table(store.engine)} "
                "SET status = :s, executor_id = 'lost-1' WHERE workflow_uuid = :id"
            )
            session.connection().execute(update, {"s": "PENDING", "id": "build-1"})
            session.connection().execute(update, {"s": "MAX_RECOVERY_ATTEMPTS_EXCEEDED", "id": "build-2"})
            session.connection().execute(update, {"s": "SUCCESS", "id": "build-3"})

        with running_worker(settings, store) as first_id:
            assert wait_for(lambda: builds.read_build(store, behind.id).verdict, "the verdict") == "pass"
        assert "neither a folder nor a git URL" in builds.read_build(store, orphaned.id).error
        assert "given up" in builds.read_build(store, given_up.id).error
        assert "without a result" in builds.read_build(store, dropped.id).error

        with running_worker(settings, store) as second_id:  # The same process can start another.
            assert second_id == first_id
            later = submissions.add_upload(store, "lib", [header_package(tmp_path, "b.h")], label="2")
            assert wait_for(lambda: builds.read_build(store, later.id).verdict, "the verdict") == "fail"


@pytest.mark.parametrize(
    ("work", "message", "logged"),
    [
        (partial(signal.raise_signal, signal.SIGKILL), "memory runs out", []),
        (partial(int, "x"), "status 1", ["ValueError"]),
    ],
)
def test_work_that_dies_is_an_error_of_that_job_alone(tmp_path, work, message, logged, capfd, caplog):
    with pytest.raises(HipshipError, match=message):
        asyncio.run(run_isolated(work, tmp_path, print))
    assert "Traceback" not in capfd.readouterr().err
    assert [record.stderr.splitlines()[-1].partition(":")[0] for record in caplog.records] == logged


def test_work_is_gone_when_its_task_ends_however_often_that_is_cancelled(tmp_path):
    async def cancelled():
        said = []
        work = partial(exec, "import os, signal; print(os.getpid(), flush=True); signal.pause()", {})
        task = asyncio.create_task(run_isolated(work, tmp_path, said.append))
        while not said:
            await asyncio.sleep(0.01)
        while task.cancel():
            await asyncio.sleep(0)
        with pytest.raises(ProcessLookupError):
            os.kill(int(said[0]), 0)

    asyncio.run(cancelled())
