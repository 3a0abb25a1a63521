"""Ordinary sequences that must not get a break past the gate, on a real server with its worker."""

import httpx
import pytest

from tests.support.packaging import hipship, make_deb, make_rpm, make_tar, write_tree
from tests.support.service import removed_headers


@pytest.fixture
def package(tmp_path_factory):
    def make(headers, version, form="amd64"):
        folder = tmp_path_factory.mktemp("package")
        tree = write_tree(
            folder / "tree", {f"usr/include/lib/{name}.h": f"int {name}();\n" for name in headers}
        )
        if form == "tar":
            return make_tar(tree, folder / f"lib-{version}.tar.gz")
        if form == "rpm":
            return make_rpm(tree, folder / f"lib-{version}.rpm", version=version)
        return make_deb(tree, folder / f"lib_{version}_{form}.deb", version=version, architecture=form)

    return make


class Library:
    def __init__(self, service, project):
        self.service, self.project = service, project

    def upload(self, *packages, **fields):
        build = self.service.upload(self.project, *packages, **fields)
        return build["id"], self.service.gate(build)

    def release(self, *packages, **fields):
        build, _ = self.upload(*packages, **fields)
        self.act(build, "release")
        return build

    def act(self, build, action, **body):
        return self.service.post(f"/builds/{build}/{action}", **body)

    def refusal(self, build, action="release"):
        response = self.service.api.post(f"/builds/{build}/{action}")
        assert response.status_code == 409, response.text
        return response.json()["detail"]

    def standing(self, build):
        return self.service.get(f"/builds/{build}")["standing"]

    def signed(self, build):
        breaks = self.service.get(f"/builds/{build}/release")["breaks"]
        excuses = [each["excuse"] or {} for each in breaks]
        return [
            (b["against"], b["subject"], e.get("kind"), e.get("by"))
            for b, e in zip(breaks, excuses, strict=True)
        ]


@pytest.fixture
def lib(api_service, project):
    return Library(api_service, project)


def test_a_new_line_is_compared_with_the_release_below_its_version(lib, package):
    first = lib.release(package("abcd", "1.0.0"))
    lib.release(package("abcde", "2.0.0"))
    hotfix, gate = lib.upload(package("bcd", "1.0.1"), line="hotfix")
    assert (gate["old"], gate["verdict"], removed_headers(gate)) == (first, "fail", ["lib/a.h"])
    assert "fails on 1 break" in lib.refusal(hotfix)


@pytest.mark.parametrize(("broken", "sound"), [("tar", "amd64"), ("amd64", "arm64")])
def test_a_sound_package_does_not_cover_for_another(lib, package, broken, sound):
    lib.release(package("abcd", "1.0.0", broken), package("abcd", "1.0.0", sound))
    build, gate = lib.upload(package("bcd", "1.0.1", broken), package("abcd", "1.0.1", sound))
    assert (removed_headers(gate), lib.standing(build)) == (["lib/a.h"], "fail")


def test_a_pass_that_a_changelog_allowed_is_no_baseline(lib, package):
    first, _ = lib.upload(package("abcd", "1.0.0"))
    minor, gate = lib.upload(package("bcd", "1.1.0"), changelog="- Removed `lib/a.h`.")
    assert (gate["verdict"], lib.signed(minor)) == ("pass", [(first, "lib/a.h", "documented", "admin")])
    _, gate = lib.upload(package("bcd", "1.1.1"), release="patch")
    assert (gate["old"], removed_headers(gate), gate["verdict"]) == (first, ["lib/a.h"], "fail")


def test_a_pass_under_a_pin_falls_with_the_pin(lib, package):
    (first, _), (failing, _) = lib.upload(package("abcd", "1.0.0")), lib.upload(package("bcd", "1.0.1"))
    lib.act(failing, "pin")
    alike, _ = lib.upload(package("bcd", "1.0.2"))
    assert lib.standing(alike) == "ready"
    lib.act(failing, "unpin")
    assert lib.standing(alike) == "outdated" and f"(#{first}) is its baseline" in lib.refusal(alike)
    _, gate = lib.upload(package("bcd", "1.0.3"))
    assert (gate["old"], gate["verdict"]) == (first, "fail")


def test_what_a_pin_lets_through_is_listed_against_the_release(lib, package):
    released = lib.release(package("abcd", "1.0.0"))
    failing, _ = lib.upload(package("bcd", "1.0.1"))
    lib.act(failing, "pin")
    alike = lib.release(package("bcd", "1.0.2"))
    lib.act(failing, "unpin")
    assert lib.signed(alike) == [(released, "lib/a.h", "pinned", "admin")]


def test_submit_exits_by_the_standing_and_not_by_the_gate_alone(lib, package):
    def submit(*arguments):
        env = {"HIPSHIP_URL": lib.service.url, "HIPSHIP_TOKEN": lib.service.tokens["ci"]}
        return hipship("submit", lib.project, *arguments, env=env)

    lib.release(package("ab", "1.0.0"))
    early, _ = lib.upload(package("ab", "1.1.0"))
    lib.release(package("abc", "1.0.1"), line="hotfix")
    outdated, breaking = submit("--build", early), submit(package("ab", "1.1.0"))
    assert (outdated.returncode, "was not compared with it" in outdated.stdout) == (2, True)
    assert (breaking.returncode, "lib/c.h" in breaking.stdout) == (1, True)
    assert "Its gate passed, but its audit against 1.0, which users have, fails" in breaking.stderr
    taken = submit(package("abx", "1.0.0"))
    assert (taken.returncode, "has already released lib 1.0.0" in taken.stderr) == (0, True)


def test_what_a_hotfix_added_is_not_lost_from_main(lib, package):
    lib.release(package("ab", "1.0.0"))
    hotfix = lib.release(package("abc", "1.0.1"), line="hotfix")
    build, gate = lib.upload(package("ab", "1.1.0"))
    assert (gate["verdict"], lib.standing(build)) == ("pass", "fail")
    assert lib.signed(build) == [(hotfix, "lib/c.h", None, None)]
    lib.service.post(f"/projects/{lib.project}/waivers", finding="lib/c.h", baseline=hotfix, reason="Unused.")
    assert lib.act(build, "release")["standing"] == "released"


@pytest.mark.parametrize("form", ["amd64", "rpm"])
def test_a_released_version_is_not_released_with_other_bytes(lib, package, form):
    released = lib.release(same := package("abcd", "1.0.0", form))
    other, _ = lib.upload(package("abcde", "1.0.0", form))
    assert f"Build {released} has already released lib 1.0.0" in lib.refusal(other)
    assert lib.standing(lib.release(same)) == "released"


@pytest.mark.parametrize("size", [10, 3 << 20])
def test_a_damaged_package_is_neither_released_nor_sent_whole(lib, tmp_path, size):
    if lib.service.settings.storage_url:
        pytest.skip("it damages a file in the storage folder")
    tree = write_tree(tmp_path / "tree", {"usr/include/lib/a.h": "int a();\n", "usr/share/data": bytes(size)})
    whole = make_tar(tree, tmp_path / f"{lib.project}.tar")
    build, _ = lib.upload(whole)
    (artifact,) = lib.service.get(f"/builds/{build}")["artifacts"]
    stored = next(lib.service.home.glob(f"artifacts/sha256/*/{artifact['sha256']}"))
    stored.write_bytes(b"?" + whole.read_bytes()[1:])

    assert f"{whole.name} is damaged" in lib.refusal(build)
    for headers in ({}, {"Range": "bytes=100-"}):
        with pytest.raises((httpx.RemoteProtocolError, httpx.HTTPStatusError)):
            lib.service.api.get(artifact["url"], headers=headers).raise_for_status()
    lib.upload(whole, line="again")
    assert (
        lib.service.api.get(artifact["url"], headers={"Range": "bytes=100-"}).content
        == whole.read_bytes()[100:]
    )
    assert lib.act(build, "release")["standing"] == "released"


def test_a_changelog_is_attached_afterwards_and_the_manager_signs_what_was_read(lib, package, tmp_path):
    released = lib.release(package("abcd", "1.0.0"))
    build, failed = lib.upload(package("bcd", "1.0.1"))
    draft = tmp_path / "CHANGELOG.md"
    draft.write_text(failed["report"]["changelog"])
    seen = lib.service.get(f"/builds/{build}/release")["fingerprint"]
    arguments = "submit", lib.project, "--build", build, "--release", "minor", "--changelog", draft
    env = {"HIPSHIP_URL": lib.service.url, "HIPSHIP_TOKEN": lib.service.tokens["ci"]}
    assert hipship(*arguments, env=env).returncode == 0
    gate = lib.service.get(f"/builds/{build}")["audit"]
    assert lib.act(build, "audit", release="minor", changelog=draft.read_text())["audit"] == gate
    assert lib.service.get(f"/audits/{failed['id']}")["replaced_by"] == gate
    assert lib.signed(build) == [(released, "lib/a.h", "documented", "ci")]
    assert "since you read them" in lib.refusal(build, f"release?seen={seen}")
    lib.act(build, "release")


def test_a_withdrawn_build_is_no_baseline_and_is_in_no_repository(lib, package):
    (mistake, _), (real, gate) = lib.upload(package("x", "0.1")), lib.upload(package("abcd", "1.0.0"))
    index = f"/projects/{lib.project}/repos/candidates/apt/Packages"
    assert gate["verdict"] == "fail" and "Version: 0.1" in lib.service.api.get(index).text
    lib.act(mistake, "withdraw")
    assert (lib.service.gate({"id": real})["old"], lib.standing(real)) == (None, "ready")
    assert "withdrawn by admin" in lib.refusal(mistake) and "withdrawn" in lib.refusal(mistake, "pin")
    assert "Version: 0.1" not in lib.service.api.get(index).text
    lib.act(real, "release")
    assert "cannot be undone" in lib.refusal(real, "withdraw")


def test_a_manager_starts_a_line_afresh(lib, package):
    released = lib.release(package("ab", "1.0.0"))
    rewrite, _ = lib.upload(package("bx", "2.0.0"), line="rewrite")
    lib.act(rewrite, "start-afresh")
    assert (lib.service.gate({"id": rewrite})["old"], lib.standing(rewrite)) == (None, "ready")
    assert lib.signed(rewrite) == [(released, "lib/a.h", "afresh", "admin")]
    _, gate = lib.upload(package("b", "2.0.1"), line="rewrite")
    assert (gate["old"], removed_headers(gate)) == (rewrite, ["lib/x.h"])
    assert "has a release" in lib.refusal(lib.upload(package("b", "1.0.1"))[0], "start-afresh")
