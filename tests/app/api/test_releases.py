from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from hipship.store.database import open_store
from tests.support.service import header_package, removed_headers


@pytest.fixture
def upload(api_service, project, tmp_path):
    def send(*headers, to=project):
        build = api_service.upload(to, header_package(tmp_path, *headers))
        return build["id"], api_service.gate(build)

    return send


def refusal(service, path):
    response = service.api.post(path)
    assert response.status_code == 409, response.text
    return response.json()["detail"]


def test_a_release_needs_a_passing_gate_and_then_never_changes(api_service, project, upload):
    (first, _), (second, _) = upload("a.h", "b.h"), upload("a.h")
    assert "passing gate" in refusal(api_service, f"/builds/{second}/release")
    waiver = api_service.post(
        f"/projects/{project}/waivers", finding="lib/b.h", baseline=first, reason="Unused"
    )
    released = api_service.post(f"/builds/{second}/release")
    assert (released["released_by"], released["verdict"]) == ("admin", "pass")

    api_service.post(f"/projects/{project}/waivers/{waiver['id']}/revoke")
    assert api_service.post(f"/builds/{second}/release") == released
    assert "is released" in refusal(api_service, f"/builds/{second}/audit")
    assert "later in the line" in refusal(api_service, f"/builds/{first}/release")
    assert [event["action"] for event in api_service.get("/events", project=project)] == [
        "waiver-revoked",
        "build-released",
        "waiver-created",
        "build-uploaded",
        "build-uploaded",
        "project-created",
    ]


def test_a_pass_against_a_baseline_that_has_moved_releases_nothing(api_service, upload):
    first, _ = upload("a.h")
    api_service.post(f"/builds/{first}/pin")
    (second, _), (third, gate) = upload("a.h", "new.h"), upload("a.h")
    assert (gate["old"], gate["verdict"]) == (first, "pass")
    api_service.post(f"/builds/{second}/release")
    api_service.post(f"/builds/{first}/unpin")
    assert "Audit it again" in refusal(api_service, f"/builds/{third}/release")
    gate = api_service.gate(api_service.post(f"/builds/{third}/audit"))
    assert (gate["old"], removed_headers(gate)) == (second, ["lib/new.h"])


def test_a_retry_is_a_new_build_with_the_same_choices(api_service, project):
    api_service.api.patch(
        f"/projects/{project}", json={"source": "file:///no/such.git", "toolchain": "absent"}
    )
    first = api_service.post(f"/projects/{project}/builds", ref="v1", line="old", gpu_targets="gfx908")
    assert "is queued" in refusal(api_service, f"/builds/{first['id']}/retry")
    api_service.post(f"/builds/{first['id']}/cancel")
    second = api_service.post(f"/builds/{first['id']}/retry")
    api_service.post(f"/builds/{second['id']}/cancel")
    assert second["id"] != first["id"]
    assert all(second[field] == first[field] for field in ("ref", "line", "gpu_targets", "label"))


def test_the_database_refuses_to_change_an_event(api_service, project):
    with open_store(api_service.settings) as store:
        for change in ("UPDATE event SET actor = 'other'", "DELETE FROM event"):
            with pytest.raises(DBAPIError, match="append-only"), store.engine.begin() as connection:
                connection.execute(text(change))


def test_a_token_for_one_project_neither_sees_nor_changes_another(api_service, project, upload):
    other = api_service.post("/projects", name=f"other-{project}", depth="files")["name"]
    (own, _), (foreign, gate) = upload("a.h"), upload("a.h", to=other)
    across = api_service.post("/audits", old=foreign, new=own)["id"]
    secret = api_service.post("/tokens", name=project, role="admin", project=project)["secret"]

    def send(method, path, **body):
        headers = {"Authorization": f"Bearer {secret}"}
        return api_service.api.request(method, path, json=body or None, headers=headers)

    assert [each["name"] for each in send("GET", "/projects").json()] == [project]
    assert [each["id"] for each in send("GET", "/builds").json()] == [own]
    assert [each["old"] for each in send("GET", "/audits").json()] == [None]
    assert {each["project"] for each in send("GET", "/events").json()} == {project}
    assert send("GET", f"/builds/{own}").json()["verdict"] == "pass"
    for path in (
        f"/projects/{other}",
        f"/builds/{foreign}/files",
        f"/audits/{gate['id']}",
        f"/audits/{across}",
    ):
        assert send("GET", path).status_code == 404, path
    for path in (f"/builds/{foreign}/release", f"/builds/{foreign}.0/pin", f"/projects/{other}/builds"):
        assert send("POST", path).status_code == 404, path
    assert send("POST", "/audits", old=foreign, new=own).status_code == 404
    assert send("POST", "/tokens", name="wider", role="admin").status_code == 403
    assert send("PATCH", f"/projects/{project}", source="/").status_code == 403
    assert send("POST", f"/builds/{own}/release").status_code == 200


def test_a_token_stops_working_when_it_expires(api_service):
    expiry = datetime.now(UTC) + timedelta(days=1)
    secret = api_service.post("/tokens", name="brief", role="viewer", expires_at=expiry.isoformat())["secret"]
    headers = {"Authorization": f"Bearer {secret}"}
    assert api_service.api.get("/builds", headers=headers).status_code == 200
    with open_store(api_service.settings) as store, store.engine.begin() as connection:
        connection.execute(text("UPDATE token SET expires_at = created_at WHERE name = 'brief'"))
    assert api_service.api.get("/builds", headers=headers).status_code == 401
