"""A stored build's bill of materials and SLSA statement."""

import hashlib

import pytest

from hipship.store.database import open_store
from hipship.store.tables import Build, now
from tests.support.packaging import make_deb, make_rpm, raw_tar, write_tree
from tests.support.records import every, valid_sbom, valid_statement


def documents(service, build):
    sbom, slsa = (
        service.api.get(f"/builds/{build['id']}/{name}").raise_for_status() for name in ("sbom", "slsa")
    )
    return valid_sbom(sbom.content), valid_statement(slsa.content)


def test_an_upload_has_what_its_packages_say_and_no_build_provenance(api_service, project, tmp_path):
    tree = write_tree(tmp_path / "tree", {"usr/include/lib.h": "// a\n"})
    build = api_service.upload(
        project,
        make_rpm(
            tree, tmp_path / "lib.rpm", preamble="Vendor: Acme\nRequires: hip >= 6", architecture="x86_64"
        ),
        make_deb(tree, tmp_path / "lib.deb"),
    )
    sbom, statement = documents(api_service, build)
    deb, rpm, required = sbom["components"]
    assert (rpm["purl"], deb["purl"]) == (
        "pkg:rpm/acme/lib@1.0-1?arch=x86_64",
        f"pkg:deb/{project}/lib@1.0?arch=all",
    )
    assert (rpm["licenses"], required["name"]) == ([{"license": {"name": "MIT"}}], "hip")
    assert list(every("content", rpm["components"])) == [hashlib.sha256(b"// a\n").hexdigest()]
    assert list(every("name", deb["components"])) == ["/usr/include/lib.h"]
    assert "formulation" not in sbom and "licenses" not in deb
    assert list(every("sha256", statement["subject"])) == [each["sha256"] for each in build["artifacts"]]
    assert statement["predicate"]["buildDefinition"] == {
        "buildType": "urn:hipship:build-type:upload:v1",
        "externalParameters": {"project": project, "line": "main", "label": "1.0"},
    }
    assert documents(api_service, build) == (sbom, statement)
    page = api_service.api.get(f"{api_service.url}/builds/{build['id']}").text
    assert all(f'/builds/{build["id"]}/{name}"' in page for name in ("sbom", "slsa"))

    api_service.gate(build)
    for reason in ("is not released", "no signing_key"):
        assert reason in api_service.api.get(f"/builds/{build['id']}/slsa.asc").json()["detail"]
        api_service.post(f"/builds/{build['id']}/release")


def test_a_pruned_build_keeps_what_its_rows_say(api_service, project, tmp_path):
    tree = write_tree(tmp_path / "tree", {"usr/include/lib.h": "// b\n"})
    rpm = make_rpm(tree, tmp_path / "lib.rpm", architecture="x86_64")
    build = api_service.upload(project, rpm, raw_tar(tmp_path / "tar.rpm", [("usr/share/data", b"x")]))
    api_service.gate(build)
    assert "x86_64" in documents(api_service, build)[0]["components"][0]["purl"]
    with open_store(api_service.settings) as store, store.write() as session:
        session.get(Build, build["id"]).pruned_at = now()
    package = documents(api_service, build)[0]["components"][0]
    assert package["purl"] == f"pkg:rpm/{project}/lib@1.0-1"
    assert package["components"] == [{"type": "file", "name": "/usr/include/lib.h"}]


@pytest.mark.slow
def test_a_build_has_its_patches_and_environment(api_service, project, tmp_path):
    lists = (
        "cmake_minimum_required(VERSION 3.21)\nproject(a LANGUAGES NONE)\ninstall(FILES a.h TYPE INCLUDE)\n"
    )
    patch = "--- a/a.h\n+++ b/a.h\n@@ -1 +1 @@\n-// a\n+// b\n"
    write_tree(tmp_path, {"source/CMakeLists.txt": lists, "source/a.h": "// a\n", "<b>.patch": patch})
    recipe = {
        "source": str(tmp_path / "source"),
        "patches": [str(tmp_path / "<b>.patch")],
        "env": {"SUFFIX": "<7>"},
    }
    api_service.api.patch(f"/projects/{project}", json=recipe).raise_for_status()
    build = api_service.post(f"/projects/{project}/builds")
    assert api_service.api.get(f"/builds/{build['id']}/sbom").status_code == 404
    api_service.gate(build)

    digest = hashlib.sha256(patch.encode()).hexdigest()
    for document in documents(api_service, build):
        assert digest in str(document) and "<7>" in str(document)
    page = api_service.api.get(f"{api_service.url}/builds/{build['id']}").text
    assert digest in page and "SUFFIX=&lt;7&gt;" in page and "<b>.patch" not in page
