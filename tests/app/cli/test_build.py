import hashlib
import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
TINY = ROOT / "tests" / "projects" / "tiny"


def hipship_build(*arguments):
    command = [sys.executable, "-m", "app.cli.main", "build", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_packages_go_to_stdout_and_progress_to_stderr(tmp_path):
    done = hipship_build(TINY, "--targets", "gfx908, gfx90a:xnack-", "--out", tmp_path / "out")

    assert done.returncode == 0, done.stderr
    packages = [Path(line) for line in done.stdout.splitlines()]
    rpm, tar = packages[0], packages[-1]
    records = ("build.log", "provenance.json", "sbom.cdx.json", "slsa.intoto.json")
    others = {tmp_path / "out" / name for name in records}
    assert set((tmp_path / "out").iterdir()) == {*packages, *others}
    assert re.search(r"Slowest compiles:\n +\d+\.\d s +[\d,]+ MiB  src/scale.hip\n", done.stderr)
    assert "Building HIP object" in done.stderr
    with tarfile.open(tar) as archive:
        library = archive.extractfile("opt/rocm/lib/libtiny.so.1.2.3").read()
        assert archive.getmember("opt/rocm/lib/libtiny.so").issym()
    targets = re.findall(rb"hipv4-amdgcn-amd-amdhsa--(gfx\w{3}(?::xnack-)?)", library)
    assert set(targets) == {b"gfx908", b"gfx90a:xnack-"}
    # rpmbuild would strip it, if left alone.
    assert library in subprocess.run(["rpm2cpio", rpm], check=True, capture_output=True).stdout


def test_a_recipe_file_says_how_to_build_and_flags_override_it(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(demo LANGUAGES NONE)\nenable_testing()\n"
        "add_test(NAME good COMMAND true)\nset_tests_properties(good PROPERTIES LABELS quick)\n"
        "install(FILES CMakeLists.txt DESTINATION share/${FIRST}/${SECOND})\n"
    )
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        'source = "source"\nprefix = "/opt/demo"\nformats = ["rpm"]\ncmake_options = ["-DFIRST=a", "-DSECOND=b"]\n'
    )
    flags = ["--format", "tar", "-DSECOND=c", "--tests", "quick"]
    done = hipship_build("--recipe", recipe, *flags, "--out", tmp_path / "out")

    assert done.returncode == 0, done.stderr
    assert "Tests: 1 passed, 0 failed, 0 skipped." in done.stderr
    tar = Path(done.stdout.strip())
    with tarfile.open(tar) as archive:
        assert "opt/demo/share/a/c/CMakeLists.txt" in archive.getnames()
    provenance = json.loads((tmp_path / "out" / "provenance.json").read_text())
    assert provenance["packages"] == [
        {"name": tar.name, "sha256": hashlib.sha256(tar.read_bytes()).hexdigest()}
    ]


def test_a_failed_build_exits_1_with_the_first_error(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text('message(FATAL_ERROR "no ${WHAT}")\n')
    done = hipship_build(tmp_path, "-DWHAT=luck", "--out", tmp_path / "out")

    assert (done.returncode, done.stdout) == (1, "")
    assert "Build failed: CMake Error at CMakeLists.txt:1 (message): no luck" in done.stderr
    assert "no luck" in (tmp_path / "out" / "build.log").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["/no/such/folder"], "/no/such/folder"),
        ([TINY, "--targets", "gfx90a;sm_80"], "sm_80"),
        ([], "Nothing to build"),
        ([TINY, "--format", "zip"], "'zip'"),
        ([TINY, "--out", TINY / "CMakeLists.txt"], "not a writable folder"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(tmp_path, arguments, cause):
    done = hipship_build("--out", tmp_path / "out", *arguments)

    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
