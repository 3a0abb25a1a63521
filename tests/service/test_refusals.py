"""What the service refuses, whoever calls it."""

from datetime import UTC, datetime

import pytest

from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.service import projects, tokens, watches
from hipship.service.builds import submissions
from hipship.store.tables import Role


def test_an_expiry_that_a_database_could_not_give_back(store):
    with store.write() as session, pytest.raises(InputError, match="to 9998"):
        tokens.create_token(session, "t", Role.CI, expires_at=datetime(9999, 12, 31, 23, tzinfo=UTC))


def test_a_recipe_that_could_not_be_built(store):
    with pytest.raises(InputError, match="needs a source"):
        projects.create_project(store, "lib", Recipe(ref="main"))
    projects.create_project(store, "lib")
    with pytest.raises(InputError, match="plain absolute path"):
        projects.change_project(store, "lib", {"prefix": "opt"})
    assert projects.read_project(store, "lib").recipe == Recipe()


def test_a_watch_on_a_host_that_is_not_allowed(store):
    projects.create_project(store, "lib")
    with pytest.raises(InputError, match="allowed_hosts"):
        watches.create_watch(
            store,
            "lib",
            "dnf:https://repo.invalid/el9#lib",
            line="main",
            interval_seconds=60,
            allowed_hosts=(),
        )


def test_a_ref_of_a_folder_that_is_no_repository_but_not_a_retry(store, tmp_path):
    (tmp_path / ".git").mkdir()
    projects.create_project(store, "lib", Recipe(source=str(tmp_path), ref="v1"))
    first = submissions.cancel_build(store, submissions.queue_build(store, "lib", ref="v1").id)
    (tmp_path / ".git").rmdir()  # The worker's machine may still have it.
    with pytest.raises(InputError, match="needs a git repository"):
        submissions.queue_build(store, "lib", ref="v1")
    assert submissions.retry_build(store, first.id, by="ci").ref == "v1"
