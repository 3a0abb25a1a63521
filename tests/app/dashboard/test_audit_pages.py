"""The audit's pages and the compile status, with the API that serves the same."""

import html
import io
import json
import re
import shutil
import subprocess
import tarfile
from dataclasses import replace
from xml.etree import ElementTree

import httpx
import pytest

from hipship.auditing import audit
from hipship.errors import InputError
from hipship.findings import CompileStatus, Finding, HeaderResult, Severity, finding_id
from hipship.options import AuditOptions, Depth, Limits
from hipship.recipe import Recipe
from hipship.report.differences import mark_changes
from hipship.report.file_diff import MAX_FILE_BYTES, read_text
from hipship.report.fixes import collect_fixes
from hipship.service import audits, projects
from hipship.service.audits import file_comparison, runs
from hipship.service.audits.reports import find_report
from hipship.service.builds import submissions
from hipship.store.database import open_store
from hipship.store.errors import ConflictError
from tests.support.service import running_service

MARKUP = "<img src=x onerror=alert(1)>"
BODY = "#pragma once\n" + "".join(f"int tile_{n}(int rows);\n" for n in range(20))
OLD = {"tiles.h": f"{BODY}// old {MARKUP}\n", "api.h": "struct Api { int scale(int by); };\n"}
NEW = {"v2/tiles.h": f"{BODY}// new {MARKUP}\n", "api.h": "struct Api { int scale(int by, bool fast); };\n"}
FIX = "#pragma once\n#include <lib/v2/tiles.h>\n"
REMOVED = finding_id("header-removed", "lib/tiles.h")
MANY = [Finding("file-removed", Severity.BREAK, f"share/f{n:03}", "Removed.") for n in range(120)]
EFFECTS = [
    Finding("symbol-removed", Severity.BREAK, f"sym{n}", "Gone.", caused_by=MANY[-1].id) for n in range(60)
]
# A header's finding, and its status in the baseline and now.
HEADERS = {
    "a-passing.h": (None, "pass", "pass"),
    "b-fixed.h": (None, "fail", "pass"),
    "c-already.h": (Severity.INFO, "fail", "fail"),
    "v2/tiles.h": (Severity.WARNING, None, "fail"),
    "w-internal.h": (Severity.WARNING, "pass", "timeout"),
    "x-regressed.h": (Severity.BREAK, "pass", "fail"),
}


def package(path, headers):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in headers.items():
            member = tarfile.TarInfo(f"usr/include/lib/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def results(side):
    return tuple(
        HeaderResult(f"lib/{name}", target, "c++17", CompileStatus(status), error)
        for name, row in HEADERS.items()
        for target, status in (("gfx90a", "pass"), ("gfx1030", row[side]))
        for error in [None if status == "pass" else f"{name}: error: {MARKUP}"]
        if row[side]
    )


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Audit 2 is a real static audit, with what a compiler would add, and enough findings for three pages."""
    folder = tmp_path_factory.mktemp("audit-pages")
    old, new = package(folder / "lib-1.tar.gz", OLD), package(folder / "lib-2.tar.gz", NEW)
    real = audit(str(old), str(new), AuditOptions(depth=Depth.STATIC))
    fix = {"fix": {"content": FIX, "source_path": None, "verified": ["c++17"]}}
    findings = [replace(f, details={**f.details, **fix}) if f.id == REMOVED else f for f in real.findings]
    findings += [
        Finding("header-broken", row[0], f"lib/{h}", "Fails.") for h, row in HEADERS.items() if row[0]
    ]
    reports = (
        replace(real, old=None, new=real.old, findings=(), header_status=results(1)),
        replace(real, findings=(*findings, *MANY, *EFFECTS), header_status=results(2)),
    )
    with running_service(folder / "home", "--no-worker") as service, open_store(service.settings) as store:
        projects.create_project(store, "lib", Recipe(), depth=Depth.COMPILE)
        for path, report in zip((old, new), reports, strict=True):
            runs.finish_audit(
                store, submissions.add_upload(store, "lib", [path], label=path.name).gate.id, report
            )
        submissions.add_upload(store, "lib", [new], label="unaudited")
        service.store = store
        yield service
        assert "Traceback" not in service.output()


def page(service, path, role="manager"):
    response = service.api.get(
        service.url + path, headers={"Authorization": f"Bearer {service.tokens[role]}"}
    )
    assert response.status_code == 200
    assert "<img" not in response.text
    return response.text.partition("<main")[2].partition("</main>")[0]


def listed(text):
    return re.findall(r'<li id="finding-(\w+)"', text)


def test_the_pages_hold_each_cause_once_and_a_link_turns_to_any_finding(service):
    pages = [listed(page(service, f"/audits/2?page={number}")) for number in (1, 2, 3, 99)]
    findings = service.get("/audits/2")["report"]["findings"]
    assert sorted(pages[0] + pages[1] + pages[2]) == sorted(f["id"] for f in findings if not f["caused_by"])
    assert (len(pages[0]), pages[0][0], pages[3]) == (50, REMOVED, pages[2])
    for finding in (MANY[60], EFFECTS[-1]):
        assert finding.id in listed(page(service, f"/audits/2?finding={finding.id}"))
    assert len(listed(page(service, f"/audits/2/findings/{MANY[-1].id}?page=2"))) == 1 + 10


def test_the_page_and_the_api_filter_alike(service):
    for query, total in (("kind=file-removed&q=F11+removed", 10), ("severity=warning&kind=header-broken", 2)):
        answer = service.api.get(f"/audits/2/findings?{query}").json()
        assert answer["total"] == total
        assert listed(page(service, f"/audits/2?{query}&waived=")) == [f["id"] for f in answer["findings"]]
    assert listed(page(service, f"/audits/2?q={REMOVED}")) == [REMOVED]
    assert "No finding fits" in page(service, f"/audits/2?{httpx.QueryParams(q=MARKUP, kind=MARKUP)}")
    assert 'href="/audits/2?kind=file-removed&amp;page=2#' in page(service, "/audits/2?kind=file-removed")
    first = service.api.get("/audits/2/findings?kind=file-removed&limit=100")
    second = service.api.get(first.links["next"]["url"])
    assert [f["id"] for each in (first, second) for f in each.json()["findings"]] == [f.id for f in MANY]
    assert "next" not in second.links
    for path, status in (
        ("3/findings", 409),
        ("2/findings/none", 404),
        (f"2/findings/{MANY[0].id}/files", 404),
    ):
        assert service.api.get(f"/audits/{path}").status_code == status


def test_a_waiver_shows_at_once_although_the_report_was_cached(service):
    address = f"/audits/2/findings/{REMOVED}"
    assert "Waive this break" in page(service, address)
    assert "Waive this break" not in page(service, address, "ci")
    waiver = service.post("/projects/lib/waivers", finding=REMOVED, baseline=1, reason=MARKUP)
    waived = page(service, "/audits/2?waived=true")
    assert f"{html.escape(MARKUP)} (by admin)" in waived and "Waive this break" not in waived
    assert REMOVED not in listed(page(service, "/audits/2?waived=false"))
    service.post(f"/projects/lib/waivers/{waiver['id']}/revoke")
    assert service.get("/audits/2/findings", waived=True)["total"] == 0


def test_old_and_new_stand_side_by_side(service):
    assert "<ins>, bool fast</ins>" in page(service, "/audits/2?kind=declaration-changed")
    files = service.get(f"/audits/2/findings/{REMOVED}/files")
    assert (files["old"], files["new"]) == (OLD["tiles.h"], NEW["v2/tiles.h"])
    shown = page(service, f"/audits/2/findings/{REMOVED}/files")
    assert f"<ins>new</ins> {html.escape(MARKUP)}" in shown and "tile_0" not in shown


@pytest.mark.parametrize("old", ["", "a a", "int f(a, b)", "x " * 400 + "y"])
@pytest.mark.parametrize("new", ["", "a", "long f(b, c, a)", "z " * 400 + "y"])
def test_marking_changes_loses_no_text(old, new):
    assert ["".join(piece.text for piece in side) for side in mark_changes(old, new)] == [old, new]


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("MAX_PACKAGE_BYTES", "Download it"),
        ("MAX_SECONDS", "took over"),
        ("MAX_UNPACKED_BYTES", "unpacks to"),
    ],
)
def test_files_beyond_a_bound_give_the_reason(service, monkeypatch, limit, words):
    monkeypatch.setattr(file_comparison, limit, 0)
    with service.store.read() as session, pytest.raises(ConflictError, match=words):
        gate = audits.get_audit(session, 2)
        report = find_report(session, gate)
        file_comparison.compare_headers(service.store, session, gate, report, ("lib/api.h", "lib/api.h"))


def test_a_long_file_is_not_read(tmp_path):
    long = package(tmp_path / "long.tar.gz", {"a.h": " " * (MAX_FILE_BYTES + 1)})
    with pytest.raises(InputError, match="at most 524,288"):
        read_text(long, "/usr/include/lib/a.h", Limits())


def test_each_format_is_a_download_that_cannot_run_here(service):
    texts = {}
    for name in ("json", "text", "markdown", "html", "junit", "sarif"):
        response = service.api.get("/audits/2/report", params={"format": name})
        assert response.headers["content-disposition"].startswith("attachment;")
        assert response.headers["content-security-policy"].startswith("sandbox;")
        assert "tiles.h" in response.text
        texts[name] = response.text
    assert json.loads(texts["json"]) == service.get("/audits/2")["report"]
    assert json.loads(texts["sarif"])["version"] == "2.1.0"
    assert ElementTree.fromstring(texts["junit"]).tag == "testsuites"
    assert texts["text"].startswith("FAIL")


def test_git_applies_the_patch_whatever_a_header_is_called(service, tmp_path):
    fixes = service.get("/audits/2/fixes")
    assert service.api.get(f"/audits/2/fixes/headers/{REMOVED}").text == fixes["headers"][0]["content"] == FIX
    assert service.api.get("/audits/2/fixes/patch").text == fixes["patch"]
    assert service.api.get("/audits/2/fixes/changelog?with_fixes=true").text == fixes["changelog_with_fixes"]
    assert service.api.get("/audits/1/fixes/patch").status_code == 404
    with service.store.read() as session:
        report = find_report(session, audits.get_audit(session, 2))
    names = ("lib/tiles.h", "a b.h", 'café\n+++ "b.h')
    fixed = next(finding for finding in report.findings if finding.id == REMOVED)
    patch = collect_fixes(replace(report, findings=tuple(replace(fixed, subject=n) for n in names))).patch
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path, check=True)
    assert [(tmp_path / "include" / name).read_text() for name in names] == [FIX] * 3


def test_the_compile_status_puts_regressions_first(service):
    answer = service.get("/builds/2/compile-status/headers")
    assert [(each["header"].removeprefix("lib/"), each["state"]) for each in answer["headers"]] == [
        ("w-internal.h", "regressed"),
        ("x-regressed.h", "regressed"),
        ("v2/tiles.h", "new-broken"),
        ("c-already.h", "already-broken"),
        ("b-fixed.h", "fixed"),
        ("a-passing.h", "passing"),
    ]
    shown = page(service, "/builds/2/compile-status")
    assert re.findall(r'<section class="card" id="([\w-]+)', shown) == list(answer["counts"])
    found = page(service, "/builds/2/compile-status?state=regressed&q=X-reg+error")
    assert re.findall(r'<pre class="error">(.*)</pre>', found) == [
        f"x-regressed.h: error: {html.escape(MARKUP)}"
    ]
    assert "audit has not finished" in page(service, "/builds/3/compile-status")


def test_a_browser_follows_a_link_loads_details_and_copies(service):
    chromium = shutil.which("chromium") or pytest.skip("install chromium to test in a browser")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        tab = browser.new_page(
            viewport={"width": 390, "height": 700},
            permissions=["clipboard-read", "clipboard-write"],
            extra_http_headers={"Authorization": f"Bearer {service.tokens['viewer']}"},
        )
        tab.goto(f"{service.url}/audits/2#finding-{MANY[-1].id}", wait_until="commit")
        tab.locator(f"#finding-{MANY[-1].id} [data-load] summary").click()
        tab.locator(f"#finding-{EFFECTS[0].id}").wait_for()
        tab.locator(f"[data-copy-from$='{REMOVED}']").click()
        tab.get_by_role("button", name="Copied").wait_for()
        assert tab.evaluate("navigator.clipboard.readText()") == FIX
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
