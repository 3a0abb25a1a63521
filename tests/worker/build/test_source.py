import io
import os
import shutil

import pytest

from hipship.errors import InputError
from hipship.recipe.validation import check_source
from tests.support.web import serving
from worker.build.commands import Runner, build_environment
from worker.build.source import check_out


@pytest.fixture
def repository(tmp_path, output):
    """Two commits, the first one tagged. Returns the folder and the commits."""
    folder = tmp_path / "repository"
    output("git", "init", "--initial-branch=main", folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    commits = []
    for text in ("one", "two"):
        (folder / "file").write_text(text)
        output(*git, "add", "file")
        output(*git, "commit", "--no-gpg-sign", "-m", text)
        commits.append(output(*git, "rev-parse", "HEAD"))
    output(*git, "tag", "--no-sign", "-m", "first", "v1.0", commits[0])
    return folder, commits


@pytest.fixture
def checkout(tmp_path_factory):
    mirrors = tmp_path_factory.mktemp("mirrors")

    def run(source, ref=None, workdir=None, hosts=None):
        workdir = workdir or tmp_path_factory.mktemp("work")
        runner = Runner(io.StringIO(), workdir, build_environment({}))
        commit = check_out(str(source), ref, workdir / "source", runner, hosts=hosts, mirrors=mirrors)
        return commit and commit.name, workdir / "source"

    return run


def test_a_ref_is_a_branch_a_tag_or_a_commit(repository, checkout):
    folder, (first, second) = repository
    for ref, expected in {
        None: second,
        "main": second,
        "v1.0": first,
        first: first,
        first[:8]: first,
    }.items():
        commit, copy = checkout(folder.as_uri(), ref)
        assert (commit, (copy / "file").read_text()) == (expected, "one" if expected == first else "two")


@pytest.mark.parametrize("ref", ["no-such-branch", "deadbeef"])
def test_an_unknown_ref_is_refused_by_name(repository, checkout, ref):
    with pytest.raises(InputError, match=f"^ref: Cannot check out '{ref}'"):
        checkout(repository[0], ref)


def test_a_strangers_commit_is_reached_only_by_its_full_ref(repository, checkout, output):
    folder, commits = repository
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    proposed = output(*git, "commit-tree", "--no-gpg-sign", "-m", "fork", "-p", commits[1], "HEAD^{tree}")
    output(*git, "update-ref", "refs/pull/1/head", proposed)
    output(*git, "config", "uploadpack.allowAnySHA1InWant", "true")
    output(*git, "tag", "-d", "v1.0")

    for ref in ("pull/1/head", proposed, proposed[:10]):
        with pytest.raises(InputError, match="not a branch, a tag, or a commit on one"):
            checkout(folder.as_uri(), ref)
    assert checkout(folder.as_uri(), "refs/pull/1/head")[0] == proposed
    assert checkout(folder.as_uri(), commits[0])[0] == commits[0]
    with pytest.raises(InputError, match="not a branch, a tag, or a commit on one"):
        checkout(folder.as_uri(), proposed)  # The mirror has it by now.


@pytest.mark.slow
def test_git_answers_as_in_a_full_clone_however_the_commit_is_named(repository, checkout, output):
    folder, (_, commit) = repository
    output("git", "-C", folder, "tag", "--no-sign", "light-2", commit)
    questions = ("describe --dirty --long", "describe --tags --match v*", "tag", "rev-list --count HEAD")
    questions = ("diff-index HEAD", *questions)  # First, since describe refreshes the index.

    def answers(copy):
        return [output("git", "-C", copy, *question.split()) for question in questions]

    assert answers(folder)[1] == f"v1.0-1-g{commit[:7]}"
    for source in (folder, folder.as_uri()):
        for ref in (None, "main", "refs/heads/main", "light-2", commit, commit[:7], commit.upper()):
            copy = checkout(source, ref)[1]
            assert answers(copy) == answers(folder), (source, ref)
            assert output("git", "-C", copy, "rev-parse", "--abbrev-ref", "HEAD") == "HEAD"
    (folder / "file").write_text("edited")
    assert answers(checkout(folder)[1])[1] == f"v1.0-1-g{commit[:7]}-dirty"


def test_a_full_hash_means_the_commit_and_not_a_branch_of_that_name(repository, checkout, output):
    folder, (first, second) = repository
    output("git", "-C", folder, "update-ref", f"refs/heads/{first}", second)
    assert checkout(folder.as_uri(), first)[0] == first


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_is_built_with_its_history(repository, checkout, output, tmp_path, lacking):
    folder, (_, commit) = repository
    output("git", "-C", folder, "config", "uploadpack.allowFilter", "true")
    output("git", "clone", f"--filter={lacking}", folder.as_uri(), tmp_path / "partial")
    shutil.rmtree(folder)

    for ref in (None, "main"):
        name, copy = checkout(tmp_path / "partial", ref)
        assert (name, output("git", "-C", copy, "describe", "--dirty")) == (commit, f"v1.0-1-g{commit[:7]}")


def test_a_folder_with_sha256_hashes_is_built_with_its_history(checkout, output, tmp_path):
    git = ("git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    (tmp_path / "file").touch()
    for step in ("init --object-format=sha256", "add .", "commit --no-gpg-sign -m one", "tag --no-sign v2"):
        output(*git, *step.split())

    commit, copy = checkout(tmp_path)

    assert (len(commit), output("git", "-C", copy, "describe", "--tags")) == (64, "v2")


def test_a_folders_submodule_keeps_its_own_history(repository, checkout, output, tmp_path):
    folder, (_, commit) = repository
    top = tmp_path / "top"
    output("git", "init", top)
    git = ("git", "-C", top, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    output(*git, "-c", "protocol.file.allow=always", "submodule", "add", folder, "deps/a module")
    output(*git, "commit", "--no-gpg-sign", "-m", "module")

    _, copy = checkout(top)

    assert output("git", "-C", copy, "diff-index", "HEAD") == ""
    assert output("git", "-C", copy / "deps/a module", "describe", "--dirty") == f"v1.0-1-g{commit[:7]}"


def test_the_mirror_follows_moved_and_deleted_refs_and_outlives_a_killed_fetch(
    repository, checkout, output, tmp_path_factory
):
    folder, (first, second) = repository
    output("git", "-C", folder, "branch", "topic", first)
    assert checkout(folder.as_uri(), "topic")[0] == first
    for tag in tmp_path_factory.getbasetemp().glob("mirrors*/*/refs/tags/v1.0"):
        tag.with_name("v1.0.lock").touch()
    output("git", "-C", folder, "branch", "--move", "topic", "topic/renamed")
    output("git", "-C", folder, "tag", "--no-sign", "--force", "v1.0", second)

    assert checkout(folder.as_uri(), "v1.0")[0] == second
    with pytest.raises(InputError, match="not a branch"):
        checkout(folder.as_uri(), "topic")


def test_a_second_build_fetches_no_old_file_again(repository, checkout, output):
    folder, (first, _) = repository
    checkout(folder.as_uri())
    blob = output("git", "-C", folder, "rev-parse", f"{first}:file")
    (folder / ".git/objects" / blob[:2] / blob[2:]).unlink()

    assert (checkout(folder.as_uri(), "v1.0")[1] / "file").read_text() == "one"


def test_a_shallow_source_is_built_and_its_history_is_taken_once_it_has_one(
    repository, checkout, output, tmp_path
):
    folder, (_, commit) = repository
    shallow = tmp_path / "shallow"
    output("git", "clone", "--depth=1", folder.as_uri(), shallow)
    assert [checkout(shallow, ref)[0] for ref in (None, "main")] == [commit, commit]

    output("git", "-C", shallow, "fetch", "--unshallow", "--tags")

    assert output("git", "-C", checkout(shallow)[1], "describe") == f"v1.0-1-g{commit[:7]}"


def test_a_checkout_keeps_no_credentials_even_in_a_submodule(
    repository, checkout, output, tmp_path, monkeypatch
):
    folder, commits = repository
    shutil.copytree(folder, tmp_path / "module")
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    (folder / ".gitmodules").write_text('[submodule "m"]\npath = m\nurl = ../module\n')
    output(*git, "update-index", "--add", "--cacheinfo", f"160000,{commits[1]},m", ".gitmodules")
    output(*git, "commit", "--no-gpg-sign", "-m", "module")
    forge = "https://me:hunter2@forge.invalid"
    settings = f'[url "{tmp_path.as_uri()}"]\ninsteadOf = {forge}\n[protocol]\nallow = never\n'
    (tmp_path / "gitconfig").write_text(settings + '[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))

    commit, copy = checkout(f"{forge}/repository")

    assert (copy / "m" / "file").read_text() == "two"
    assert [path for path in copy.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []
    assert output("git", "-C", copy, "rev-parse", "HEAD") == commit


def test_a_folder_has_a_commit_only_while_it_is_clean(repository, checkout):
    folder, commits = repository
    assert checkout(folder)[0] == commits[1]
    (folder / "file").write_text("edited")
    commit, copy = checkout(folder)
    assert (commit, (copy / "file").read_text()) == (None, "edited")


def test_a_snapshot_is_writable_and_leaves_out_what_was_generated(tmp_path, checkout):
    for name in ("src/a.hip", "old-build/CMakeCache.txt", ".venv/pyvenv.cfg", "work/build.log"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch(0o444)
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")

    _, copy = checkout(tmp_path, workdir=tmp_path / "work")

    assert sorted(path.name for path in copy.iterdir()) == ["loop", "src"]
    assert (copy / "loop").is_symlink()
    assert (copy / "src/a.hip").stat().st_mode & 0o200


@pytest.mark.parametrize(
    "url",
    [
        "https://example.invalid/a/b.git",
        "https://user:token@example.invalid:8443/b",
        "ssh://git@example.invalid/b.git",
        "git@example.invalid:a/b.git",
        "file:///srv/b.git",
    ],
)
def test_git_urls_are_told_from_their_look_alikes(url):
    check_source(url, "release/rocm-6.2")
    with pytest.raises(InputError, match="neither a folder nor a git URL"):
        check_source(f"-{url}", None)


@pytest.mark.parametrize(
    "source",
    ["", "/no/such/folder", "--upload-pack=x", "ext::true", "ssh://-oOption=x/b", "a\0b", "a\nb", "x" * 9999],
    ids=lambda source: source[:20].encode("unicode_escape").decode(),
)
def test_a_bad_source_is_refused(source):
    with pytest.raises(InputError, match="source"):
        check_source(source, None)


@pytest.mark.parametrize("ref", ["", "--depth=1", "a b", "a:b", "+a", "a..b", "$(id)", "a\n", "a@{1}", "a/*"])
def test_a_ref_cannot_be_an_option_or_an_expression(ref):
    with pytest.raises(InputError, match="branch, a tag or a commit"):
        check_source("file:///srv/b.git", ref)


def test_a_ref_needs_a_repository(tmp_path):
    with pytest.raises(InputError, match="needs a git repository"):
        check_source(str(tmp_path), "main")


def test_the_service_fetches_no_submodule_or_redirect_from_an_unlisted_host(
    repository, checkout, output, tmp_path, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder, commits = repository
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    output("git", "clone", "--bare", folder, tmp_path / "site/module")
    output("git", "-C", tmp_path / "site/module", "update-server-info")
    with serving(tmp_path / "site") as site, serving(tmp_path) as redirecting:
        redirecting.answer = lambda request: request.reply(302, Location=f"{site.url}{request.path}")
        (folder / ".gitmodules").write_text(f'[submodule "m"]\npath = m\nurl = {site.url}/module\n')
        output(*git, "update-index", "--add", "--cacheinfo", f"160000,{commits[1]},m", ".gitmodules")
        output(*git, "commit", "--no-gpg-sign", "-m", "module")
        with pytest.raises(InputError, match="allowed_hosts"):
            checkout(folder, "main", hosts=())
        with pytest.raises(InputError, match="302"):
            checkout(f"{redirecting.url}/module", hosts=())
        assert site.requests == []
        assert (checkout(folder, "main", hosts=("127.0.0.1",))[1] / "m/file").read_text() == "two"
