import re
import shutil
import subprocess

import pytest

from app.demo.scenario import DEPENDENT, PROJECT, issue_token
from hipship.bundled import bundled
from hipship.service.audits.reports import find_report
from hipship.service.builds import get_build, read_build
from hipship.service.builds.packages import fetch_packages
from hipship.service.projects import create_project
from hipship.service.release_sets import find_last_set
from hipship.service.releases import release_build
from hipship.service.tokens import find_token
from hipship.service.waivers.lifecycle import create_waiver
from hipship.settings import Settings
from hipship.store.database import open_store
from tests.support.packaging import hipship


def run_demo(home):
    done = hipship("demo", "--no-serve", cwd=home.parent, env={"HIPSHIP_HOME": str(home)})
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("demo") / "home"


@pytest.fixture(scope="module")
def done(home):
    return run_demo(home)


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_demo_finds_what_the_import_dropped(home, done, tmp_path):
    assert done.stdout.startswith("FAIL")
    for shown in (
        "unknown type name 'StreamKReductionStrategy'",
        "Witness",
        "compatibility header",
        "ck_kernels::add_gemm_f32_km_nk_instances  Declared, and no library defines it any more",
    ):
        assert shown in done.stdout
    assert "ck_kernels/device/device_gemm_streamk.hpp" in done.stdout
    assert "ck_kernels/device/impl/device_batched_gemm_tiled.hpp" in done.stdout

    with open_store(Settings(home=home)) as store:
        built = fetch_packages(store, read_build(store, 1), tmp_path / "packages")
    (runtime,) = (path for path in built if path.match("ck-kernels-[0-9]*.rpm"))
    payload = subprocess.run(["rpm2cpio", runtime], check=True, capture_output=True).stdout
    assert set(re.findall(rb"amdgcn-amd-amdhsa--(gfx[0-9a-f]+)", payload)) == {b"gfx90a", b"gfx1030"}


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_import_breaks_the_released_ck_tensor_and_the_patch_follows_it(home, done, tmp_path):
    with open_store(Settings(home=home)) as store, store.read() as session:
        released = find_last_set(session, "main")
        assert [each.build.project.name for each in released.libraries] == [PROJECT, DEPENDENT]
        report = find_report(session, get_build(session, 3).gate)
    (consumer,) = report.consumers
    assert consumer.checked_by == "compiler"
    assert {file.state for file in consumer.files} == {"broken"}
    assert all(file.path in done.stdout for file in consumer.files)
    (migration,) = report.migrations
    assert migration.compiled and not migration.manual

    copy = shutil.copytree(bundled("ck_tensor"), tmp_path / "ck_tensor")
    subprocess.run(["git", "apply", home / "ck_tensor.patch"], cwd=copy, check=True)
    patched = "".join((copy / file).read_text() for file in migration.files)
    assert "device_batched_gemm_lds.hpp" in patched and "DeviceBatchedGemmLds" in patched


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_demo_runs_again_after_the_import_was_waived_and_released(home, done):
    with open_store(Settings(home=home)) as store:
        create_waiver(store, PROJECT, finding="*", baseline_id=1, reason="To try it.", author="newcomer")
        release_build(store, 3, by="newcomer")
    again = run_demo(home)
    assert again.stdout.startswith("FAIL") and "The patch edits" in again.stdout


def test_the_demos_token_manages_only_its_project_and_replaces_the_last(tmp_path):
    with open_store(Settings(home=tmp_path)) as store:
        create_project(store, PROJECT)
        first, second = issue_token(store), issue_token(store)
        with store.read() as session:
            token = find_token(session, second)
            assert (token.role, token.project.name, find_token(session, first)) == ("manager", PROJECT, None)
