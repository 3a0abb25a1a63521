import pytest

from hipship.settings import Settings
from hipship.store.database import open_store


@pytest.fixture
def store(tmp_path, backend):
    with open_store(Settings(home=tmp_path / "home", **backend)) as opened:
        yield opened
