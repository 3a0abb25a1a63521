"""Real workers share an audit, and its report is that of one worker whatever becomes of them."""

import json
import os
import shutil
import signal
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import obstore
import pytest

from hipship.store.database import Store, open_store
from hipship.store.tables import Audit
from hipship.toolchain.discovery import find_toolchain
from tests.support.packaging import make_tar, write_tree
from tests.support.service import Service, running_service, wait_for

pytestmark = pytest.mark.slow

HEADERS = 30
SPIN = "#pragma once\nconstexpr int spin(int n) { int sum = 0; while (n--) sum += n & 1; return sum; }\n"


def package(folder, version):
    """Each header takes a while. The second version breaks some, on the host or the device, and drops one."""
    slow = "#pragma once\n#include <lib/spin.h>\n" + "static_assert(spin(100000));\n" * 3
    files = {f"h{n:02}.h": f"{slow}int f{n}();\n" for n in range(HEADERS)} | {"spin.h": SPIN}
    if version == 1:
        files["gone.h"] = "#pragma once\nint gone();\n"
    else:
        files["h01.h"] += "#ifndef __HIP_DEVICE_COMPILE__\nunknown_type on_host;\n#endif\n"
        files["h27.h"] += "#ifdef __HIP_DEVICE_COMPILE__\nunknown_type on_device;\n#endif\n"
        files["h28.h"] += "#include <lib/gone.h>\n"
    files["link.h"] = "-> h28.h"
    tree = write_tree(
        folder / f"lib-{version}", {f"usr/include/lib/{name}": text for name, text in files.items()}
    )
    return make_tar(tree, folder / f"lib-1.{version}.tar.gz")


@dataclass
class Farm:
    service: Service
    store: Store
    folder: Path

    def add_worker(self, **settings):
        """In a home of its own, unless the database is a file in the server's."""
        if self.service.settings.database_url:
            settings["home"] = self.folder / f"home-{len(self.service.processes)}"
        process, match = self.service.spawn(
            "worker", ready=r"Worker (\S+) is taking", log_format="json", **settings
        )
        return match[1], process

    def start_audit(self):
        for cache in self.folder.glob("home*/cache"):
            shutil.rmtree(cache, ignore_errors=True)  # A worker may be using it for another job.
        audit = self.service.post("/audits", old=1, new=2, depth="compile")
        return wait_for(
            lambda: (now := self.service.get(f"/audits/{audit['id']}"))["started_at"] and now, "it"
        )

    def leader(self, audit):
        return next(job["worker"] for job in self.service.get("/queue") if job["id"] == audit["id"])

    def result(self, audit):
        """Its report, and what its worker logged of it."""
        done = self.service.finished(f"/audits/{audit['id']}")
        assert done["status"] == "succeeded", done["error"]
        records = [json.loads(line) for line in self.service.output().splitlines() if line.startswith("{")]
        assert not [each for each in records if "exception" in each or "Traceback" in each.get("stderr", "")]
        (tally,) = (each for each in records if each.get("audit") == audit["id"] and "compiles" in each)
        return done["report"], tally

    def exchanged(self):
        found = obstore.list(self.store.exchange.objects, "exchange").collect()
        return [each["path"].removeprefix("exchange/") for each in found]

    def wait_for_helper_in_mid_part(self):
        def is_in_mid_part():
            sent = [self.store.exchange.get(name) for name in self.exchanged() if name.endswith(".status")]
            return any(
                len(each["outcomes"]) > 3 and not each["has_ended"]
                for each in map(json.loads, filter(None, sent))
            )

        wait_for(is_in_mid_part, "a helper to be in the middle of a part")

    def wait_until_said(self, text, times=1):
        wait_for(lambda: self.service.output().count(text) >= times, text)


@contextmanager
def running_farm(folder, backend, target, jobs=1):
    settings = {"backend": backend, "jobs": jobs, "targets": [target]}
    with (
        running_service(folder / "home", "--no-worker", **settings) as service,
        open_store(service.settings) as store,
    ):
        service.post("/projects", name="lib", source=str(folder), depth="files")
        for version in (1, 2):
            service.upload("lib", package(folder, version), label=str(version))
        yield Farm(service, store, folder)


def broken(report):
    return {each["subject"] for each in report["findings"] if each["kind"] == "header-broken"}


def test_two_workers_give_the_report_of_one_and_leave_their_results_for_a_third(tmp_path, backend):
    with running_farm(tmp_path, backend, "gfx90a", jobs=2) as farm:
        _, first = farm.add_worker()
        alone, tally = farm.result(farm.start_audit())
        assert broken(alone) == {"lib/h01.h", "lib/h27.h", "lib/h28.h", "lib/link.h"}
        assert (tally["parts"], farm.exchanged()) == (0, [])

        _, second = farm.add_worker()
        shared, both = farm.result(farm.start_audit())
        assert shared == alone
        assert 0 < both["by_helpers"] < both["compiles"] == tally["compiles"]
        farm.wait_until_said("No longer helping")
        assert farm.exchanged() == ["results-1"]

        for process in (first, second):
            process.terminate()
            process.wait()
        farm.add_worker()
        later, third = farm.result(farm.start_audit())
        assert later == alone
        assert third["from_storage"] == third["compiles"] > 0


def test_a_helper_that_is_killed_or_has_another_compiler_changes_nothing(tmp_path, backend):
    with running_farm(tmp_path, backend, "host") as farm:
        workers = dict([farm.add_worker()])
        alone, _ = farm.result(farm.start_audit())

        workers.update([farm.add_worker()])
        audit = farm.start_audit()
        farm.wait_for_helper_in_mid_part()
        (helper,) = workers.keys() - {farm.leader(audit)}
        workers[helper].kill()
        report, tally = farm.result(audit)
        assert report == alone
        assert 3 < tally["by_helpers"] < HEADERS  # What it had answered stands.

        farm.store.exchange.delete("results-")
        wrapper = tmp_path / "other/bin/clang++"
        write_tree(wrapper.parent, {wrapper.name: f'#!/bin/sh\nexec {find_toolchain().compiler} "$@"\n'})
        wrapper.chmod(0o755)
        farm.add_worker(compiler=wrapper)
        report, tally = farm.result(farm.start_audit())
        assert report == alone
        assert tally["by_helpers"] == 0 < tally["parts"]
        farm.wait_until_said("another build of the compiler")


def test_a_helper_gives_way_to_its_own_job_and_ends_with_its_audit(tmp_path, backend):
    with running_farm(tmp_path, backend, "host") as farm:
        workers = dict(farm.add_worker() for _ in range(2))
        for build in (1, 2):
            farm.service.gate({"id": build})
        held = farm.start_audit()
        threads = Path(f"/proc/{workers[farm.leader(held)].pid}/task")
        (pid,) = wait_for(
            lambda: [pid for each in threads.glob("*/children") for pid in each.read_text().split()], "it"
        )
        farm.wait_until_said(joined := f"Helping with audit {held['id']}")
        os.kill(int(pid), signal.SIGSTOP)
        try:
            own = farm.service.post("/audits", old=1, new=1, depth="compile")
            farm.wait_until_said(left := f"No longer helping with audit {held['id']}")
            assert farm.result(own)[0]["verdict"] == "pass"
            farm.wait_until_said(joined, times=2)

            farm.store.jobs.cancel(Audit(id=held["id"]))
            farm.wait_until_said(left, times=2)
        finally:
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        assert "cancelled" in farm.service.finished(f"/audits/{held['id']}")["error"]
        wait_for(lambda: farm.exchanged() in ([], ["results-1"]), "its files to be deleted")
        wait_for(lambda: not list(tmp_path.glob("home*/work/worker-*/*")), "its folders to be removed")
