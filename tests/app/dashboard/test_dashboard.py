import hashlib
import html
import re

import httpx
import pytest

from hipship.recipe import Recipe
from hipship.service import projects
from hipship.service.builds import attempts, logs, submissions
from hipship.store.database import open_store
from tests.support.service import header_package, running_service

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Build 2 of `lib` drops a header of build 1. Its label and that header's name are markup."""
    home = tmp_path_factory.mktemp("dashboard")
    with running_service(home) as service:
        service.post("/projects", name="lib", depth="files")
        service.upload("lib", header_package(home / "old", "kept.h", f"{MARKUP}\u202e.h"))
        new = header_package(home / "new", "kept.h", "added.h", "more.h", name="lib #2+1.tar.gz")
        service.gate(service.upload("lib", new, label=MARKUP))
        yield service
        assert "Traceback" not in service.output()


@pytest.fixture
def stranger(service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def viewer(service, stranger):
    assert stranger.post("/sign-in", data={"token": service.tokens["viewer"]}).status_code == 303
    return stranger


@pytest.mark.parametrize("path", ["/", "/projects/lib", "/builds/2", "/audits/2", "/builds/999"])
def test_a_stranger_gets_the_sign_in_form_and_no_data(stranger, path):
    response = stranger.get(path)
    assert response.status_code == 401
    assert f'name="back" value="{path}"' in response.text
    assert "onerror" not in response.text


def test_a_wrong_or_huge_token_sets_no_cookie(stranger):
    response = stranger.post("/sign-in", data={"token": "wrong"})
    assert (response.status_code, "has expired or was revoked" in response.text) == (401, True)
    assert stranger.post("/sign-in", data={"token": "x" * 10_000}).status_code == 413
    assert not stranger.cookies


@pytest.mark.parametrize(
    ("back", "location"),
    [("/builds/2?a=1", "/builds/2?a=1")]
    + [(back, "/") for back in ("//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid")],
)
def test_signing_in_returns_only_to_this_site(service, stranger, back, location):
    response = stranger.post("/sign-in", data={"token": service.tokens["viewer"], "back": back})
    assert response.headers["location"] == location
    assert "HttpOnly" in response.headers["set-cookie"]


@pytest.mark.parametrize("path", ["/sign-in", "/sign-out"])
@pytest.mark.parametrize("headers", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://a.invalid"}])
def test_a_form_from_another_site_is_refused(service, stranger, path, headers):
    response = stranger.post(path, data={"token": service.tokens["viewer"]}, headers=headers)
    assert response.status_code == 403
    assert "set-cookie" not in response.headers


@pytest.mark.parametrize("path", ["/", "/projects/lib", "/builds/2", "/audits/2", "/activity"])
def test_names_stay_text(viewer, path):
    response = viewer.get(path)
    assert html.escape(MARKUP) in response.text
    assert "<img" not in response.text
    assert "\u202e" not in response.text
    assert response.headers["content-security-policy"].startswith("default-src 'none';")


def test_an_audit_reads_from_its_verdict_to_the_checks_that_did_not_run(viewer):
    page = viewer.get("/audits/2").text
    titles = [title.strip() for title in re.findall(r"<h2>([^<]+)", page)]
    assert titles[:5] == [
        "Fail",
        "Removed headers",
        "New headers",
        "Fixes and changelog",
        "Checks that did not run",
    ]
    assert "headers-compile" in page.partition("Checks that did not run")[2]
    assert page.count("New header.") == 1, "what two findings share is said once"
    assert "Cannot ship" in page.partition('id="verdict"')[2].partition("Sections of the report")[0]


@pytest.mark.parametrize("path", ["/projects/lib/charts", "/audits/2/kernels"])
def test_a_viewer_is_not_led_to_a_form_that_refuses_viewers(viewer, path):
    response = viewer.get(path)
    assert (response.status_code, 'href="/compare' in response.text) == (200, False)


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/builds/999", 404, "There is no build 999."),
        (f"/audits/{10**30}", 404, "There is no audit"),
        ("/projects/nope", 404, "There is no project"),
        ("/builds/x", 422, "In the address, the build id must be a whole number."),
        ("/nowhere", 404, "no such page"),
    ],
)
def test_errors_are_pages(viewer, path, status, words):
    response = viewer.get(path)
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert words in response.text


def test_a_mistyped_pattern_makes_no_waiver(service, stranger):
    stranger.post("/sign-in", data={"token": service.tokens["manager"]})
    csrf = re.search(r'name="csrf" value="(\w+)"', stranger.get("/audits/2/waive").text)[1]
    response = stranger.post("/audits/2/waive", data={"csrf": csrf, "finding": "lob/*", "reason": "Unused."})
    assert (response.status_code, "fits that pattern" in response.text) == (422, True)
    assert service.get("/projects/lib/waivers") == []


def test_the_api_keeps_its_problems(viewer):
    assert viewer.get("/api/v1/builds/999").headers["content-type"] == "application/problem+json"


def test_a_browser_signs_in_reads_downloads_and_signs_out(service, browser):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    blocked = []
    page.on("console", lambda line: "Content Security Policy" in line.text and blocked.append(line.text))
    page.goto(f"{service.url}/builds/2#downloads")
    page.get_by_label("Access token").fill(service.tokens["viewer"])
    page.keyboard.press("Enter")
    assert "1 removed header" in page.inner_text("#verdict")
    assert page.url.endswith("/builds/2#downloads")
    with page.expect_download() as download:
        page.get_by_role("link", name="lib #2+1.tar.gz").click()
    assert hashlib.sha256(download.value.path().read_bytes()).hexdigest() == page.inner_text(".checksum")

    page.get_by_role("link", name="Read the audit").click()
    assert page.inner_text("#break-header-removed .subject") == f"lib/{MARKUP}\\u202e.h"
    for path in ("/", "/builds/2", "/audits/2"):
        page.goto(service.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Access token").wait_for()
    assert page.context.cookies() == []
    assert blocked == []


def test_a_manager_uploads_reads_why_waives_releases_and_downloads(service, browser, tmp_path):
    service.post("/projects", name="shipped", depth="files")
    service.upload("shipped", header_package(tmp_path / "old", "kept.h", "dropped.h"))
    package = header_package(tmp_path / "new", "kept.h", name="lib-1.0.1.tar.gz")
    page = browser.new_page()
    errors = []
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("pageerror", errors.append)
    page.goto(f"{service.url}/sign-in?back=/projects/shipped")
    page.get_by_label("Access token").fill(service.tokens["manager"])
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Upload packages").click()
    page.get_by_label("Label").fill("1.0.1")
    page.get_by_label("Packages").set_input_files(package)
    page.get_by_role("button", name="Upload").dblclick()
    page.get_by_role("heading", name="Cannot ship").wait_for(timeout=180_000)
    assert page.get_by_role("link", name="Release…").count() == 0
    page.get_by_role("link", name="Read the audit").click()
    assert page.inner_text("#verdict h2") == "Fail"
    assert "1 removed header" in page.inner_text("#verdict")
    finding = page.locator("#break-header-removed li", has_text="lib/dropped.h")
    finding.locator("summary", has_text="Waive").click()
    finding.get_by_label("Reason").fill("Nobody includes it.")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="1 build changes").wait_for()
    page.get_by_role("button", name="Save the waiver").click()

    page.wait_for_url("**#break-header-removed")
    page.get_by_role("link", name="Release…").click()
    assert "Waived by manager Nobody includes it. lib/dropped.h" in " ".join(page.inner_text("main").split())
    assert "dropped.h" in page.request.get(f"{service.url}/projects/shipped").text()
    assert service.get("/builds", project="shipped")[0]["released_at"] is None
    page.get_by_role("button", name="Release this build").click()
    page.get_by_role("heading", name="Released").wait_for()
    assert [build["released_by"] for build in service.get("/builds", project="shipped")] == ["manager", None]
    with page.expect_download() as download:
        page.get_by_role("link", name=package.name).click()
    assert download.value.path().read_bytes() == package.read_bytes()
    assert hashlib.sha256(package.read_bytes()).hexdigest() == page.inner_text(".checksum")

    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    assert page.evaluate(colour) != light
    assert errors == []


def follow_a_log(service, page, log):
    with open_store(service.settings) as store:
        projects.create_project(store, "built", Recipe(source=str(log.parent)))
        build = submissions.queue_build(store, "built")
        attempts.start_build(store, build.id, "attempt")
        log.write_text("first\n")
        logs.append_log(store, build.id, "attempt", log)
        page.goto(f"{service.url}/builds/{build.id}")
        shown = page.query_selector(".log pre")
        log.write_text(f"first\n{MARKUP}\u202e\n")
        logs.append_log(store, build.id, "attempt", log)
        attempts.report_build_progress(store, build.id, "attempt", "[3/4] Linking")
        page.get_by_text("Linking").wait_for()
        assert page.eval_on_selector("progress", "bar => bar.position") == 0.75
        page.get_by_text("onerror").wait_for()
        assert shown.text_content() == f"first\n{MARKUP}\\u202e\n", "the same element has grown"
        submissions.cancel_build(store, build.id)
    page.close()


def test_a_public_page_follows_a_build_to_its_verdict(tmp_path, browser):
    with running_service(tmp_path, "--public", "--no-worker") as service:
        page = browser.new_page()
        page.goto(service.url)
        assert "No projects yet" in page.inner_text("main")
        service.post("/projects", name="lib", depth="files")
        page.reload()
        assert "No builds yet" in page.inner_text("main")

        service.upload("lib", header_package(tmp_path / "old", "kept.h"))
        page.goto(f"{service.url}/builds/1")
        assert page.inner_text(".banner h2") == "Audit blocked"
        page.get_by_role("link", name="lib", exact=True).focus()
        follow_a_log(service, browser.new_page(), tmp_path / "build.log")
        service.spawn("worker", ready="")
        page.locator(".banner[data-state=pass]").wait_for(timeout=180_000)
        assert page.inner_text(":focus") == "lib"
        assert page.get_attribute("main", "data-live") is None


def test_an_audit_that_could_not_run_says_why_and_never_that_nothing_broke(service, viewer, tmp_path):
    service.post("/projects", name="damaged", depth="files")
    first = service.upload("damaged", header_package(tmp_path, "lost.h"))
    service.gate(first)
    next(service.home.glob(f"artifacts/**/{first['artifacts'][0]['sha256']}")).write_bytes(b"rot")
    gate = service.gate(service.upload("damaged", header_package(tmp_path, "other.h")))
    assert (gate["status"], gate["verdict"]) == ("failed", "incomplete")
    for path in ("/projects/damaged", f"/audits/{gate['id']}"):
        page = viewer.get(path).text
        assert "is damaged" in page and "incomplete" in page
        assert "No open breaks" not in page and "no verdict" not in page
