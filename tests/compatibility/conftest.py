import pytest

from tests.compatibility.comparison import RELEASES


@pytest.fixture(scope="session", params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    """The folder that record.py wrote for a release."""
    return request.param
