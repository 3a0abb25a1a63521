import shutil
import subprocess
import tarfile

import pytest

from hipship.bundled import bundled
from hipship.errors import InputError, ToolchainError
from hipship.recipe import Recipe
from hipship.toolchain.discovery import find_toolchain
from worker.build.targets import choose_targets
from worker.build.tools import require_tool

# A real target that no compiler can build for: gfx1030 has no ECC on its SRAM.
UNSUPPORTED = "gfx1030:sramecc+"
KERNEL = "__attribute__((device, used)) int value;\n"
CONSUMER = """
#include <ck_kernels/instances/batched_gemm.hpp>
#include <ck_kernels/instances/gemm.hpp>
#include <ck_kernels/instances/gemm_streamk.hpp>
#include <stdio.h>
using namespace ck_kernels;

template <template <typename, Layout, Layout> class Operation>
void call() {
    for (const auto* one : get_instances<Operation<float, Layout::RowMajor, Layout::RowMajor>>())
        printf("%s\\n%s\\n", one->check({}).reason(), one->run({}).reason());
}
int main() { call<DeviceGemm>(), call<DeviceBatchedGemm>(), call<DeviceGemmStreamK>(); }
"""


def choose(asked, **recipe):
    return choose_targets(asked, Recipe(**recipe), find_toolchain())


@pytest.fixture
def installing(project):
    """A project that installs objects compiled here, whatever it is asked for. With no HIP headers, that is quick."""

    def write(flags=(), **objects):
        source = project("install(DIRECTORY lib DESTINATION .)", {"lib/README": "", "kernel.hip": KERNEL})
        for name, targets in objects.items():
            command = [
                find_toolchain().compiler,
                "-nogpuinc",
                "-nogpulib",
                "-c",
                source / "kernel.hip",
                *flags,
            ]
            command += ["-o", source / f"lib/{name}.o", *(f"--offload-arch={one}" for one in targets.split())]
            subprocess.run(command, check=True)
        return source

    return write


@pytest.mark.parametrize(
    ("asked", "recipe", "chosen"),
    [
        (None, {}, ("gfx90a", "gfx1030")),
        (None, {"gpu_targets": "gfx908"}, ("gfx908",)),
        (("gfx908, gfx90a;gfx1030 gfx908",), {"gpu_targets": "gfx906"}, ("gfx908", "gfx90a", "gfx1030")),
        ((), {"gpu_targets": "gfx908"}, ()),
        ((" ; ",), {}, ()),
        (None, {"gpu_targets": ""}, ()),
        ((), {"empty_targets": "first-compatible"}, ("gfx90a",)),
        ((), {"empty_targets": "first-compatible", "gpu_targets": f"{UNSUPPORTED} gfx908"}, ("gfx908",)),
    ],
)
def test_unset_and_empty_follow_the_recipe(asked, recipe, chosen):
    assert choose(asked, **recipe) == chosen


@pytest.mark.parametrize(
    ("asked", "recipe", "message"),
    [
        (("gfx90a", "gfx9999"), {}, "unknown GPU target 'gfx9999'"),
        (("gfx90a", UNSUPPORTED), {}, r"cannot build for gfx1030:sramecc\+: "),
        (("gfx90a", "gfx90a:xnack+"), {}, r"cannot build for gfx90a, gfx90a:xnack\+ together"),
        ((), {"empty_targets": "refuse"}, "the recipe refuses an empty list"),
        ((), {"empty_targets": "first-compatible", "gpu_targets": UNSUPPORTED}, "none of gfx1030:sramecc"),
    ],
)
def test_each_refusal_names_its_cause(asked, recipe, message):
    with pytest.raises(InputError, match=message):
        choose(asked, **recipe)


@pytest.mark.parametrize(
    ("asked", "error"),
    [
        (("gfx90a", "gfx908"), "/opt/rocm/lib/some.o holds no code for gfx908"),
        (("gfx90a",), "/opt/rocm/lib/all.o holds code for gfx908, which was not asked for"),
        ((), "the project built a default: /opt/rocm/lib/all.o holds code for gfx908, gfx90a"),
    ],
)
def test_other_targets_than_those_asked_for_fail_the_build(installing, build, asked, error):
    result = build(installing(all="gfx90a gfx908", some="gfx90a"), gpu_targets=asked)
    assert error in result.error
    assert result.packages == ()


def test_the_order_of_a_targets_features_does_not_matter(installing, build):
    target = "gfx90a:xnack-:sramecc+"
    result = build(installing(one=target), gpu_targets=(target,), formats=("tar",))
    assert "1 binary holds code for exactly gfx90a:sramecc+:xnack-" in result.log.read_text()


def test_loose_code_objects_count_together(installing, build):
    source = installing(["--cuda-device-only"], one="gfx90a", other="gfx908")
    assert build(source, gpu_targets=("gfx90a", "gfx908"), formats=("tar",)).succeeded
    assert "hold no code for gfx906" in build(source, gpu_targets=("gfx90a", "gfx908", "gfx906")).error


def test_a_project_with_no_gpu_code_has_nothing_to_check(installing, build):
    result = build(installing(), formats=("tar",))
    assert result.succeeded
    assert "no installed file holds GPU code, so there is nothing to check" in result.log.read_text()


def test_a_project_that_enables_hip_sees_an_empty_list(project, build):
    body = """
        set(GPU_TARGETS gfx906 CACHE STRING "")
        if(NOT CMAKE_HIP_ARCHITECTURES AND DEFINED GPU_ARCHS AND DEFINED AMDGPU_TARGETS)
          message(FATAL_ERROR "[${GPU_TARGETS}${GPU_ARCHS}${AMDGPU_TARGETS}]")
        endif()
    """
    result = build(project(body, head="project(demo LANGUAGES HIP)"), gpu_targets=())
    assert result.error.endswith("(message): []")


@pytest.mark.parametrize(
    ("reads", "sees"), [("[${GPU_ARCHS}]", "[gfx908]"), ("[${GPU_ARCHS}] [${GPU_TARGETS}]", "[] [gfx908]")]
)
def test_gpu_archs_is_set_unless_the_project_reads_gpu_targets_too(project, build, reads, sees):
    result = build(project(f'message(FATAL_ERROR "{reads}")'), gpu_targets=("gfx908",))
    assert result.error.endswith(f"(message): {sees}")


@pytest.mark.parametrize(("compiler", "compresses"), [("clang++-15", False), ("clang++-19", True)])
def test_bundles_are_compressed_where_the_compiler_can(project, build, compiler, compresses):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    body = """
        separate_arguments(flags UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
        add_custom_target(kernel ALL ${CMAKE_HIP_COMPILER} ${flags} --offload-arch=${GPU_TARGETS} -nogpuinc
                          -nogpulib -x hip -c ${PROJECT_SOURCE_DIR}/kernel.hip -o kernel.o)
        install(FILES ${PROJECT_BINARY_DIR}/kernel.o DESTINATION lib)
    """
    source = project(body, {"kernel.hip": KERNEL})
    result = build(source, compiler=compiler, gpu_targets=("gfx90a",), formats=("tar",))

    assert "1 binary holds code for exactly gfx90a" in result.log.read_text(), result.error
    with tarfile.open(result.packages[0]) as archive:
        assert (b"CCOB" in archive.extractfile("opt/rocm/lib/kernel.o").read()) is compresses


def test_the_environment_can_name_the_device_libraries(tmp_path, monkeypatch):
    compiler = str(find_toolchain().compiler)
    monkeypatch.setenv("HIP_DEVICE_LIB_PATH", str(tmp_path))
    with pytest.raises(ToolchainError, match="holds no device libraries"):
        find_toolchain.__wrapped__(compiler)

    (tmp_path / "ocml.bc").touch()
    toolchain = find_toolchain.__wrapped__(compiler)
    assert f"--rocm-device-lib-path={tmp_path}" in toolchain.codegen_flags
    assert tmp_path in toolchain.folders


def test_the_stub_of_ck_kernels_links_and_says_not_supported(project, build, output, tmp_path):
    result = build(bundled("ck_kernels"), gpu_targets=(), formats=("tar",))
    assert (result.error, result.gpu_targets) == (None, ())
    output("tar", "-xf", result.packages[0], "-C", tmp_path)

    body = """
        find_package(ck_kernels 1.0 REQUIRED)
        add_executable(app app.cpp)
        target_link_libraries(app ck_kernels::ck_kernels)
    """
    source, folder = project(body, {"app.cpp": CONSUMER}, "project(app LANGUAGES CXX)"), tmp_path / "app"
    output(require_tool("cmake"), "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={tmp_path}/opt/rocm")
    assert "amdhip" not in output(require_tool("cmake"), "--build", folder, "--verbose")
    reason = "not supported: this ck_kernels is a host-only stub, built for no GPU"
    assert output(folder / "app").splitlines() == [reason] * 8


def test_mixed_targets_count_all_binaries_together(installing, build):
    source = installing(one="gfx90a", other="gfx908")
    options = {"mixed_targets": True, "formats": ("tar",)}
    assert build(source, gpu_targets=("gfx90a", "gfx908"), **options).succeeded
    assert (
        "hold no code for gfx906"
        in build(source, gpu_targets=("gfx90a", "gfx908", "gfx906"), **options).error
    )


def test_asking_the_compiler_about_targets_leaves_no_temporary_folders(tmp_path, monkeypatch):
    toolchain = find_toolchain()
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    assert choose_targets(("gfx908", "gfx90a"), Recipe(), toolchain) == ("gfx908", "gfx90a")
    assert list(tmp_path.iterdir()) == []


def test_an_assembly_kernel_for_another_gpu_does_not_fail_the_build(installing, build):
    source = installing(all="gfx90a")
    command = [find_toolchain().compiler, "--target=amdgcn-amd-amdhsa", "-mcpu=gfx908", "-x", "assembler"]
    subprocess.run([*command, "-c", "-", "-o", source / "lib/conv.co"], input=b"s_endpgm\n", check=True)
    assert build(source, gpu_targets=("gfx90a",)).error is None
