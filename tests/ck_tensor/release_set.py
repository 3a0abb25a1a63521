"""The service builds ck_kernels and all of ck_tensor, and releases them as a set. `make test-kernels` runs this."""

from pathlib import Path

import pytest

from hipship.bundled import bundled
from tests.ck_kernels.test_ck_kernels import build as cmake_build
from tests.ck_kernels.test_ck_kernels import run
from tests.support.packaging import hipship, hipship_json
from tests.support.service import FINISHED, running_service, wait_for

PROGRAM = Path(__file__).parent / "program"
RECIPE = {"gpu_targets": ["gfx90a"], "formats": ["deb"]}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("service")) as service:
        yield service
        assert "Traceback" not in service.output()


@pytest.fixture(scope="module")
def gates(service):
    def build(name, against, **settings):
        service.post("/projects", name=name, source=str(bundled(name)), **RECIPE, **settings)
        started = service.post(f"/projects/{name}/builds", depends_on=against)
        wait_for(lambda: service.get(f"/builds/{started['id']}")["status"] in FINISHED, name, seconds=1200)
        return started["id"], service.gate(started)

    # tests/ck_kernels/full_set.py compiles ck_kernels' headers, and ck_tensor needs none of its instances.
    kernels, kernels_gate = build("ck_kernels", [], depth="static")
    tensor, tensor_gate = build(
        "ck_tensor",
        [kernels],
        depends_on=["ck_kernels"],
        cmake_options=["-DCK_TENSOR_FULL_SET=ON"],
        compile={"standards": ["c11", "c++17"]},
    )
    return {kernels: kernels_gate, tensor: tensor_gate}


@pytest.fixture(scope="module")
def released(service, gates):
    path = f"/release-sets/{service.post('/release-sets', builds=list(gates))['id']}"
    return wait_for(lambda: (found := service.get(path))["finished_at"] and found, path)


@pytest.fixture(scope="module")
def packages(service, released, tmp_path_factory):
    """A folder for each project, with the packages that a user installs."""
    folders = {}
    for library in released["libraries"]:
        build = service.get(f"/builds/{library['build']}")
        folder = folders[build["project"]] = tmp_path_factory.mktemp(build["project"])
        names = (each["name"] for each in build["artifacts"])
        for name in (name for name in names if name.endswith(".deb") and "-tests_" not in name):
            response = service.api.get(f"/builds/{build['id']}/artifacts/{name}").raise_for_status()
            (folder / name).write_bytes(response.content)
    return folders


@pytest.fixture(scope="module")
def stub(packages, tmp_path_factory):
    out = tmp_path_factory.mktemp("stub")
    choices = ("--targets", "", "--format", "deb", "--depends-on", f"ck_kernels={packages['ck_kernels']}")
    done = hipship("build", bundled("ck_tensor"), *choices, "--out", out)
    assert done.returncode == 0, done.stderr
    return out


def install(folder, root):
    for package in folder.glob("*.deb"):
        run("dpkg-deb", "-x", package, root)
    return root / "opt/rocm"


def test_both_are_released_as_a_set(released, gates):
    assert released["state"] == "released", released["reason"]
    assert {each["build"] for each in released["libraries"]} == set(gates)


def test_the_audit_of_ck_tensor_is_clean(gates):
    _, gate = gates.values()
    report = gate["report"]
    assert gate["verdict"] == "pass"
    assert [each["id"] for each in report["findings"] if each["severity"] != "info"] == []
    assert {each["status"] for each in report["header_status"]} == {"pass"}
    assert {each["std"] for each in report["header_status"]} == {"c11", "c++17"}


def test_no_kernel_spills(packages):
    kernels = hipship_json("inspect", packages["ck_tensor"])["kernels"]
    assert any("half_t" in kernel["name"] for kernel in kernels)
    costs = ("vgpr_spills", "sgpr_spills", "scratch")
    assert [kernel["name"] for kernel in kernels if any(kernel[cost] for cost in costs)] == []


def test_a_c_program_links_against_the_packages_and_loads_the_stub_too(packages, stub, tmp_path):
    prefix = install(packages["ck_tensor"], tmp_path / "root")
    cmake_build(PROGRAM, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(tmp_path / "build/program") == "success\n"
    install(stub, tmp_path / "root")
    assert run(tmp_path / "build/program") == "not supported\n"


def test_the_stub_has_the_headers_and_symbols_of_the_real_library(packages, stub):
    report = hipship_json("audit", packages["ck_tensor"], stub, "--depth", "compile", "--target", "host")
    ran = {each["id"] for each in report["checks"] if each["status"] == "ran"}
    assert {"declarations", "headers-link", "symbols", "loading", "cmake-targets"} <= ran
    # It lacks the GPU's code and the HIP runtime, and nothing else.
    found = {each["kind"] for each in report["findings"]}
    assert found - {"kernel-removed", "file-changed", "needed-changed", "requires-changed"} == {
        "gpu-target-removed"
    }
