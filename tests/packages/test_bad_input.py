"""A damaged package is refused by name or read whole. It never reads as files removed."""

import random
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hipship import AuditOptions, Depth, audit
from hipship.errors import InputError
from hipship.options import Limits
from hipship.packages import open_inventory
from hipship.packages.intake import Refused, installed_path
from hipship.toolchain.header_tree import write_header_tree
from tests.packages.test_formats import make_zip
from tests.support.packaging import make_deb, make_rpm, make_tar, raw_tar, write_tree

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
FORMS = (
    "zstd.rpm",
    "plain.rpm",
    "xz.deb",
    "zstd.deb",
    "a.tar",
    "a.tar.gz",
    "a.tar.zst",
    "a.tar.bz2",
    "a.zip",
)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    noise = random.Random(0)
    tree = write_tree(folder / "tree", {f"usr/include/{n}.h": noise.randbytes(300).hex() for n in range(6)})
    make_rpm(tree, folder / "zstd.rpm")
    make_rpm(tree, folder / "plain.rpm", payload="w.ufdio")
    make_deb(tree, folder / "xz.deb")
    make_deb(tree, folder / "zstd.deb", compressor="zstd")
    make_zip(tree, folder / "a.zip")
    for name in FORMS:
        if ".tar" in name:
            make_tar(tree, folder / name)
    return folder


def reading(path, contents):
    with open_inventory([path], contents=contents) as inventory:
        return {name: contents and entry.blob.read() for name, entry in inventory.files.items()}


def assert_refused_or_whole(original, data, contents, compare_contents=True):
    damaged = original.with_name("damaged")
    damaged.write_bytes(data)
    try:
        found = reading(damaged, contents)
    except InputError as error:
        assert "damaged" in str(error)
    else:
        whole = reading(original, contents)
        assert found == whole if compare_contents else found.keys() == whole.keys()


@pytest.mark.parametrize("form", FORMS)
@SEEDED
@given(data=st.data(), contents=st.booleans())
def test_truncation(packages, form, data, contents):
    whole = (packages / form).read_bytes()
    # A tar that ends between two files is the hardest to notice.
    cut = data.draw(st.integers(0, len(whole) - 1) | st.integers(0, len(whole) // 512).map(lambda n: n * 512))
    assert_refused_or_whole(packages / form, whole[:cut], contents)


@pytest.mark.parametrize("form", FORMS)
@SEEDED
@given(noise=st.randoms(use_true_random=True), contents=st.booleans())
def test_corruption(packages, form, noise, contents):
    damaged = bytearray((packages / form).read_bytes())
    damaged[noise.randrange(len(damaged))] ^= noise.randrange(1, 256)
    # A plain tar has no checksum of its files' contents.
    assert_refused_or_whole(packages / form, damaged, contents, compare_contents=form != "a.tar")


@SEEDED
@given(noise=st.randoms(use_true_random=True))
def test_an_rpm_with_no_digests_is_still_only_refused_or_read(packages, noise):
    whole = (packages / "plain.rpm").read_bytes()
    damaged = bytearray(whole)
    for tag in (269, 273, 1004, 5092):
        damaged = damaged.replace(tag.to_bytes(4) + b"\0\0\0", (tag + 30000).to_bytes(4) + b"\0\0\0", 1)
    for _ in range(3):
        damaged[noise.randrange(whole.index(b"\x8e\xad\xe8", 200), len(damaged))] = noise.randrange(256)
    (packages / "damaged").write_bytes(damaged)
    try:
        assert len(reading(packages / "damaged", True)) <= 8
    except InputError as error:
        assert "damaged" in str(error)


def test_a_deb_is_checked_against_its_md5sums(tmp_path):
    tree = write_tree(tmp_path / "tree", {"usr/a.h": "a", "DEBIAN/md5sums": f"{'0' * 32}  usr/a.h\n"})
    with pytest.raises(InputError, match=r"a\.deb is truncated or corrupt: /usr/a\.h does not match its md5"):
        reading(make_deb(tree, tmp_path / "a.deb"), False)


def test_a_damaged_package_in_a_folder_is_not_passed_over(packages, tmp_path):
    write_tree(tmp_path, {"a.deb": (packages / "xz.deb").read_bytes(), "b.deb": b""})
    with pytest.raises(InputError, match=r"b\.deb is empty"):
        reading(tmp_path, False)


@SEEDED
@given(st.lists(st.sampled_from(["..", ".", "", "a", "...", "..a"]), max_size=6).map("/".join))
def test_an_accepted_path_stays_inside(name):
    if ".." in name.split("/"):
        with pytest.raises(Refused):
            installed_path(name)
    else:
        assert installed_path(name) == "/" + "/".join(
            part for part in name.split("/") if part not in ("", ".")
        )


def test_links_and_absolute_paths_reach_nothing_outside(tmp_path):
    outside = write_tree(tmp_path / "outside", {"secret.h": "secret"})
    members = [
        ("include/out", tarfile.SYMTYPE, str(outside)),
        ("include/out/planted.h", b"planted"),
        ("include/up.h", tarfile.SYMTYPE, f"../../../../../../../..{outside}/secret.h"),
        ("include/loop.h", tarfile.SYMTYPE, "loop.h"),
        (f"{outside}/include/absolute.h", b"absolute"),
    ]
    with open_inventory([raw_tar(tmp_path / "a.tar", members)], contents=True) as inventory:
        tree = write_header_tree(inventory, tmp_path / "scratch", [])
    assert [path.name for path in outside.iterdir()] == ["secret.h"]
    assert {path.read_text() for path in tree.root.rglob("*") if not path.is_dir()} == {"planted", "absolute"}
    linked = write_tree(
        tmp_path / "linked", {"include/a.h": f"-> {outside}/secret.h", "include/b": f"-> {outside}"}
    )
    with open_inventory([linked], contents=True) as inventory:
        assert not inventory.headers and not any(entry.blob for entry in inventory.files.values())
    with pytest.raises(InputError, match=r"b\.tar is refused.*climbs out"):
        reading(raw_tar(tmp_path / "b.tar", [("include/../../x.h", b"")]), True)


@pytest.mark.parametrize("form", ["zstd.rpm", "xz.deb", "a.tar.gz", "a.zip", "tree"])
@pytest.mark.parametrize("limits", [{"max_files": 3}, {"max_unpacked_bytes": 2000}])
def test_limits(packages, form, limits):
    with pytest.raises(InputError, match=f"{form} is refused.*{next(iter(limits))}"):
        audit(packages / form, packages / form, AuditOptions(depth=Depth.FILES, limits=Limits(**limits)))


def test_a_bomb_is_refused_on_what_it_declares(tmp_path):
    info = tarfile.TarInfo("include/huge.h")
    info.size = 20 << 30
    (tmp_path / "bomb").write_bytes(info.tobuf(tarfile.GNU_FORMAT) + bytes(4096))
    with pytest.raises(InputError, match="max_expansion_ratio"):
        reading(tmp_path / "bomb", True)


def test_a_link_that_leads_to_itself_is_only_a_link(tmp_path):
    with open_inventory([write_tree(tmp_path, {"loop": "-> loop"})]) as inventory:
        assert inventory.files["/loop"].link == "loop"
