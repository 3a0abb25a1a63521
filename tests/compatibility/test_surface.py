"""Each release's commands, settings, recipe keys, routes, Python API and installed headers are still there."""

import pytest

from tests.compatibility import surface
from tests.compatibility.comparison import assert_holds, recorded
from tests.compatibility.running import published_openapi


@pytest.mark.parametrize("part", surface.DESCRIBED)
def test_nothing_is_removed_or_changed(release, part):
    assert_holds(release, part, recorded(release, part), surface.DESCRIBED[part]())


def test_routes(release, tmp_path):
    released, today = recorded(release, "openapi"), published_openapi(tmp_path / "home")
    assert_holds(release, "routes", surface.routes(released), surface.routes(today))
