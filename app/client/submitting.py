"""The two ways to add a build. Every attempt carries one Idempotency-Key, so only one build is made."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import httpx

from app.client.connection import Connection, Json
from hipship.errors import InputError
from hipship.text import count

# The service reads every package to its end before it answers.
_UPLOAD_TIMEOUT = 3600


def start_build(connection: Connection, project: str, choices: Json, key: str) -> Json:
    path, headers = f"/projects/{quote(project, safe='')}/builds", {"Idempotency-Key": key}
    return connection.retrying(
        lambda: connection.exchange(connection.prepare("POST", path, json=choices, headers=headers))
    )


def attach(connection: Connection, build_id: int, choices: Json) -> Json:
    """A release type and a changelog for a build that exists. The same ones a second time change nothing."""
    return connection.retrying(
        lambda: connection.exchange(connection.prepare("POST", f"/builds/{build_id}/audit", json=choices))
    )


def upload_packages(
    connection: Connection, project: str, packages: Sequence[Path], fields: Json, key: str
) -> Json:
    name, times = Counter(package.name for package in packages).most_common(1)[0]
    if times > 1:
        raise InputError(f"Two packages are named {name!r}.")
    # What would be refused is found out before the gigabytes are sent.
    path = f"/projects/{quote(project, safe='')}"
    service = connection.get("/service")
    if not service.get("token") or service["token"]["role"] == "viewer":
        raise InputError("Uploading needs a token with the role ci.")
    connection.get(path)

    def attempt() -> Json:
        with ExitStack() as opened:
            request = connection.prepare(
                "POST",
                f"{path}/uploads",
                data=fields,
                files=[("files", (each.name, opened.enter_context(each.open("rb")))) for each in packages],
                headers={"Idempotency-Key": key},
                read_timeout=_UPLOAD_TIMEOUT,
            )
            size, limit = int(request.headers["content-length"]), service["max_upload_bytes"]
            if size > limit:
                raise InputError(f"The upload is {size:,} bytes, and the service takes up to {limit:,}.")
            assert isinstance(request.stream, httpx.SyncByteStream)
            step = f"Uploading {count(len(packages), 'package')}"
            request.stream = _Counted(connection, request.stream, step, size)
            return connection.exchange(request)

    return connection.retrying(attempt)


class _Counted(httpx.SyncByteStream):
    def __init__(self, connection: Connection, chunks: Iterable[bytes], step: str, size: int) -> None:
        self._chunks = with_progress(connection, chunks, step, size)

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks


def with_progress(
    connection: Connection, chunks: Iterable[bytes], step: str, size: int, done: int = 0
) -> Iterator[bytes]:
    """The same chunks, counted aloud, for as long as the time limit allows."""
    unit, scale = ("MB", 10**6) if size >= 10**7 else ("kB", 10**3)
    shown = None
    for chunk in chunks:
        connection.check_time()
        yield chunk
        done += len(chunk)
        if (units := -(-done // scale)) != shown:
            connection.say(f"{step}, in {unit}: {units}/{-(-size // scale)}")
            shown = units
    connection.show(f"{step}: done, {done:,} bytes")
