"""Charts, header history and kernel registers, through the API and as pages."""

import html
import re
from dataclasses import replace
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from app.dashboard.charts import round_steps
from app.server import create_app
from hipship.auditing import audit
from hipship.binaries.gpu_code import Cost
from hipship.checks.binaries import kernel_pairs
from hipship.options import AuditOptions, Depth
from hipship.service import builds
from hipship.service.audits import runs
from hipship.service.builds import submissions
from hipship.service.projects import create_project
from hipship.service.tokens import create_token
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Role, now
from tests.support.compiling import shell
from tests.support.history import History
from tests.support.packaging import make_tar, write_tree

MARKUP = "<img src=x>"
SCAN = "#pragma once\nnamespace lib { int scan(int); int rescan(long); }\n"


def cost(vgprs, lds=0):
    return Cost(vgprs, 0, 16, 0, 0, lds, 0, 8, 8)


KERNELS = [
    ("same", [({"gfx90a": cost(200)}, {"gfx90a": cost(200), "gfx1030": cost(9)})]),
    ("wider", [({"gfx90a": cost(8)}, {"gfx90a": cost(8, lds=512)})]),
    (MARKUP, [({"gfx90a": cost(90), "gfx908": cost(8)}, {"gfx90a:xnack-": cost(40), "gfx908": cost(8)})]),
    ("copied", [({"gfx90a": cost(8)}, {"gfx90a": cost(8)}), ({"gfx90a": cost(8)}, {"gfx90a": cost(28)})]),
]


@pytest.fixture(scope="module")
def client(tmp_path_factory, new_backend):
    """Build 1, which is pruned, ships scan.h, and build 2 moves it. Build 3 is on another line."""
    folder = tmp_path_factory.mktemp("history")
    settings = Settings(home=folder / "home", **new_backend())
    with open_store(settings) as store, TestClient(create_app(settings, store)) as client:
        lib, old = History(store, folder), None
        for label, path in (("6.0", "scan.h"), (MARKUP, "ops/scan.h")):
            root = f"opt/rocm-6.{len(path)}.0/include/lib"
            tree = write_tree(folder / str(len(path)), {f"{root}/{path}": SCAN, f"{root}/block_load%.h": ""})
            new = make_tar(tree, tree.with_suffix(".tar.gz"))
            gate = submissions.add_upload(store, "lib", [new], label=label).gate
            report = audit(old, new, AuditOptions(depth=Depth.STATIC))
            kernels = old and kernel_pairs.rank_kernels(KERNELS)
            runs.finish_audit(store, gate.id, replace(report, kernels=kernels))
            old = new
        lib.change(builds.read_build(store, 1), pruned_at=now(), seconds=90.0)
        submissions.add_upload(store, "lib", [folder / "6.tar.gz"], label="6.0.1", line="stable")
        create_project(store, "other")
        with store.write() as session:
            client.headers["Authorization"] = f"Bearer {create_token(session, 'v', Role.VIEWER)}"
            client.stranger = create_token(session, "o", Role.VIEWER, project="other")
        yield client


def get(client, address, **query):
    response = client.get(address, params=query or None)
    assert response.status_code == 200, response.text
    return response.json() if address.startswith("/api") else response.text.partition("<main")[2]


@pytest.mark.parametrize(
    "path",
    [
        "lib/scan.h",
        "#include <lib/scan.h>",
        '#include "lib/scan.h"  // for scan()',
        "a.cpp:1:10: fatal error: 'lib/scan.h' file not found",
        "a.cpp:1:10: fatal error: lib/scan.h: No such file or directory",
        "/opt/rocm-9.9/include/lib/scan.h",
        "./usr/include/x86_64-linux-gnu/lib/scan.h:12:3",
    ],
)
def test_a_header_s_history_survives_pruning_and_names_its_successor(client, path):
    found = get(client, "/api/v1/projects/lib/headers", path=path)
    stable, main = found["runs"]
    assert (found["header"], stable["line"], stable["dropped_by"]) == ("lib/scan.h", "stable", None)
    assert (main["last"]["id"], main["last"]["pruned"], main["dropped_by"]["id"]) == (1, True, 2)
    assert main["removal"]["fate"] == "moved"
    assert [(r["header"], r["drop_in"]) for r in main["removal"]["replacements"]] == [
        ("lib/ops/scan.h", True)
    ]


@pytest.mark.parametrize(
    ("path", "suggestions"),
    [
        ("SCAN", ["lib/scan.h", "lib/ops/scan.h"]),
        ("/usr/include/other/lib/scan.h", ["lib/scan.h", "lib/ops/scan.h"]),
        ("int lib::scan(int)", ["lib/scan.h", "lib/ops/scan.h"]),
        ("lib::BlockLoad<float>()", ["lib/block_load%.h"]),
        ("%", ["lib/block_load%.h"]),
        ("a\0b", []),
        ("", []),
    ],
)
def test_what_names_no_header_gives_suggestions(client, path, suggestions):
    found = get(client, "/api/v1/projects/lib/headers", path=path)
    assert found == {"header": None, "runs": [], "suggestions": suggestions}


def test_the_history_page_links_to_the_successor_and_the_finding(client):
    assert "?path=lib%2Fscan.h" in get(client, "/projects/lib/headers")
    page = get(client, "/projects/lib/headers", path="lib/scan.h")
    successor, finding = re.findall(r'href="([^"]*(?:\?path=|/findings/)[^"]*)"', page)
    assert "In the latest build" in get(client, html.unescape(successor))
    assert "Moved to" in get(client, finding)


def test_charts_show_a_window_of_one_line(client):
    figures = get(client, "/api/v1/projects/lib/figures")
    assert [(f["id"], f["verdict"], f["headers"], f["seconds"]) for f in figures] == [
        (2, "fail", 2, None),
        (1, "pass", 2, 90),
    ]

    def points(**query):
        return re.findall(r'href="/builds/(\d)" data-state', get(client, "/projects/lib/charts", **query))

    assert points() == ["1", "2", "1", "2", "1"]
    assert (points(limit=1), points(before=2), points(line="stable")) == (["2"] * 2, ["1"] * 3, ["3"] * 2)
    assert "Nothing to chart yet" in get(client, "/projects/other/charts")


@pytest.mark.parametrize(("low", "high"), [(0, 0), (0, 256), (758, 759), (0.2, 0.3), (41, 1700)])
def test_an_axis_holds_its_values_in_a_few_steps(low, high):
    steps = round_steps(low, high)
    assert steps[0] <= low <= high <= steps[-1]
    assert 2 <= len(set(steps)) <= 6


def test_kernels_come_biggest_change_first_with_the_unchanged_ones(client):
    found = get(client, "/api/v1/audits/2/kernels")
    assert [(k["kernel"], k["old"]["vgprs"], k["new"]["vgprs"]) for k in found["kernels"]] == [
        (MARKUP, 90, 40),
        ("copied", 8, 28),
        ("wider", 8, 8),
        ("same", 200, 200),
        (MARKUP, 8, 8),
    ]
    assert {"target": "gfx90a", "compared": 3, "changed": 2} in found["targets"]
    first = client.get("/api/v1/audits/2/kernels", params={"target": "gfx90a", "limit": 2})
    assert [k["kernel"] for k in client.get(first.links["next"]["url"]).json()["kernels"]] == ["same"]
    assert "0 → <b>512</b>" in get(client, "/audits/2/kernels", q="WIDE")
    assert "there is no earlier build" in get(client, "/audits/1/kernels")


def test_an_audit_pairs_the_kernels_that_a_compiler_made(tmp_path):
    source = Path(__file__).parents[2] / "cases/kernel-cost/kernels.hip"
    for side in ("OLD", "NEW"):
        script = f"$HIP --offload-arch=gfx90a -c {source} && mkdir lib && ar rc lib/libk.a *.o && rm *.o"
        shell(script, write_tree(tmp_path / side, {"include/k.h": ""}), side)
    conv, tiled = audit(tmp_path / "OLD", tmp_path / "NEW").kernels.pairs
    assert (conv.kernel, conv.target) == ("conv(long, float*)", "gfx90a")
    assert conv.old["vgprs"] < 200 < conv.new["vgprs"]
    assert (tiled.old["lds"], tiled.new["lds"]) == (1024, 2048)


def test_kernels_past_the_limit_are_still_counted(monkeypatch):
    monkeypatch.setattr(kernel_pairs, "MAX_PAIRS", 1)
    kernels = kernel_pairs.rank_kernels(KERNELS)
    assert ([pair.kernel for pair in kernels.pairs], kernels.targets["gfx90a"]) == ([MARKUP], (3, 2))


def test_names_stay_text_and_other_projects_stay_hidden(client):
    for address in ("/projects/lib/charts", "/projects/lib/headers?path=lib/scan.h", "/audits/2/kernels"):
        page = get(client, address)
        assert MARKUP not in page
        assert html.escape(MARKUP) in page
        for each in (address, "/api/v1" + address.replace("charts", "figures")):
            assert client.get(each, headers={"Authorization": f"Bearer {client.stranger}"}).status_code == 404
