"""An audit's consumers on its pages, and their patches as downloads."""

import html
import re
from dataclasses import replace

import pytest

from hipship.auditing import audit
from hipship.consumers.migration.patch import diff, patch_text
from hipship.findings.consumers import ConsumerFile, ConsumerResult, FileState, ManualEdit, Migration
from hipship.recipe import Recipe
from hipship.service import projects
from hipship.service.audits import runs
from hipship.service.builds import submissions
from hipship.store.database import open_store
from tests.app.dashboard.test_audit_pages import MARKUP, NEW, OLD, REMOVED, package, page
from tests.support.service import running_service

NAME = f"a/b&c {MARKUP}"
PATCH = diff(
    b"main.cpp", b"#include <lib/tiles.h> // caf\xe9\r\n", b"#include <lib/v2/tiles.h> // caf\xe9\r\n"
)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer-pages")
    old, new = package(folder / "lib-1.tar.gz", OLD), package(folder / "lib-2.tar.gz", NEW)
    real = audit(str(old), str(new))
    files = [ConsumerFile(f"unit{n:03}.cpp", FileState.BROKEN, MARKUP, None, [REMOVED]) for n in range(250)]
    edits = [ManualEdit("edit.cpp", line, MARKUP, REMOVED, "f(int)", "f(long)") for line in range(1, 61)]
    reports = (
        replace(real, old=None, new=real.old, findings=()),
        replace(
            real,
            consumers=(ConsumerResult("sound", "text", 3, []), ConsumerResult(NAME, "compiler", 300, files)),
            migrations=(
                Migration("sound", "", [], False, []),
                Migration(NAME, patch_text(PATCH), ["main.cpp"], True, edits),
            ),
        ),
    )
    with running_service(folder / "home", "--no-worker") as service, open_store(service.settings) as store:
        projects.create_project(store, "lib", Recipe())
        for path, report in zip((old, new), reports, strict=True):
            gate = submissions.add_upload(store, "lib", [path], label=path.name).gate
            runs.finish_audit(store, gate.id, report)
        yield service
        assert "Traceback" not in service.output()


def test_the_audit_s_page_starts_each_list_and_further_pages_hold_the_rest(service):
    text = page(service, "/audits/2")
    assert text.index("250 of 300 files broken") < text.index("0 of 3 files broken")
    assert (text.count(">unit"), text.count(">edit.cpp:")) == (20, 5)
    assert f'href="/audits/2/findings/{REMOVED}"' in text
    assert [page(service, f"/audits/2/consumers/1?page={n}").count(">unit") for n in (1, 2)] == [200, 50]
    assert page(service, "/audits/2/consumers/1?show=edits&page=2").count(">edit.cpp:") == 10
    assert service.api.get(f"{service.url}/audits/2/consumers/3").status_code == 404


def test_the_page_s_download_is_the_patch_byte_for_byte(service):
    (address,) = re.findall(r'href="([^"]*/migration\?[^"]*)"', page(service, "/audits/2"))
    response = service.api.get(service.url + html.unescape(address))
    assert response.content == PATCH
    assert response.headers["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("2/migration", 409, "Name one with ?consumer="),
        ("2/migration?consumer=sound", 404, "Nothing in sound can be rewritten"),
        ("2/migration?consumer=other", 404, "no migration for 'other'"),
        ("1/migration", 404, "no migration."),
    ],
)
def test_a_patch_that_cannot_be_had_says_why(service, path, status, words):
    response = service.api.get(f"/audits/{path}")
    assert (response.status_code, words in response.text) == (status, True)
