import os
import re
import subprocess
import sysconfig
from pathlib import Path

from hipship.toolchain.discovery import find_toolchain

HERE = Path(__file__).parent
SOURCE = HERE.parents[1] / "ck_kernels"


def attempt(*command):
    # CMake and Ninja come from the virtual environment, which need not be activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)


def run(*command):
    result = attempt(*command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(source, folder, *options):
    compiler = f"-DCMAKE_CXX_COMPILER={find_toolchain(hip=False).compiler}"
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", compiler, *options)
    run("cmake", "--build", folder, "--parallel", "2")


def test_the_small_set_matches_the_host_reference_on_the_cpu(tmp_path):
    build(SOURCE, tmp_path, "-DCK_KERNELS_BUILD_GPU=OFF", "-DCK_KERNELS_BUILD_TESTS=ON")
    run("ctest", "--test-dir", tmp_path, "-L", "quick", "--no-tests=error", "--output-on-failure")

    def profile(line):
        return attempt(tmp_path / "test/ck_profiler_cpu", *line.split())

    large = profile("conv-forward --batch 600 --input 512x512 --filter 1 --c 4 --k 4 --list").stdout
    assert re.search(r"32-bit .* not run: .*2 GiB.*\n.*64-bit .* accepts it", large)
    assert "pass: 0 errors" in profile("gemm --m 5 --n 6 --k 7 --verify 2").stdout
    for line, reason in {
        "gemm --m 1 --n 1": "--k is required",
        "gemm --m 1 --n 1 --k 1x": "whole numbers",
        "gemm --m 1 --n 1 --k 1 --verify 3": "one of 0, 1, 2",
        "gemm --m 1 --n 1 --k 1 --split-k 2": "--split-k is not an option",
        "gemm --m 1 --n 1 --k 1 --type f16": "CK_KERNELS_FULL_SET",
        "conv-forward --input 4x4 --filter 5 --c 1 --k 1": "larger than the padded input",
        "gemv": "no operation 'gemv'",
    }.items():
        done = profile(line)
        assert (done.returncode, reason in done.stderr) == (2, True), done.stderr


def test_an_unset_target_list_is_refused(tmp_path):
    compiler = f"-DCMAKE_CXX_COMPILER={find_toolchain(hip=False).compiler}"
    result = attempt("cmake", "-S", SOURCE, "-B", tmp_path, "-G", "Ninja", compiler)
    assert result.returncode != 0
    assert "GPU_TARGETS is not set" in result.stderr
