"""Fetches a build's packages. A file gets its name only once its checksum is right."""

import hashlib
import tempfile
from pathlib import Path
from urllib.parse import quote

from app.client.connection import Connection, Json
from app.client.submitting import with_progress
from hipship.errors import HipshipError


def download_packages(connection: Connection, build: Json, folder: Path) -> None:
    """The signed copy of each that has one."""
    for audited in build["artifacts"]:
        name, signed = audited["name"], audited.get("signed")
        artifact = audited | (signed or {})
        if name in ("", ".", "..") or "/" in name or not name.isprintable():
            raise HipshipError(f"The service names a package {name!r}, which is no file name.")
        with tempfile.TemporaryDirectory(prefix=".hipship-", dir=folder) as scratch:
            partial = Path(scratch, name)
            _fetch(
                connection, f"/builds/{build['id']}/{'signed' if signed else 'artifacts'}", artifact, partial
            )
            with partial.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            if sha256 != artifact["sha256"]:
                raise HipshipError(f"{name} came with the SHA-256 {sha256}, and not {artifact['sha256']}.")
            partial.replace(folder / name)
        connection.say(f"Wrote {folder / name}")


def _fetch(connection: Connection, route: str, artifact: Json, partial: Path) -> None:
    # Not the artifact's own `url`, which behind a proxy may name a host that the token must not go to.
    path = f"{route}/{quote(artifact['name'], safe='')}"
    step, size = f"Downloading {artifact['name']}", artifact["size"]
    with partial.open("wb") as file:

        def attempt() -> None:
            headers = {"Accept-Encoding": "identity"}
            if 0 < file.tell() < size:
                headers["Range"] = f"bytes={file.tell()}-"
            with connection.stream(connection.prepare("GET", path, headers=headers)) as response:
                if response.status_code != 206:
                    file.truncate(file.seek(0))
                file.writelines(with_progress(connection, response.iter_bytes(), step, size, file.tell()))

        connection.retrying(attempt)
