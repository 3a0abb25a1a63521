import gzip
import json
import os
import re
import shutil
import tarfile
import threading
import time
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from hipship.cache.folders import drop_unless_in_use
from hipship.errors import InputError
from hipship.toolchain.discovery import find_toolchain
from worker.build import pipeline
from worker.build.model import UNITS_NAME
from worker.build.tools import require_tool

TINY = Path(__file__).parents[2] / "projects" / "tiny"
INSTALL_HEADER = "install(FILES demo.h DESTINATION include/demo)"


def gpu_targets_in(data):
    return {name.decode() for name in re.findall(rb"hipv4-amdgcn-amd-amdhsa--(gfx[0-9a-f]+)", data)}


@pytest.mark.slow
def test_ccache_is_shared_and_sees_a_header_that_only_the_gpu_reads(project, build):
    files = {
        "same.hip": "int same;\n",
        "changed.hip": '#ifdef __HIP_DEVICE_COMPILE__\n#include "device.hpp"\n#endif\n',
        "device.hpp": "int device;\n",
    }
    source = project("add_library(demo STATIC same.hip changed.hip)", files, "project(demo LANGUAGES HIP)")
    first = build(source, "first", gpu_targets=("gfx908",))
    assert [unit.status for unit in first.units] == ["pass", "pass"]

    (source / "device.hpp").write_text("#error broken\n")
    second = build(source, "second", gpu_targets=("gfx908",))
    assert second.error == "device.hpp:1:2: error: broken"
    assert {unit.name: unit.cached for unit in second.units} == {"same.hip": True, "changed.hip": False}
    assert "compiler identification" in first.log.read_text()
    assert "compiler identification" not in second.log.read_text()


@pytest.mark.slow
def test_a_projects_cache_cannot_be_dropped_during_its_build(project, build, tmp_path):
    source = project("add_library(demo STATIC a.c)", {"a.c": "int a;\n"}, "project(demo LANGUAGES C)")
    dropped = []
    build(source, on_progress=lambda _: dropped.append(drop_unless_in_use(tmp_path / "ccache")))
    assert set(dropped) == {False}
    assert drop_unless_in_use(tmp_path / "ccache")


def test_ccache_sees_a_new_header_that_shadows_another_and_keeps_what_it_does_not_touch(project, build):
    body = "include_directories(first second)\nadd_library(demo STATIC same.c shadowed.c)"
    files = {"same.c": "int same;\n", "shadowed.c": "#include <x.h>\n", "second/x.h": "", "first/y.h": ""}
    source = project(body, files, "project(demo LANGUAGES C)")
    assert [unit.status for unit in build(source).units] == ["pass", "pass"]

    (source / "first/x.h").write_text("#error shadowed\n")
    assert [(unit.status, unit.cached) for unit in build(source).units] == [("pass", True), ("fail", False)]


def test_ccache_forgets_objects_made_with_other_device_libraries(project, build, tmp_path, monkeypatch):
    libraries = shutil.copytree(find_toolchain().device_libraries, tmp_path / "bitcode")
    toolchain = replace(find_toolchain(), device_libraries=libraries)
    monkeypatch.setattr("worker.build.root.find_toolchain", lambda _: toolchain)
    source = project("add_library(demo STATIC one.c)", {"one.c": "int one;\n"}, "project(demo LANGUAGES C)")
    assert [build(source).units[0].cached for _ in range(2)] == [False, True]

    os.utime(libraries / "ocml.bc")
    assert not build(source).units[0].cached


def test_every_compile_failure_shows(project, build):
    targets = """
        add_library(demo STATIC a.c b.c good.c)
        add_library(after STATIC after.c)
        add_custom_target(needs_demo DEPENDS demo)
        add_dependencies(after needs_demo)
        add_library(unused STATIC EXCLUDE_FROM_ALL unused.c)
    """
    files = {"a.c": "#error one\n", "b.c": "#warning first\n#error two\n"}
    files |= dict.fromkeys(["good.c", "after.c", "unused.c"], "int x;\n")
    result = build(project(targets, files, "project(demo LANGUAGES C)"), jobs=1)

    assert (result.succeeded, result.packages) == (False, ())
    units = {unit.name: unit for unit in result.units}
    assert {name: unit.status for name, unit in units.items()} == {
        "a.c": "fail",
        "b.c": "fail",
        "good.c": "pass",
        "after.c": "skipped",
    }
    assert re.fullmatch(r"b\.c:2:2: error: .*two", units["b.c"].error)
    assert result.error in (units["a.c"].error, units["b.c"].error)
    assert all(units[name].seconds > 0 and units[name].peak_bytes > 1 << 20 for name in ("a.c", "good.c"))
    assert json.loads((result.log.parent / UNITS_NAME).read_text()) == [asdict(one) for one in result.units]
    assert "#error one" in result.log.read_text()


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ('message(FATAL_ERROR "no luck")', "CMake Error at CMakeLists.txt:3 (message): no luck"),
        ('cmake_minimum_required(VERSION 3.3)\nmessage(FATAL_ERROR "past that")', "past that"),
        ('message("fatal: not a git repository")\nmessage(FATAL_ERROR "the cause")', "the cause"),
        (
            'message("fatal: Could not resolve host: x")\nmessage(FATAL_ERROR "no")',
            "no (A build has no network.",
        ),
        ("", "The project installs no files: it needs install() rules."),
        ("install(FILES absent.h DESTINATION include)", 'cannot find "absent.h"'),
    ],
)
def test_a_project_that_cannot_be_built_is_a_result(project, build, body, error):
    result = build(project(body))
    assert not result.succeeded
    assert error in result.error


def test_the_project_gets_its_options_and_not_the_services_secrets(project, build, monkeypatch):
    monkeypatch.setenv("HIPSHIP_TOKEN", "secret")
    source = project('message(FATAL_ERROR "[${GPU_TARGETS}] [${FLAVOUR}] [$ENV{HIPSHIP_TOKEN}]")')
    result = build(source.parent, subfolder="project", cmake_options=("-DFLAVOUR=a b",))
    assert result.error.endswith("[gfx90a;gfx1030] [a b] []")


def test_a_second_attempt_starts_clean_and_the_source_is_untouched(project, build):
    source = project('file(APPEND ${PROJECT_SOURCE_DIR}/demo.h "x")\n' + INSTALL_HEADER, {"demo.h": ""})
    build(source, formats=("tar",))
    with tarfile.open(build(source, formats=("tar",)).packages[-1]) as archive:
        assert archive.extractfile("opt/rocm/include/demo/demo.h").read() == b"x"
    assert (source / "demo.h").read_text() == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gpu_targets": ("gfx90a", "gfx9999")}, "gfx9999"),
        ({"gpu_targets": ("gfx90a", "gfx1030:sramecc+")}, "cannot build for gfx1030:sramecc"),
        ({"gpu_targets": (), "empty_targets": "refuse"}, "empty"),
        ({"cmake_options": ("-DGPU_TARGETS:STRING=gfx908",)}, "would override"),
        ({"readable": ("deps",)}, "absolute"),
        ({"readable": ("/no/such/folder",)}, "does not exist"),
        ({"subfolder": "../elsewhere"}, "inside the source"),
        ({"subfolder": "include"}, "no CMakeLists.txt"),
        ({"prefix": "opt/rocm"}, "absolute"),
        ({"prefix": "/opt/../.."}, "absolute"),
        ({"cmake_options": ("-P", "script.cmake")}, "-DNAME=VALUE"),
        ({"jobs": 0}, "at least 1"),
    ],
)
def test_a_bad_request_is_refused(build, options, message):
    with pytest.raises(InputError, match=message):
        build(TINY, **options)


def test_a_source_inside_the_work_folder_is_refused_and_kept(build, tmp_path):
    source = shutil.copytree(TINY, tmp_path / "work" / "source")
    with pytest.raises(InputError, match="own folder"):
        build(source)
    assert (source / "CMakeLists.txt").exists()


def test_a_preset_gives_its_entries_and_hipship_keeps_the_folder_compilers_and_targets(project, build):
    entries = {"FLAVOUR": "mint", "GPU_TARGETS": "gfx908", "CMAKE_CXX_COMPILER": "/absent/hipcc"}
    preset = {"name": "dev", "generator": "Unix Makefiles", "binaryDir": "/absent"}
    preset["cacheVariables"] = {**entries, "CMAKE_BUILD_TYPE": "Debug"}
    shown = "${FLAVOUR} ${CMAKE_BUILD_TYPE} ${GPU_TARGETS} ${CMAKE_GENERATOR} ${CMAKE_BINARY_DIR}"
    body = f'if(EXISTS ${{CMAKE_CXX_COMPILER}})\nmessage(FATAL_ERROR "{shown}")\nendif()'
    source = project(body, {"CMakePresets.json": json.dumps({"version": 3, "configurePresets": [preset]})})

    assert build(source, preset="dev").error.endswith("mint Debug gfx90a;gfx1030 Ninja /build/build")
    assert "No such configure preset" in build(source, preset="absent").error


def test_only_the_named_targets_are_built(project, build):
    body = f"add_custom_target(good COMMAND true)\nadd_custom_target(bad ALL COMMAND false)\n{INSTALL_HEADER}"
    source = project(body, {"demo.h": ""})
    said = []
    assert build(source, build_targets=("good",), formats=("tar",), on_progress=said.append).error is None
    assert any("left out" in line for line in said)
    assert "unknown target 'absent'" in build(source, build_targets=("absent",)).error


@pytest.mark.slow
def test_hip_compiles_as_cxx_through_the_hip_device_target(project, build):
    body = """
        set(CMAKE_CXX_FLAGS -Werror)
        find_package(hip REQUIRED)
        add_library(demo SHARED kernel.cpp)
        target_link_libraries(demo PRIVATE hip::device)
        add_library(plain STATIC plain.cpp)
        install(TARGETS demo)
    """
    files = {
        "kernel.cpp": "#include <hip/hip_runtime.h>\n__global__ void one(int* x) { *x = 1; }\n",
        "plain.cpp": "",
    }
    source = project(body, files, "project(demo LANGUAGES CXX)")
    result = build(source, hip_as_cxx=True, gpu_targets=("gfx908",), formats=("tar",))

    assert result.succeeded, result.error
    assert gpu_targets_in(gzip.decompress(result.packages[0].read_bytes())) == {"gfx908"}


def test_a_failed_test_fails_the_build_and_the_results_are_kept(project, build):
    body = """
        if(BUILD_TESTING)
          enable_testing()
          add_test(NAME good COMMAND true)
          add_test(NAME bad COMMAND false)
          set_tests_properties(good bad PROPERTIES LABELS quick)
        endif()
    """
    result = build(project(body + INSTALL_HEADER, {"demo.h": ""}), tests="quick")

    assert (result.succeeded, result.packages) == (False, ())
    assert {test.name: test.status for test in result.tests} == {"good": "pass", "bad": "fail"}


def test_provenance_names_the_commit_and_tells_sources_apart_even_for_a_failed_build(
    project, build, output, monkeypatch
):
    source = project('message(FATAL_ERROR "$ENV{SOURCE_DATE_EPOCH} $ENV{TZ}")')
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "1700000000 +0200")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "one"]):
        output(*git, *arguments)

    fetched = build(source.as_uri(), cmake_options=("-DFLAVOUR=mint",))
    record = fetched.provenance
    assert fetched.error.endswith("1700000000 UTC")
    assert (record.commit, record.source_date_epoch) == (output(*git, "rev-parse", "HEAD"), 1700000000)
    assert record.compiler_sha256 == output("sha256sum", find_toolchain().compiler).split()[0]
    assert record.tools["cmake"] in output(require_tool("cmake"), "--version").split()
    assert "-DFLAVOUR=mint" in record.options
    assert build(source).provenance.source_sha256 == record.source_sha256

    (source / "CMakeLists.txt").chmod(0o755)
    os.utime(source / "CMakeLists.txt", (0, 1234))
    edited = build(source).provenance
    assert (edited.commit, edited.source_date_epoch) == (None, 1234)
    assert edited.source_sha256 != record.source_sha256


def test_the_packaging_code_has_loaded_before_a_quick_build_needs_it(project, build, monkeypatch):
    order = []
    configured = threading.Event()

    def load_slowly(name):
        configured.wait(30)
        time.sleep(0.5)
        order.append("loaded")

    def configure(*arguments, real=pipeline.cmake.configure):
        real(*arguments)
        configured.set()

    def measure_capacity(real=pipeline.measure_capacity):
        order.append("compiling")
        return real()

    monkeypatch.setattr(pipeline, "import_module", load_slowly)
    monkeypatch.setattr(pipeline.cmake, "configure", configure)
    monkeypatch.setattr(pipeline, "measure_capacity", measure_capacity)

    assert build(project("install(FILES a DESTINATION share)", {"a": ""}), formats=["tar"]).succeeded
    assert order == ["loaded", "compiling"]
