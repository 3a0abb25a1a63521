import pytest

from tests.support.service import running_service


@pytest.fixture(scope="session")
def api_service(tmp_path_factory, new_backend):
    with running_service(
        tmp_path_factory.mktemp("service"), backend=new_backend(), max_upload_bytes=4 << 20
    ) as service:
        yield service
        assert "Traceback" not in service.output()


@pytest.fixture
def project(api_service):
    """The name of a new project that takes uploads."""
    name = f"project-{len(api_service.get('/projects'))}"
    return api_service.post("/projects", name=name, depth="files")["name"]
