import pytest

from hipship.options import Release
from hipship.service import builds, releases
from hipship.service.changelog_drafts import suggest_statement
from hipship.service.standing import Standings
from tests.support.history import History


@pytest.fixture
def history(store, tmp_path):
    return History(store, tmp_path)


def suggested(store, build):
    with store.read() as session:
        return suggest_statement(session, builds.get_build(session, build.id))


def attach(store, history, build, release, changelog):
    releases.audit_again(store, build.id, by="ci", release=Release(release), changelog=changelog)
    history.judge(build)
    with store.read() as session:
        return Standings(session).of(builds.get_build(session, build.id)).state


@pytest.mark.parametrize("title", ["", "## Unreleased\n\n", "# Changelog\n\n## 0.9\n\n"])
def test_the_draft_keeps_the_builds_own_changelog_and_passes(store, history, title):
    own = f"{title}- Added a fast path.\n- Removed `lib/a.h`."
    history.upload("abc")
    build = history.upload("c")
    assert attach(store, history, build, "minor", own) == "fail"
    statement = suggested(store, build)
    assert statement["changelog"].endswith(own)
    assert attach(store, history, build, **statement) == "ready"
    assert suggested(store, build) == statement


@pytest.mark.parametrize("afresh", [False, True])
def test_one_draft_serves_the_gate_and_the_audit_against_what_users_have(store, history, afresh):
    releases.release_build(store, history.upload("abc").id, by="m")
    if afresh:
        build = history.upload("ab", line="next")
        releases.start_afresh(store, build.id, by="m")
        history.judge(build)
    else:
        releases.pin_build(store, history.upload("abx", line="next").id, by="m")
        build = history.upload("ab", line="next")
    statement = suggested(store, build)
    assert ("`lib/c.h`" in statement["changelog"], "`lib/x.h`" in statement["changelog"]) == (
        True,
        not afresh,
    )
    assert attach(store, history, build, **statement) == "ready"
