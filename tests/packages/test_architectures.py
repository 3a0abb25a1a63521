"""Each format says its architecture in its own way, and all come out under one name."""

import zipfile

import pytest

from hipship.packages import open_inventory
from tests.support.packaging import make_deb, make_rpm, make_tar, write_tree


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "tree", {"usr/include/a.h": "int a();\n"})


def architecture(package, contents=False):
    with open_inventory([package], contents=contents) as inventory:
        return inventory.packages[0].architecture


@pytest.mark.parametrize(("stated", "name"), [("x86_64", "amd64"), ("aarch64", "arm64"), ("noarch", "")])
def test_an_rpm_states_it_in_its_header(tree, tmp_path, stated, name):
    package = make_rpm(tree, tmp_path / "lib-s390x.rpm", architecture=stated)
    assert architecture(package) == architecture(package, contents=True) == name


@pytest.mark.parametrize(("stated", "name"), [("amd64", "amd64"), ("sparc64", "sparc64"), ("all", "")])
def test_a_deb_states_it_in_its_control_file(tree, tmp_path, stated, name):
    assert architecture(make_deb(tree, tmp_path / "lib_s390x.deb", architecture=stated)) == name


@pytest.mark.parametrize(
    ("file_name", "name"),
    [
        ("lib-1.0-Linux-x86_64.tar.gz", "amd64"),
        ("lib_1.0_AArch64.tgz", "arm64"),
        ("lib-ppc64le-linux-gnu.tar", "ppc64el"),
        ("x86-simd-sort-1.0.tar", ""),
        ("lib-x64dbg-1.0.tar", ""),
        ("lib-1.0-Linux.tar.xz", ""),
    ],
)
def test_an_archive_has_it_in_its_name(tree, tmp_path, file_name, name):
    assert architecture(make_tar(tree, tmp_path / file_name)) == name


@pytest.mark.parametrize(("platform", "name"), [("manylinux_2_28_aarch64", "arm64"), ("any", "")])
def test_a_wheel_has_it_in_its_platform_tag(tmp_path, platform, name):
    wheel = tmp_path / f"lib-1.0-py3-none-{platform}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("lib-1.0.dist-info/METADATA", "Name: lib\nVersion: 1.0\n")
    assert architecture(wheel) == name
