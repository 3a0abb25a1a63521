"""Settings that cannot work are explained, and no message shows a secret."""

import pytest

from hipship.errors import HipshipError
from hipship.settings import Settings
from hipship.store.database import open_store
from tests.support.cluster import PASSWORD, free_ports

SECRET = "hunter2"


def refusal(home, **settings):
    with pytest.raises(HipshipError) as caught, open_store(Settings(home=home, **settings)):
        pass
    assert SECRET not in str(caught.value) and PASSWORD not in str(caught.value)
    return str(caught.value)


def test_bad_addresses(tmp_path):
    closed = f"127.0.0.1:{free_ports(1)[0]}"
    for url in (
        SECRET,
        f"mysql://a:{SECRET}@{closed}/b",
        f"postgresql://a:{SECRET}",
        f"postgres://a:x@{SECRET}@/b",
    ):
        assert "must look like postgresql://" in refusal(tmp_path, database_url=url)
    assert "Connection refused" in refusal(tmp_path, database_url=f"postgresql://a:{SECRET}@{closed}/b")
    s3 = {
        "storage_url": "s3://bucket",
        "s3_endpoint": f"http://{closed}",
        "s3_access_key_id": "key",
        "s3_secret_access_key": SECRET,
    }
    for change, message in [
        ({"storage_url": f"s3://key:{SECRET}@bucket"}, "must look like s3://"),
        ({"s3_endpoint": closed}, "must look like https://"),
        ({"s3_secret_access_key": None}, "needs both"),
        ({}, "the server cannot be reached"),
    ]:
        assert message in refusal(tmp_path, **s3 | change)


@pytest.mark.cluster
def test_real_servers_that_refuse(tmp_path, backend):
    for change, message in [
        ({"database_url": backend["database_url"].replace(PASSWORD, SECRET)}, "authentication failed"),
        ({"database_url": backend["database_url"] + "x"}, "does not exist"),
        ({"storage_url": "s3://absent/prefix"}, "the bucket does not exist"),
        ({"s3_access_key_id": "stranger"}, "does not know s3_access_key_id"),
        ({"s3_secret_access_key": SECRET}, "s3_secret_access_key is wrong"),
    ]:
        assert message in refusal(tmp_path, **backend | change)
