"""A service whose whole home, with its SQLite database, is a small tmpfs."""

import os
import shutil
import subprocess
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.service import Service, header_package, wait_for
from tests.support.sources import QUICK_RECIPE, header_project

MEGABYTE = 1 << 20


@contextmanager
def on_a_small_disk(service):
    """Moves the home to a tmpfs that only the service's processes have. Yields the way to it from here."""
    script = 'cd "$0" && mount -t tmpfs -o size=32m small "$0" && cp -a . "$0" && echo mounted && read _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, service.home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        service.wrapper = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield Path(f"/proc/{holder.pid}/root{service.home}")


def fill(disk, leaving=0):
    (disk / "filler").unlink(missing_ok=True)
    with (disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - leaving)


def test_a_full_disk_refuses_work_whole_and_all_goes_on_once_there_is_room(tmp_path):
    package = header_package(tmp_path, "a.h")
    padded = tmp_path / "padded.tar"  # Large to store, and small to unpack.
    with tarfile.open(padded, "w") as archive:
        archive.add(header_project(tmp_path / "lib") / "include", "usr/include")
    os.truncate(padded, 4 * MEGABYTE)
    greedy = "execute_process(COMMAND dd if=/dev/zero of=huge bs=1M count=64 COMMAND_ERROR_IS_FATAL ANY)"
    sources = {"lib": tmp_path / "lib", "greedy": header_project(tmp_path / "greedy", greedy)}

    with closing(Service(tmp_path / "home")) as service, on_a_small_disk(service) as disk:
        service.start()
        for name, source in sources.items():
            service.post("/projects", name=name, source=str(source), depth="files", **QUICK_RECIPE)
        service.post("/projects", name="idle", source=str(tmp_path / "lib"), toolchain="absent")

        for path, room in [(package, 0), (padded, 6 * MEGABYTE)]:  # No room to receive it; none to store it.
            fill(disk, leaving=room)
            files = {"files": (path.name, path.read_bytes())}
            refused = service.api.post("/projects/lib/uploads", data={"label": "1"}, files=files)
            assert (refused.status_code, refused.json()["title"]) == (507, "Insufficient Storage")
            assert not [path for path in disk.glob("artifacts/**/*") if path.is_file()]
            assert not list(disk.glob("work/_upload-*"))

        fill(disk)  # The database may have room of its own left, so write until it has none.
        answers = [
            service.api.post("/projects/idle/builds", json={"changelog": "x" * 500_000}) for _ in range(12)
        ]
        assert {answer.status_code for answer in answers} - {201} == {507}
        accepted = [answer.json()["id"] for answer in answers if answer.is_success]
        assert sorted(build["id"] for build in service.get("/builds")) == accepted

        (disk / "filler").unlink()
        failed = service.finished(f"/builds/{service.post('/projects/greedy/builds')['id']}")
        assert (failed["status"], failed["artifacts"]) == ("failed", [])
        told = failed["error"] + service.api.get(f"/builds/{failed['id']}/log").text
        assert "No space left on device" in told

        fill(disk, leaving=MEGABYTE * 3 // 4)
        waiting = service.post("/projects/lib/builds")
        wait_for(
            lambda: service.get(f"/builds/{waiting['id']}")["progress"] == "Waiting: a disk is full", "it"
        )
        (disk / "filler").unlink()
        assert service.gate(waiting)["verdict"] == "pass"
        assert service.gate(service.upload("lib", padded, line="uploads"))["verdict"] == "pass"
        assert "Traceback" not in service.output()
