"""Real workers, and real faults in the middle of their builds."""

import shutil

import pytest

from hipship.store.database import open_store
from hipship.store.tables import Build
from hipship.toolchain.discovery import find_toolchain
from tests.support.cluster import new_cluster_backend, running_postgres
from tests.support.service import header_package, running_service, wait_for
from tests.support.sources import QUICK_RECIPE, HeldSource, header_project, wait_until_gone


def start_worker(service, home, **settings):
    """In a home of its own, unless the database is a file in the server's."""
    own = {"home": home} if service.settings.database_url else {}
    process, match = service.spawn("worker", ready=r"Worker (\S+) is taking", **own, **settings)
    return process, match[1]


def held_build(service, folder, **recipe):
    source = HeldSource(header_project(folder))
    service.post("/projects", name=folder.name, depth="files", **QUICK_RECIPE, **source.recipe, **recipe)
    return source, service.post(f"/projects/{folder.name}/builds")


def log_of(service, build, offset=0):
    return service.api.get(f"/builds/{build['id']}/log", params={"offset": offset}).text


def assert_built_once(service, build):
    assert service.gate(build)["verdict"] == "pass"
    assert len(service.get("/audits", build=build["id"])) == 1
    (artifact,) = service.get(f"/builds/{build['id']}")["artifacts"]
    assert len(service.api.get(artifact["url"]).content) == artifact["size"]
    assert log_of(service, build).count("holding\n") == 1


def test_two_workers_share_jobs_by_toolchain_and_one_finishes_the_build_of_the_other_after_kill_9(
    tmp_path, backend
):
    toolchains = {"next": str(find_toolchain().compiler), "broken": shutil.which("true")}
    with running_service(
        tmp_path / "home", "--no-worker", backend=backend, worker_timeout_seconds=8
    ) as service:
        plain_source, plain = held_build(service, tmp_path / "plain")
        assert plain["blocked"].startswith("No worker is running")
        first, first_id = start_worker(service, tmp_path / "first", toolchains=toolchains)
        orphan = plain_source.next_process()
        wait_for(lambda: "holding\n" in log_of(service, plain), "the live log")
        assert log_of(service, plain, offset=3) == log_of(service, plain)[3:]

        next_source, on_next = held_build(service, tmp_path / "next", toolchain="next")
        _, stuck = held_build(service, tmp_path / "stuck", toolchain="broken")
        assert on_next["blocked"] is None
        assert stuck["blocked"] == "No running worker has the toolchain 'broken'. They have: default, next."
        with open_store(service.settings) as store:
            row = Build(id=on_next["id"])

            def was_handed_back():
                (job,) = store.jobs.states([row]).values()
                return job.status == "ENQUEUED" and job.executor_id == first_id

            wait_for(was_handed_back, "the busy worker to hand its second build back")

        _, second_id = start_worker(service, tmp_path / "second", toolchains=toolchains)
        next_source.next_process()
        assert [(job["id"], job["worker"], job["toolchain"]) for job in service.get("/queue")] == [
            (plain["id"], first_id, "default"),
            (on_next["id"], second_id, "next"),
            (stuck["id"], None, "broken"),
        ]
        listed = {w["id"]: (w["alive"], [job["id"] for job in w["jobs"]]) for w in service.get("/workers")}
        assert listed == {first_id: (True, [plain["id"]]), second_id: (True, [on_next["id"]])}

        first.kill()
        wait_until_gone(orphan)
        wait_for(lambda: len(service.get("/workers")) == 1, "the dead worker to be forgotten")
        next_source.release()
        plain_source.next_process()
        plain_source.release()
        for build in (plain, on_next):
            assert_built_once(service, build)
            assert service.get(f"/builds/{build['id']}")["worker"] == second_id
        assert [job["id"] for job in service.get("/queue")] == [stuck["id"]]
        assert "Traceback" not in service.output()


@pytest.mark.cluster
def test_a_build_outlasts_a_crash_of_the_database_and_an_outage_of_storage(tmp_path, s3):
    with running_postgres() as postgres:
        settings = {"backend": new_cluster_backend(postgres, s3), "worker_timeout_seconds": 6}
        with running_service(tmp_path / "home", "--no-worker", **settings) as service:
            ids = {start_worker(service, tmp_path / name)[1] for name in ("first", "second")}
            source, build = held_build(service, tmp_path / "lib")
            source.next_process()
            started_at = service.get(f"/builds/{build['id']}")["started_at"]

            postgres.stop()
            refused = service.api.post("/projects/lib/builds")
            assert (refused.status_code, refused.headers["content-type"]) == (503, "application/problem+json")
            # Each worker misses more beats than its time-out allows.
            wait_for(lambda: service.output().count("heartbeat failed") >= 12, "a long outage")
            s3.stop()
            try:
                source.release()
                wait_for(lambda: "A job is waiting: artifact storage" in service.output(), "a retry")
                postgres.start()
                files = {"files": ("a.tar.gz", header_package(tmp_path, "a.h").read_bytes())}
                refused = service.api.post("/projects/lib/uploads", data={"label": "1"}, files=files)
                assert (refused.status_code, refused.json()["detail"][:16]) == (503, "Artifact storage")
                wait_for(lambda: "Waiting" in (service.get("/builds")[0]["progress"] or ""), "its progress")
                postgres.stop()
            finally:
                s3.start()
            wait_for(lambda: "A job is waiting: the database" in service.output(), "a retry")
            postgres.start()

            assert_built_once(service, build)
            assert [each["started_at"] for each in service.get("/builds")] == [started_at]
            assert "is gone" not in service.output()
            assert {worker["id"] for worker in service.get("/workers")} == ids


@pytest.mark.cluster
def test_a_host_only_stub_has_its_headers_compiled_by_its_toolchain(tmp_path, backend):
    toolchains = {"default": shutil.which("true"), "next": str(find_toolchain().compiler)}
    with running_service(tmp_path / "home", backend=backend, toolchains=toolchains) as service:
        source = str(header_project(tmp_path / "lib"))
        service.post("/projects", name="lib", source=source, formats=["tar"], toolchain="next")
        gate = service.gate(service.post("/projects/lib/builds", gpu_targets=[]))
        assert service.get(f"/builds/{gate['new']}")["gpu_targets"] == []
        assert (gate["verdict"], [each["status"] for each in gate["report"]["header_status"]]) == (
            "pass",
            ["pass"],
        )
