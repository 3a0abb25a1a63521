"""`hipship submit`, through a proxy, against the real service that the API's tests share."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from check_jsonschema import main as check_jsonschema

from app.cli.main import main
from tests.support.proxy import Relay, running_proxy
from tests.support.service import header_package


@pytest.fixture
def proxy(api_service):
    with running_proxy(api_service.url) as running:
        yield running


@pytest.fixture
def submit(api_service, proxy, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("HIPSHIP_URL", proxy.url)
    monkeypatch.setenv("HIPSHIP_TOKEN", api_service.tokens["ci"])

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hipship", "submit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert api_service.tokens["ci"] not in out + err
        return ended.value.code, out, err

    return run


def messages(junit, outcome):
    return [each.get("message") for each in ElementTree.parse(junit).iter(outcome)]


def test_a_lost_answer_makes_no_second_build_and_the_gate_decides_the_status(
    api_service, project, proxy, submit, tmp_path
):
    proxy.script["/uploads"] = [Relay.ask, lambda request: request.reply(503, b"<html>", Retry_After=0)]
    proxy.script["/artifacts/"] = [lambda request: request.relay(cut=50)]
    first = header_package(tmp_path / "first", "a.h", "b.h")
    status, out, err = submit(project, first, "--download", "got")
    assert (status, out.split()[0]) == (0, "PASS")
    assert "503 Service Unavailable. Retry 2 of 8 in 0.0 s" in err
    keys = [request.headers["Idempotency-Key"] for request in proxy.requests if request.command == "POST"]
    assert keys == keys[:1] * 3
    (build,) = api_service.get(f"/projects/{project}/builds")
    assert f"{proxy.url}/builds/{build['id']}\n" in err
    assert [(file.name, file.read_bytes()) for file in Path("got").iterdir()] == [
        (first.name, first.read_bytes())
    ]
    assert [request.headers["Range"] for request in proxy.requests[-2:]] == [None, "bytes=50-"]

    second = [
        project,
        header_package(tmp_path / "second", "a.h"),
        "--idempotency-key",
        "job 7",
        "--label",
        "2",
    ]
    status, build_id, _ = submit(*second, "--no-wait")
    assert status == 0
    files = "--junit", "out/j.xml", "--sarif", "s.json", "--markdown", "m.md"
    status, out, err = submit(*second, *files, "--format", "json")
    assert (status, f"Build {build_id.strip()} of" in err) == (1, True)
    gate = api_service.gate({"id": int(build_id)})
    assert json.loads(out) == gate["report"]
    assert len(messages("out/j.xml", "failure")) == 1
    assert all("lib/b.h" in Path(name).read_text() for name in files[1::2])

    api_service.post(f"/projects/{project}/waivers", finding="lib/b.h", baseline=build["id"], reason="Unused")
    assert submit(project, "--build", int(build_id))[0] == 0
    assert "is not of the project" in submit("another", "--build", int(build_id))[2]

    proxy.script["/artifacts/"] = [lambda request: request.relay(lambda data: data[::-1])]
    status, _, err = submit(project, "--build", build["id"], "--download", "bad")
    assert (status, "came with the SHA-256" in err, os.listdir("bad")) == (2, True, [])


def test_a_failed_build_shows_its_error_and_its_log(api_service, project, submit, tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "CMakeLists.txt").write_text(
        'cmake_minimum_required(VERSION 3.21)\nproject(lib LANGUAGES NONE)\nmessage(FATAL_ERROR "no <rocm>")\n'
    )
    api_service.api.patch(f"/projects/{project}", json={"source": str(source)}).raise_for_status()
    files = "--junit", "j.xml", "--sarif", "s.json", "--markdown", "m.md"
    status, out, err = submit(project, "--targets", "", "--line", "next", "--log", *files)
    assert (status, out.split()[0]) == (1, "FAIL")
    assert "no <rocm>" in out
    assert "no <rocm>" in messages("j.xml", "failure")[0]
    (build,) = api_service.get(f"/projects/{project}/builds")
    assert (build["line"], build["gpu_targets"]) == ("next", [])
    log = api_service.api.get(f"/builds/{build['id']}/log").text
    assert re.findall(r"(?m)^\| (.*)", err) == [line.rstrip() for line in log.splitlines()] != []


def test_a_time_out_says_what_blocks_and_how_to_go_on(api_service, project, submit, tmp_path):
    recipe = {"source": str(tmp_path), "toolchain": "absent"}
    api_service.api.patch(f"/projects/{project}", json=recipe).raise_for_status()
    build_id = int(submit(project, "--no-wait")[1])
    status, out, err = submit(project, "--build", build_id, "--timeout", 2, "--junit", "j.xml")
    assert (status, out) == (2, "")
    assert "No running worker has the toolchain 'absent'" in err
    assert f"hipship submit {project} --build {build_id}" in messages("j.xml", "error")[0]
    api_service.post(f"/builds/{build_id}/cancel")
    status, out, _ = submit(project, "--build", build_id)
    assert (status, "was cancelled" in out) == (2, True)


def test_what_would_be_refused_is_not_sent(api_service, project, proxy, submit, monkeypatch):
    Path("big.rpm").write_bytes(bytes(4 << 20))
    Path("viewer").write_text(api_service.tokens["viewer"] + "\n")
    for arguments, names in [
        ((project, "big.rpm"), "the service takes up to 4,194,304"),
        (("absent", "big.rpm"), "no project named 'absent'"),
        ((project, "big.rpm", "--token-file", "viewer"), "the role ci"),
        ((project, "big.rpm", "--token", "wrong"), "The token is unknown"),
        ((project, "--token", api_service.tokens["ci"] + "\nx"), "no token has"),
        ((project, "--token-file", api_service.tokens["ci"]), "token file cannot be read"),
        (
            (project, "--url", proxy.url.replace("//", f"//ci:{api_service.tokens['ci']}@")),
            "no user or password",
        ),
        ((project, "--url", "127.0.0.1"), "URL must be like"),
        ((project, "big.rpm", "--ref", "main"), "from source"),
        ((project, "--label", "\udcff"), "not UTF-8"),
        ((project, "--idempotency-key", "é"), "printable ASCII"),
        ((project, "--no-wait", "--junit", "j.xml"), "--no-wait"),
        ((project, "--junit", "big.rpm/j.xml"), "big.rpm"),
    ]:
        status, out, err = submit(*arguments)
        assert (status, out, names in err) == (2, "", True), err
    monkeypatch.delenv("HIPSHIP_TOKEN")
    assert "set HIPSHIP_TOKEN" in submit(project, "big.rpm")[2]
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("all_proxy", proxy.url.replace("http", "ftp"))
    assert "must be http or https" in submit(project, "big.rpm")[2]
    assert {request.command for request in proxy.requests} == {"GET"}


def test_a_redirect_is_not_followed_and_retries_end(api_service, project, proxy, submit):
    with running_proxy(api_service.url) as elsewhere:
        proxy.script["POST"] = [lambda request: request.reply(307, Location=elsewhere.url + request.path)]
        status, _, err = submit(project)
        assert (status, f"redirects to {elsewhere.url}" in err, elsewhere.requests) == (2, True, [])
    codes = (429, 502, 504, 507, 503)
    proxy.script["POST"] = [lambda request, code=code: request.reply(code, Retry_After=0) for code in codes]
    status, _, err = submit(project, "--retries", 4)
    assert (status, len(proxy.requests)) == (2, 6)
    assert err.endswith("answered with 503 Service Unavailable.\n")


def test_the_client_loads_nothing_of_the_server():
    code = "import sys, app.cli.main, app.client.downloading, app.client.waiting; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"httpx", "fastapi", "sqlalchemy", "dbos"} & set(loaded.split()) == {"httpx"}


@pytest.mark.parametrize("page", ["ci.md", "cache.md"])
def test_the_documented_pipelines_are_valid(tmp_path, page):
    manual = (Path(__file__).parents[3] / "docs/how-to" / page).read_text()
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    for schema, example in zip(("github-workflows", "gitlab-ci"), examples, strict=True):
        (path := tmp_path / f"{schema}.yml").write_text(example)
        assert check_jsonschema(["--builtin-schema", schema, str(path)], standalone_mode=False) == 0


def test_a_build_chooses_its_variables_version_and_release(api_service, project, submit, tmp_path):
    recipe = {"source": str(tmp_path), "toolchain": "absent", "overridable": ["version", "release", "env.A"]}
    api_service.api.patch(f"/projects/{project}", json=recipe).raise_for_status()
    chosen = ["--env", "A=1=2", "--package-version", "1.10", "--package-release", "66"]
    status, out, _ = submit(project, *chosen, "--no-wait")
    build = api_service.post(f"/builds/{int(out)}/cancel")
    assert status == 0
    assert build["overrides"] == {"env": {"A": "1=2"}, "version": "1.10", "package_release": "66"}
    for arguments, words in (
        (["--env", "A"], "must have the form NAME=VALUE"),
        (["--env", "B=1"], "does not let a build choose 'env.B'"),
        (["--env", "A=1", "--build", build["id"]], "no packages or choices"),
        (["--package-release", "1", header_package(tmp_path, "a.h")], "for a build from source"),
    ):
        status, _, err = submit(project, *arguments)
        assert (status, words in err) == (2, True), err
