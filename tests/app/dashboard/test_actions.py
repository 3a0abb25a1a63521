import html
import re
from datetime import timedelta
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.recipe import Recipe
from hipship.service import builds, events, projects, watches
from hipship.service.audits import runs
from hipship.service.builds import attempts, logs, submissions
from hipship.service.tokens import create_token
from hipship.service.waivers import lifecycle
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Role, now
from tests.support.service import header_package

MARKUP = "<img src=x onerror=alert(1)>"
# Every form is named, so a new one cannot go unconsidered.
FORMS = {
    "ci": "start_build upload_packages cancel_build retry_build audit_again compare poll_watch",
    "manager": "pin_build unpin_build withdraw_build start_afresh release_build waive revoke_waiver "
    "create_set",
    "admin": "create_token revoke_token create_project change_project create_watch delete_watch "
    "create_webhook delete_webhook test_webhook retry_delivery",
}
LOWEST_ROLE = {name: role for role, names in FORMS.items() for name in names.split()}
FOR_EVERY_PROJECT = {*FORMS["admin"].split(), "create_set"} - {"test_webhook", "retry_delivery"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """No worker runs. Build 2 of `lib` has audit 2, against build 1, and there is a waiver 1."""
    home = tmp_path_factory.mktemp("actions")
    settings = Settings(home=home, max_upload_bytes=1 << 20)
    with open_store(settings) as store:
        projects.create_project(store, "lib", Recipe(source=str(home)))
        projects.create_project(store, "other")
        package = header_package(home, "a.h")
        for label in ("1.0", "2.0"):
            runs.fail_audit(
                store, submissions.add_upload(store, "lib", [package], label=label).gate.id, "Lost."
            )
        lifecycle.create_waiver(store, "lib", finding="x", baseline_id=1, reason="Unused.", author="manager")
        with store.write() as session:
            tokens = {role.value: create_token(session, role.value, role) for role in Role}
            tokens["outsider"] = create_token(session, "outsider", Role.ADMIN, project="other")
            tokens["brief"] = create_token(session, "brief", Role.CI, expires_at=now() + timedelta(hours=1))
        app = create_app(settings, store)
        with TestClient(app, base_url="https://testserver", follow_redirects=False) as client:
            yield SimpleNamespace(app=app, store=store, client=client, tokens=tokens, package=package)


def sign_in(site, who):
    """The hidden fields of that reader's forms."""
    site.client.cookies.clear()
    assert site.client.post("/sign-in", data={"token": site.tokens[who]}).status_code == 303
    return dict(re.findall(r'name="(csrf|once)" value="(\w+)"', site.client.get("/activity").text))


def dashboard_routes(site, method):
    return {
        route.name: re.sub(r"{[^}]+}", "2", route.path.replace("{name}", "lib").replace("{waiver_id}", "1"))
        for route in iter_route_contexts(site.app.routes)
        if method in route.methods and route.endpoint.__module__.startswith("app.dashboard")
    }


def logged(site):
    with site.store.read() as session:
        return [event.summary for event in events.list_events(session, limit=500)]


def send(site, path, fields, content=None, **options):
    if path.endswith("/upload"):  # As a browser sends it, with no changelog chosen.
        package = (site.package.name, content or site.package.read_bytes())
        options["files"] = [("files", package), ("changelog", ("", b""))]
    return site.client.post(path, data=fields, **options)


def test_every_page_but_sign_in_refuses_a_stranger(site):
    site.client.cookies.clear()
    pages = dashboard_routes(site, "GET")
    assert {"/", "/tokens", "/audits/2"} < set(pages.values())
    assert [path for path in pages.values() if site.client.get(path).status_code != 401] == ["/sign-in"]


def test_every_page_of_a_project_is_hidden_from_another_projects_token(site):
    sign_in(site, "outsider")
    for name, path in dashboard_routes(site, "GET").items():
        response = site.client.get(path)
        if name in ("ask_for_changes", "ask_for_watch"):  # As in the API, whichever project is named.
            for project in ("lib", "other", "missing"):
                assert site.client.get(path.replace("lib", project)).status_code == 403, path
        elif re.search("lib|2", path):
            assert response.status_code == 404, path
        else:
            assert not re.search(r"\blib\b", response.text), path


def test_every_form_refuses_who_may_not_send_it(site):
    forms, before = dashboard_routes(site, "POST"), logged(site)
    assert forms.keys() == LOWEST_ROLE.keys() | {"sign_in", "sign_out"}
    fields = {
        "label": "3",
        "old": "1",
        "new": "2",
        "name": "ci",
        "finding": "x",
        "reason": "r",
        "confirmed": "1",
    }

    def statuses(names, hidden, **options):
        return {name: send(site, forms[name], hidden | fields, **options).status_code for name in names}

    anothers = sign_in(site, "manager")
    own = sign_in(site, "admin")
    guarded = [*LOWEST_ROLE, "sign_out"]
    for hidden in ({}, {"csrf": "wrong é"}, anothers):
        assert statuses(guarded, hidden) == dict.fromkeys(guarded, 403)
    assert statuses(guarded, own, headers={"Sec-Fetch-Site": "cross-site"}) == dict.fromkeys(guarded, 403)
    site.client.cookies.clear()
    assert statuses(LOWEST_ROLE, own) == dict.fromkeys(LOWEST_ROLE, 401)
    for role in Role:
        beyond = [name for name, lowest in LOWEST_ROLE.items() if not role.includes(Role(lowest))]
        assert statuses(beyond, sign_in(site, role)) == dict.fromkeys(beyond, 403)
    assert statuses(LOWEST_ROLE, sign_in(site, "outsider")) == {
        name: 403 if name in FOR_EVERY_PROJECT else 404 for name in LOWEST_ROLE
    }
    assert logged(site) == before


def test_an_upload_without_its_csrf_token_is_never_stored(site, monkeypatch):
    monkeypatch.setattr(
        "app.dashboard.submission_forms.receive_upload", lambda *_, **__: pytest.fail("it was read")
    )
    sign_in(site, "ci")
    assert send(site, "/projects/lib/upload", {"label": "3"}).status_code == 403


@pytest.mark.parametrize(
    ("who", "offered"), [("viewer", []), ("ci", ["audit"]), ("manager", ["pin", "audit"])]
)
def test_a_page_offers_only_what_the_role_may_do(site, who, offered):
    sign_in(site, who)
    assert re.findall(r'action="/builds/2/(\w+)"', site.client.get("/builds/2").text) == offered


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("/projects/lib/start", {"label": MARKUP, "line": "no good"}, "not a valid release line"),
        ("/projects/lib/upload", {"label": MARKUP, "line": "no good"}, "not a valid release line"),
        ("/audits/2/waive", {"finding": "x", "reason": MARKUP, "expires": "2001-01-01"}, "in the past"),
        ("/audits/2/waive", {"finding": "x", "reason": MARKUP, "expires": "soon"}, "not a date"),
        ("/compare", {"old": MARKUP, "new": "2"}, "by its number"),
        ("/tokens", {"name": MARKUP, "role": "king"}, "must be one of"),
    ],
)
def test_a_refused_form_says_why_and_keeps_what_was_typed(site, path, fields, reason):
    response = send(site, path, sign_in(site, "admin") | fields)
    assert (response.status_code, reason in response.text) == (422, True)
    assert f'value="{html.escape(MARKUP)}"' in response.text


def test_an_upload_that_is_too_large_names_the_limit(site):
    response = send(site, "/projects/lib/upload", sign_in(site, "ci") | {"label": "big"}, b"x" * (2 << 20))
    assert "up to 1,048,576 bytes" in response.text and 'value="big"' in response.text


def test_a_failing_build_is_not_released(site):
    response = send(site, "/builds/2/release", sign_in(site, "manager") | {"confirmed": "yes"})
    assert (response.status_code, "needs a passing gate" in response.text) == (409, True)
    assert "Release this build" not in site.client.get("/builds/2/release").text


def test_a_double_click_acts_once(site):
    hidden = sign_in(site, "admin")

    def twice(path, **fields):
        before = len(logged(site))
        first, second = (send(site, path, hidden | fields) for _ in range(2))
        assert (first.status_code, second.status_code) == (303, 303), path
        assert first.headers["location"] == second.headers["location"]
        assert len(logged(site)) == before + 1, path
        assert site.client.get(first.headers["location"]).status_code == 200
        return first.headers["location"]

    started = twice("/projects/lib/start", line="clicks", gpu_targets="gfx90a")
    twice(f"{started}/cancel")
    assert twice(f"{started}/retry") != started
    uploaded = twice("/projects/other/upload", label="9.0")
    twice(f"{uploaded}/pin")
    twice(f"{uploaded}/unpin")
    twice("/compare", old="#1 lib 1.0", new="2")
    assert twice("/audits/2/waive", finding="y", reason="Fine.", back="//a.invalid") == "/audits/2"
    twice("/projects/lib/waivers/1/revoke")


def test_a_new_token_is_shown_once_and_works_until_it_is_revoked(site):
    hidden = sign_in(site, "admin")

    def create():
        fields = {"name": "new", "role": "ci", "project": "other", "expires_at": "2999-01-01"}
        sent = send(site, "/tokens", hidden | fields)
        assert (sent.status_code, sent.headers["location"]) == (303, "/tokens"), "a reload sends nothing"
        assert {"HttpOnly", "Secure", "SameSite=strict"} < set(sent.headers["set-cookie"].split("; "))
        page = site.client.get("/tokens").text
        secret = re.search(r"hipship_[\w-]{43}", page)[0]
        assert secret not in site.client.get("/tokens").text
        return {"Authorization": f"Bearer {secret}"}, re.search(r'action="(/tokens/\d+/revoke)"', page)[1]

    bearer, revoke = create()
    assert [each["name"] for each in site.client.get("/api/v1/projects", headers=bearer).json()] == ["other"]
    assert send(site, revoke, hidden).status_code == 303
    assert site.client.get("/api/v1/projects", headers=bearer).status_code == 401

    newer, _ = create()
    assert send(site, revoke, hidden).status_code == 303  # From a page that still lists the first.
    assert site.client.get("/api/v1/projects", headers=newer).status_code == 200


@pytest.mark.parametrize(
    ("path", "fields", "wrong"),
    [
        ("/projects/lib/start", {"ref": "a..b"}, "ref"),
        ("/projects/lib/start", {"label": "x" * 201}, "label"),
        ("/projects/lib/start", {"gpu_targets": "gfx1"}, "gpu_targets"),
        ("/projects/lib/start", {"release": "huge"}, "release"),
        ("/projects/lib/start", {"known_line": "", "line": ""}, "line"),
        ("/projects/lib/upload", {"label": "1", "known_line": "", "line": ""}, "line"),
        ("/projects/lib/upload", {"label": "1", "known_line": "", "line": "no good"}, "line"),
        ("/projects/lib/upload", {"label": " "}, "label"),
        ("/projects/lib/upload", {"label": "1"}, "files"),
        ("/compare", {"old": "nope", "new": "2"}, "old"),
        ("/compare", {"old": "1", "new": "#999"}, "new"),
        ("/compare", {"old": "1", "new": "2", "depth": "deep"}, "depth"),
        ("/tokens", {"name": "ci"}, "name"),
        ("/tokens", {"name": "x", "project": "gone"}, "project"),
        ("/tokens", {"name": "x", "expires_at": "2001-01-01"}, "expires_at"),
        ("/tokens", {"name": "x", "expires_at": "soon"}, "expires_at"),
    ],
)
def test_a_refused_form_has_the_reason_at_its_field(site, path, fields, wrong):
    content = b"\x1f\x8b cut short" if wrong == "files" else None
    page = send(site, path, sign_in(site, "admin") | fields, content).text.partition("<main")[2]
    assert re.findall(r'<p class="error" id="error-(\w+)"', page) == [wrong]
    assert re.findall(r'name="(\w+)"[^>]* autofocus', page) == [wrong]


def test_a_build_without_packages_is_refused_at_its_side_of_a_comparison(site):
    build = submissions.queue_build(site.store, "lib", line="given-up")
    submissions.cancel_build(site.store, build.id)
    page = send(site, "/compare", sign_in(site, "ci") | {"old": "1", "new": f"#{build.id}"}).text
    assert re.search(rf'id="error-new"[^>]*>Build {build.id} was cancelled', page)


def test_a_ref_that_the_recipe_does_not_allow_is_refused_at_its_field(site):
    projects.create_project(site.store, "narrow", Recipe(source="https://git.invalid/a.git", refs=("v*",)))
    page = send(site, "/projects/narrow/start", sign_in(site, "ci") | {"ref": "topic"}).text
    assert re.search(r'id="error-ref"[^>]*>The recipe of .* does not allow the ref', page)


def test_signing_out_returns_to_the_page_and_a_form_sent_afterwards_says_so(site):
    hidden = sign_in(site, "ci")
    assert send(site, "/sign-out", hidden | {"back": "/builds/2"}).headers["location"] == "/builds/2"
    referer = {"Referer": "https://testserver/projects/lib/upload"}
    page = send(site, "/projects/lib/upload", hidden, headers=referer).text
    assert "You are signed out. Nothing was done." in page
    assert 'name="back" value="/projects/lib/upload"' in page


def test_a_bad_value_of_any_parameter_of_any_page_is_refused_in_plain_words(site):
    sign_in(site, "admin")
    addresses, refusals = dashboard_routes(site, "GET"), set()
    for route in iter_route_contexts(site.app.routes):
        if "GET" not in route.methods or not route.endpoint.__module__.startswith("app.dashboard"):
            continue
        good = addresses[route.name]
        for bad in ("x", "-1", "9" * 30, "%00", "1" * 5000):
            tried = [f"{good}?{parameter.alias}={bad}" for parameter in route.dependant.query_params]
            for place, part in enumerate(route.path.split("/")):
                if part.startswith("{"):
                    tried.append("/".join([*good.split("/")[:place], bad, *good.split("/")[place + 1 :]]))
            for address in tried:
                response = site.client.get(address)
                assert response.status_code < 500, address
                if response.status_code == 422:
                    refusals.add(re.search(r"</h1>\s*<p>(.*)</p>", response.text)[1])
    plain = r"In the address, [a-z_ ]+ (must be|may be up to|is too large)[\w ,-]*\."
    assert [words for words in refusals if not re.fullmatch(plain, words)] == []
    assert {
        "In the address, page must be 1 or more.",
        "In the address, waived must be true or false.",
        "In the address, severity must be break, warning or info.",
    } < refusals
    page = site.client.get("/builds/2/compile-status?state=bad&q=a+b").text
    assert "state must be regressed, new-broken, " in page
    assert 'href="/builds/2/compile-status?q=a+b">Open the page without it' in page


def test_the_cookie_is_secure_and_ends_with_its_token(site):
    cookie = site.client.post("/sign-in", data={"token": site.tokens["brief"]}).headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax"} < set(cookie.split("; "))
    assert 0 < int(re.search(r"Max-Age=(\d+)", cookie)[1]) <= 3600


def test_a_build_shows_failures_then_the_slowest_and_its_tools_words_as_text(site, tmp_path):
    sign_in(site, "viewer")
    build = submissions.queue_build(site.store, "lib", line="shown")
    assert "No worker is running" in site.client.get("/").text.partition('id="queue"')[2]
    attempts.start_build(site.store, build.id, "attempt")
    (tmp_path / "log").write_text(MARKUP)
    logs.append_log(site.store, build.id, "attempt", tmp_path / "log")
    units = [
        {"name": "quick.cpp", "status": "pass", "seconds": 2},
        {"name": "slow.cpp", "status": "pass", "seconds": 90, "peak_bytes": 2_500_000_000},
        {"name": "broken.cpp", "status": "fail", "seconds": 1, "error": MARKUP},
    ]
    tests = [{"name": "gemm", "status": "fail", "seconds": 1, "detail": MARKUP}]
    provenance = dict.fromkeys(("source", "commit", "source_sha256", "toolchain", "compiler_sha256"), "x")
    provenance |= {
        "source_date_epoch": 1,
        "tools": {},
        "options": [MARKUP],
        "gpu_targets": [],
        "sandboxed": True,
    }
    outcome = attempts.Outcome(error="It broke.", units=units, tests=tests, provenance=provenance)
    attempts.finish_build(site.store, build.id, "attempt", outcome)
    page = site.client.get(f"/builds/{build.id}").text
    assert re.findall(r"<code>(\w+)\.cpp", page) == ["broken", "slow", "quick"]
    assert "2.5 GB" in page and page.count(html.escape(MARKUP)) == 4 and "<img" not in page
    filtered = site.client.get("/projects/lib?line=&status=failed").text.partition("<tbody>")[2]
    assert re.findall(r'href="/builds/(\d+)"', filtered.partition("</tbody>")[0]) == [str(build.id)]


def test_a_pruned_build_says_so_and_offers_no_download(site):
    sign_in(site, "manager")
    build = submissions.add_upload(site.store, "other", [site.package], label="old", line="pruned")
    with site.store.write() as session:
        builds.get_build(session, build.id).pruned_at = now()
    page = site.client.get(f"/builds/{build.id}").text
    assert "Retention removed" in page and "/artifacts/" not in page and "Pin as baseline" not in page


def test_a_project_shows_why_a_watch_failed_and_not_its_password(site):
    sign_in(site, "viewer")
    repository = "dnf:https://me:secret-word@repo.invalid/el9#lib"
    watch = watches.create_watch(
        site.store, "other", repository, line="main", interval_seconds=900, allowed_hosts=["repo.invalid"]
    )
    watches.record_poll(site.store, watch, MARKUP)
    page = site.client.get("/projects/other").text
    assert html.escape(MARKUP) in page and "secret-word" not in page


def test_a_build_whose_log_is_lost_keeps_its_page(site):
    projects.create_project(site.store, "forgetful", Recipe(source=str(site.package.parent)))
    build = submissions.queue_build(site.store, "forgetful")
    submissions.cancel_build(site.store, build.id, by="ci")
    with site.store.write() as session:
        builds.get_build(session, build.id).log_sha256 = "0" * 64
    sign_in(site, "viewer")
    response = site.client.get(f"/builds/{build.id}")
    assert response.status_code == 200
    assert "Build cancelled" in response.text and "storage has lost" in response.text


def test_an_upload_may_come_from_a_page_with_a_long_address(site):
    fields = sign_in(site, "ci") | {"back": "/?" + "x" * 8000, "label": "1", "line": "long"}
    large = header_package(site.package.parent / "large", *(f"h{n}.h" for n in range(8000)))
    assert large.stat().st_size > 64 << 10  # More than is read before the CSRF token is checked.
    assert send(site, "/projects/other/upload", fields, large.read_bytes()).status_code == 303
