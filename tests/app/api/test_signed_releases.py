"""A release signs its RPMs. The real rpm and dnf are the judges."""

import hashlib
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.packages.rpm_header import read_header
from hipship.service import releases, retention
from hipship.service.repositories import signed_rpms
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.signing import SigningKey, open_signer
from hipship.store.backup.restoring import restore_backup
from hipship.store.backup.writing import write_backup
from hipship.store.database import open_store
from hipship.store.errors import ConflictError
from hipship.store.verification import verify_store
from tests.support.consumers import Machine, make_key
from tests.support.packaging import hipship, make_deb, make_rpm, raw_tar, write_tree
from tests.support.records import every, valid_sbom, valid_statement
from tests.support.service import running_service
from worker.doctor import diagnose

PHRASE = "open sesame"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("keys") / "own", PHRASE)


@pytest.fixture(scope="module")
def service(tmp_path_factory, new_backend, key):
    home = tmp_path_factory.mktemp("service")
    with running_service(home, backend=new_backend(), signing_key=key[0], signing_passphrase=PHRASE) as own:
        yield own
        assert "Traceback" not in own.output()


@pytest.fixture
def store(service):
    with open_store(service.settings) as store:
        yield store


@pytest.fixture
def project(service):
    return service.post("/projects", name=f"p{len(service.get('/projects'))}", depth="files")["name"]


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "tree", {"usr/include/lib.h": f"// {tmp_path.name}\n"})


@pytest.fixture
def rpm(tree, tmp_path):
    return make_rpm(tree, tmp_path / "lib-1.0-1.noarch.rpm", architecture="noarch")


def ready(service, project, *packages):
    build = service.upload(project, *packages)
    assert service.gate(build)["verdict"] == "pass"
    return build["id"]


def with_key(service, secret, passphrase=""):
    given = service.settings.model_dump() | {"signing_key": secret, "signing_passphrase": passphrase}
    return type(service.settings)(**given)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def rpm_says(public, package):
    """What `rpm -K` prints with that key alone."""
    database = ["--dbpath", package.parent / f"rpmdb-{sha256(public.read_bytes())}"]
    subprocess.run(["rpmkeys", *database, "--import", public], check=True, capture_output=True)
    done = subprocess.run(["rpm", *database, "-K", package], capture_output=True, text=True)
    return done.stdout.removeprefix(f"{package}: ").strip()


def sign(package, secret, out, passphrase=""):
    with open_signer(SigningKey(secret.read_bytes(), passphrase)) as signer:
        signed_rpms.sign_rpm(package, out, signer, at=0)
    return out


def test_a_release_has_the_signed_copy_beside_the_audited_file(service, project, key, tree, rpm, tmp_path):
    build = ready(service, project, rpm, make_deb(tree, tmp_path / "lib_1.0_all.deb"))
    before = service.get(f"/builds/{build}")["artifacts"]
    assert service.api.get(f"/builds/{build}/signed/{rpm.name}").status_code == 404
    candidates = service.api.get(f"/projects/{project}/repos/candidates/dnf/mirrorlist").text.strip()

    after = service.post(f"/builds/{build}/release")["artifacts"]
    assert [each | {"signed": None} for each in after] == before
    ((artifact, signed),) = [(each, each["signed"]) for each in after if each["signed"]]
    assert service.api.get(artifact["url"]).content == rpm.read_bytes()
    assert service.api.get(f"{candidates}pool/{artifact['sha256']}/x.rpm").content == rpm.read_bytes()

    page = service.api.get(f"{service.url}/builds/{build}").text
    link = re.search(rf'href="([^"]+)" download>{re.escape(rpm.name)}<', page)[1]
    (copy := tmp_path / "copy.rpm").write_bytes(service.api.get(service.url + link).content)
    assert (sha256(copy.read_bytes()), copy.stat().st_size) == (signed["sha256"], signed["size"])
    assert all(text in page for text in (artifact["sha256"], signed["sha256"], signed["key"]))
    assert (rpm_says(key[1], rpm), rpm_says(key[1], copy)) == ("digests OK", "digests signatures OK")
    for package in (rpm, copy):
        with package.open("rb") as stream:
            assert read_header(stream).payload_digest == f"sha256:{signed['payload_sha256']}"

    access = {"HIPSHIP_URL": service.url, "HIPSHIP_TOKEN": service.tokens["ci"]}
    done = hipship("submit", project, "--build", build, "--download", tmp_path / "got", env=access)
    assert (tmp_path / "got" / rpm.name).read_bytes() == copy.read_bytes(), done.stderr


@pytest.mark.slow
def test_dnf_checks_signatures_only_where_every_package_has_one(service, store, project, tree, rpm, tmp_path):
    def fetched(build, gpgcheck, edit=lambda setup: setup):
        (way,) = service.get(f"/builds/{build}/install")
        assert f"\ngpgcheck={gpgcheck}\n" in way["setup"] and way["packages_signed"] == bool(gpgcheck)
        machine = Machine(tmp_path / f"root{len(list(tmp_path.iterdir()))}", service.tokens["viewer"])
        done = machine.attempt(edit(way["setup"]), way["install"])
        return (
            [sha256(file.read_bytes()) for file in machine.fetched()] if done.returncode == 0 else done.stdout
        )

    first = ready(service, project, rpm)
    assert fetched(first, 0) == [sha256(rpm.read_bytes())]
    signed = service.post(f"/builds/{first}/release")["artifacts"][0]["signed"]
    assert fetched(first, 1) == [signed["sha256"]]

    unsigned = make_rpm(tree, tmp_path / "lib-2.0-1.noarch.rpm", version="2.0", architecture="noarch")
    second = ready(service, project, unsigned)
    releases.release_build(store, second, by="a server with no key")
    assert service.post(f"/builds/{second}/release")["artifacts"][0]["signed"] is None
    assert fetched(second, 0) == [sha256(unsigned.read_bytes())]
    assert "is not signed" in fetched(second, 0, lambda setup: setup.replace("gpgcheck=0", "gpgcheck=1"))


def test_a_release_under_another_key_turns_the_check_off(service, store, project, rpm, tmp_path):
    def checked():
        listed = service.get(f"/projects/{project}/repos")
        return [(each["channel"], each["manager"]) for each in listed if "\ngpgcheck=1" in each["setup"]]

    assert checked() == [("released", "dnf")]
    former, _ = make_key(tmp_path / "former", algorithm="ed25519")
    build = ready(service, project, rpm)
    releases.release_build(store, build, by="m", signing=with_key(service, former))
    assert checked() == []
    assert "the present key did not sign" in service.api.get(f"{service.url}/builds/{build}").text


def test_releases_at_once_and_of_the_same_bytes_agree(service, store, project, key, rpm, tmp_path):
    build = ready(service, project, rpm)
    elsewhere = with_key(service, key[0], PHRASE).model_copy(update={"home": tmp_path})
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(service.post, f"/builds/{build}/release") for _ in range(2)]
        other = releases.release_build(store, build, by="m", signing=elsewhere)
    again = service.post(f"/builds/{ready(service, project, rpm)}/release")
    copies = {each["artifacts"][0]["signed"]["sha256"] for each in (*(a.result() for a in answers), again)}
    assert copies == {other.artifacts[0].signed_sha256}
    assert [event["action"] for event in service.get("/events", build=build)].count("build-released") == 1


def test_the_manuals_lines_verify_a_release(service, project, rpm, tmp_path):
    build = ready(service, project, rpm)
    (artifact,) = service.post(f"/builds/{build}/release")["artifacts"]
    manual = (Path(__file__).parents[3] / "docs/how-to/verify-a-release.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", manual, re.S)).replace(
        "https://hipship.example.com", service.url
    )
    script = script.replace("mylib-1.2.0-1.x86_64.rpm", rpm.name).replace("mylib", project)
    (folder := tmp_path / "consumer").mkdir()
    done = subprocess.run(
        ["bash", "-ec", script.replace("builds/7/", f"builds/{build}/")],
        env={"PATH": "/usr/bin:/bin", "HOME": folder, "HIPSHIP_TOKEN": service.tokens["viewer"]},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "digests signatures OK" in done.stdout, done.stderr
    assert done.stderr.count("Good signature") == done.stdout.count(artifact["signed"]["payload_sha256"]) == 2
    both = [artifact["sha256"], artifact["signed"]["sha256"]]
    assert list(every("sha256", valid_statement((folder / "slsa.json").read_bytes())["subject"])) == both
    assert set(both) < set(every("content", valid_sbom((folder / "sbom.json").read_bytes())))


def test_the_dashboard_signs_too(service, project, rpm):
    path = f"/builds/{ready(service, project, rpm)}"
    with httpx.Client(base_url=service.url, trust_env=False) as visitor:
        visitor.post("/sign-in", data={"token": service.tokens["manager"]})
        form = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', visitor.get(f"{path}/release").text)
        assert visitor.post(f"{path}/release", data=dict(form)).status_code == 303
    assert service.get(path)["artifacts"][0]["signed"]


def test_the_release_page_says_whether_the_rpms_are_signed(service, store, project, key, rpm, tmp_path):
    def said(settings):
        with TestClient(create_app(settings, store)) as visitor:
            manager = {"Authorization": f"Bearer {service.tokens['manager']}"}
            page = visitor.get(f"/builds/{build}/release", headers=manager).text
        return re.search(r'<p id="signing">(.*?)</p>', page, re.S)[1]

    build, own = ready(service, project, rpm), with_key(service, key[0], PHRASE)
    assert "will not be signed" in said(with_key(service, None))
    assert "cannot be read" in said(with_key(service, tmp_path / "absent"))
    promised = said(own)
    fingerprint = service.post(f"/builds/{build}/release")["artifacts"][0]["signed"]["key"]
    assert "will be signed" in promised and fingerprint in promised
    assert fingerprint in said(with_key(service, None))


def test_a_failure_to_sign_releases_nothing(service, store, project, key, rpm, tmp_path):
    build = ready(service, project, rpm)
    for settings, cause in (
        (with_key(service, tmp_path / "absent"), "cannot be read"),
        (with_key(service, key[0], "barley"), "signing_passphrase is wrong"),
    ):
        with pytest.raises(ConflictError, match=cause):
            releases.release_build(store, build, by="m", signing=settings)
    assert service.get(f"/builds/{build}")["standing"] == "ready"


def test_a_key_that_rpm_cannot_read_releases_unsigned_rpms(service, store, project, rpm, tmp_path):
    settings = with_key(service, make_key(tmp_path / "curve", algorithm="nistp256")[0])

    build = releases.release_build(store, ready(service, project, rpm), by="m", signing=settings)

    assert build.released_at and [each.signed_sha256 for each in build.artifacts] == [None]
    assert "signs no RPMs" in next(each.detail for each in diagnose(settings) if each.name == "signing key")


def test_another_archive_named_as_an_rpm_is_released_as_it_is(service, project, rpm, tmp_path):
    build = ready(service, project, rpm, raw_tar(tmp_path / "tar.rpm", [("usr/share/data", b"x")]))
    artifacts = service.post(f"/builds/{build}/release")["artifacts"]
    assert {each["name"]: bool(each["signed"]) for each in artifacts} == {rpm.name: True, "tar.rpm": False}


def test_retention_backups_and_verify_know_the_signed_copy(
    service, store, project, rpm, tmp_path, monkeypatch
):
    signed = service.post(f"/builds/{ready(service, project, rpm)}/release")["artifacts"][0]["signed"][
        "sha256"
    ]
    monkeypatch.setattr(retention, "GRACE", timedelta(seconds=-5))
    retention.apply_retention(service.settings.model_copy(update={"keep_builds": 100}), store)
    write_backup(store, tmp_path / "backup")
    with open_store(type(service.settings)(home=tmp_path / "restored")) as restored:
        restore_backup(restored, tmp_path / "backup")
        assert sha256(restored.blobs.read(signed)) == signed
        (file,) = (tmp_path / "restored").rglob(signed)
        file.write_bytes(b"other")
        (fault,) = verify_store(restored).faults
    assert [build.file for build in fault.builds] == [f"{rpm.name} (signed)"]


def test_a_signature_takes_the_place_of_an_earlier_one(key, rpm, tmp_path):
    secret, public = make_key(tmp_path / "other", algorithm="ed25519")
    first = sign(rpm, secret, tmp_path / "first.rpm")
    second = sign(first, key[0], tmp_path / "second.rpm", PHRASE)
    assert rpm_says(public, first) == rpm_says(key[1], second) == "digests signatures OK"
    assert "NOT OK" in rpm_says(public, second)


def test_a_header_without_a_payload_digest_is_signed_with_the_payload(key, rpm, tmp_path):
    """As before rpm 4.14. The digests' tags get numbers that mean nothing, and the digests over them are renewed."""
    whole = rpm.read_bytes()
    with rpm.open("rb") as stream:
        header = read_header(stream)
    raw, payload = header.raw, whole[header.payload_offset :]
    for tag, kind in ((5092, 8), (5093, 4), (5097, 8)):
        raw = raw.replace(tag.to_bytes(4) + kind.to_bytes(4), (tag + 1000).to_bytes(4) + kind.to_bytes(4))
    for digest in (hashlib.sha1, hashlib.sha256):
        whole = whole.replace(digest(header.raw).hexdigest().encode(), digest(raw).hexdigest().encode())
    whole = whole.replace(header.md5, hashlib.md5(raw + payload).digest()).replace(header.raw, raw)
    rpm.write_bytes(whole)
    signed = sign(rpm, key[0], tmp_path / "signed.rpm", PHRASE)
    assert rpm_says(key[1], signed) == "digests signatures OK"
    signed.write_bytes(signed.read_bytes()[:-1] + bytes([payload[-1] ^ 1]))
    assert "SIGNATURES NOT OK" in rpm_says(key[1], signed)


def test_a_copy_that_differs_from_the_audited_file_is_refused(key, rpm, tmp_path, monkeypatch):
    monkeypatch.setattr(signed_rpms.shutil, "copyfileobj", lambda source, out: out.write(source.read()[:-1]))
    with pytest.raises(RepositoryError, match="that were audited"):
        sign(rpm, key[0], tmp_path / "signed.rpm", PHRASE)


@pytest.mark.slow
def test_real_packages_of_both_formats(corpus, key, tmp_path):
    packages = sorted((corpus / "rpm").glob("*.rpm"))
    assert any(package.name.startswith("v6-") for package in packages)
    for package in packages:
        signed = sign(package, key[0], tmp_path / package.name, PHRASE)
        assert rpm_says(key[1], signed) == "digests signatures OK", package.name
