"""A home and a backup that a release made open whole, and the jobs that it queued run."""

import pytest

from tests.compatibility import stores
from tests.compatibility.comparison import assert_holds, recorded
from tests.compatibility.running import output_of, serving, started

POSTGRESQL = pytest.param("postgresql", marks=pytest.mark.cluster)


@pytest.mark.parametrize("database", ["sqlite", POSTGRESQL])
def test_a_home_opens(release, database, tmp_path, request):
    settings = {}
    if database == "postgresql":
        settings["database_url"] = request.getfixturevalue("postgres").new_database()
    stores.lay_out(release / database, tmp_path / "home", **settings)
    assert_opens_whole(release, database, tmp_path / "home", settings, with_pages=True)


@pytest.mark.parametrize("database", ["sqlite", POSTGRESQL])
def test_a_backup_is_restored(release, database, tmp_path, backend):
    output_of(tmp_path / "home", "restore", release / database / "backup", **backend)
    assert_opens_whole(release, database, tmp_path / "home", backend)


@pytest.mark.cluster
def test_a_backup_of_postgresql_is_restored_into_sqlite(release, tmp_path):
    test_a_backup_is_restored(release, "postgresql", tmp_path, {})


def assert_opens_whole(release, database, home, settings, with_pages=False):
    expected = recorded(release / database, "service")
    tokens = expected["tokens"]
    stores.write_source(home.parent)
    with serving(home, "--no-worker", **settings) as client:
        stores.sign_in(client, tokens["admin"])
        today = {
            "access": stores.token_statuses(client, tokens),
            "answers": stores.answers(client, expected["answers"]),
        }
        if with_pages:
            today["pages"] = stores.statuses(client, expected["pages"])
        for part, found in today.items():
            assert_holds(release, f"{database} > {part}", expected[part], found)

        with started(home, "worker", **settings):
            audit, first_build = stores.gate(client, 3), stores.gate(client, 4)
        assert stores.upload(client, "1.0.3", "acd") == 5  # A new row takes the next free id.

        # Against the pinned build, the waiver of b.hpp holds, and that of c.hpp was revoked.
        assert (audit["old"], audit["verdict"]) == (1, "fail")
        removed = [each for each in audit["report"]["findings"] if each["kind"] == "header-removed"]
        excuses = {each["subject"]: each["excuse"] and each["excuse"]["kind"] for each in removed}
        assert excuses == {"lib/b.hpp": "waived", "lib/c.hpp": None}

        logged = stores.get(client, "/events?build=2")
        assert [
            each["summary"].partition(" against")[0] for each in logged if "waiver" in each["action"]
        ] == ["Waived header-removed:lib/b.hpp"]

        assert (first_build["old"], first_build["verdict"]) == (None, "pass")
        packages = stores.get(client, "/builds/4/files")
        assert "/opt/rocm/include/built.hpp" in [file["path"] for each in packages for file in each["files"]]
