"""With what scripts/install-toolchain.sh installs. `make test-toolchain` runs these."""

import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.recipe import Recipe
from tests.support.packaging import hipship, hipship_json, write_tree
from worker.build import BuildRequest, run_build

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / ".tools/toolchain"
COMPILER = str(FOLDER / "bin/clang++")
TARGETS = ("gfx942", "gfx1100")

SOURCES = {
    "include/lib/api.h": "#pragma once\n#include <hip/hip_runtime_api.h>\nint runtime_version(hipStream_t);\n",
    "lib.cpp": """#include <hip/hip_runtime.h>
#include <lib/api.h>
__global__ void wave(float* x) { *x = sinf(*x); }
int runtime_version(hipStream_t) { int version = 0; return hipRuntimeGetVersion(&version) ? 0 : version; }
""",
    "main.cpp": """#include <lib/api.h>
static_assert(HIP_VERSION_MAJOR == 6);
int main() { return runtime_version(nullptr) / 10000000 != HIP_VERSION_MAJOR; }
""",
    "lib-config.cmake": "find_package(hip 6 REQUIRED)\ninclude(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)\n",
}
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(lib VERSION 1.0 LANGUAGES CXX)
find_package(hip 6.4 REQUIRED)
add_library(lib SHARED lib.cpp)
%s
target_include_directories(lib PUBLIC $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(lib PUBLIC hip::host)
add_executable(main main.cpp)
target_link_libraries(main lib)
enable_testing()
add_test(NAME loads-the-runtime COMMAND main)
set_tests_properties(loads-the-runtime PROPERTIES LABELS quick)
install(TARGETS main)
install(TARGETS lib EXPORT targets DESTINATION lib)
install(EXPORT targets NAMESPACE lib:: DESTINATION lib/cmake/lib)
install(FILES lib-config.cmake DESTINATION lib/cmake/lib)
install(DIRECTORY include/ DESTINATION include)
"""
AS_CXX = "find_package(OpenMP REQUIRED)\ntarget_link_libraries(lib PRIVATE hip::device)"
AS_HIP = "enable_language(HIP)\nset_source_files_properties(lib.cpp PROPERTIES LANGUAGE HIP)"


def test_the_doctor_is_content():
    done = hipship("doctor", "--compiler", COMPILER)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"clang version 21\..*HIP 6\.4\..*compiles a kernel .* in the sandbox", done.stdout)


def test_each_target_gets_its_own_answer(tmp_path):
    files = {
        "lib/version.h": "#include <hip/hip_runtime.h>\nstatic_assert(HIP_VERSION / 100000 == 604);\n",
        "lib/fp8.h": "#include <hip/hip_fp8.h>\n__hip_fp8_storage_t bits;\n",
        "lib/no_gfx11.h": "#ifdef __gfx1100__\n#error not here\n#endif\n",
    }
    results = hipship_json(
        "compile-check",
        write_tree(tmp_path / "include", files),
        f"--compiler={COMPILER}",
        *(f"--target={target}" for target in TARGETS),
    )["results"]
    assert len(results) == 6
    failed = [(one["header"], one["target"]) for one in results if one["status"] != "pass"]
    assert failed == [("lib/no_gfx11.h", "gfx1100")]


@pytest.mark.parametrize("language", [AS_CXX, AS_HIP], ids=["hip::device", "enable_language"])
def test_a_library_is_built_tested_and_audited(tmp_path, language):
    source = write_tree(tmp_path / "lib", SOURCES | {"CMakeLists.txt": PROJECT % language})
    recipe = Recipe(source=str(source), hip_as_cxx=language == AS_CXX, tests="quick", formats=("tar",))
    request = BuildRequest(recipe, gpu_targets=TARGETS, compiler=COMPILER, require_sandbox=True)

    result = run_build(request, tmp_path / "work", ccache_dir=tmp_path / "ccache")

    assert result.error is None, result.log.read_text()
    assert [test.status for test in result.tests] == ["pass"]
    old, new = tmp_path / "old", tmp_path / "new"
    for side in (old, new):
        with tarfile.open(result.packages[0]) as archive:
            archive.extractall(side, filter="data")
    [library], [program], [header] = (list(new.rglob(name)) for name in ("liblib.so", "main", "api.h"))
    dynamic = subprocess.run(["readelf", "-d", library, program], capture_output=True, text=True).stdout
    assert set(re.findall(r"libamdhip64[.\w]+", dynamic)) == {"libamdhip64.so.6"}
    assert str(FOLDER) not in dynamic
    described = hipship("inspect", new, "--format=json").stdout
    assert all(target in described for target in TARGETS)

    header.write_text(header.read_text().replace("int runtime_version(hipStream_t);", ""))
    report = audit(old, new, AuditOptions(depth=Depth.COMPILE, targets=TARGETS, compiler=COMPILER))
    assert [check.id for check in report.checks if check.is_gap] == []
    breaks = [(one.subject, one.details["proof"]) for one in report.findings if one.severity == "break"]
    assert breaks == [("runtime_version", "confirmed")]


def test_ck_kernels_builds_and_its_headers_compile(tmp_path):
    recipe = Recipe(source=str(ROOT / "ck_kernels"), formats=("tar",))
    request = BuildRequest(recipe, gpu_targets=TARGETS, compiler=COMPILER, require_sandbox=True)
    result = run_build(request, tmp_path / "work", ccache_dir=None)
    assert result.error is None
    targets = (f"--target={target}" for target in TARGETS)
    done = hipship("compile-check", *result.packages, f"--compiler={COMPILER}", *targets)
    assert done.returncode == 0, done.stdout + done.stderr


def install(folder, **environment):
    command = ["env", *(f"{name}={value}" for name, value in environment.items())]
    return subprocess.run(
        [*command, ROOT / "scripts/install-toolchain.sh", folder], capture_output=True, text=True
    )


def test_installing_again_changes_nothing():
    before = (FOLDER / "bin").stat().st_mtime_ns
    assert install(FOLDER).returncode == 0
    assert (FOLDER / "bin").stat().st_mtime_ns == before


def test_a_folder_with_other_files_is_refused(tmp_path):
    done = install(write_tree(tmp_path, {"bin/mine": ""}))
    assert done.returncode == 1
    assert "holds other files" in done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["bin", "mine"]


def test_a_download_with_other_bytes_is_refused(tmp_path):
    [digest] = re.findall(r"HEADERS_SHA1=(\w+)", (ROOT / "scripts/toolchain/versions.sh").read_text())
    served = write_tree(tmp_path / "served", {f"file/{digest}": "other bytes"}).as_uri()
    done = install(tmp_path / "toolchain", DEBIAN_MIRROR=served, DEBIAN_SNAPSHOT=served)
    assert done.returncode == 1
    assert f"{served}/file/{digest} has the wrong SHA-256" in done.stderr
