"""A ROCm with a prefix of its own, on a machine that has another HIP in /usr."""

import gzip
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.packages import open_inventory
from hipship.recipe import Recipe
from hipship.toolchain.compiler import open_compiler
from hipship.toolchain.discovery import find_toolchain
from hipship.toolchain.sandbox import sandbox_problem
from tests.support.packaging import hipship, write_tree
from tests.support.rocm_layouts import PATCH, USES_THE_COPY, alternatives_link, rocm_prefix, wheel_compiler
from worker.build import BuildRequest, run_build
from worker.build.digests import file_sha256

pytestmark = pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")

KERNEL = USES_THE_COPY + "#include <hip/hip_runtime.h>\n__global__ void k(float* x) { *x = sinf(*x); }\n"
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(lib VERSION 1.0 LANGUAGES CXX)
add_library(lib SHARED k.cpp)
target_compile_options(lib PRIVATE "SHELL:-x hip" --offload-arch=gfx90a -Werror)
target_include_directories(lib SYSTEM PRIVATE include)
target_link_options(lib PRIVATE --hip-link)
install(TARGETS lib)
"""


@pytest.fixture(scope="module")
def rocm(tmp_path_factory):
    """It holds an installed copy of the library `lib`."""
    installed = {"include/lib/api.h": "#error the installed copy\n", "include/lib/gone.h": ""}
    return write_tree(rocm_prefix(tmp_path_factory.mktemp("opt") / "rocm-6.4.3"), installed)


def results(compiler, tree, **options):
    with (
        open_inventory([tree], contents=True) as inventory,
        open_compiler(AuditOptions(compiler=str(compiler), **options)) as session,
    ):
        return session.check_headers(session.lay_out(inventory), list(inventory.headers))


@pytest.mark.parametrize(("target", "std"), [("gfx90a", "c++17"), ("host", "c++17"), ("host", "c11")])
def test_a_header_is_compiled_against_the_version_shown(rocm, tmp_path, target, std):
    compiler, tree = rocm / "bin/amdclang++", write_tree(tmp_path / "include", {"lib/api.h": USES_THE_COPY})
    [result] = results(compiler, tree, targets=(target,), standards=(std,))
    assert result.error is None
    assert result.compiler.endswith(f".{PATCH}")
    subprocess.run([compiler, *shlex.split(result.flags), tree / "lib/api.h"], check=True)


def test_a_package_s_own_hip_headers_win(rocm, tmp_path):
    files = {
        "hip/hip_version.h": "struct Ours {};\n",
        "lib/api.h": "#include <hip/hip_version.h>\nOurs one;\n",
    }
    tree = write_tree(tmp_path / "include", files)
    assert [one.error for one in results(rocm / "bin/amdclang++", tree, targets=("host",))] == [None, None]


@pytest.mark.parametrize("target", ["host", pytest.param("gfx90a", marks=pytest.mark.slow)])
def test_a_removed_header_is_not_found_in_the_toolchain(rocm, tmp_path, target):
    kept = {"include/lib/api.h": "#include <lib/gone.h>\n", "include/lib/fine.h": ""}
    old = write_tree(tmp_path / "old", kept | {"include/lib/gone.h": ""})
    options = AuditOptions(depth=Depth.COMPILE, targets=(target,), compiler=str(rocm / "bin/amdclang++"))
    report = audit(old, write_tree(tmp_path / "new", kept), options)
    errors = {one.header: one.error for one in report.header_status}
    assert errors["lib/api.h"] == "error: 'lib/gone.h' file not found"


def test_the_version_shown_is_that_of_the_headers_that_a_wrapper_puts_first(rocm, tmp_path):
    wrapper = tmp_path / "clang++"
    wrapper.write_text(f'#!/bin/sh\nexec {find_toolchain().compiler} -isystem {rocm}/include "$@"\n')
    wrapper.chmod(0o755)
    [result] = results(wrapper, write_tree(tmp_path / "include", {"a.h": USES_THE_COPY}), targets=("host",))
    assert result.error is None
    assert result.compiler.endswith(f".{PATCH}")


def test_a_prefix_may_be_made_of_links_into_another(rocm, tmp_path):
    links = {"include": f"-> {rocm}/include", "bin/clang++": f"-> {find_toolchain().compiler}"}
    compiler = write_tree(tmp_path / "devel", links) / "bin/clang++"
    [result] = results(compiler, write_tree(tmp_path / "include", {"a.h": USES_THE_COPY}), targets=("host",))
    assert result.error is None


@pytest.mark.slow
def test_a_build_finds_its_own_headers_then_the_toolchain_s_and_links_its_runtime(rocm, tmp_path):
    rocm = shutil.copytree(rocm, tmp_path / "rocm", symlinks=True)
    stub = ["cc", "-shared", "-x", "c", "/dev/null", "-Wl,-soname,libamdhip64.so.77"]
    subprocess.run([*stub, "-o", rocm / "lib/libamdhip64.so"], check=True)
    files = {"CMakeLists.txt": PROJECT, "k.cpp": KERNEL + "#include <lib/api.h>\n", "include/lib/api.h": ""}
    recipe = Recipe(source=str(write_tree(tmp_path / "lib", files)), hip_as_cxx=True, formats=("tar",))
    request = BuildRequest(recipe, gpu_targets=("gfx90a",), compiler=str(rocm / "bin/amdclang++"))
    result = run_build(request, tmp_path / "work", ccache_dir=tmp_path / "ccache")
    assert result.error is None
    assert result.toolchain.endswith(f".{PATCH}")
    assert b"libamdhip64.so.77" in gzip.decompress(result.packages[0].read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["alternatives link", "alternatives link through /opt/rocm", "wheel"])
def test_amd_s_ways_to_start_its_compiler_work_in_the_sandboxes(rocm, tmp_path, layout):
    if layout == "wheel":
        compiler, launch = wheel_compiler(tmp_path / "venv"), []
    else:
        (tmp_path / "rocm").symlink_to(rocm)
        prefix = tmp_path / "rocm" if "through" in layout else rocm
        compiler, launch = alternatives_link(tmp_path, prefix / "bin/amdclang++")

    def run(*arguments):
        command = [*launch, Path(sys.executable).with_name("hipship"), *arguments, "--compiler", compiler]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    listing = "cmake_minimum_required(VERSION 3.21)\nproject(lib VERSION 1.0 LANGUAGES HIP)\n"
    files = {"CMakeLists.txt": listing + "add_library(lib k.hip)\ninstall(TARGETS lib)\n", "k.hip": KERNEL}
    source = write_tree(tmp_path / "lib", files | {"include/lib/api.h": KERNEL})
    assert f".{PATCH} " in run("doctor")
    run("compile-check", source / "include")
    run("build", source, "--targets=gfx90a", "--format=tar", "--out", tmp_path / "out")
    record = json.loads((tmp_path / "out/provenance.json").read_text())
    assert record["sandboxed"] and record["compiler_sha256"] == file_sha256(find_toolchain().compiler)


@pytest.mark.slow
def test_the_doctor_sees_that_a_wrapper_which_adds_flags_cannot_run_in_the_sandbox(tmp_path):
    compiler = wheel_compiler(tmp_path / "venv", ("-DSITE_POLICY",))
    subprocess.run([compiler, "--version"], check=True)
    done = hipship("doctor", env={"HIPSHIP_TOOLCHAINS": json.dumps({"site": str(compiler)})})
    assert done.returncode == 1
    assert f"{compiler} cannot compile a kernel in the sandbox" in done.stdout
    assert "Not ready: toolchain site." in done.stdout
