"""Wheels that keep their development files in an inner tar, as ROCm's do."""

import zipfile

import pytest

from hipship import AuditOptions, audit
from hipship.errors import InputError
from hipship.options import Limits
from hipship.packages import open_inventory
from tests.support.packaging import make_tar, raw_tar, write_tree

DEVEL = {
    "_sdk_devel/include/k/a.h": "int a();\n",
    "_sdk_devel/include/k/b.h": "int b();\n",
    "_sdk_devel/include/k/old.h": "-> a.h",
    "_sdk_devel/include/k/core.h": "-> ../../../_sdk_core/include/k/core.h",
    "_sdk_devel/lib/libk.so": "-> libk.so.1",
    "_sdk_devel/lib/libk.so.1": "-> ../../_sdk_core/lib/libk.so.1",
}


def wheel(folder, files, name="sdk_devel", method=zipfile.ZIP_DEFLATED):
    folder.mkdir(exist_ok=True)
    path = folder / f"{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", method) as archive:
        for member, content in files.items():
            archive.writestr(member, content)
        archive.writestr(f"{name}-1.0.dist-info/METADATA", f"Name: {name}\nVersion: 1.0\n")
    return path


def devel(folder, files, suffix="tar", **options):
    tar = make_tar(write_tree(folder.with_suffix(".tree"), files), folder.with_suffix(f".{suffix}"))
    return wheel(folder, {f"sdk_devel/_devel.{suffix}": tar.read_bytes()}, **options)


def standing(report):
    return sorted(f"{f.kind} {f.subject}" for f in report.findings if f.severity != "info")


def without(name):
    return {path: content for path, content in DEVEL.items() if not path.endswith(name)}


@pytest.mark.parametrize("suffix", ["tar", "tar.xz", "tar.zst", "tar.gz", "tar.bz2"])
def test_a_header_lost_from_the_inner_tar_is_the_only_finding(tmp_path, suffix):
    report = audit(devel(tmp_path / "old", DEVEL), devel(tmp_path / "new", without("/b.h"), suffix))
    assert standing(report) == ["declaration-removed b", "header-removed k/b.h"] and report.new.headers == 2


def test_links_lead_into_the_other_wheels_of_a_set(tmp_path):
    core = {"_sdk_core/include/k/core.h": "int core();\n", "_sdk_core/lib/libk.so.1": "INPUT(libc.so)"}
    old, new = tmp_path / "old", tmp_path / "new"
    devel(old, DEVEL), wheel(old, core, "sdk_core")
    devel(new, without("/old.h")), wheel(new, core, "sdk_core")
    with open_inventory([new], contents=True) as inventory:
        assert inventory.headers["k/core.h"].blob.text() == "int core();\n"
    assert standing(audit(old, new)) == ["header-removed k/old.h"]


def test_files_that_move_into_the_tar_are_not_lost(tmp_path):
    files = {path: content for path, content in DEVEL.items() if not content.startswith("->")}
    assert audit(wheel(tmp_path / "old", files), devel(tmp_path / "new", files)).findings == ()


def test_the_inner_files_count_once_against_the_limits(tmp_path):
    package = devel(tmp_path / "k", {f"include/{n}.h": " " * 100_000 for n in range(10)}, "tar")
    assert (
        audit(package, package, AuditOptions(limits=Limits(max_unpacked_bytes=1_100_000))).verdict == "pass"
    )
    packed = devel(tmp_path / "xz", {f"include/{n}.h": " " * 100_000 for n in range(10)}, "tar.xz")
    for limit in ({"max_unpacked_bytes": 900_000}, {"max_files": 9}):
        with pytest.raises(InputError, match=next(iter(limit))):
            audit(packed, packed, AuditOptions(limits=Limits(**limit)))


def test_a_bad_inner_tar_is_refused_by_name(tmp_path):
    whole = raw_tar(tmp_path / "whole", [("include/a.h", b"x" * 50_000), ("include/b.h", b"")]).read_bytes()
    climbing = raw_tar(tmp_path / "climbing", [("../a.h", b"")]).read_bytes()
    for content, words in (
        (whole[:20_000], r"corrupt: in k/_devel\.tar, it ends in the middle of /include/a\.h"),
        (whole[:50_688], r"corrupt: in k/_devel\.tar, the tar archive is cut short"),
        (b"", r"corrupt: in k/_devel\.tar"),
        (b"\xfd7zXZ\0 and no more", r"corrupt: in k/_devel\.tar"),
        (climbing, "climbs out"),
    ):
        package = wheel(tmp_path, {"k/_devel.tar": content})
        with pytest.raises(InputError, match=words):
            audit(package, package)
    package = wheel(tmp_path, {"k/_devel.tar": whole}, method=zipfile.ZIP_STORED)
    package.write_bytes(package.read_bytes().replace(b"xxxx", b"xyxx", 1))
    with pytest.raises(InputError, match="Bad CRC"):
        audit(package, package)
