import random

import pytest

from hipship.store.database import open_store
from hipship.store.tables import Build, now
from tests.support.packaging import raw_tar

SIZE = 10240 * 250  # A tar is whole blocks; this is more than two chunks of a stream.


@pytest.fixture(scope="module")
def package(api_service, tmp_path_factory):
    content = random.Random(0).randbytes(SIZE - 2048)
    file = raw_tar(tmp_path_factory.mktemp("download") / "lib.tar", [("usr/share/data", content)])
    api_service.post("/projects", name="downloads", depth="files")
    (artifact,) = api_service.upload("downloads", file)["artifacts"]
    assert file.stat().st_size == SIZE
    return artifact["url"], f'"{artifact["sha256"]}"', file.read_bytes()


@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        ("0-0", 0, 0),
        ("1000000-2200000", 1000000, 2200000),
        ("5-", 5, SIZE - 1),
        ("-3000", SIZE - 3000, SIZE - 1),
        (f"-{SIZE + 1}", 0, SIZE - 1),
        (f"7-{10**30}", 7, SIZE - 1),
    ],
)
def test_a_range_gives_those_bytes(api_service, package, asked, first, last):
    url, etag, content = package
    response = api_service.api.get(url, headers={"Range": f"bytes={asked}", "If-Range": etag})
    assert response.status_code == 206
    assert response.headers["content-range"] == f"bytes {first}-{last}/{SIZE}"
    assert response.content == content[first : last + 1]


@pytest.mark.parametrize("asked", [f"{SIZE}-", "-0", f"{10**30}-"])
def test_a_range_outside_the_file_is_refused(api_service, package, asked):
    response = api_service.api.get(package[0], headers={"Range": f"bytes={asked}"})
    assert (response.status_code, response.headers["content-range"]) == (416, f"bytes */{SIZE}")


@pytest.mark.parametrize(
    "headers",
    [
        {"Range": "bytes=0-1,5-6"},
        {"Range": "bytes=9-3"},
        {"Range": "bytes=-"},
        {"Range": "lines=1-2"},
        {"Range": "bytes=0-1", "If-Range": '"other"'},
        {"If-None-Match": '"other"'},
    ],
)
def test_what_does_not_apply_gives_the_whole_file(api_service, package, headers):
    response = api_service.api.get(package[0], headers=headers)
    assert (response.status_code, response.content) == (200, package[2])


def test_the_etag_saves_a_download(api_service, package):
    url, etag, _ = package
    head = api_service.api.head(url).headers
    assert (head["etag"], head["content-length"], head["accept-ranges"]) == (etag, str(SIZE), "bytes")
    for tags in (etag, f'"other", W/{etag}', "*"):
        response = api_service.api.get(url, headers={"If-None-Match": tags})
        assert (response.status_code, response.content) == (304, b"")
    assert api_service.api.get(url, headers={"If-Match": '"other"'}).status_code == 412


def test_a_pruned_build_is_gone(api_service, project, tmp_path):
    build = api_service.upload(project, raw_tar(tmp_path / "lib.tar", [("usr/share/data", b"x")]))
    with open_store(api_service.settings) as store, store.write() as session:
        session.get(Build, build["id"]).pruned_at = now()
    assert api_service.api.get(build["artifacts"][0]["url"]).status_code == 410
