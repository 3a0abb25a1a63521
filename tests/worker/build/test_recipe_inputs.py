"""What a recipe gives a build: variables, placeholders and patches."""

import hashlib
import io
import os
import subprocess
import tarfile

import pytest

from hipship.errors import InputError
from hipship.recipe.placeholders import valid_version
from worker.build.commands import Runner, build_environment
from worker.build.patches import PatchFile, apply_patches

SHOW = """
file(WRITE ${CMAKE_BINARY_DIR}/seen "$ENV{SEEN}")
install(FILES ${CMAKE_BINARY_DIR}/seen note.txt DESTINATION share)
"""


def installed(result, name):
    assert result.succeeded, result.error
    with tarfile.open(result.packages[0]) as archive:
        return archive.extractfile(f"opt/rocm/share/{name}").read().decode()


def commit(folder, *tags):
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    env = {**os.environ, "GIT_COMMITTER_DATE": "2024-03-09T10:20:30Z"}
    steps = [["init"], ["add", "."], ["commit", "--no-gpg-sign", "--allow-empty", "-m", "change"]]
    for step in [*steps, *(["tag", "--no-sign", tag] for tag in tags)]:
        subprocess.run([*git, *step], env=env, check=True, capture_output=True)


def patch(old, new):
    return f"--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-{old}\n+{new}\n"


@pytest.fixture
def source(project):
    return project(SHOW, {"note.txt": "one\n"})


def test_variables_reach_the_project_as_text_and_are_recorded(source, build):
    text = "a b $(id) ${date} {other} https://me:hunter2@example.invalid/"

    result = build(source, formats=["tar"], env={"SEEN": text, "PATH": "/opt/tools"})

    assert installed(result, "seen") == text
    recorded = result.provenance.environment
    assert recorded["SEEN"] == text.replace("me:hunter2", "***")
    assert recorded["PATH"].startswith("/opt/tools:") and ":/usr/bin" in recorded["PATH"]


def test_placeholders_come_from_the_commit_and_not_from_its_name(source, build, output):
    commit(source, "rocm-6.4.3", "rocm-6.4.10-rc1", "rocm-6.4.10", "rocm-test-09212024", "so_ver-7.2")
    name = output("git", "-C", source, "rev-parse", "HEAD")
    commit(source)
    recipe = {
        "formats": ["tar"],
        "version_tags": "rocm-*",
        "env": {"SEEN": "{tag} {tag_number} {distance} {date} {time} {build}"},
        "version": "{version}.{tag_number}+g{commit}",
    }

    by_tag, by_hash = (build(source, ref, ref=ref, number=66, **recipe) for ref in ("rocm-6.4.3", name[:8]))

    assert installed(by_tag, "seen") == "6.4.10 60410 0 20240309 102030 66"
    assert by_tag.packages[0].name == f"demo-lib-2.0.60410+g{name[:7]}.tar.gz"
    assert by_tag.packages[0].read_bytes() == by_hash.packages[0].read_bytes()
    assert installed(build(source, number=67, **recipe), "seen") == "6.4.10 60410 1 20240309 102030 67"


@pytest.mark.parametrize(
    ("recipe", "error"),
    [
        ({"version": "{tag}"}, "version: It uses {tag}, and no tag"),
        ({"release": "{build}"}, "release: It uses {build}, and this build has no number"),
        ({"env": {"A": "{commit}"}}, "env.A: It uses {commit}, and the source is not exactly"),
        ({"patches": ["/no/such.patch"]}, "patches: /no/such.patch is not a file"),
    ],
)
def test_what_a_build_cannot_supply_is_refused_before_configuring(source, build, tmp_path, recipe, error):
    with pytest.raises(InputError) as refusal:
        build(source, **recipe)
    assert str(refusal.value).startswith(error)
    assert not (tmp_path / "work/tree/build").exists()


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("1.2.3", "1.2.3"),
        ("v1.2-rc1", "1.2~rc1"),
        ("1.0_beta.2", "1.0~beta.2"),
        ("2024-03-09", "2024.03.09"),
        ("1.1.0.", "1.1.0"),
        ("1..2", "1.2"),
        ("none", "0"),
    ],
)
def test_any_text_becomes_a_version_that_rpm_and_dpkg_take(text, version, output):
    assert valid_version(text) == version
    output("dpkg", "--validate-version", version)


def test_patches_apply_in_order_and_are_recorded(source, build, tmp_path):
    commit(tmp_path)  # The build's folder is then inside another repository.
    patches = [tmp_path / "first.patch", tmp_path / "second fix.patch"]
    patches[0].write_text(patch("one", "two"))
    patches[1].write_text(patch("two", "three"))

    result = build(source, formats=["tar"], patches=list(map(str, patches)))

    assert installed(result, "note.txt") == "three\n"
    assert (source / "note.txt").read_text() == "one\n"
    assert [(each.name, each.sha256) for each in result.provenance.patches] == [
        (path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in patches
    ]
    with pytest.raises(InputError, match=r"patches: second fix\.patch does not apply: .*note\.txt"):
        build(source, formats=["tar"], patches=list(map(str, reversed(patches))))


@pytest.mark.parametrize(
    ("ending", "saved"),
    [
        ("\n", patch("one", "twö").replace("\n", "\r\n").encode("utf-8-sig")),
        ("\n", patch("one", "twö").replace("\n", "\r\n").encode("utf-16")),
        ("\n", patch("one", "twö").replace("\n", "\r\n").encode()),
        ("\n", patch("one", "twö").rstrip().encode()),
        ("\r\n", patch("one\r", "twö\r").encode()),
    ],
    ids=["notepad", "powershell", "crlf", "no last newline", "of a file with crlf"],
)
def test_a_patch_applies_however_it_was_saved(source, build, tmp_path, ending, saved):
    (source / "note.txt").write_bytes(f"one{ending}".encode())
    (tmp_path / "fix.patch").write_bytes(saved)

    result = build(source, formats=["tar"], patches=[str(tmp_path / "fix.patch")])

    assert installed(result, "note.txt") == f"twö{ending}"


@pytest.fixture
def apply(tmp_path):
    """Patches a source that has src/a, and returns its files."""
    source = tmp_path / "source"
    (source / "src").mkdir(parents=True)
    (source / "src/a").write_text("one\n")
    (tmp_path / "tmp").mkdir()

    def run(text):
        runner = Runner(io.StringIO(), tmp_path, build_environment({}))
        apply_patches([PatchFile(tmp_path / "fix.patch", text.encode())], source, runner)
        return {
            str(path.relative_to(source)): path.read_text() for path in source.rglob("*") if path.is_file()
        }

    return run


@pytest.mark.parametrize(
    "head",
    [
        "diff --git src/a src/a\n--- src/a\n+++ src/a",
        "--- src/a.orig\t2024-03-09 10:20:30 +0000\n+++ src/a\t2024-03-09 10:20:31 +0000",
        "--- ./src/a.orig\n+++ ./src/a",
        "--- lib-1.0/src/a.orig\n+++ lib-1.0/src/a",
    ],
)
def test_a_patch_applies_with_or_without_a_first_folder(apply, head):
    assert apply(f"{head}\n@@ -1 +1 @@\n-one\n+two\n") == {"src/a": "two\n"}


def test_a_new_file_of_a_patch_with_no_prefix_keeps_its_folder(apply):
    text = "diff --git new/b new/b\nnew file mode 100644\n--- /dev/null\n+++ new/b\n@@ -0,0 +1 @@\n+b\n"
    assert apply(text) == {"src/a": "one\n", "new/b": "b\n"}


def test_a_patch_of_a_submodules_commit_is_refused(apply):
    head = "diff --git a/src b/src\nindex 1111111..2222222 160000\n--- a/src\n+++ b/src\n@@ -1 +1 @@\n"
    with pytest.raises(InputError, match=r"patches: fix\.patch sets a submodule's commit"):
        apply(f"{head}-Subproject commit {'1' * 40}\n+Subproject commit {'2' * 40}\n")
