from tests.support.service import header_package

CHANGELOG = "## Unreleased\n### Removed\n* `lib/b.h`\n"


def test_a_waiver_changes_the_verdict_until_it_is_revoked(api_service, project, tmp_path):
    first = api_service.upload(project, header_package(tmp_path, "a.h", "b.h"))
    gate = api_service.gate(api_service.upload(project, header_package(tmp_path, "a.h")))
    (finding,) = gate["report"]["findings"]
    path = f"/projects/{project}/waivers"
    good = {"finding": finding["id"], "baseline": first["id"], "reason": "Nobody includes it"}
    for bad, status in (({"reason": " "}, 422), ({"expires": "2020-01-01"}, 422), ({"baseline": 2**40}, 404)):
        assert api_service.api.post(path, json=good | bad).status_code == status
    assert (gate["verdict"], api_service.get(path)) == ("fail", [])

    waiver = api_service.post(path, **good)
    api_service.post(path, **good | {"finding": "lib/typo.h"})
    audit = api_service.get(f"/audits/{gate['id']}")
    waived, stale = audit["report"]["findings"]
    assert (audit["verdict"], audit["report"]["verdict"], audit["breaks"]) == ("pass", "pass", 0)
    assert (waived["severity"], waived["excuse"]["author"], stale["kind"]) == (
        "break",
        "admin",
        "waiver-stale",
    )

    assert api_service.post(f"{path}/{waiver['id']}/revoke")["revoked_by"] == "admin"
    assert api_service.get(f"/builds/{gate['new']}")["verdict"] == "fail"
    assert [each["state"] for each in api_service.get(path)] == ["active", "revoked"]
    assert api_service.get("/events", project=project)[0]["summary"].startswith(
        "Revoked the waiver of lib/b.h"
    )


def test_a_changelog_clears_a_minor_release_and_not_a_patch(api_service, project, tmp_path):
    first = api_service.upload(project, header_package(tmp_path, "a.h", "b.h"))
    package = header_package(tmp_path, "a.h")
    second = api_service.upload(project, package, release="minor", changelog=CHANGELOG)
    assert (second["release"], api_service.gate(second)["verdict"]) == ("minor", "pass")
    for asked in ({"release": "patch"}, {"changelog": CHANGELOG.replace("b.h", "c.h")}):
        audit = api_service.post("/audits", old=first["id"], new=second["id"], **asked)
        assert api_service.finished(f"/audits/{audit['id']}")["verdict"] == "fail"
    refused = api_service.api.post(
        f"/projects/{project}/uploads",
        data={"label": "1", "release": "big"},
        files={"files": (package.name, package.read_bytes())},
    )
    assert (refused.status_code, "patch, minor or major" in refused.text) == (422, True)
