"""Waivers as a manager meets them, on the dashboard with no scripts and through the API."""

import html
import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text
from sqlmodel import SQLModel, delete, select, update

from app.server import create_app
from hipship.findings.finding import finding_id
from hipship.options import Depth
from hipship.service import projects, releases, tokens
from hipship.service.audits.scheduling import request_audit
from hipship.service.builds import read_build, submissions
from hipship.settings import Settings
from hipship.store.tables import Project, Role, Waiver, WaiverMatch, now
from tests.support.cluster import jobs_table
from tests.support.history import History
from tests.support.packaging import make_tar, write_tree
from tests.support.service import header_package

WAIVERS = "/api/v1/projects/lib/waivers"
B, C = (finding_id("header-removed", f"lib/{letter}.h") for letter in "bc")
TOMORROW = now().date() + timedelta(days=1)


@pytest.fixture
def history(store, tmp_path):
    """Against build 1, build 2 drops b.h and adds x.h, and build 3 drops b.h and c.h."""
    history = History(store, tmp_path)
    assert [history.upload(headers).verdict for headers in ("abc", "acx", "a")] == ["pass", "fail", "fail"]
    return history


@pytest.fixture
def client(store, history, tmp_path):
    with store.write() as session:
        secret = tokens.create_token(session, "ann", Role.ADMIN)
    app = create_app(Settings(home=tmp_path / "home", allowed_hosts=["hooks.invalid"]), store)
    with TestClient(app, headers={"Authorization": f"Bearer {secret}"}, follow_redirects=False) as client:
        client.post("/sign-in", data={"token": secret})
        yield client


def submit(client, page, action, **typed):
    """Sends the page's first form with that action, as a browser does."""
    form = re.search(rf'<form method="post" action="({action})".*?</form>', page.text, re.DOTALL)
    hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', form[0])
    return client.post(form[1], data={name: html.unescape(value) for name, value in hidden} | typed)


def preview(client, finding, audit=2, **typed):
    path = f"/audits/{audit}/waive"
    return submit(client, client.get(path), path, **{"finding": finding, "reason": "Unused."} | typed)


def follow(client, page, link):
    return client.get(html.unescape(re.search(rf'href="([^"]+)"[^>]*>{link}</a>', page.text)[1]))


def words(page):
    main = re.search(r"<main.*</main>", page.text, re.DOTALL)[0]
    return html.unescape(" ".join(re.sub(r"<[^>]+>", "", main).split()))


def waive(client, finding, path="", **more):
    response = client.post(
        WAIVERS + path, json={"finding": finding, "baseline": 1, "reason": "Unused."} | more
    )
    assert response.status_code == (200 if path else 201), response.text
    return response.json()


def standings(client):
    return [build["standing"] for build in reversed(client.get("/api/v1/builds").json())]


def stale(client, audit):
    found = client.get(f"/api/v1/audits/{audit}/findings?kind=waiver-stale").json()["findings"]
    return [finding["subject"] for finding in found]


def logged(client, build):
    events = client.get(f"/api/v1/events?build={build}").json()
    return [event["summary"] for event in reversed(events) if event["action"].startswith("waiver")]


def everything_stored(store):
    with store.engine.connect() as connection:
        rows = {
            name: connection.execute(each.select()).all() for name, each in SQLModel.metadata.tables.items()
        }
        return rows, connection.execute(text(f"SELECT workflow_uuid FROM {jobs_table(store.engine)}")).all()


def test_a_pattern_shows_the_other_builds_that_it_passes_before_it_is_saved(client):
    page = preview(client, "*")
    for expected in (
        "2 builds change acx #2, main Fail to Pass a #3, main Fail to Pass",
        "The baseline of main becomes a, in place of abc.",
        "2 breaks are excused",
        "1 break in acx its gate lib/b.h removed header",
        "1 more break in a its gate lib/c.h removed header",
        "It also holds for later builds that are audited against abc.",
    ):
        assert expected in words(page)
    assert "real gate" not in words(page)
    assert (client.get(WAIVERS).json(), standings(client)) == ([], ["ready", "fail", "fail"])
    assert 'value="Unused."' in submit(client, page, "/audits/2/waive", step="edit").text
    assert client.get(WAIVERS).json() == []
    assert [submit(client, page, "/audits/2/waive").status_code for _ in range(2)] == [303, 303]
    assert (len(client.get(WAIVERS).json()), standings(client)) == (1, ["ready"] * 3)


@pytest.mark.parametrize("address", ["/audits/2?q=b.h", f"/audits/2/findings/{B}"])
def test_the_form_on_a_finding_has_a_preview_too_and_returns_to_its_page(client, address):
    page = submit(client, client.get(address), "/audits/2/waive", reason="Unused.")
    assert "Waive lib/b.h?" in words(page) and "a #3, main stays Fail" in words(page)
    assert client.get(WAIVERS).json() == []
    assert submit(client, page, "/audits/2/waive").headers["location"] == f"{address}#break-header-removed"


def test_a_waiver_on_a_comparison_says_that_it_opens_the_real_gate(client, store, history):
    history.run(comparison := request_audit(store, 1, 2))
    shown = words(preview(client, B, comparison.id))
    assert "it opens the real gate" in shown and "acx #2, main Fail to Pass" in shown


def test_the_preview_follows_a_waiver_into_the_audit_against_what_users_have(client, store, history):
    releases.release_build(store, 1, by="ann")
    history.upload("abc", line="hotfix")
    assert history.upload("ab", line="hotfix").gate.old_id == 4
    (beside,) = (audit for audit in client.get("/api/v1/audits").json() if audit["beside_gate"])
    (change,) = waive(client, C, "/preview", baseline=4)["builds"]
    assert (change["build"], change["after"]) == (5, "fail"), "its gate alone would pass"
    waive(client, C, baseline=4)
    shown = words(preview(client, C, beside["id"]))
    assert "ab #5, hotfix Fail to Pass" in shown and "1 break in ab against what users have" in shown
    assert "real gate" not in shown


def test_a_revoke_shows_what_fails_and_what_is_audited_again(client, history):
    waive(client, B)
    assert history.upload("acxy").gate.old_id == 2
    page = follow(client, client.get("/projects/lib?line=main"), "Revoke…")
    for expected in (
        "Revoke the waiver of lib/b.h?",
        "acx #2, main Pass to Fail a #3, main stays Fail acxy #4, main Pass to Audited again",
        "The baseline of main becomes abc, in place of acxy.",
        "1 break is no longer excused",
    ):
        assert expected in words(page)
    assert standings(client) == ["ready", "ready", "fail", "ready"]
    assert submit(client, page, '[^"]+/revoke').headers["location"] == "/projects/lib?line=main#waivers"
    assert standings(client) == ["ready", "fail", "fail", "audit-blocked"]
    assert "already revoked" in words(client.get("/projects/lib/waivers/1/revoke"))


def test_the_api_previews_what_then_happens_and_stores_no_row_job_or_webhook(client, store, history):
    hook = {"name": "all", "url": "https://hooks.invalid/"}
    deliveries = client.post("/api/v1/projects/lib/webhooks", json=hook).headers["location"] + "/deliveries"
    stored = everything_stored(store)
    reach = waive(client, "*", "/preview")
    assert everything_stored(store) == stored
    assert (reach["matched"], reach["baselines"]) == (2, [{"line": "main", "before": 1, "after": 3}])
    assert [
        (each["audit"], each["build"], each["before"], each["after"], [f["id"] for f in each["findings"]])
        for each in reach["audits"]
    ] == [(2, 2, "fail", "pass", [B]), (3, 3, "fail", "pass", [B, C])]
    assert client.get(deliveries).json() == []
    assert waive(client, "*")["matched"] == 2
    assert [each["event"] for each in client.get(deliveries).json()] == ["verdict.changed"] * 2
    assert [each["after"] for each in reach["builds"]] == standings(client)[1:] == ["ready", "ready"]

    history.upload("ay")
    stored = everything_stored(store)
    reach = client.post(f"{WAIVERS}/1/revoke/preview").json()
    assert everything_stored(store) == stored
    assert [each["audited_again"] for each in reach["builds"]] == [False, False, True]
    client.post(f"{WAIVERS}/1/revoke")
    assert [each["after"] for each in reach["builds"]] == standings(client)[1:]


def test_what_arrives_after_a_preview_is_shown_before_anything_is_saved(client, store, history):
    releases.release_build(store, 1, by="ann")
    page = preview(client, "*")
    history.upload("bc")
    page = submit(client, page, "/audits/2/waive")
    assert (page.status_code, client.get(WAIVERS).json()) == (409, [])
    assert "Nothing was saved" in words(page) and "1 more break in bc its gate lib/a.h" in words(page)
    assert submit(client, page, "/audits/2/waive").status_code == 303

    page = client.get("/projects/lib/waivers/1/revoke")
    history.upload("c")
    page = submit(client, page, '[^"]+/revoke')
    assert (page.status_code, client.get(WAIVERS).json()[0]["state"]) == (409, "active")
    assert submit(client, page, '[^"]+/revoke').status_code == 303


def test_a_preview_counts_breaks_as_the_audit_does(client, store, history):
    with store.write() as session:
        projects.get_project(session, "lib").depth = Depth.STATIC
    gate = history.upload("ab").gate
    findings = client.get(f"/api/v1/audits/{gate.id}/findings?severity=break").json()["total"]
    assert (gate.breaks, findings) == (1, 2), "c.h, and the function that went with it"
    assert "1 break in ab its gate · 2 findings" in words(preview(client, C, gate.id))


def test_a_consequence_in_one_audit_counts_where_it_is_a_break_of_its_own(client, store, history, tmp_path):
    with store.write() as session:
        projects.get_project(session, "lib").depth = Depth.STATIC
    gate = history.upload("ab").gate
    emptied = {
        "usr/include/lib/a.h": "int a();",
        "usr/include/lib/b.h": "int b();",
        "usr/include/lib/c.h": "",
    }
    package = make_tar(write_tree(tmp_path / "emptied", emptied), tmp_path / "lib-1.0.tar.gz")
    assert history.judge(submissions.add_upload(store, "lib", [package], label="emptied")).gate.breaks == 1
    assert "1 more break in emptied" in words(preview(client, "*", gate.id))


def test_a_post_with_no_step_saves_at_once(client):
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/activity").text)[1]
    sent = client.post("/audits/2/waive", data={"csrf": csrf, "finding": B, "reason": "Unused."})
    assert (sent.status_code, standings(client)[1]) == (303, "ready")
    sent = client.post("/projects/lib/waivers/1/revoke", data={"csrf": csrf})
    assert (sent.status_code, standings(client)[1]) == (303, "fail")


def test_the_api_takes_a_pattern_that_matches_only_information_and_says_so(client):
    (added,) = client.get("/api/v1/audits/2/findings?severity=info").json()["findings"]
    assert waive(client, added["subject"])["matched"] == 0
    assert logged(client, 1) == ["Waived lib/x.h against abc, matching 0 findings: Unused."]


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"finding": "lib/x.h"}, "finding", "That matches no break or warning"),
        ({"finding": "lib/typo.h"}, "finding", "No finding of this audit"),
        ({"finding": " "}, "finding", "The finding must be"),
        ({"reason": " "}, "reason", "The reason must be"),
        ({"expires": "2001-01-01"}, "expires", "The expiry 2001-01-01 is in the past."),
    ],
)
def test_a_refusal_is_at_its_field(client, typed, field, message):
    for step in ("preview", ""):
        page = preview(client, **{"finding": B, "step": step} | typed)
        assert (page.status_code, f'id="error-{field}" role="alert">{message}' in page.text) == (422, True)
    assert client.get(WAIVERS).json() == []


def test_the_form_waives_no_finding_twice_and_extends_a_waiver(client):
    waive(client, B, expires=str(TOMORROW))
    for finding, message in ((B, "give a later one to extend it"), ("lib/b.*", "lib/b.h is already waived")):
        page = preview(client, finding, expires=str(TOMORROW), step="")
        assert (page.status_code, message in words(page)) == (409, True)
    assert "1 break is excused" in words(preview(client, "*", 3))
    page = preview(client, B)
    assert "It takes the place of the waiver by ann" in words(page)
    submit(client, page, "/audits/2/waive")
    assert [(each["state"], each["expires"]) for each in client.get(WAIVERS).json()] == [
        ("other-baseline", None),
        ("revoked", str(TOMORROW)),
    ]


def test_the_api_answers_a_repeat_with_the_first_waiver_and_new_terms_replace_it(client, history):
    first = waive(client, B)
    assert (waive(client, B), len(logged(client, 1))) == (first, 1)
    gate = history.upload("acxy").gate.id
    assert waive(client, B, "/preview", reason="Agreed.")["replaces"] == [first["id"]]
    second = waive(client, B, reason="Agreed.")
    assert client.get(f"/api/v1/audits/2/findings/{B}").json()["excuse"]["reason"] == "Agreed."
    assert client.get("/api/v1/builds/4").json()["audit"] == gate, "the pass under it never fell"
    client.post(f"{WAIVERS}/{second['id']}/revoke")
    assert standings(client)[1] == "fail"


def test_a_waiver_is_stale_only_while_no_audit_needs_it(client, history):
    waive(client, C)
    waive(client, "lib/a.h")
    assert (stale(client, 2), stale(client, 3)) == (["lib/a.h"], ["lib/a.h"])
    history.upload("c")
    assert [stale(client, audit) for audit in (2, 3, 4)] == [[], [], []]
    assert client.get("/api/v1/audits/2").json()["warnings"] == 0


def test_an_expired_waiver_is_named_where_it_is_missed_and_can_be_revoked(client, store):
    waive(client, C, expires=str(TOMORROW))
    with store.write() as session:
        session.get(Waiver, 1).expires -= timedelta(days=2)
    assert (stale(client, 2), stale(client, 3)) == ([], [f"lib/c.h ({C})"])
    submit(client, follow(client, client.get("/projects/lib"), "Revoke…"), '[^"]+/revoke')
    assert stale(client, 3) == []


def test_a_waiver_that_holds_a_pass_is_not_of_an_earlier_baseline(client, store):
    assert waive(client, B)["used_by"] == [3, 2]
    assert f"lib/b.h {B} Active Revoke… Unused. Against abc · used by a, acx" in words(
        client.get("/projects/lib")
    )
    releases.withdraw_build(store, 3, by="ann")
    releases.release_build(store, 2, by="ann")
    waive(client, "lib/b.*")
    listed = words(client.get("/projects/lib"))
    assert f"lib/b.h {B} In a release" in listed and "lib/b.* Earlier baseline" in listed


def test_a_waiver_by_id_is_named_whichever_audit_came_last(client, store, history):
    releases.audit_again(store, 2, by="ann")
    history.judge(read_build(store, 2))
    assert waive(client, C)["subject"] == "lib/c.h"
    client.post(f"{WAIVERS}/1/revoke")
    assert logged(client, 1) == [
        f"Waived lib/c.h ({C}) against abc: Unused.",
        f"Revoked the waiver of lib/c.h ({C}) against abc",
    ]
    ahead = waive(client, finding_id("header-removed", "lib/a.h"))["finding"]
    assert f"a finding that no audit has shown ({ahead})" in words(client.get("/projects/lib"))
    history.upload("bc")
    listed = words(client.get("/projects/lib"))
    assert f"lib/a.h {ahead}" in listed and f"lib/c.h {C}" in listed


def test_a_builds_activity_has_the_waivers_made_on_it(client):
    submit(client, preview(client, C, 3), "/audits/3/waive")
    client.post(f"{WAIVERS}/1/revoke")
    assert [len(logged(client, build)) for build in (1, 2, 3)] == [2, 0, 2]
    assert "Waived lib/c.h" in words(client.get("/builds/3"))


def test_migrated_waivers_get_their_subjects_and_lose_false_stale_warnings(client, store):
    waive(client, "lib/typo.h")
    with store.write() as session:
        session.exec(select(Waiver)).one().finding = C
        session.exec(delete(WaiverMatch))
        session.exec(update(Project).values(gates_reviewed=False))
    (waiver,) = client.get(WAIVERS).json()
    assert (waiver["subject"], waiver["used_by"], stale(client, 2)) == ("lib/c.h", [3], [])


def test_a_comparison_across_projects_offers_no_waiver(client, store, history, tmp_path):
    projects.create_project(store, "other", depth=Depth.FILES)
    other = submissions.add_upload(store, "other", [header_package(tmp_path, "a.h")], label="1")
    history.run(comparison := request_audit(store, 1, other.id))
    page = client.get(f"/audits/{comparison.id}")
    assert "lib/b.h" in words(page) and "/waive" not in page.text
    page = client.get(f"/audits/{comparison.id}/waive")
    assert "builds of two projects" in words(page) and 'name="finding"' not in page.text
    assert [each["build"] for each in waive(client, "*", "/preview")["audits"]] == [2, 3]


@pytest.mark.parametrize("start", ["/audits/3?severity=break", "/builds/3/release"])
def test_the_pattern_form_lists_the_kinds_and_returns_to_where_it_was_opened(client, start):
    page = follow(client, client.get(start), "Waive by pattern…")
    assert "header-removed:* 2 removed headers" in words(page)
    page = submit(client, page, "/audits/3/waive", finding="typo", reason="Unused.")
    page = submit(client, page, "/audits/3/waive", finding="header-removed:*", reason="Unused.")
    assert f'href="{start}">Not now' in page.text
    assert submit(client, page, "/audits/3/waive").headers["location"] == start
    assert 'href="/audits/3">Not now' in client.get("/audits/3/waive?back=javascript:alert(1)").text
