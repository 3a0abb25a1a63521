import os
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


def test_every_instance_matches_the_host_reference_on_the_cpu(tmp_path):
    build(SOURCE, tmp_path, "-DCK_KERNELS_BUILD_GPU=OFF", "-DCK_KERNELS_BUILD_TESTS=ON")
    run("ctest", "--test-dir", tmp_path, "-L", "quick", "--no-tests=error", "--output-on-failure")


def test_a_moved_install_serves_a_plain_cpp_consumer(tmp_path):
    toolchain = find_toolchain()
    build(
        SOURCE,
        tmp_path / "build",
        "-DGPU_TARGETS=gfx1030",
        "-DCMAKE_HIP_PLATFORM=amd",
        f"-DCMAKE_HIP_COMPILER={toolchain.compiler}",
        f"-DCMAKE_HIP_FLAGS={' '.join(toolchain.codegen_flags)}",
        f"-DCMAKE_INSTALL_PREFIX={tmp_path / 'installed'}",
    )
    for component in ("runtime", "devel"):
        run("cmake", "--install", tmp_path / "build", "--component", component)
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")

    assert b"amdgcn-amd-amdhsa--gfx1030" in (prefix / "lib/libck_kernels.a").read_bytes()
    for file in filter(Path.is_file, prefix.rglob("*")):
        content = file.read_bytes()
        assert bytes(tmp_path) not in content and bytes(SOURCE) not in content, file

    build(HERE / "consumer", tmp_path / "consumer", f"-DCMAKE_PREFIX_PATH={prefix};{toolchain.rocm_path}")
    targets, *algorithms = run(tmp_path / "consumer/consumer").split()
    assert targets == "gfx1030"
    assert set(algorithms) == {"tiled", "batched", "streamk-atomic", "streamk-workspace"}


def test_an_unset_target_list_is_refused(tmp_path):
    compiler = f"-DCMAKE_CXX_COMPILER={find_toolchain(hip=False).compiler}"
    result = attempt("cmake", "-S", SOURCE, "-B", tmp_path, "-G", "Ninja", compiler)
    assert result.returncode != 0
    assert "GPU_TARGETS is not set" in result.stderr
