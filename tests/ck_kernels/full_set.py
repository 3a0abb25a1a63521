"""Every instance of ck_kernels. That takes minutes, so `make test-kernels` runs this file and `make test` does not."""

from pathlib import Path

import pytest

from hipship.toolchain.discovery import find_toolchain
from tests.ck_kernels.test_ck_kernels import HERE, SOURCE, build, run
from tests.support.packaging import hipship, hipship_json

FULL_SET = "-DCK_KERNELS_FULL_SET=ON"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    out = tmp_path_factory.mktemp("packages")
    done = hipship("build", SOURCE, FULL_SET, "--targets", "gfx90a", "--format", "deb", "--out", out)
    assert done.returncode == 0, done.stderr
    assert "warning:" not in (out / "build.log").read_text()
    return out


def test_every_instance_matches_the_reference_on_the_cpu(tmp_path):
    build(SOURCE, tmp_path, FULL_SET, "-DCK_KERNELS_BUILD_GPU=OFF", "-DCK_KERNELS_BUILD_TESTS=ON")
    run("ctest", "--test-dir", tmp_path, "-j2", "--no-tests=error", "--output-on-failure")


def test_the_profiler_has_its_own_package_and_no_kernel_spills(packages):
    listing = hipship_json("inspect", packages)
    names = {package["name"] for package in listing["packages"]}
    assert names == {"ck-kernels", "ck-kernels-dev", "ck-kernels-profiler"}
    assert sum("MfmaTile" in kernel["name"] for kernel in listing["kernels"]) > 0
    costs = ("vgpr_spills", "sgpr_spills", "scratch")
    library = [kernel for kernel in listing["kernels"] if "profiler::" not in kernel["name"]]
    assert [kernel["name"] for kernel in library if any(kernel[cost] for cost in costs)] == []


def test_every_header_stands_alone_and_every_instance_is_defined(packages):
    standards = ("--std", "c++17", "--std", "c++20")
    report = hipship_json("audit", packages, packages, "--depth", "compile", "--target", "gfx90a", *standards)
    assert report["verdict"] == "pass"
    assert len(report["header_status"]) == 2 * (len(list(SOURCE.glob("include/**/*.hpp"))) + 1)
    assert {result["status"] for result in report["header_status"]} == {"pass"}
    assert [
        finding["subject"] for finding in report["findings"] if finding["kind"] == "symbol-undefined"
    ] == []


def test_a_moved_install_serves_a_plain_cpp_consumer(packages, tmp_path):
    for package in packages.glob("*.deb"):
        run("dpkg-deb", "-x", package, tmp_path)
    prefix = (tmp_path / "opt/rocm").rename(tmp_path / "moved")
    for file in filter(Path.is_file, prefix.rglob("*")):
        assert bytes(SOURCE) not in file.read_bytes(), file

    build(
        HERE / "consumer", tmp_path / "consumer", f"-DCMAKE_PREFIX_PATH={prefix};{find_toolchain().rocm_path}"
    )
    targets, *algorithms = run(tmp_path / "consumer/consumer").split()
    assert targets == "gfx90a"
    assert set(algorithms) == {"tiled", "batched", "streamk-atomic", "streamk-workspace"}
    assert "accepts it" in run(prefix / "bin/ck_profiler", "gemm", "--m=8", "--n=8", "--k=8", "--list")
