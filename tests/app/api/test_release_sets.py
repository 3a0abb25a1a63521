"""Two dependent projects are built, refused as a set, fixed, released, and fetched by dnf and apt."""

import hashlib

import pytest

from tests.support.consumers import Machine, make_key
from tests.support.dependent_projects import write_blas, write_core
from tests.support.service import running_service, wait_for

pytestmark = pytest.mark.slow

CHANGELOG = "## 2.0.0\n### Removed\n- `core/legacy.h`\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory, new_backend):
    key, _ = make_key(tmp_path_factory.mktemp("keys") / "own")
    home = tmp_path_factory.mktemp("service")
    with running_service(home, backend=new_backend(), signing_key=key) as service:
        yield service
        assert "Traceback" not in service.output()


def build(service, project, **choices):
    started = service.post(f"/projects/{project}/builds", **choices)
    gate = service.gate(started)
    assert gate["verdict"] == "pass", gate
    return started["id"]


def decided(service, *builds, **more):
    path = f"/release-sets/{service.post('/release-sets', builds=builds, **more)['id']}"
    return wait_for(lambda: (found := service.get(path))["finished_at"] and found, path)


@pytest.fixture(scope="module")
def sets(service, tmp_path_factory):
    """The first set, the one that is refused, and the one that takes its place."""
    sources = tmp_path_factory.mktemp("sources")
    recipe = {"gpu_targets": [], "prefix": "/opt/stack", "formats": ["rpm", "deb"]}
    recipe["dependencies"] = {"rpm": {"drop": ["rtld*"]}}  # Only the C library's package provides it.
    service.post("/projects", name="core", source=str(write_core(sources)), depth="static", **recipe)
    blas = {"depends_on": ["core"], "depth": "compile", "compile": {"standards": ["c11"]}}
    service.post("/projects", name="blas", source=str(write_blas(sources)), **blas, **recipe)
    core = build(service, "core", label="1.0.0")
    first = decided(service, core, build(service, "blas", label="1.0.0", depends_on=[core]), label="2026.1")

    # Each passes alone: core announces the removal, and blas is built against the release that has the header.
    write_core(sources, "2.0.0", legacy=False)
    write_blas(sources, "1.1.0")
    core = build(service, "core", label="2.0.0", changelog=CHANGELOG)
    refused = decided(service, core, build(service, "blas", label="1.1.0"), label="2026.2 rc1")
    assert not any(
        service.get(f"/builds/{each['build']}/release")["released"] for each in refused["libraries"]
    )

    write_blas(sources, "1.2.0", legacy=False)
    fixed = build(service, "blas", label="1.2.0", depends_on=[core])
    return first, refused, decided(service, core, fixed, label="2026.2")


def test_a_set_is_released_after_a_try_in_which_one_library_breaks_the_other(service, sets):
    first, refused, released = sets
    assert [each["state"] for each in sets] == ["released", "refused", "released"], released["reason"]
    assert refused["reason"].startswith("core breaks blas. blas/blas.h: ")
    assert "core/legacy.h" in refused["reason"]
    assert [
        (each["project"], each["gate"], each["verdict"], each["broken_by"]) for each in refused["libraries"]
    ] == [
        ("blas", "pass", "fail", ["core"]),
        ("core", "pass", "fail", []),
    ]
    assert released["previous"] == first["id"]
    assert [each["against"] for each in released["libraries"]] == [
        each["build"] for each in first["libraries"]
    ]
    blas, core = (each["build"] for each in released["libraries"])
    assert all(service.get(f"/builds/{each}/release")["released"] for each in (blas, core))
    (dependency,) = service.get(f"/builds/{blas}/provenance")["provenance"]["dependencies"]
    assert (dependency["project"], dependency["build"]) == ("core", core)
    assert "sibling-broken" in {
        each["kind"] for each in service.get(f"/release-sets/{refused['id']}/report")["findings"]
    }


def test_a_build_is_audited_with_the_headers_of_its_dependencies(service, sets):
    gate = service.gate({"id": sets[2]["libraries"][0]["build"]})
    assert {(each["header"], each["status"]) for each in gate["report"]["header_status"]} == {
        ("blas/blas.h", "pass")
    }


def test_the_dashboard_shows_who_breaks_whom(service, sets):
    _, refused, released = (service.api.get(f"{service.url}/release-sets/{each['id']}").text for each in sets)
    assert "Breaks <b>blas</b>" in refused and "Broken by <b>core</b>" in refused
    assert 'id="dnf-setup"' in released and 'id="dnf-setup"' not in refused
    assert "2026.2 rc1" in service.api.get(f"{service.url}/release-sets").text


@pytest.mark.parametrize(("manager", "package"), [("dnf", "blas-devel"), ("apt", "blas-dev")])
def test_one_repository_serves_the_set(service, sets, manager, package, tmp_path):
    _, refused, released = sets
    (way,) = (
        each for each in service.get(f"/release-sets/{released['id']}/install") if each["manager"] == manager
    )
    install = way["install"].partition(" blas")[0] + f" {package}"  # The rest must come as its requirements.
    machine = Machine(tmp_path / "root", service.tokens["viewer"])
    machine.paste(way["setup"], install)

    artifacts = [
        file
        for each in released["libraries"]
        for file in service.get(f"/builds/{each['build']}")["artifacts"]
    ]
    served = {
        "dnf": [each["signed"] for each in artifacts if each["name"].endswith(".rpm")],
        "apt": [each for each in artifacts if each["name"].endswith(".deb")],
    }
    fetched = {hashlib.sha256(file.read_bytes()).hexdigest() for file in machine.fetched()}
    assert len(fetched) == 4 and fetched == {each["sha256"] for each in served[manager]}
    assert way["packages_signed"] == (manager == "dnf")
    assert service.api.get(f"/release-sets/{refused['id']}/repos/{manager}/key.asc").status_code == 404


def test_a_repeated_request_makes_one_set_and_a_limited_token_none(service, sets):
    body = {"builds": [each["build"] for each in sets[2]["libraries"]]}
    once, again = (
        service.api.post("/release-sets", json=body, headers={"Idempotency-Key": "7"}) for _ in range(2)
    )
    assert once.status_code == 201 and once.json()["id"] == again.json()["id"]

    secret = service.post("/tokens", name="of blas", role="manager", project="blas")["secret"]
    limited = {"headers": {"Authorization": f"Bearer {secret}"}}
    assert service.api.post("/release-sets", json=body, **limited).status_code == 403
    assert service.api.get("/release-sets", **limited).json() == []
    for path in ("", "/report", "/install", "/repos/apt/Packages"):
        assert service.api.get(f"/release-sets/{sets[2]['id']}{path}", **limited).status_code == 404
    named = {"depends_on": body["builds"][1:]}
    assert service.api.post("/projects/blas/builds", json=named, **limited).status_code == 404
