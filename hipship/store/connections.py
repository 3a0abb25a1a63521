"""Connects to the database and to artifact storage, wherever the settings put them."""

import sqlite3
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from hipship.errors import HipshipError, InputError
from hipship.settings import Settings

if TYPE_CHECKING:
    from obstore.store import ObjectStore, S3Config

# Without these, a call to a server whose machine has vanished waits a quarter of an hour or more.
_LIBPQ_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "40000",
}
_S3_FAULTS = {
    "NoSuchBucket": "the bucket does not exist",
    "InvalidAccessKeyId": "the server does not know s3_access_key_id",
    "SignatureDoesNotMatch": "s3_secret_access_key is wrong",
    "AccessDenied": "these keys may not use it",
    "AuthorizationHeaderMalformed": "s3_region is not the bucket's region",
    "redirect": "s3_region is not the bucket's region",
    "error sending request": "the server cannot be reached",
}


def connect_database(settings: Settings) -> Engine:
    # The number of threads already bounds the connections; a second, lower bound could only deadlock.
    if settings.database_url:
        url = _postgres_url(settings.database_url.get_secret_value())
        return create_engine(url, hide_parameters=True, max_overflow=-1, pool_pre_ping=True)
    url = URL.create("sqlite", database=str(settings.home / "hipship.db"))
    engine = create_engine(url, hide_parameters=True, max_overflow=-1, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        connection.execute("PRAGMA journal_mode=WAL")  # Readers and the writer do not wait for each other.
        connection.execute("PRAGMA foreign_keys=ON")

    return engine


def _postgres_url(text: str) -> URL:
    # Neither the text nor the parser's error is repeated: both may hold the password.
    refusal = InputError(
        "The setting database_url must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @ in the password written as %40."
    )
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise refusal from None
    known = url.drivername in ("postgresql", "postgres", "postgresql+psycopg")
    if not known or not url.database or "@" in f"{url.host}{url.database}":
        raise refusal
    return url.set(drivername="postgresql+psycopg", query={**_LIBPQ_DEFAULTS, **url.query})


def describe_database(engine: Engine) -> str:
    """Its name in a message, with no password."""
    url = engine.url
    if engine.dialect.name == "sqlite":
        return str(url.database)
    return f"{url.database} on {url.host or url.query.get('host', 'localhost')}:{url.port or 5432}"


def connect_storage(settings: Settings) -> "ObjectStore":
    if not settings.storage_url:
        return LocalStore(settings.home / "artifacts", mkdir=True)
    bucket, prefix = _bucket_and_prefix(settings.storage_url)
    config = _s3_config(settings)
    try:
        objects = S3Store(
            bucket,
            prefix=prefix or None,
            config=config,
            client_options={
                "allow_http": config.get("endpoint", "").startswith("http://"),
                "timeout": timedelta(days=1),  # It covers a whole download, which may be gigabytes.
                "read_timeout": timedelta(seconds=120),
            },
            # Briefly, since a client of the API may be waiting. Jobs retry for longer themselves.
            retry_config={"max_retries": 3},
        )
        obstore.list_with_delimiter(objects, "probe")
    except (BaseError, OSError) as error:
        said = str(error).partition("\n\nDebug source")[0]
        cause = next((words for code, words in _S3_FAULTS.items() if code in said), said)
        place = settings.s3_endpoint or f"AWS, region {settings.s3_region}"
        raise HipshipError(
            f"The storage {settings.storage_url} at {place} cannot be used: {cause}."
        ) from error
    return objects


def _bucket_and_prefix(url: str) -> tuple[str, str]:
    scheme, _, rest = url.partition("://")
    bucket, _, prefix = rest.partition("/")
    if scheme != "s3" or not bucket or not all(c.isascii() and (c.isalnum() or c in "._-") for c in bucket):
        raise InputError(
            "The setting storage_url must look like s3://BUCKET/PREFIX. The server goes in s3_endpoint, "
            "and the keys in s3_access_key_id and s3_secret_access_key."
        )
    return bucket, prefix.strip("/")


def _s3_config(settings: Settings) -> "S3Config":
    config: S3Config = {"region": settings.s3_region}
    if settings.s3_endpoint:
        if not _is_server_url(settings.s3_endpoint):
            raise InputError("The setting s3_endpoint must look like https://HOST:PORT, with no keys in it.")
        config["endpoint"] = settings.s3_endpoint.rstrip("/")
    if settings.s3_access_key_id and settings.s3_secret_access_key:
        # A key read from a file often ends in a newline, which no header may hold.
        config["access_key_id"] = settings.s3_access_key_id.strip()
        config["secret_access_key"] = settings.s3_secret_access_key.get_secret_value().strip()
    elif settings.s3_access_key_id or settings.s3_secret_access_key or not settings.s3_machine_credentials:
        # Left without keys, the client would ask the cloud's metadata address for some.
        raise InputError(
            "storage_url needs both s3_access_key_id and s3_secret_access_key. "
            "To use this machine's cloud role instead, set neither and turn on s3_machine_credentials."
        )
    return config


def _is_server_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        plain = text.isascii() and not set(text) & set("@?# \t\r\n")
        return plain and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
