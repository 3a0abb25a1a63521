"""What is refused as a build root, and how roots are kept. second_root.py builds in a real one."""

import os
from contextlib import ExitStack

import pytest

from hipship.cache.eviction import prune
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.store.jobs import route_of, routes_for
from hipship.store.tables import Build
from worker.build.build_root import open_build_root


@pytest.fixture
def system(tmp_path):
    root = tmp_path / "system"
    for folder in ("usr/bin", "etc/alternatives", "dev"):
        (root / folder).mkdir(parents=True)
    (root / "usr/bin/dash").write_text("the root's own")
    (root / "etc/alternatives/sh").symlink_to("../../../../usr/bin/dash")
    (root / "usr/bin/sh").symlink_to("/etc/alternatives/sh")
    (root / "usr/bin/loop").symlink_to("loop")
    (root / "bin").symlink_to("usr/bin")
    os.mkfifo(root / "dev/console")
    return root


@pytest.fixture
def held():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def opened(tmp_path, held):
    def run(path, private=()):
        said = []
        recipe, kept = Recipe(build_root=str(path)), tmp_path / "cache/roots"
        return open_build_root(recipe, kept, tmp_path / "scratch", private, said.append, held), said

    return run


@pytest.mark.parametrize(("name", "inner"), [("a.tar", "."), ("a b.tar.gz", "usr"), ("a.tar.zst", "system")])
def test_an_archive_is_unpacked_once_and_its_links_stay_inside(system, opened, output, tmp_path, name, inner):
    members = {".": ["."], "usr": ["usr", "bin", "etc", "dev"], "system": ["system"]}[inner]
    output("tar", "-caf", tmp_path / name, "-C", tmp_path if inner == "system" else system, *members)

    root, said = opened(tmp_path / name)

    assert root.locate("/bin/sh").read_text() == "the root's own"
    assert (root.find("loop"), root.find("ls")) == (None, None)
    assert list((root.folder / "dev").iterdir()) == []
    assert root.sha256 == output("sha256sum", tmp_path / name).split()[0]
    assert (len(said), opened(tmp_path / name)[1]) == (1, [])


def test_a_root_is_dropped_only_once_its_build_has_ended(system, opened, held, output, tmp_path):
    output("tar", "-caf", tmp_path / "a.tar", "-C", system, ".")
    folder = opened(tmp_path / "a.tar")[0].folder
    prune(tmp_path / "cache", 0, print)
    assert folder.exists()
    held.close()
    prune(tmp_path / "cache", 0, print)
    assert not folder.exists()
    assert opened(tmp_path / "a.tar")[0].locate("/bin/sh").exists()


def test_what_is_no_root_is_refused_by_its_key(system, opened, output, tmp_path):
    (tmp_path / "notes.tar").write_text("not an archive\n" * 100)
    (tmp_path / "image").mkdir()
    (tmp_path / "image/manifest.json").write_text("[]")
    output("tar", "-czf", tmp_path / "cut.tar.gz", "-C", system, ".")
    os.truncate(tmp_path / "cut.tar.gz", 100)

    for name, cause in {
        "absent": "does not exist",
        "notes.tar": "cannot be unpacked",
        "cut.tar.gz": "cannot be unpacked",
        "image": "docker export",
        "system/etc": "has no /bin/sh",
        "system": "which builds must not see",
    }.items():
        with pytest.raises(InputError, match=f"^build_root: .*{cause}"):
            opened(tmp_path / name, private=[system / "usr/bin/dash"])
    assert list((tmp_path / "kept").glob("*/")) == []


def test_a_worker_with_no_compiler_takes_a_build_that_brings_one():
    def is_taken(**recipe):
        return route_of(Build(recipe=Recipe(**recipe))) in routes_for([])

    assert is_taken(build_root="/srv/el9.tar")
    assert not is_taken()
    assert not is_taken(build_root="/srv/el9.tar", toolchain="next")
