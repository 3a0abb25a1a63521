import socket

import pytest

from hipship.credentials import hide_credentials

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("request_line", "sent", "status", "names"),
    [
        ("GET /nowhere", {}, 404, "Not Found"),
        ("DELETE /projects", {}, 405, "Method"),
        ("GET /projects/absent", {}, 404, "'absent'"),
        ("GET /projects/%00", {}, 404, "no project"),
        ("GET /builds/abc", {}, 422, "build_id"),
        (f"GET /builds/{10**30}", {}, 404, "no build"),
        ("GET /builds?limit=0", {}, 422, "limit"),
        ("GET /audits/0", {}, 404, "no audit 0"),
        ("POST /projects", {"content": "{", "headers": JSON}, 400, "not valid JSON"),
        ("POST /projects", {"data": {"name": "form"}}, 415, "application/json"),
        ("POST /projects", {"json": {}}, 422, "name: Field required"),
        ("POST /projects", {"json": {"name": "a/b"}}, 422, "'a/b'"),
        ("POST /projects", {"content": r'{"name": "\ud800"}', "headers": JSON}, 422, "name"),
        ("POST /projects", {"json": {"name": "NAME"}}, 409, "exists"),
        ("POST /projects", {"json": {"name": "x", "dept": "files"}}, 422, "dept"),
        ("POST /projects", {"json": {"name": "x", "depth": "deep"}}, 422, "'static'"),
        ("POST /projects", {"json": {"name": "x", "source": "/no/such"}}, 422, "/no/such"),
        ("POST /projects", {"json": {"name": "x", "source": ".", "subfolder": "../y"}}, 422, "../y"),
        ("POST /projects", {"json": {"name": "x", "gpu_targets": "gfx90a;gfx9999"}}, 422, "gfx9999"),
        ("POST /projects", {"json": {"name": "x", "gpu_targets": [1]}}, 422, "gpu_targets: Input should be"),
        ("POST /projects", {"json": {"name": "x", "ref": ""}}, 422, "needs a source"),
        ("POST /projects", {"json": {"name": "x" * (1 << 20)}}, 413, "JSON body"),
        ("POST /projects/NAME/builds", {}, 409, "no source"),
        ("POST /projects/NAME/builds", {"json": {"line": ""}}, 422, "release line"),
        ("POST /projects/NAME/builds", {"json": {"label": "a\nb"}}, 422, "label"),
        ("POST /audits", {"json": {"old": 10**30, "new": 1}}, 404, "no build"),
    ],
)
def test_bad_input_gets_a_problem_that_names_it(api_service, project, request_line, sent, status, names):
    if sent.get("json") == {"name": "NAME"}:
        sent = {"json": {"name": project}}
    response = api_service.api.request(*request_line.replace("NAME", project).split(), **sent)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    assert names in response.json()["detail"]


def test_a_ref_cannot_be_an_option_and_a_source_hides_its_password(api_service):
    own = api_service.url.removeprefix("http://")
    api_service.post("/projects", name="private", source=f"http://ci:hunter2@{own}/lib.git")
    assert api_service.get("/projects/private")["source"] == f"http://***@{own}/lib.git"
    assert api_service.api.post("/projects/private/builds", json={"ref": "--help"}).status_code == 422
    assert api_service.get("/projects/private/builds") == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://ci:p@ss@git.invalid/lib.git", "https://***@git.invalid/lib.git"),
        ("https://ci:p/ss@git.invalid/lib.git", "https://***@git.invalid/lib.git"),
        ("https://git.invalid:8443/lib@2.git", "https://git.invalid:8443/lib@2.git"),
    ],
)
def test_a_password_that_was_not_escaped_is_hidden_too(url, shown):
    assert hide_credentials(url) == shown


@pytest.mark.parametrize("path", ["/sign-in", "/api/v1/projects/NAME/uploads"])
def test_a_client_that_leaves_in_mid_request_leaves_no_traceback(api_service, project, path):
    url = api_service.api.base_url
    with socket.create_connection((url.host, url.port)) as client:
        client.sendall(
            f"POST {path.replace('NAME', project)} HTTP/1.1\r\nHost: {url.host}\r\n"
            f"Authorization: Bearer {api_service.tokens['ci']}\r\nExpect: 100-continue\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 99\r\n\r\n".encode()
        )
        assert client.recv(100).startswith(b"HTTP/1.1 100"), "the server has begun to read the body"
    assert api_service.get(f"/projects/{project}/builds") == []
    assert "Traceback" not in api_service.output()
