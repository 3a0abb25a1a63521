import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from hipship.store.database import open_store
from tests.support.service import header_package, removed_headers


def stored_files(service):
    spooled = [path for folder in service.home.glob("work/_upload-*") for path in folder.rglob("*")]
    with open_store(service.settings) as store:
        return sorted(spooled), sorted(blob.sha256 for blob in store.blobs.scan())


def test_an_upload_is_listed_and_downloads_as_it_was_sent(api_service, project, tmp_path):
    package = header_package(tmp_path, "a.h", name="bibliothèque 1;#%41.tar.gz")
    build = api_service.upload(project, package, label="<b>1.0</b>")
    (artifact,) = build["artifacts"]
    assert (build["status"], build["label"], artifact["name"]) == ("succeeded", "<b>1.0</b>", package.name)
    assert build["audit"] is not None

    download = api_service.api.get(artifact["url"])
    assert download.content == package.read_bytes()
    assert artifact["sha256"] == hashlib.sha256(download.content).hexdigest()
    assert download.headers["content-disposition"] == (
        'attachment; filename="biblioth_que_1___41.tar.gz"; '
        "filename*=UTF-8''biblioth%C3%A8que%201%3B%23%2541.tar.gz"
    )
    head = api_service.api.head(artifact["url"]).headers
    assert (int(head["content-length"]), head["etag"]) == (artifact["size"], f'"{artifact["sha256"]}"')
    (listing,) = api_service.get(f"/builds/{build['id']}/files")
    assert {"path": "/usr/include/lib/a.h", "type": "file", "size": 22} in listing["files"]
    assert "depth files" in api_service.get(f"/builds/{build['id']}/compile-status")["not_checked"]


def test_a_dropped_header_fails_the_gate_until_it_is_back(api_service, project, tmp_path):
    sets = [("a.h", "b.h"), ("a.h",), ("a.h",), ("a.h", "b.h")]
    builds = [api_service.upload(project, header_package(tmp_path, *headers)) for headers in sets]
    gates = [api_service.gate(build) for build in builds]
    assert [removed_headers(gate) for gate in gates] == [[], ["lib/b.h"], ["lib/b.h"], []]
    listed = api_service.get("/builds", project=project)
    assert [build["verdict"] for build in reversed(listed)] == ["pass", "fail", "fail", "pass"]
    (line,) = api_service.get(f"/projects/{project}")["lines"]
    assert (line["name"], line["baseline"], line["latest"]["id"]) == ("main", *[builds[3]["id"]] * 2)
    assert api_service.get("/builds", project=project, before=listed[1]["id"], limit=1) == [listed[2]]

    aside = api_service.post("/audits", old=builds[1]["id"], new=builds[2]["id"])
    assert api_service.finished(f"/audits/{aside['id']}")["verdict"] == "pass"
    assert api_service.get(f"/builds/{builds[2]['id']}")["verdict"] == "fail"
    assert [audit["gates"] for audit in api_service.get("/audits", build=builds[2]["id"])] == [False, True]


def test_uploads_sent_at_once_form_one_chain_of_baselines(api_service, project, tmp_path):
    package = header_package(tmp_path, "a.h")
    with ThreadPoolExecutor(4) as pool:
        builds = sorted(
            pool.map(lambda _: api_service.upload(project, package), range(4)), key=lambda b: b["id"]
        )
    assert [api_service.gate(build)["old"] for build in builds] == [None, *(b["id"] for b in builds[:-1])]


def test_a_bad_upload_is_refused_and_leaves_nothing(api_service, project, tmp_path):
    good = header_package(tmp_path, "unique.h").read_bytes()
    label = {"label": "1"}

    def files(*pairs):
        return [("files", pair) for pair in pairs]

    def raw(body):
        return {"content": body, "headers": {"Content-Type": "multipart/form-data; boundary=b"}}

    opening = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.tar.gz"\r\n\r\n'
    before = stored_files(api_service)
    for sent, status, names in [
        (
            {"data": label, "files": files(("good.tar.gz", good), ("bad.rpm", b"\x01junk" * 99))},
            422,
            "bad.rpm",
        ),
        ({"data": label, "files": files(("empty.deb", b""))}, 422, "empty.deb"),
        ({"data": label, "files": files(("cut.tar.gz", good[:-30]))}, 422, "cut.tar.gz"),
        ({"data": label, "files": files(("../up.tar.gz", good))}, 422, "../up.tar.gz"),
        ({"data": label, "files": files(("a.tar.gz", good), ("a.tar.gz", good))}, 422, "Two files"),
        ({"data": label, "files": files((None, b"a.rpm"))}, 422, "must be a file"),
        ({"data": {**label, "lien": "x"}, "files": files(("a.tar.gz", good))}, 422, "lien"),
        ({"data": {**label, "line": "a b"}, "files": files(("a.tar.gz", good))}, 422, "'a b'"),
        ({"files": files(("a.tar.gz", good))}, 422, "label"),
        ({"files": {"label": (None, b"1")}}, 422, "at least one"),
        ({"json": label}, 415, "multipart"),
        (raw(opening + good), 400, "cut short"),
        (raw(b"--b\r\nno header here\r\n"), 400, "not valid multipart"),
        ({"data": label, "files": files(("big.rpm", bytes(5 << 20)))}, 413, "max_upload_bytes"),
        (raw(iter([opening, *[bytes(1 << 20)] * 5])), 413, "max_upload_bytes"),
    ]:
        response = api_service.api.post(f"/projects/{project}/uploads", **sent)
        assert (response.status_code, names in response.json()["detail"]) == (status, True), response.text
        assert str(api_service.home) not in response.text
    assert api_service.get(f"/projects/{project}/builds") == []
    assert stored_files(api_service) == before


def test_an_rpm_with_a_good_header_and_half_a_payload_is_refused(api_service, project, corpus):
    whole = min(corpus.glob("rpm/*zstdio*.rpm")).read_bytes()
    files = {"files": ("cut.rpm", whole[:-40])}
    response = api_service.api.post(f"/projects/{project}/uploads", data={"label": "1"}, files=files)
    assert (response.status_code, "cut.rpm" in response.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("package", "old", "new", "removed"),
    [
        (
            "librocprim-dev",
            "5.3.3",
            "5.7.1",
            {"device_scan_lookback.hpp", "device_scan_reduce_then_scan.hpp", "device_radix_single_sort.hpp"},
        ),
        ("librocprim-dev", "5.7.1", "6.4.3", {"device_select_config.hpp"}),
        ("libamdhip64-dev", "5.2.3", "5.7.1", {"llvm_intrinsics.h"}),
    ],
)
def test_real_debian_packages(debian_removals, package, old, new, removed):
    assert sorted(header.rpartition("/")[2] for header in debian_removals(package, old, new)) == sorted(
        removed
    )


def test_real_debian_packages_that_drop_a_folder(debian_removals):
    removed = debian_removals("libamdhip64-dev", "5.7.1", "6.4.3")
    in_folder = [header for header in removed if header.startswith("hip/nvidia_detail/")]
    assert len(in_folder) == 12
    assert set(removed) - set(in_folder) == {"hip/hcc_detail", "hip/nvcc_detail"}


def test_an_old_package_cannot_hide_a_removal_from_the_new_one(api_service, project, corpus):
    files = [("files", (path.name, path.read_bytes())) for path in corpus.glob("debian/librocprim-dev_5.*")]
    response = api_service.api.post(f"/projects/{project}/uploads", data={"label": "1"}, files=files)
    assert (response.status_code, "two versions of librocprim-dev" in response.text) == (422, True)


@pytest.fixture
def debian_removals(api_service, project, corpus):
    def audit(package, *versions):
        paths = [next(corpus.glob(f"debian/{package}_{version}*.deb")) for version in versions]
        gate = api_service.gate([api_service.upload(project, path) for path in paths][-1])
        assert gate["report"]["verdict"] == "fail"
        return removed_headers(gate)

    return audit
