"""Which builds of other projects a build gets."""

import pytest

from hipship.errors import InputError
from hipship.service import builds
from hipship.service.builds import submissions
from hipship.service.builds.dependencies import fetch_dependencies, list_dependencies
from hipship.service.projects import change_project
from hipship.service.releases import withdraw_build
from hipship.service.retention import apply_retention
from hipship.settings import Settings
from hipship.store.errors import ConflictError
from tests.support.stack import Stack


@pytest.fixture
def stack(store, tmp_path):
    return Stack(store, tmp_path, core="", blas="core", solver="blas", other="")


def against(stack, build):
    with stack.store.read() as session:
        return [each.id for each in list_dependencies(session, build)]


@pytest.mark.parametrize(
    ("needed", "fault"),
    [
        ("missing", "There is no project named 'missing'"),
        ("core", "A project cannot depend on itself"),
        ("solver", "That makes a cycle: core -> solver -> blas -> core"),
    ],
)
def test_a_bad_depends_on_is_named(stack, needed, fault):
    with pytest.raises(InputError, match=f"^depends_on: {fault}"):
        change_project(stack.store, "core", {"depends_on": (needed,)})


def test_it_gets_the_releases_of_its_line_transitively_and_a_retry_keeps_them(stack):
    with pytest.raises(ConflictError, match="depends_on: 'core' has no release"):
        stack.queue("blas")
    stable = stack.release(stack.add("core", "1.0", line="stable"))
    core, blas = stack.release(stack.add("core", "2.0")), stack.release(stack.add("blas", "1.0"))
    assert against(stack, stack.queue("solver", line="stable")) == [stable.id, blas.id]
    first = stack.queue("solver")
    submissions.cancel_build(stack.store, first.id)
    newer = stack.release(stack.add("core", "3.0"))

    assert against(stack, submissions.retry_build(stack.store, first.id, by="ci")) == [core.id, blas.id]
    assert against(stack, stack.queue("solver")) == [blas.id, newer.id]
    ((found, folder),) = fetch_dependencies(stack.store, blas, stack.folder / "fetched")
    assert found.id == newer.id and (folder / "core-3.0.tar.gz").is_file()


def test_a_named_build_brings_the_candidates_that_it_was_built_against(stack):
    core = stack.add("core", "1.0")
    blas = stack.finish(stack.queue("blas", core))
    assert against(stack, stack.queue("solver", blas)) == [core.id, blas.id]
    with pytest.raises(ConflictError, match=f"built against build {core.id} of core, which is not released"):
        stack.release(blas)
    stack.release(core)
    assert stack.release(blas).released_at


def test_builds_that_cannot_serve_are_refused(stack):
    one, two, other = stack.add("core", "1.0"), stack.add("core", "2.0"), stack.add("other", "1.0")
    withdraw_build(stack.store, two.id, by="manager")
    for named, fault in (
        ([one, two], "Name one build of 'core'"),
        ([one, other], "which this recipe does not depend on"),
        ([two], "was withdrawn"),
        ([stack.queue("core")], "its status is queued"),
    ):
        with pytest.raises(InputError, match=f"^depends_on: .*{fault}"):
            stack.queue("blas", *named)


def test_retention_keeps_what_a_build_was_queued_with(stack):
    spare, needed = stack.add("core", "1.0"), stack.add("core", "2.0")
    stack.queue("blas", needed)
    stack.add("core", "3.0")
    apply_retention(Settings(keep_builds=1), stack.store)
    assert builds.read_build(stack.store, spare.id).pruned_at
    assert not builds.read_build(stack.store, needed.id).pruned_at
