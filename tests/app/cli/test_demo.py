import re
import subprocess

import pytest

from app.demo.scenario import PROJECT, issue_token
from hipship.service.builds import read_build
from hipship.service.builds.packages import fetch_packages
from hipship.service.projects import create_project
from hipship.service.tokens import find_token
from hipship.settings import Settings
from hipship.store.database import open_store
from tests.support.packaging import hipship


@pytest.mark.slow
def test_the_demo_finds_what_the_import_dropped(tmp_path):
    done = hipship("demo", "--no-serve", cwd=tmp_path, env={"HIPSHIP_HOME": str(tmp_path / "home")})
    assert done.returncode == 0, done.stderr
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

    with open_store(Settings(home=tmp_path / "home")) as store:
        built = fetch_packages(store, read_build(store, 1), tmp_path / "packages")
    (runtime,) = (path for path in built if path.match("ck-kernels-[0-9]*.rpm"))
    payload = subprocess.run(["rpm2cpio", runtime], check=True, capture_output=True).stdout
    assert set(re.findall(rb"amdgcn-amd-amdhsa--(gfx[0-9a-f]+)", payload)) == {b"gfx90a", b"gfx1030"}


def test_the_demos_token_manages_only_its_project_and_replaces_the_last(tmp_path):
    with open_store(Settings(home=tmp_path)) as store:
        create_project(store, PROJECT)
        first, second = issue_token(store), issue_token(store)
        with store.read() as session:
            token = find_token(session, second)
            assert (token.role, token.project.name, find_token(session, first)) == ("manager", PROJECT, None)
