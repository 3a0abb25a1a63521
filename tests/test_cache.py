import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from hipship.cache import open_cache
from hipship.cache.eviction import FOLDERS, measure, prune, prune_if_due
from hipship.cache.folders import in_use
from hipship.toolchain.program_digest import program_digest
from tests.support.packaging import hipship, write_tree

TOP = Path(__file__).parents[1]
MB = 10**6
DAY = 24 * 3600


def on_disk(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def keys(name):
    return [f"{name}{number}" for number in range(100)]


@pytest.fixture
def results(tmp_path, monkeypatch):
    """Reads a megabyte of results as if some days ago, or writes them if they are missing. True on a hit."""

    def use(name, days_ago=0):
        then = time.time() - days_ago * DAY
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            with open_cache(tmp_path, "compiles") as cache:
                if not (hit := all(map(cache.get, keys(name)))):
                    cache.put(dict.fromkeys(keys(name), "x" * 10_000))
        return hit

    return use


@pytest.fixture
def folder(tmp_path):
    def make(name, days_ago, size=MB):
        path = tmp_path / name
        (path / "bin").mkdir(parents=True)
        (path / "bin/file").write_bytes(os.urandom(size))
        (path / "bin").chmod(0o555)
        os.utime(path, (time.time() - days_ago * DAY,) * 2)
        return path

    return make


def test_results_and_folders_go_by_their_last_use(tmp_path, results, folder):
    results("read again", 9)
    used_again, old = folder("ccache/1", 8), folder("roots/a", 7)
    results("old", 6)
    recent = folder("consumers/1", 5)
    assert results("read again", 4)
    with in_use(used_again):
        pass

    prune(tmp_path, int(3.6 * MB), pytest.fail)

    assert 3 * MB < on_disk(tmp_path) < 3.6 * MB
    assert (used_again.exists(), old.exists(), recent.exists()) == (True, False, True)
    assert (results("read again"), results("old")) == (True, False)


def test_the_space_comes_back_while_another_has_the_database_open(tmp_path, results):
    with open_cache(tmp_path, "compiles") as cache:
        results("old", 2)
        cache.put({"mine": 1})
        prune(tmp_path, MB // 2, pytest.fail)
        assert MB // 4 < on_disk(tmp_path) <= MB // 2
        cache.put({"later": 2})
        assert (cache.get("mine"), cache.get("later"), cache.get("old0")) == (1, 2, None)


def test_a_folder_stays_until_its_user_is_killed(tmp_path, folder):
    root = folder("roots/a", 9)
    code = (
        "import pathlib, sys; from hipship.cache.folders import in_use\n"
        "with in_use(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, root], **pipes) as user:
        user.stdout.readline()
        prune(tmp_path, 0, pytest.fail)
        assert root.exists()
        user.kill()
        user.wait()
    prune(tmp_path, 0, pytest.fail)
    assert on_disk(tmp_path) == 0


def test_what_can_never_fit_takes_nothing_with_it(tmp_path, folder):
    older, huge, said = folder("ccache/1", 9), folder("roots/a", 0, 3 * MB), []
    prune(tmp_path, 2 * MB, said.append)
    assert (older.exists(), huge.exists()) == (True, False)
    assert [str(huge) in message for message in said] == [True]


def test_what_is_not_hipships_stays(tmp_path, folder):
    other = folder("apt/archives", 9)
    (tmp_path / "roots").mkdir()
    (tmp_path / "roots/link").symlink_to(other)
    prune(tmp_path, 0, pytest.fail)
    assert (other / "bin/file").exists()


def test_a_database_of_the_first_release_is_read_written_and_pruned(tmp_path, results):
    def write_as_then(name):
        with closing(sqlite3.connect(tmp_path / "compiles.sqlite")) as connection, connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
            )
            rows = [(key, f'"{"x" * 10_000}"') for key in keys(name)]
            connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)

    write_as_then("read")
    assert results("read")
    write_as_then("never read")
    prune(tmp_path, int(1.5 * MB), pytest.fail)
    assert (results("read"), results("never read")) == (True, False)


def test_clearing_replaces_a_damaged_database(tmp_path, results):
    (tmp_path / "compiles.sqlite").write_text("cut short" * 1000)
    prune(tmp_path, 0, pytest.fail)
    assert (results("a"), results("a")) == (False, True)


def test_pruning_waits_ten_minutes_after_the_last(tmp_path, folder):
    prune_if_due(tmp_path, 0, pytest.fail)
    root = folder("roots/a", 1)
    prune_if_due(tmp_path, 0, pytest.fail)
    assert root.exists()
    os.utime(tmp_path / "prune.lock", (0, 0))
    prune_if_due(tmp_path, 0, pytest.fail)
    assert not root.exists() and (tmp_path / "prune.lock").stat().st_mtime > 0


def test_the_limit_covers_every_folder_that_the_code_makes():
    sources = [
        file.read_text() for name in ("app", "hipship", "worker") for file in (TOP / name).rglob("*.py")
    ]
    assert set(re.findall(r'settings\.cache_dir / "([\w-]+)"', "".join(sources))) == set(FOLDERS)


def test_the_commands_hold_the_cache_to_the_setting(tmp_path, folder):
    env = {"HIPSHIP_HOME": str(tmp_path), "HIPSHIP_MAX_CACHE_BYTES": "1.5MB"}
    old, new = folder("cache/roots/a", 2), folder("cache/ccache/1", 1)
    assert re.search(r"holds 2\.\d MB, and its limit is 1.5 MB", hipship("cache", env=env).stdout)
    tree = write_tree(tmp_path / "tree", {"include/a.h": ""})
    assert hipship("audit", tree, tree, "--depth", "files", env=env).returncode == 0
    assert (old.exists(), new.exists()) == (False, True)
    assert hipship("cache", "clear", env=env).returncode == 0
    assert measure(tmp_path / "cache") == {}


def test_a_programs_digest_follows_its_content_and_its_librarys(tmp_path):
    write_tree(tmp_path / "a", {"bin/clang": "driver", "lib/libclang-cpp.so.21": "x" * 3 * MB})
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    os.utime(tmp_path / "b/bin/clang", (0, 0))

    def digest(prefix):
        return program_digest([tmp_path / prefix / "bin/clang"], "libclang-cpp")

    seen = [digest("a")]
    assert digest("b") == seen[0]
    for name, at in (("bin/clang", 0), ("lib/libclang-cpp.so.21", 0), ("lib/libclang-cpp.so.21", 3 * MB - 1)):
        with (tmp_path / "b" / name).open("r+b") as file:
            file.seek(at)
            file.write(b"!")
        seen.append(digest("b"))
    assert len(set(seen)) == 4


@pytest.mark.slow
def test_a_cache_hits_in_another_place_after_everything_was_installed_again(tmp_path):
    import chardet

    compiler, package = tmp_path / "bin/g++", Path(chardet.__file__).parent
    compiler.parent.mkdir()

    def pipeline(place):
        compiler.write_text('#!/bin/sh\nexec /usr/bin/g++ "$@"\n')
        compiler.chmod(0o755)
        for installed in package.parent.glob("chardet*"):
            shutil.copytree(installed, place / "site" / installed.name, copy_function=shutil.copyfile)
        old = write_tree(place / "old", {"include/a.h": "#include <stddef.h>\nint f();\nint g();\n"})
        new = write_tree(place / "new", {"include/a.h": "#include <stddef.h>\nint f();\n"})
        env = {"HIPSHIP_HOME": str(place / "home"), "PYTHONPATH": str(place / "site")}
        assert (
            hipship("audit", old, new, "--depth", "compile", "--compiler", compiler, env=env).returncode == 1
        )
        kept = {}
        for database in (place / "home/cache").glob("*.sqlite"):
            with closing(sqlite3.connect(database)) as connection:
                # A result that is written again gets a new row.
                kept[database.stem] = set(connection.execute("SELECT rowid, key FROM results"))
        return kept

    first = pipeline(tmp_path / "first")
    shutil.copytree(tmp_path / "first/home", tmp_path / "second/home", copy_function=shutil.copyfile)
    assert first["compiles"] and first["headers"]
    assert pipeline(tmp_path / "second") == first
