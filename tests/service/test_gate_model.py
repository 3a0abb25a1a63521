"""No sequence of actions gets a break past the gate. `GATE_SEQUENCES=10000` makes the search longer."""

import os

import pytest

from hipship.service import baselines, projects, releases
from hipship.service.audits import gates
from hipship.service.baselines import Baseline, Baselines
from hipship.service.release_sets import composition, deciding
from hipship.service.standing import Standings
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Audit
from tests.service.gate_player import Player, Table
from tests.service.set_player import SetPlayer
from tests.support import history

pytestmark = pytest.mark.slow

SEQUENCES = int(os.environ.get("GATE_SEQUENCES", "200"))
BATCH = 50
SET_BATCH = 20  # Smaller, since a set looks at every project in the store.


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return tmp_path_factory.mktemp("packages")


@pytest.fixture(scope="module")
def reports():
    return {}


@pytest.fixture
def table(tmp_path, packages, reports, monkeypatch):
    with open_store(Settings(home=tmp_path / "home")) as store:
        table = Table(store, packages, monkeypatch)
        table.reports = reports
        yield table


@pytest.mark.parametrize("first", range(0, SEQUENCES, BATCH))
def test_no_break_reaches_a_release_unseen(table, first):
    released = 0
    for seed in range(first, first + BATCH):
        player = Player(table, seed)
        player.play()
        released += len(player.model.releases)
    assert released > BATCH / 2  # A gate that lets nothing through would keep the promise too.


@pytest.mark.parametrize("first", range(0, SEQUENCES * 3 // 10, SET_BATCH))
def test_nor_does_one_through_a_set_or_a_change_of_policy(table, first):
    players = [SetPlayer(table, seed) for seed in range(first, first + SET_BATCH)]
    for player in players:
        player.play()
    assert sum(player.released_sets for player in players) > SET_BATCH / 2


def without_main(patch, table):
    choices = Baselines._choices

    def own_line(self, place):
        lines, otherwise = choices(self, place)
        return (lines, otherwise) if set(lines) <= {place.line} else ([place.line], Baseline(None))

    patch.setattr(Baselines, "_choices", own_line)


def without_changelog_clause(patch, table):
    tests = [test for test in baselines._PASS_STANDS if str(test) != str(~Audit.documented)]
    patch.setattr(baselines, "_PASS_STANDS", tests)
    patch.setattr(
        gates, "pass_stands", lambda gate, gone: gate.verdict == "pass" and not (gate.outdated or gone)
    )


def with_one_form(patch, table):
    fetch, table.reports = history.fetch_packages, {}
    patch.setattr(
        history, "fetch_packages", lambda *arguments: [p for p in fetch(*arguments) if "amd64" in p.name]
    )


def replacing(owner, name, by):
    return lambda patch, table: patch.setattr(owner, name, by)


CLAUSES = {
    "the pin": replacing(Baselines, "_pin", lambda *_: None),
    "the last release": replacing(Baselines, "_decided", Baselines._pin),
    "the last pass": replacing(Baselines, "_last_pass", lambda *_: None),
    "its own baseline stands": replacing(Baselines, "stands", lambda *_: True),
    "no changelog excused it": without_changelog_clause,
    "the highest release": replacing(Baselines, "_highest_release", lambda *_: None),
    "the baseline of main": without_main,
    "a fresh start": replacing(Baselines, "_restart", lambda *_: 0),
    "a first build's breaks": replacing(baselines, "Baseline", lambda id, failed=False: Baseline(id)),
    "every format and architecture": with_one_form,
    "what users have": replacing(Baselines, "shipped", lambda *_: []),
    "a version is released once": replacing(Standings, "_version_taken", lambda *_: None),
    "digests": replacing(releases, "_verify_packages", lambda *_: None),
}


@pytest.mark.parametrize("clause", CLAUSES)
def test_the_model_notices_a_missing_clause(table, monkeypatch, clause):
    CLAUSES[clause](monkeypatch, table)
    with pytest.raises(AssertionError):
        for seed in range(200):  # The test above passes on these.
            Player(table, seed).play()


SET_CLAUSES = {
    "a new policy brings new gates": replacing(projects, "gate_again", lambda *_: None),
    "a set carries what users keep": replacing(composition, "_related", lambda *_: []),
    "a break in a set refuses it": replacing(deciding, "why_refused", lambda *_: None),
}


@pytest.mark.parametrize("clause", SET_CLAUSES)
def test_the_model_notices_a_missing_clause_of_sets_and_policies(table, monkeypatch, clause):
    SET_CLAUSES[clause](monkeypatch, table)
    with pytest.raises(AssertionError):
        for seed in range(3 * SET_BATCH):
            SetPlayer(table, seed).play()
