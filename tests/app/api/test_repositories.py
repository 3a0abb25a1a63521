import gzip
import hashlib
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.packages.deb import paragraphs
from hipship.service.repositories import channels
from hipship.store.blobs import Blobs
from hipship.store.database import open_store
from hipship.store.tables import Build, now
from tests.support.consumers import Machine, make_key
from tests.support.packaging import make_deb, make_rpm, raw_tar, write_tree


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """An RPM and a DEB for each name. `1.0` and `again` differ only in a file's content."""
    folder, made = tmp_path_factory.mktemp("packages"), {}
    for name, version in (("1.0", "1.0"), ("again", "1.0"), ("2.0", "2.0")):
        tree = write_tree(folder / name / "tree", {"usr/include/lib.h": f"// {name}\n"})
        made[name] = (
            make_rpm(tree, folder / name / "lib.rpm", version=version),
            make_deb(tree, folder / name / "lib.deb", version=version),
        )
    return made


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("keys") / "own", "open sesame")


@pytest.fixture
def server(api_service, tmp_path):
    """Makes another server on the same database and storage, with a cache of its own."""
    with open_store(api_service.settings) as store:

        def make(home="home", **settings):
            given = api_service.settings.model_dump() | {"home": tmp_path / home} | settings
            app = create_app(type(api_service.settings)(**given), store)
            app.state.store = store
            return TestClient(app, "http://testserver/api/v1", headers=api_service.api.headers)

        yield make


def release(service, build):
    service.gate(build)
    service.post(f"/builds/{build['id']}/release")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def digests(*groups):
    return {sha256(file.read_bytes()) for group in groups for file in group}


def served(client, project, channel):
    """The digests that both repositories list, each checked against the bytes at its address."""
    root = f"/projects/{project}/repos/{channel}"
    primary = re.search(r'href="(\S+primary.xml.gz)"', client.get(f"{root}/dnf/repodata/repomd.xml").text)[1]
    text = gzip.decompress(client.get(f"{root}/dnf/{primary}").content).decode()
    listed = {f"dnf/{path}": digest for digest, path in re.findall(r'"YES">(\w+).*?href="(.*?)"', text, re.S)}
    listed |= {
        f"apt/{p['filename']}": p["sha256"] for p in paragraphs(client.get(f"{root}/apt/Packages").text)
    }
    assert {path: sha256(client.get(f"{root}/{path}").content) for path in listed} == listed
    return set(listed.values())


def test_empty_repositories_are_valid(api_service, project, tmp_path):
    machine = Machine(tmp_path, api_service.tokens["viewer"])
    repositories = api_service.get(f"/projects/{project}/repos")
    assert len(repositories) == 4 and not any(each["key_url"] for each in repositories)
    output = machine.paste(
        *(each["setup"] for each in repositories), "sudo apt-get update", "sudo dnf makecache"
    )
    assert "Metadata cache created" in output and not re.search("^W: ", output, re.M)


def test_a_release_moves_a_build_and_never_replaces_a_released_version(api_service, project, packages):
    api = api_service.api
    first = api_service.upload(project, *packages["1.0"])
    assert served(api, project, "candidates") == digests(packages["1.0"])
    assert served(api, project, "released") == set()
    rpm = f"pool/{sha256(packages['1.0'][0].read_bytes())}/lib.rpm"
    assert api.get(f"/projects/{project}/repos/released/dnf/{rpm}").status_code == 404

    release(api_service, first)
    second = api_service.upload(project, *packages["again"])
    assert served(api, project, "released") == digests(packages["1.0"])
    assert served(api, project, "candidates") == digests(packages["again"])

    api_service.gate(second)
    assert "has already released lib 1.0" in api.post(f"/builds/{second['id']}/release").json()["detail"]
    # An earlier hipship allowed that release, and its stores are still served.
    with open_store(api_service.settings) as store, store.write() as session:
        session.get(Build, second["id"]).released_at = now()
    assert served(api, project, "released") == digests(packages["1.0"])
    for channel in ("released", "candidates"):  # Older metadata still gets the bytes that it names.
        old = api.get(f"/projects/{project}/repos/{channel}/dnf/{rpm}")
        assert old.content == packages["1.0"][0].read_bytes()
    for way in api_service.get(f"/builds/{second['id']}/install"):
        assert way["install"] is None and f"Build {first['id']} has lib 1.0" in way["obstacle"]
    assert [way["install"] for way in api_service.get(f"/builds/{first['id']}/install")] == [
        "sudo dnf install --refresh lib-1.0-1",
        "sudo apt-get update && sudo apt-get install lib=1.0",
    ]


def test_candidates_are_the_newest_unpruned_of_each_line(api_service, project, packages, server, monkeypatch):
    monkeypatch.setattr(channels, "CANDIDATES_IN_LINE", 1)
    other = api_service.upload(project, packages["1.0"][0], line="other")
    old = api_service.upload(project, packages["1.0"][1])
    api_service.upload(project, *packages["2.0"])
    client = server()
    assert served(client, project, "candidates") == digests(packages["1.0"][:1], packages["2.0"])
    assert "only the newest" in client.get(f"/builds/{old['id']}/install").json()[0]["obstacle"]

    with open_store(api_service.settings) as store, store.write() as session:
        session.get(Build, other["id"]).pruned_at = now()
    assert served(client, project, "candidates") == digests(packages["2.0"])
    gone = client.get(
        f"/projects/{project}/repos/candidates/dnf/pool/{other['artifacts'][0]['sha256']}/lib.rpm"
    )
    assert gone.status_code == 410


def test_servers_agree_and_a_release_breaks_no_update(api_service, project, packages, server, key, tmp_path):
    one, other = (server(home, signing_key=key[0], signing_passphrase="open sesame") for home in "ab")
    root = f"/projects/{project}/repos/released"
    release(api_service, api_service.upload(project, *packages["1.0"]))
    mirror = one.get(f"{root}/dnf/mirrorlist").text.strip()
    repomd, in_release = one.get(f"{mirror}repodata/repomd.xml"), one.get(f"{root}/apt/InRelease")

    release(api_service, api_service.upload(project, *packages["2.0"]))
    (tmp_path / "repomd.xml").write_bytes(repomd.content)
    (tmp_path / "repomd.xml.asc").write_bytes(other.get(f"{mirror}repodata/repomd.xml.asc").content)
    (tmp_path / "Release").write_bytes(one.get(f"{root}/apt/Release").content)
    (tmp_path / "Release.asc").write_bytes(other.get(f"{root}/apt/Release.gpg").content)
    public = other.get(f"{root}/dnf/key.asc").content
    assert public == key[1].read_bytes()
    subprocess.run(
        ["gpg", "--homedir", tmp_path, "-o", tmp_path / "key", "--dearmor"], input=public, check=True
    )
    for name in ("repomd.xml", "Release"):
        subprocess.run(["gpgv", "--keyring=./key", f"{name}.asc", name], cwd=tmp_path, check=True)
    named = {
        f"dnf/{path}": digest for path, digest in re.findall(r'href="(repodata/(\w+)-.*?)"', repomd.text)
    }
    named |= {f"apt/by-hash/SHA256/{d}": d for d in re.findall(r"(\w{64}) +\d+ Packages", in_release.text)}
    assert len(named) == 5
    assert {path: sha256(other.get(f"{root}/{path}").content) for path in named} == named

    for path in (
        "dnf/repodata/repomd.xml",
        "dnf/repodata/repomd.xml.asc",
        "apt/InRelease",
        "apt/Packages.gz",
    ):
        assert one.get(f"{root}/{path}").raise_for_status().content == other.get(f"{root}/{path}").content
    assert one.get(f"{root}/apt/InRelease").content != in_release.content


def test_each_package_is_read_once(api_service, project, packages, server, monkeypatch):
    read, copy_to = [], Blobs.copy_to
    monkeypatch.setattr(Blobs, "copy_to", lambda *given: (read.append(given[1]), copy_to(*given)))
    client = server()
    for name in ("1.0", "2.0"):
        api_service.upload(project, *packages[name])
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda _: served(client, project, "candidates"), range(4)))
    assert answers == [digests(packages["1.0"], packages["2.0"])] * 4
    assert sorted(read) == sorted(answers[0])


def test_a_broken_program_is_not_held_against_a_package(api_service, project, packages, server, tmp_path):
    api_service.upload(project, *packages["1.0"])
    client = server()
    programs = write_tree(tmp_path / "bin", {"createrepo_c": "#!/bin/sh\necho no library >&2; exit 127\n"})
    (programs / "createrepo_c").chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(programs))
        for path, reason in (("dnf/repodata/repomd.xml", "no library"), ("apt/Release", "not installed")):
            response = client.get(f"/projects/{project}/repos/candidates/{path}")
            assert response.status_code == 503 and reason in response.json()["detail"]
    assert served(client, project, "candidates") == digests(packages["1.0"])


def test_unfit_packages_are_left_out(api_service, project, packages, tmp_path):
    api_service.upload(project, *packages["1.0"])
    api_service.upload(project, raw_tar(tmp_path / "archive.rpm", [("usr/share/data", b"x")]))
    unfit = {}
    for name, fields in (("shell", "Package: a;$(id)\n"), ("relation", "Package: b\nDepends: c (>= \n")):
        control = f"{fields}Version: 1\nArchitecture: all\n".encode()
        parts = write_tree(tmp_path / name, {"debian-binary": "2.0\n"})
        raw_tar(parts / "control.tar", [("./control", control)])
        raw_tar(parts / "data.tar", [("usr/share/data", b"x")])
        members = ["debian-binary", "control.tar", "data.tar"]
        subprocess.run(["ar", "rcS", "bad.deb", *members], cwd=parts, check=True)
        unfit[name] = api_service.upload(project, parts / "bad.deb")
    assert served(api_service.api, project, "candidates") == digests(packages["1.0"])
    (way,) = api_service.get(f"/builds/{unfit['shell']['id']}/install")
    assert way["install"] is None and "not safe" in way["obstacle"]


def test_files_are_bytes_and_only_for_the_project(api_service, project, packages):
    api, root = api_service.api, f"/projects/{project}/repos/candidates/apt"
    (artifact,) = api_service.upload(project, packages["1.0"][1])["artifacts"]
    pool = f"pool/{artifact['sha256']}/page.html"
    api_service.post("/projects", name=f"{project}-other")
    token = api_service.post("/tokens", name="limited", role="viewer", project=f"{project}-other")["secret"]
    for path in ("Packages", pool):
        headers = api.get(f"{root}/{path}").raise_for_status().headers
        assert (headers["content-type"], headers["x-content-type-options"]) == (
            "application/octet-stream",
            "nosniff",
        )
        assert api.get(f"{root}/{path}", headers={"If-None-Match": headers["etag"]}).status_code == 304
        assert api.get(f"{root}/{path}", auth=("token", token)).status_code == 404
    own = f"/projects/{project}-other/repos/candidates/apt"
    assert api.get(f"{own}/Packages", auth=("token", token)).status_code == 200
    assert api.get(f"{own}/{pool}", auth=("token", token)).status_code == 404
    for path in ("%2e%2e/.lock", "by-hash", "InRelease", "at/1/Release", f"by-hash/SHA256/{'0' * 64}"):
        assert api.get(f"{root}/{path}").status_code == 404


def test_the_lines_fit_the_settings_and_hold_no_code_from_the_host_name(project, server):
    listed = server(public=True).get(f"/projects/{project}/repos", headers={"Host": "a$(id)`id`:80"}).json()
    assert not any(set(each["setup"]) & set("$`") or "password" in each["setup"] for each in listed)


def test_a_key_that_cannot_sign_is_explained(project, server, key, tmp_path):
    expired, _ = make_key(tmp_path / "old", "", "1d", "--faked-system-time=1600000000")
    for settings, reason in (
        ({"signing_key": tmp_path / "absent"}, "cannot be read"),
        ({"signing_key": shutil.copy(__file__, tmp_path)}, "not an OpenPGP key"),
        ({"signing_key": key[1]}, "must hold one secret key, and holds 0"),
        ({"signing_key": key[0]}, "signing_passphrase is not set"),
        ({"signing_key": key[0], "signing_passphrase": "barley"}, "signing_passphrase is wrong"),
        ({"signing_key": expired}, "has expired"),
    ):
        response = server(**settings).get(f"/projects/{project}/repos/released/apt/Release")
        assert response.status_code == 503 and reason in response.json()["detail"], response.text
