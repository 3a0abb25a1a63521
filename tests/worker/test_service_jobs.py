"""Real builds in a real server, which is killed, stopped and restarted under them."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.service import header_package, removed_headers, running_service, wait_for
from tests.support.sources import QUICK_RECIPE, HeldSource, header_project, wait_until_gone

TINY = Path(__file__).parents[1] / "projects/tiny"


@pytest.fixture
def source(tmp_path):
    return HeldSource(shutil.copytree(TINY, tmp_path / "source"))


@pytest.fixture
def header_only(tmp_path):
    """Tiny's headers without its kernel, so that a build spends no time in the compiler."""
    folder = tmp_path / "header-only"
    shutil.copytree(TINY / "include", folder / "include")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\n"
        "project(tiny VERSION 1.2.3 LANGUAGES NONE)\n"
        "install(DIRECTORY include/ DESTINATION include)\n"
    )
    return folder


def test_builds_outlive_their_server_and_a_dropped_header_keeps_failing(
    source, header_only, tmp_path, backend
):
    with running_service(tmp_path / "home", backend=backend) as service:
        service.post("/projects", name="tiny", **source.recipe, gpu_targets="gfx90a")
        service.post(
            "/projects", name="headers", source=str(header_only), gpu_targets="gfx90a", depth="files"
        )
        service.post("/projects", name="other", depth="files")
        running, queued = (service.post(f"/projects/{name}/builds") for name in ("tiny", "headers"))
        between = service.post("/audits", old=queued["id"], new=running["id"], depth="files")
        orphan = source.next_process()

        # Neither the build nor the audit that waits for it holds up a quick job.
        assert service.gate(service.upload("other", header_package(tmp_path, "a.h")))["verdict"] == "pass"
        assert service.get(f"/audits/{between['id']}")["waiting"]
        wait_for(lambda: "==> Configuring" in service.api.get(f"/builds/{running['id']}/log").text, "the log")
        assert [service.get(f"/builds/{b['id']}")["status"] for b in (running, queued)] == [
            "running",
            "queued",
        ]

        service.stop(signal.SIGKILL)
        wait_until_gone(orphan)
        service.start()
        orphan = source.next_process()
        assert service.stop(signal.SIGTERM) == 0
        wait_until_gone(orphan)
        source.release()
        service.start()

        assert [service.gate(build)["verdict"] for build in (running, queued)] == ["pass", "pass"]
        assert service.finished(f"/audits/{between['id']}")["verdict"] == "pass"
        build = service.get(f"/builds/{running['id']}")
        suffixes = sorted(Path(each["name"]).suffix for each in build["artifacts"])
        assert suffixes == [".deb", ".deb", ".gz", ".rpm", ".rpm"]
        assert service.api.get(f"/builds/{running['id']}/log?offset=-14").text == "==> Succeeded\n"
        status = service.get(f"/builds/{running['id']}/compile-status")
        assert [(unit["name"], unit["status"]) for unit in status["units"]] == [("src/scale.hip", "pass")]
        assert {"header": "tiny/clamp.hpp", "status": "pass"} in [
            {"header": result["header"], "status": result["status"]} for result in status["results"]
        ]

        (header_only / "include/tiny/version.hpp").unlink()
        for gate in [
            service.gate(build) for build in [service.post("/projects/headers/builds") for _ in range(2)]
        ]:
            assert (gate["old"], gate["verdict"]) == (queued["id"], "fail")
            assert removed_headers(gate) == ["tiny/version.hpp"]
        wait_for(lambda: not list(service.home.glob("work/*/*")), "the work folders to be removed")
        assert "Traceback" not in service.output()


def test_a_worker_stops_whichever_thread_gets_the_signal(tmp_path):
    with running_service(tmp_path / "home", "--no-worker") as service:
        worker, _ = service.spawn("worker", ready="is taking jobs")
        service.post("/projects", name="tiny")  # Meanwhile the worker's main thread falls asleep.
        threads = {int(name) for name in os.listdir(f"/proc/{worker.pid}/task")} - {worker.pid}
        os.kill(min(threads), signal.SIGTERM)  # It goes to the process, and Linux tries that thread first.
        assert worker.wait(60) == 0


def test_a_second_worker_leaves_a_live_job_alone_takes_over_a_stopped_one_and_obeys_a_cancel(
    source, tmp_path, backend
):
    with running_service(tmp_path / "home", "--no-worker", backend=backend) as service:
        service.post("/projects", name="tiny", **source.recipe, gpu_targets="gfx90a")
        path = f"/builds/{service.post('/projects/tiny/builds')['id']}"
        first, first_id = service.spawn("worker", ready=r"Worker (\S+) is taking")
        held = source.next_process()
        started = service.get(path)["started_at"]
        _, second_id = service.spawn("worker", ready=r"Worker (\S+) is taking")
        assert first_id[1] != second_id[1]
        os.kill(held, 0)
        assert service.get(path)["started_at"] == started

        first.terminate()
        held = source.next_process()
        assert service.post(f"{path}/cancel")["status"] == "cancelled"
        wait_until_gone(held)
        wait_for(lambda: not list(service.home.glob("work/*/*")), "the work folders to be removed")
        assert "==> Configuring" in service.api.get(f"{path}/log").text

        (source.path / "CMakeLists.txt").write_text('message(FATAL_ERROR "no kernels today")')
        failed = service.finished(f"/builds/{service.post('/projects/tiny/builds')['id']}")
        assert (failed["status"], failed["audit"], failed["artifacts"]) == ("failed", None, [])
        assert "no kernels today" in failed["error"]
        assert service.api.post(f"/builds/{failed['id']}/cancel").status_code == 409
        assert "Traceback" not in service.output()


def test_a_compile_shows_while_its_build_still_runs(tmp_path, backend):
    endless = "add_library(lib a.c)\nadd_custom_command(TARGET lib POST_BUILD COMMAND sleep 600)"
    source = header_project(tmp_path / "lib", f"enable_language(C)\n{endless}")
    (source / "a.c").write_text("int lib(void) { return 1; }\n")
    with running_service(tmp_path / "home", backend=backend) as service:
        service.post("/projects", name="lib", source=str(source), **QUICK_RECIPE)
        path = f"/builds/{service.post('/projects/lib/builds')['id']}"
        (unit,) = wait_for(lambda: service.get(f"{path}/compile-status")["units"], "a compile", seconds=90)
        assert (unit["name"], unit["status"], service.get(path)["status"]) == ("a.c", "pass", "running")
        assert unit["peak_bytes"] > 0
