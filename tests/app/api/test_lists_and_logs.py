from functools import partial

import pytest

from app.api.build_log import RESTART_NOTE
from hipship.service.builds import attempts, logs
from hipship.store.database import open_store
from tests.support.service import header_package, wait_for


@pytest.fixture
def queue_build(api_service, project, tmp_path):
    """No worker has the toolchain, so the test can play the worker."""
    recipe = {"source": str(tmp_path), "toolchain": "absent"}
    api_service.api.patch(f"/projects/{project}", json=recipe).raise_for_status()
    queued = []
    yield lambda: queued.append(api_service.post(f"/projects/{project}/builds")["id"]) or queued[-1]
    for build_id in queued:
        api_service.api.post(f"/builds/{build_id}/cancel")


def walk(api, path):
    """A list by its pages, and whole. None if it changed meanwhile, as the queue does when an earlier job ends."""
    whole, walked, url = api.get(path), [], f"{path}&limit=2"
    assert "link" not in whole.headers
    while url:
        page = api.get(url)
        assert len(page.json()) <= 2
        walked, url = walked + page.json(), page.links.get("next", {}).get("url")
    return (walked, whole.json()) if api.get(path).json() == whole.json() else None


def test_links_lead_through_each_list(api_service, project, queue_build):
    ids = [queue_build() for _ in range(3)]
    for _ in range(3):
        api_service.post("/audits", old=ids[0], new=ids[1])
    own = f"?project={project}"
    for path in (f"/builds{own}", f"/audits{own}", f"/events{own}", "/tokens?", "/queue?"):
        walked, whole = wait_for(partial(walk, api_service.api, path), f"{path} to stand still")
        assert walked == whole, path
        assert len(walked) > 2


def test_a_project_says_what_is_pinned_released_and_latest(api_service, project, tmp_path):
    first, second, third = (
        api_service.gate(api_service.upload(project, header_package(tmp_path, *headers)))["new"]
        for headers in (["a.h"], ["a.h"], ["b.h"])
    )
    assert api_service.get(f"/builds/{second}/release")["obstacle"] is None
    assert "passing gate" in api_service.get(f"/builds/{third}/release")["obstacle"]
    api_service.post(f"/builds/{second}/release")
    api_service.post(f"/builds/{first}/pin")
    (line,) = api_service.get(f"/projects/{project}")["lines"]
    assert (line["baseline"], line["pinned"], line["released"]) == (first, first, second)
    assert (line["latest"]["id"], line["latest"]["verdict"]) == (third, "fail")
    assert [each["latest"] for each in api_service.get("/projects") if each["name"] == project] == [
        line["latest"]
    ]


def test_a_log_is_followed_through_a_restart_to_the_end(api_service, queue_build, tmp_path):
    build_id, file, long = queue_build(), tmp_path / "log", b"".join(b"%d\n" % n for n in range(400_000))
    path = f"/builds/{build_id}/log"
    with (
        open_store(api_service.settings) as store,
        api_service.api.stream("GET", f"{path}?follow=true") as log,
    ):
        chunks = log.iter_bytes()

        def expect(text):
            received = b""
            while len(received) < len(text):
                received += next(chunks)
            assert received == text

        for attempt, text, note in (("first", b"one\n", b""), ("second", long, RESTART_NOTE)):
            attempts.start_build(store, build_id, attempt)
            file.write_bytes(text)
            logs.append_log(store, build_id, attempt, file)
            expect(note + text)
        assert api_service.api.get(path, params={"offset": 5}).content == long[5:]
        assert len(logs.read_piece(store, build_id, 5).data) < len(long) / 2
        file.write_bytes(whole := long + b"never shipped\n")
        attempts.finish_build(
            store, build_id, "second", attempts.Outcome(error="no", log_sha256=store.blobs.put(file))
        )
        assert b"".join(chunks) == b"never shipped\n"
        assert len(logs.read_piece(store, build_id, 5).data) < len(long) / 2
    for offset in (0, -7, len(whole), 10**30):
        for follow in (False, True):
            assert (
                api_service.api.get(path, params={"offset": offset, "follow": follow}).content
                == whole[offset:]
            )
