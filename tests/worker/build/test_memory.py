import os
import subprocess
import sys

import pytest

from hipship.recipe import Recipe
from worker.build import BuildRequest, run_build
from worker.build.capacity import Capacity, choose_jobs, measure_capacity
from worker.build.tools import launcher_command

GIB = 1 << 30
# A compiler that ends as the kernel would end it: by SIGKILL, for big.c, the first KILLS times.
COMPILER = """#!/bin/bash
if [[ "$*" == *big.c* && "$*" != *" -E "* ]]; then
    echo >> tries
    (( $(wc -l < tries) <= KILLS )) && { DEATH; }
fi
exec cc "$@"
"""


@pytest.mark.parametrize(
    ("capacity", "asked", "peaks", "jobs"),
    [
        (Capacity(4, 64 * GIB), None, {}, 4),
        (Capacity(4, 64 * GIB), 2, {}, 2),
        (Capacity(16, 8 * GIB), None, {}, 3),
        (Capacity(16, 8 * GIB), 12, {}, 3),
        (Capacity(16, 8 * GIB), None, {"a": GIB // 4}, 16),
        (Capacity(16, 12 * GIB), None, {"a": 8 * GIB, "b": GIB, "c": GIB, "gone": GIB}, 3),
        (Capacity(16, GIB), None, {"a": 8 * GIB}, 1),
    ],
)
def test_the_largest_compiles_must_fit_in_memory_together(capacity, asked, peaks, jobs):
    assert choose_jobs(capacity, asked, "abcdefghijklmnopqrst", peaks) == jobs


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/slice/worker",
            {
                "slice/worker/memory.max": "max",
                "slice/worker/memory.current": 2 * GIB,
                "slice/worker/cpu.max": "max 100000",
                "slice/memory.max": 4 * GIB,
                "slice/memory.current": 2 * GIB,
                "slice/memory.stat": f"active_file 1\ninactive_file {GIB}",
                "slice/cpu.max": "50000 100000",
            },
        ),
        (
            "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
            {
                "memory/memory.limit_in_bytes": 4 * GIB,
                "memory/memory.usage_in_bytes": 2 * GIB,
                "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {GIB}",
                "cpu/cpu.cfs_quota_us": 100000,
                "cpu/cpu.cfs_period_us": 100000,
            },
        ),
    ],
    ids=["v2", "v1"],
)
def test_a_cgroup_limits_cores_and_memory(tmp_path, groups, files):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    write("proc/meminfo", f"MemTotal: 1 kB\nMemAvailable:   {64 << 20} kB")
    write("proc/self/cgroup", groups)
    assert measure_capacity(tmp_path) == Capacity(len(os.sched_getaffinity(0)), 64 * GIB)
    for name, text in files.items():
        write(f"sys/fs/cgroup/{name}", text)
    assert measure_capacity(tmp_path) == Capacity(1, 3 * GIB)


def test_a_peak_adds_up_the_processes_of_one_compile():
    hold = "import os, time; child = os.fork(); held = b'x' * (60 << 20); time.sleep(1); child and os.wait()"
    command = [*launcher_command(), sys.executable, "-S", "-c", hold, "-o", "a.o"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert 120 << 20 < int(said[said.index("peak") + 1]) < 200 << 20


def compiled_by(project, kills, death):
    files = {
        "compiler": COMPILER.replace("KILLS", str(kills)).replace("DEATH", death),
        "big.c": "int big;\n",
        "small.c": "int small;\n",
    }
    head = "set(CMAKE_C_COMPILER ${CMAKE_SOURCE_DIR}/compiler)\nproject(demo LANGUAGES C)"
    source = project("add_library(demo big.c small.c)\ninstall(TARGETS demo)", files, head)
    (source / "compiler").chmod(0o755)
    return source


@pytest.mark.parametrize("words", ["big.c:1:1: error: no such thing", "PLEASE submit a bug report to us"])
def test_a_crash_behind_rocm_s_wrapper_is_not_taken_for_a_lack_of_memory(project, build, words):
    result = build(compiled_by(project, 9, f"echo '{words}' >&2; exit 254"), jobs=2, gpu_targets=())

    assert "big.c" in result.error
    assert "Memory ran out" not in result.log.read_text()


@pytest.mark.parametrize(
    ("kills", "death", "ccache"),
    [(1, "kill -9 $$", True), (3, "kill -9 $$", True), (1, "exit 254", True), (1, "exit 254", False)],
)
def test_a_killed_compile_is_tried_again_with_fewer_jobs(project, tmp_path, kills, death, ccache):
    recipe = Recipe(source=str(compiled_by(project, kills, death)), gpu_targets=(), formats=("tar",))
    request = BuildRequest(recipe, jobs=4, earlier_peaks={"big.c": 1})

    result = run_build(request, tmp_path / "work", ccache_dir=tmp_path / "ccache" if ccache else None)

    log = result.log.read_text()
    assert "Memory ran out for big.c with 4 jobs. Trying again with 2" in log
    assert ("Trying again with 1" in log) == (kills == 3)
    statuses = {unit.name: unit.status for unit in result.units}
    if kills == 1:
        assert (result.error, statuses) == (None, {"big.c": "pass", "small.c": "pass"})
    else:
        assert result.error.startswith("Memory ran out for big.c, even with one job.")
        assert statuses == {"big.c": "fail", "small.c": "pass"}
