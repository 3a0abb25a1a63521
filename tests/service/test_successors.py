"""What history says replaced a header, when the gate's baseline is several builds back."""

import re
import time

import pytest
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.options import Depth
from hipship.service import builds, projects
from hipship.service.builds import submissions
from hipship.service.history import successors
from hipship.settings import Settings
from hipship.store.tables import Project, now
from tests.support.history import History
from tests.support.packaging import make_tar, write_tree
from worker.successors import search_for_successors

SCAN = "namespace lib { struct Scan { int run(%s); }; }\n"
TRIAL = "namespace lib { int trial(int); }\n"
# `scan_scale.h` is a variant that is shipped beside `scan.h`, and is more like it than its successor is.
RELEASES = {
    "1.0": {"scan.h": SCAN % ""},
    "1.1": {"scan.h": SCAN % "", "scan_scale.h": SCAN % "float", "trial.h": TRIAL},
    "1.2": {"vectors.h": SCAN % "long", "scan_scale.h": SCAN % "float", "ops/trial.h": TRIAL},
}


class Site(History):
    """Builds 2 and 3 are gated against build 1, whose header `first.h` they lack."""

    def __init__(self, store, folder, settings, client):
        super().__init__(store, folder)
        self.settings, self.client = settings, client
        self.set_depth(Depth.STATIC)
        for label, headers in RELEASES.items():
            headers = headers | ({"first.h": "int first();\n"} if label == "1.0" else {})
            tree = write_tree(folder / label, {f"usr/include/lib/{k}": v for k, v in headers.items()})
            package = make_tar(tree, folder / f"lib-{label}.tar.gz")
            self.last = submissions.add_upload(store, "lib", [package], label=label)
            if label != "1.2":
                self.judge(self.last)

    def set_depth(self, depth):
        with self.store.write() as session:
            session.get(Project, projects.get_project(session, "lib").id).depth = depth

    def search(self):
        search_for_successors(self.settings, self.store)

    def run_of(self, header):
        return self.client.get("/api/v1/projects/lib/headers", params={"path": header}).json()["runs"][0]

    def text(self, address):
        page = self.client.get(address).text.partition("<main")[2]
        return " ".join(re.sub("<[^>]*>", "", page).split())


@pytest.fixture
def site(store, tmp_path, backend):
    settings = Settings(home=tmp_path / "home", public=True, **backend)
    with TestClient(create_app(settings, store)) as client:
        yield Site(store, tmp_path, settings, client)


def named(found):
    return found["fate"], [each["header"] for each in found["replacements"]]


def test_a_successor_is_judged_from_the_last_build_that_shipped_the_header(site):
    site.search()
    assert "has yet to compare" in site.run_of("lib/scan.h")["successors"]["not_compared"]
    assert (site.judge(site.last).gate.old_id, site.run_of("lib/scan.h")["removal"]["fate"]) == (1, "unknown")
    site.search()

    scan, trial = site.run_of("lib/scan.h"), site.run_of("lib/trial.h")
    assert named(scan["successors"]) == named(scan["removal"]) == ("renamed", ["lib/vectors.h"])
    assert (named(trial["successors"]), trial["removal"]) == (("moved", ["lib/ops/trial.h"]), None)
    page = site.text("/projects/lib/headers?path=lib/scan.h")
    assert "Compared with 1.1, it was renamed to: lib/vectors.h" in page
    assert "scan_scale.h" not in page

    for address in ("/audits/3", "/audits/{audit}/findings/{finding}".format(**scan["removal"])):
        page = site.text(address)
        assert page.count("was the last build to ship it") == 1
        assert page.index("Between those two, it was renamed to lib/vectors.h.") < page.index("scan_scale.h")
    assert "does not confirm what these say of scan.h." in site.text("/audits/3")
    assert [audit["id"] for audit in site.client.get("/api/v1/audits").json()] == [3, 2, 1]


def test_a_search_is_claimed_once_and_not_where_an_audit_has_the_answer(site, monkeypatch):
    assert successors.claim_search(site.store) is None
    assert named(site.run_of("lib/first.h")["successors"]) == ("gone", [])
    site.judge(site.last)
    assert [build.id for build in successors.claim_search(site.store)] == [2, 3]
    assert successors.claim_search(site.store) is None
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert [build.id for build in successors.claim_search(site.store)] == [2, 3]


@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [
        ("pruned", "Retention has removed the packages of build 2."),
        ("shallow", "takes depth static"),
        ("lost", "Comparing the two builds failed"),
    ],
)
def test_without_the_comparison_the_gate_s_guess_is_not_repeated(site, obstacle, reason):
    site.judge(site.last)
    middle = builds.read_build(site.store, 2)
    if obstacle == "pruned":
        site.change(middle, pruned_at=now())
    elif obstacle == "shallow":
        site.set_depth(Depth.FILES)
    else:
        site.change(middle.artifacts[0], sha256="0" * 64)
    site.search()
    run = site.run_of("lib/scan.h")
    assert named(run["successors"]) == named(run["removal"]) == ("unknown", [])
    assert reason in run["successors"]["not_compared"]
    assert reason in site.text("/projects/lib/headers?path=lib/scan.h")
    assert reason in site.text("/audits/3")
