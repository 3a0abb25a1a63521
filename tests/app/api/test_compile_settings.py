import pytest

from tests.support.packaging import make_tar, write_tree


def test_a_project_compiles_its_headers_with_its_own_settings(api_service, tmp_path):
    refused = api_service.api.post("/projects", json={"name": "tuned", "compile": {"defines": ["-o x"]}})
    assert refused.status_code == 422 and "-o x" in refused.text
    settings = {"standards": ["c11"], "defines": ["LEVEL=2"]}
    assert api_service.api.post("/projects", json={"name": "tuned", "compile": settings}).status_code == 201
    tree = write_tree(tmp_path / "tree", {"include/a.h": '_Static_assert(LEVEL == 2, "");\n'})
    gate = api_service.gate(api_service.upload("tuned", make_tar(tree, tmp_path / "a.tar")))
    assert [(result["std"], result["status"]) for result in gate["report"]["header_status"]] == [
        ("c11", "pass")
    ]


@pytest.mark.slow
def test_a_project_that_compiles_the_affected_headers_shows_the_rest_apart(api_service, tmp_path):
    api_service.post("/projects", name="quick", compile={"standards": ["c11"], "headers": "affected"})
    for text in ("int a;\n", "int a, b;\n"):
        tree = write_tree(tmp_path / "tree", {f"include/{n}.h": "\n" if n else text for n in range(20)})
        build = api_service.upload("quick", make_tar(tree, tmp_path / "a.tar"))
        assert api_service.gate(build)["verdict"] == "pass"
    path = f"/builds/{build['id']}/compile-status"
    assert api_service.get(f"{path}/headers")["counts"] == {"passing": 9, "not-compiled": 11}
    assert len(api_service.get(path)["not_compiled"]) == 11
    page = api_service.api.get(api_service.url + path).text
    assert "9 of 20 headers, each compiled alone" in page and 'id="not-compiled"' in page


def test_a_project_shows_its_compile_settings_without_secrets(api_service, project):
    chosen = {"standards": ["c++20"], "dependencies": ["https://me:secret@example.com/a.deb?key=secret"]}
    assert api_service.api.patch(f"/projects/{project}", json={"compile": chosen}).status_code == 200
    shown = api_service.get(f"/projects/{project}")["compile"]
    assert shown["standards"] == ["c++20"] and shown["dependencies"][0].endswith("example.com/a.deb")
    assert "secret" not in str(shown)
