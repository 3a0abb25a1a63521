"""One standing for every page, list and route, also in a store from before it was worked out."""

import json
import re

import pytest
from alembic import command
from fastapi.testclient import TestClient
from sqlalchemy import inspect, text

from app.server import create_app
from hipship.options import Release
from hipship.service import audits, builds, releases
from hipship.service.audits import scheduling
from hipship.service.baselines import find_baseline, find_version
from hipship.service.builds import attempts, submissions
from hipship.service.standing import Standings
from hipship.settings import Settings
from hipship.store.connections import connect_database
from hipship.store.database import alembic_config, open_store
from tests.support.history import History


@pytest.fixture
def history(store, tmp_path):
    return History(store, tmp_path)


@pytest.fixture
def get(store, tmp_path):
    with TestClient(create_app(Settings(home=tmp_path / "home", public=True), store)) as client:
        yield lambda path: client.get(path).raise_for_status()


def badges(response):
    return re.findall(r'class="badge"[^>]*>([^<]+)', response.text)


@pytest.mark.parametrize(
    ("versions", "label", "expected"),
    [
        (["1:5.7.1-2"], "nightly 2.0", "5.7.1"),
        (["1.1.0.60201-66.el9"], "x", "6.2.1"),
        (["1.9", "1.10", None], "x", "1.10"),
        ([""], "rocm-6.1.0", "6.1.0"),
        ([None], "build 7", None),
    ],
)
def test_a_builds_version(versions, label, expected):
    assert find_version(versions, label) == expected


def test_no_page_shows_a_verdict_against_a_lifted_pin_as_current(store, history, get):
    _, failing = history.upload("ab"), history.upload("ac")
    releases.pin_build(store, failing.id, by="m")
    passed, failed = history.upload("ac"), history.upload("ab")
    assert [passed.verdict, failed.verdict] == ["pass", "fail"]
    releases.unpin_build(store, failing.id, by="m")

    standings = [build["standing"] for build in get("/api/v1/builds").json()]
    assert standings == ["outdated", "outdated", "fail", "ready"]
    assert badges(get("/projects/lib"))[-4:] == ["Outdated", "Outdated", "Fail", "Pass"]
    assert badges(get("/")).count("Outdated") == 1
    assert badges(get("/projects/lib/charts")).count("Outdated") == 2
    for build in (passed, failed):
        page = get(f"/builds/{build.id}").text
        assert "against ac (#2), and now ab (#1) is its baseline" in page and ">baseline</span>" not in page
        page = get(f"/audits/{build.gate.id}").text
        assert "This verdict is outdated" in page and 'class="past"' in page
    assert get("/projects/lib").text.count(">Against an earlier baseline</a>") == 2
    assert 'class="past"' not in get(f"/audits/{failing.gate.id}").text


def test_a_retried_build_links_to_its_retry(store, history, get):
    failed = submissions.queue_build(store, "lib")
    attempts.fail_build(store, failed.id, "no compiler")
    retry = submissions.retry_build(store, failed.id, by="ci")
    assert f'retried as <a href="/builds/{retry.id}">' in get(f"/builds/{failed.id}").text
    assert get(f"/api/v1/builds/{retry.id}").json()["retry_of"] == failed.id


def test_an_upgrade_finds_the_passes_that_do_not_stand(store, history, tmp_path, new_backend):
    first, excused = history.upload("ab"), history.upload("a")
    releases.audit_again(store, excused.id, by="ci", release=Release.MINOR, changelog="- Removed `lib/b.h`.")
    history.judge(excused)
    releases.pin_build(store, excused.id, by="m")
    later = history.upload("a")
    releases.unpin_build(store, excused.id, by="m")
    asked = scheduling.request_audit(store, first.id, later.id)

    settings = Settings(home=tmp_path / "older", **new_backend())
    settings.home.mkdir()
    engine = connect_database(settings)
    with engine.begin() as older, store.engine.connect() as newer:
        command.upgrade(alembic_config(older), "0004")
        for table in ("project", "changelog", "build", "artifact", "audit", "audit_report", "event"):
            names = [column["name"] for column in inspect(older).get_columns(table)]
            columns, values = ", ".join(f'"{n}"' for n in names), ", ".join(f":{n}" for n in names)
            for row in newer.execute(text(f"SELECT {columns} FROM {table}")).mappings():
                plain = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()}
                older.execute(text(f"INSERT INTO {table} ({columns}) VALUES ({values})"), plain)
    engine.dispose()

    with open_store(settings) as upgraded:
        scheduling.update_verdicts(upgraded)
        with upgraded.read() as session:
            found = builds.list_builds(session)[::-1]
            assert [Standings(session).of(build).state for build in found] == ["ready", "ready", "outdated"]
            assert [(build.verdict, build.version) for build in found] == [("pass", "1.0")] * 3
            assert find_baseline(session, found[0].project, "main").id == first.id
            replaced = {audit.id: audit.replaced for audit in audits.list_audits(session)}
            assert (replaced[excused.gate.id], replaced[asked.id], sum(replaced.values())) == (True, False, 1)
