import subprocess

import pytest

from tests.support.packaging import make_tar, write_tree
from tests.support.service import header_package


def change(service, project, **body):
    response = service.api.patch(f"/projects/{project}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def commit(folder, files, tag):
    git = ["git", "-C", write_tree(folder, files), "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", tag], ["tag", tag]):
        subprocess.run([*git, *arguments], check=True)


@pytest.mark.slow
def test_a_pass_under_one_policy_releases_nothing_under_another(api_service, project, tmp_path):
    change(api_service, project, policy={"public": ["lib/a.h"]})
    first = api_service.upload(project, header_package(tmp_path / "1", "a.h", "b.h"))
    api_service.gate(first)
    api_service.post(f"/builds/{first['id']}/release")
    released = api_service.gate(first)
    second = api_service.upload(project, header_package(tmp_path / "2", "a.h"), label="1.1")
    assert api_service.gate(second)["verdict"] == "pass"

    assert change(api_service, project, policy={})["policy"]["public"] == []
    assert api_service.api.post(f"/builds/{second['id']}/release", json={}).status_code == 409
    assert api_service.gate(second)["verdict"] == "fail"
    assert api_service.gate(first)["id"] == released["id"]


@pytest.mark.slow
def test_an_audit_checks_sources_and_projects_and_names_what_it_could_not_fetch(
    api_service, project, tmp_path
):
    private = write_tree(tmp_path / "worker", {"own.cpp": "#include <lib/b.h>\n"})
    uses = {"app/main.cpp": "#include <lib/b.h>\n", "other/x.cpp": "#include <lib/b.h>\n"}
    commit(tmp_path / "user", {**uses, "app/link.cpp": f"-> {private}/own.cpp"}, "v1")
    commit(tmp_path / "user", {"app/main.cpp": "#include <lib/a.h>\n"}, "v2")
    wrapper = api_service.post("/projects", name=f"{project}-wrapper", depth="files")["name"]
    tree = write_tree(tmp_path / "wrapper", {"usr/include/wrap/w.h": "#include <lib/b.h>\n"})
    api_service.gate(api_service.upload(wrapper, make_tar(tree, tmp_path / "wrap-1.0.tar")))
    source = (tmp_path / "user").as_uri()
    consumers = [{"source": source, "ref": "v1", "subfolder": "app"}, {"project": wrapper}]
    change(api_service, project, depth="static", consumers=consumers)

    api_service.gate(api_service.upload(project, header_package(tmp_path / "1", "a.h", "b.h")))
    report = api_service.gate(api_service.upload(project, header_package(tmp_path / "2", "a.h")))["report"]
    broken = {each["name"]: [file["path"] for file in each["files"]] for each in report["consumers"]}
    assert broken == {"app": ["main.cpp"], wrapper: ["wrap/w.h"]}

    change(api_service, project, consumers=[{"source": source, "ref": "v3"}])
    gate = api_service.gate(api_service.upload(project, header_package(tmp_path / "3", "a.h", "b.h")))
    (gap,) = [each for each in gate["report"]["checks"] if each["id"] == "consumers-fetched"]
    assert gate["verdict"] == "incomplete" and "user" in gap["reason"] and "'v3'" in gap["reason"]


def test_only_an_admin_sets_them_and_no_reader_sees_a_password(api_service, project):
    body = {"consumers": [{"source": "https://me:swordfish@git.invalid/user.git"}]}
    manager = {"Authorization": f"Bearer {api_service.tokens['manager']}"}
    assert api_service.api.patch(f"/projects/{project}", json=body, headers=manager).status_code == 403
    assert (
        change(api_service, project, **body)["consumers"][0]["source"] == "https://***@git.invalid/user.git"
    )
    assert len(change(api_service, project, depth="static")["consumers"]) == 1
    assert "swordfish" not in str([api_service.get("/projects"), api_service.get("/events")])


@pytest.mark.parametrize(
    ("consumer", "words"),
    [
        ({}, "either a source or a project"),
        ({"project": "nobody"}, "no project named 'nobody'"),
        ({"project": "nobody", "ref": "v1"}, "needs a source"),
        ({"source": "no address"}, "neither a folder nor a git URL"),
        ({"source": "https://git.invalid/a.git", "ref": "--all"}, "not the name of a branch"),
        ({"source": "https://git.invalid/a.git", "subfolder": "../.."}, "inside the source"),
    ],
)
def test_a_bad_consumer_is_refused(api_service, project, consumer, words):
    refused = api_service.api.patch(f"/projects/{project}", json={"consumers": [consumer]})
    assert refused.status_code == 422 and "consumers: " in refused.text and words in refused.text
