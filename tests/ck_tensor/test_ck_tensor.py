import re

import pytest

from hipship.toolchain.discovery import find_toolchain
from tests.ck_kernels.test_ck_kernels import SOURCE as KERNELS
from tests.ck_kernels.test_ck_kernels import attempt, build, run

SOURCE = KERNELS.with_name("ck_tensor")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ck_tensor")]


def install(folder, platform, *options):
    """ck_tensor alone, moved from where it was installed. The ck_kernels that it was built on stays apart."""
    build(KERNELS, folder / "kernels-build", platform)
    run("cmake", "--install", folder / "kernels-build", "--prefix", folder / "kernels")
    found = f"-DCMAKE_PREFIX_PATH={folder / 'kernels'}"
    build(SOURCE, folder / "build", found, "-DCK_TENSOR_BUILD_TESTS=ON", *options)
    run("cmake", "--install", folder / "build", "--prefix", folder / "first")
    (folder / "build").rename(folder / "build-moved")
    return (folder / "first").rename(folder / "moved")


def run_installed_tests(prefix, *options):
    tests = prefix / "libexec/ck_tensor"
    return run("ctest", "--test-dir", tests, "--no-tests=error", "--output-on-failure", *options)


def exported(prefix):
    listing = run(
        "nm", "--dynamic", "--defined-only", "--format=just-symbols", prefix / "lib/libck_tensor.so"
    )
    return set(listing.split())


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    return install(tmp_path_factory.mktemp("emulated"), "-DCK_KERNELS_EMULATOR=ON")


@pytest.fixture(scope="module")
def stub(tmp_path_factory):
    return install(tmp_path_factory.mktemp("stub"), "-DGPU_TARGETS=")


def test_the_small_set_passes_its_installed_quick_tier(emulated):
    output = run_installed_tests(emulated, "-L", "quick")
    assert len(re.findall(r"sample_\w+ \.+ +Passed", output)) == len(list(SOURCE.glob("samples/*.c")))


def test_the_stub_passes_its_installed_test(stub):
    assert "test_stub" in run_installed_tests(stub)


def test_both_export_the_declared_functions_and_nothing_else(emulated, stub):
    declared = re.findall(r"(ck_tensor_\w+)\(", (SOURCE / "include/ck_tensor/ck_tensor.h").read_text())
    for prefix in (emulated, stub):
        assert exported(prefix) == {"CK_TENSOR_1.0", *(f"{name}@@CK_TENSOR_1.0" for name in declared)}
        assert "soname: [libck_tensor.so.1]" in run("readelf", "--dynamic", prefix / "lib/libck_tensor.so")
    run("diff", "--recursive", emulated / "include", stub / "include")


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11"), ("c++", "c++20")])
def test_each_header_compiles_alone_and_strictly(stub, language, standard):
    compiler = find_toolchain(hip=False).compiler
    strict = ("-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", f"-I{stub / 'include'}")
    for name in ("ck_tensor.h", "types.h"):
        run(
            compiler,
            f"-std={standard}",
            *strict,
            "-include",
            f"ck_tensor/{name}",
            "-x",
            language,
            "/dev/null",
        )


def test_a_gpu_target_is_refused_on_a_stub_of_ck_kernels(stub, tmp_path):
    options = (f"-DCMAKE_PREFIX_PATH={stub.with_name('kernels')}", "-DGPU_TARGETS=gfx90a")
    result = attempt("cmake", "-S", SOURCE, "-B", tmp_path, "-G", "Ninja", *options)
    assert result.returncode != 0
    assert "cannot serve gfx90a" in " ".join(result.stderr.split())
