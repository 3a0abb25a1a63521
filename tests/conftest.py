import os
from functools import partial
from pathlib import Path

import pytest

from hipship.settings import Settings
from hipship.store.database import open_store
from tests.support.cluster import new_cluster_backend, running_postgres, running_s3


def pytest_addoption(parser):
    parser.addoption("--cluster", action="store_true", help="use PostgreSQL and S3, not SQLite and a folder")


def pytest_configure(config):
    config.addinivalue_line("markers", "cluster: runs only with --cluster")
    config.addinivalue_line("markers", "slow: runs in `make test-slow`, as every test in a browser does")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    if not config.getoption("cluster"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("cluster")])
        items[:] = [item for item in items if not item.get_closest_marker("cluster")]


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with running_s3() as server:
        yield server


@pytest.fixture(scope="session")
def new_backend(request):
    """Makes a `backend` at each call, for fixtures of a wider scope."""
    if not request.config.getoption("cluster"):
        return dict
    return partial(new_cluster_backend, request.getfixturevalue("postgres"), request.getfixturevalue("s3"))


@pytest.fixture
def backend(new_backend):
    """The settings of an empty database and an empty storage. None are needed for SQLite and a folder."""
    return new_backend()


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("HIPSHIP_CORPUS")
    if not folder:
        pytest.skip("set HIPSHIP_CORPUS to a folder of real packages")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """Keeps the tests away from the developer's own settings, database and caches."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("HIPSHIP_") and name != "HIPSHIP_CORPUS"]:
            patch.delenv(name)
        patch.setenv("HIPSHIP_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def store(tmp_path, backend):
    with open_store(Settings(home=tmp_path / "home", **backend)) as opened:
        yield opened
