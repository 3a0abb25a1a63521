import subprocess

import pytest

from hipship.service.builds import read_build
from hipship.store.database import open_store
from tests.support.packaging import make_deb, write_tree
from tests.support.service import running_service, wait_for
from tests.support.web import serving

# No worker has this toolchain, so its builds stay queued and the source is never asked for.
RECIPE = {"source": "file:///no/such.git", "toolchain": "absent", "ref": "main", "refs": ["release/*"]}


@pytest.fixture
def start(api_service, project):
    assert api_service.api.patch(f"/projects/{project}", json=RECIPE).status_code == 200
    headers = {"Authorization": f"Bearer {api_service.tokens['ci']}"}

    def post(**body):
        response = api_service.api.post(f"/projects/{project}/builds", json=body, headers=headers)
        if response.is_success:
            api_service.post(f"/builds/{response.json()['id']}/cancel")
        return response

    return post


def test_a_change_keeps_the_fields_that_it_leaves_out(api_service, project, start):
    changed = api_service.api.patch(f"/projects/{project}", json={"gpu_targets": "gfx908, gfx90a"}).json()
    assert (changed["refs"], changed["depth"]) == (["release/*"], "files")
    assert start().json()["gpu_targets"] == ["gfx908", "gfx90a"]


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"cmake_options": ["-P/tmp/script"]}, "-DNAME=VALUE"),
        ({"build_targets": ["-t"]}, "CMake target"),
        ({"preset": "--trace"}, "preset"),
        ({"prefix": "opt"}, "prefix"),
        ({"formats": []}, "formats"),
        ({"gpu_targets": "gfx90b"}, "gfx90b"),
        ({"name": "other"}, "name"),
        ({"env": {"A B": "1"}}, "env: "),
        ({"env": {"A": 1.10}}, "env.A: "),
        ({"patches": ["a.patch"]}, "patches: "),
        ({"version": "{nothing}"}, "version: "),
        ({"overridable": ["prefix"]}, "overridable: "),
        ({"dependencies": {"rpm": {"add": [""]}}}, "dependencies.rpm.add: "),
        ({"dependencies": {"tar": {}}}, "dependencies.tar: "),
    ],
)
def test_a_bad_recipe_is_refused_and_changes_nothing(api_service, project, change, names):
    before = api_service.get(f"/projects/{project}")
    response = api_service.api.patch(f"/projects/{project}", json={**RECIPE, **change})
    assert response.status_code == 422
    assert names in response.json()["detail"]
    assert api_service.get(f"/projects/{project}") == before


def test_a_ci_token_picks_only_what_the_recipe_allows(start):
    assert [start(ref=ref).status_code for ref in ("main", "release/7.1")] == [201, 201]
    for body in (
        {"ref": "feature"},
        {"ref": "release/../x"},
        {"ref": "--upload-pack=id"},
        {"gpu_targets": "gfx90a -DX=1"},
        {"line": "-DX=1"},
        {"cmake_options": ["-DX=1"]},
        {"source": "/etc"},
    ):
        assert start(**body).status_code == 422, body


def test_a_wildcard_does_not_allow_pull_requests(api_service, project, start):
    api_service.api.patch(f"/projects/{project}", json={"refs": ["*"]})
    assert "does not allow" in start(ref="refs/pull/1/head").json()["detail"]
    api_service.api.patch(f"/projects/{project}", json={"refs": ["refs/pull/*/head"]})
    assert start(ref="refs/pull/1/head").status_code == 201


def test_unset_and_empty_targets_differ(api_service, project, start):
    assert (start().json()["gpu_targets"], start(gpu_targets="").json()["gpu_targets"]) == (None, [])
    api_service.api.patch(f"/projects/{project}", json={"empty_targets": "refuse"})
    assert "refuses an empty list" in start(gpu_targets=[]).json()["detail"]


def test_package_settings_are_kept_and_read_without_passwords(api_service, project):
    home = f"/projects/{project}"
    rules = {"add": ["rocm-core"], "drop": ["libx*"], "rename": {"old": "new"}}
    given = {"release": "{build}", "license": "MIT", "dependencies": {"rpm": rules, "deb": rules}}
    env = {"INDEX": "https://me:secret@e.invalid/", "NUMBER": 60403}
    api_service.api.patch(home, json=given | {"env": env}).raise_for_status()
    api_service.api.patch(home, json={"vendor": "Example"}).raise_for_status()
    read = api_service.get(home)
    assert {key: read[key] for key in given} == given
    assert read["env"] == {"INDEX": "https://***@e.invalid/", "NUMBER": "60403"}


def test_a_build_chooses_only_what_is_overridable(api_service, project, start):
    assert start(version="1.0").json()["detail"].endswith("Its `overridable` lists: nothing.")
    api_service.api.patch(f"/projects/{project}", json={"overridable": ["version", "env.ROCM_*", "env.H*"]})
    for body, words in (
        ({"package_release": "1"}, "package_release: The recipe does not let a build choose 'release'."),
        ({"env": {"PATH": "/x"}}, "env: The recipe does not let a build choose 'env.PATH'."),
        ({"env": {"HOME": "/x"}}, "env: HOME is set by hipship"),
        ({"env": {"ROCM_A": "1\n2"}}, "env: The value of ROCM_A must be one line"),
        ({"version": "v1"}, "version: 'v1' is not valid"),
        ({"version": ""}, "version: '' is not valid"),
        ({"version": "2", "release": "66"}, "release: "),
    ):
        response = start(**body)
        assert (response.status_code, response.json()["detail"][: len(words)]) == (422, words)
    assert api_service.get(f"/projects/{project}/builds") == []


def test_a_retry_keeps_the_choices_while_the_recipe_allows_them(api_service, project, start):
    home = f"/projects/{project}"
    api_service.api.patch(home, json={"overridable": ["release", "env.B"], "env": {"A": "1", "B": "1"}})
    first = start(package_release=66, env={"B": "https://me:secret@e.invalid/"}, release="minor").json()
    shown = {"env": {"B": "https://***@e.invalid/"}, "version": None, "package_release": "66"}
    assert (first["overrides"], first["release"]) == (shown, "minor")

    api_service.api.patch(home, json={"env": {"A": "2"}})
    second = api_service.post(f"/builds/{first['id']}/retry")
    api_service.post(f"/builds/{second['id']}/cancel")
    with open_store(api_service.settings) as store:
        recipe = read_build(store, second["id"]).recipe
    assert (recipe.release, recipe.env) == ("66", {"A": "2", "B": "https://me:secret@e.invalid/"})
    assert second["overrides"] == shown and api_service.get(home)["release"] is None

    api_service.api.patch(home, json={"overridable": ["env.B"]})
    refused = api_service.api.post(f"/builds/{second['id']}/retry")
    assert refused.status_code == 422 and refused.json()["detail"].startswith("package_release: ")


def test_a_watch_imports_and_audits_what_is_published(tmp_path, backend):
    def publish(version, *headers):
        tree = write_tree(tmp_path / version, {f"usr/include/{name}": "int x;" for name in headers})
        make_deb(tree, site.root / f"lib_{version}.deb", version=version)
        subprocess.run("dpkg-scanpackages -m . >Packages", shell=True, cwd=site.root, capture_output=True)

    def imported(count):
        return wait_for(lambda: len(found := service.get(path)["builds"]) == count and found, "an import")[-1]

    with (
        serving(tmp_path / "site") as site,
        running_service(tmp_path / "home", allowed_hosts='["127.0.0.1"]', **backend) as service,
    ):
        publish("1.0.0", "a.h", "b.h")
        service.post("/projects", name="lib", depth="files")
        unlisted = {"repository": f"apt:{site.url.replace('127.0.0.1', 'localhost')}#lib"}
        assert "allowed_hosts" in service.api.post("/projects/lib/watches", json=unlisted).json()["detail"]
        watch = service.post(
            "/projects/lib/watches", repository=f"apt:{site.url.replace('//', '//u:pw@')}?k=1#lib"
        )
        assert watch["repository"] == f"apt:{site.url.replace('//', '//***@')}#lib"
        path = f"/projects/lib/watches/{watch['id']}"
        assert service.gate({"id": imported(1)})["verdict"] == "pass"
        publish("1.0.1", "a.h")
        service.post(f"{path}/poll")
        assert service.gate({"id": imported(2)})["verdict"] == "fail"
        assert service.api.delete(path).status_code == 204
        watching = [(e["action"], e["actor"]) for e in service.get("/events") if "watch" in e["action"]]
        assert watching == [("watch-deleted", "admin"), ("watch-created", "admin")]
        assert len(service.get("/projects/lib/builds")) == 2


def test_a_build_is_made_with_its_choices_and_reports_its_install_check(api_service, project, tmp_path):
    listing = """cmake_minimum_required(VERSION 3.21)
        project(lib VERSION 1.0 LANGUAGES NONE)
        install(FILES a.h DESTINATION include)
        set(CPACK_DEBIAN_PACKAGE_DEPENDS "$ENV{NEEDS}, bash")
        include(CPack)"""
    source = write_tree(tmp_path / "lib", {"CMakeLists.txt": listing, "a.h": "int a();"})
    recipe = {"source": str(source), "gpu_targets": [], "formats": ["deb"], "overridable": ["env.NEEDS"]}
    api_service.api.patch(f"/projects/{project}", json=recipe).raise_for_status()
    build = api_service.post(f"/projects/{project}/builds", env={"NEEDS": "absent (>> 1)"})
    assert api_service.gate(build)["verdict"] == "pass"

    (check,) = api_service.get(f"/builds/{build['id']}/installs")
    assert (check["format"], check["status"]) == ("deb", "unresolved")
    absent, bash = check["requirements"]
    assert absent == {"package": "lib", "needs": "absent (>> 1)", "provider": None}
    assert bash["provider"].startswith("the system's bash ")
    cookie = {"Cookie": f"hipship_token={api_service.tokens['viewer']}"}
    page = api_service.api.get(f"{api_service.url}/builds/{build['id']}", headers=cookie).text
    assert all(text in page for text in ("1 unresolved", "absent (&gt;&gt; 1)", "dependencies.deb"))
