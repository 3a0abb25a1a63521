"""Artifact storage: packages and logs, named by their SHA-256. Every failure is an OSError."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore

from hipship.store.errors import NotFoundError

if TYPE_CHECKING:
    from obstore import GetOptions
    from obstore.store import ObjectStore

_CHUNK = 1 << 20
# A mark that is older was left by a process that died. It outlasts the retries of one request to S3.
_MARK_HOLDS = timedelta(minutes=5)


class MissingBlobError(NotFoundError, FileNotFoundError):
    """A row names a file that storage has lost."""


class DamagedBlobError(OSError):
    """The stored bytes no longer have the hash that names them."""


class Blob(NamedTuple):
    sha256: str
    size: int
    written_at: datetime


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _key(sha256: str) -> str:
    return f"sha256/{sha256[:2]}/{sha256}"


def _mark(sha256: str) -> str:
    return f"deleting/{sha256}"


@contextmanager
def os_errors(sha256: str = "") -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        if not sha256:
            raise
        raise MissingBlobError(
            f"Artifact storage has lost the file with the SHA-256 {sha256}. "
            "`hipship verify` names the builds that need it."
        ) from error
    except BaseError as error:
        cause = str(error).partition("\n")[0]
        # A full disk must be told from other faults, and obstore gives the number only in its text.
        if number := re.search(r"\(os error (\d+)\)", cause):
            raise OSError(int(number[1]), f"artifact storage: {os.strerror(int(number[1]))}") from error
        raise OSError(f"artifact storage: {cause}") from error


class Blobs:
    def __init__(self, objects: "ObjectStore") -> None:
        self._objects = objects
        self._folder = objects.prefix if isinstance(objects, LocalStore) else None

    def put(self, path: Path) -> str:
        """Store a file and return its SHA-256. It appears whole or not at all, and twice does no harm.

        The file then counts as new, even if it was there before: see `delete_if_older`.
        """
        sha256 = sha256_of(path)
        with os_errors():
            for _ in range(3):
                obstore.put(self._objects, _key(sha256), path, max_concurrency=2)
                while self._written_since(_mark(sha256), datetime.now(UTC) - _MARK_HOLDS):
                    time.sleep(0.05)
                if self._written_at(_key(sha256)):
                    return sha256
        raise OSError(f"artifact storage takes {path.name}, and then does not have it")

    def delete_if_older(self, sha256: str, cutoff: datetime) -> bool:
        """Delete a file unless it was put since `cutoff`. Callers must hold the write lock.

        Storage cannot look and delete in one step, so a `put` may land between the two. The mark spans
        both: that `put` waits for it to go, finds its file gone, and writes it again.
        """
        with os_errors():
            obstore.put(self._objects, _mark(sha256), b"")
            written_at = self._written_at(_key(sha256))
            old = written_at is not None and written_at < cutoff
            if old:
                obstore.delete(self._objects, _key(sha256))
            # Not after an error: a delete that timed out may yet take effect.
            obstore.delete(self._objects, _mark(sha256))
        return old

    def delete_leftovers(self, cutoff: datetime) -> None:
        """What dead processes left before `cutoff`: marks, and files that they had half written."""
        with os_errors():
            for mark in obstore.list(self._objects, "deleting").collect():
                if mark["last_modified"] < cutoff:
                    obstore.delete(self._objects, mark["path"])
        for staged in (
            self._folder.glob("sha256/*/*#*") if self._folder else ()
        ):  # obstore lists none of them.
            with suppress(FileNotFoundError):
                if staged.stat().st_mtime < cutoff.timestamp():
                    staged.unlink()

    def scan(self) -> Iterator[Blob]:
        with os_errors():
            for page in obstore.list(self._objects, "sha256", chunk_size=1000):
                for found in page:
                    name = found["path"].rpartition("/")[2]
                    if re.fullmatch("[0-9a-f]{64}", name) and found["path"] == _key(name):
                        yield Blob(name, found["size"], found["last_modified"])

    def ping(self) -> None:
        """Raises unless storage answers. It lists, since a missing bucket and a missing file read alike."""
        if self._folder:
            self._folder.stat()
        with os_errors():
            obstore.list_with_delimiter(self._objects, "deleting")

    def stream(self, sha256: str, part: range | None = None) -> Iterator[bytes]:
        """Raises FileNotFoundError at once, not at the first chunk, when nothing has this hash."""
        options: GetOptions = {"range": (part.start, part.stop)} if part else {}
        with os_errors(sha256):
            response = obstore.get(self._objects, _key(sha256), options=options)

        def chunks() -> Iterator[bytes]:
            with os_errors(sha256):
                yield from map(bytes, response.stream(_CHUNK))

        return chunks()

    def stream_verified(self, sha256: str, name: str, *, start: int = 0) -> Iterator[bytes]:
        """The bytes from `start` on. The last of them come only once the whole file has shown its hash."""
        digest, position, held = hashlib.sha256(), 0, b""
        for chunk in self.stream(sha256):
            digest.update(chunk)
            if wanted := chunk[max(start - position, 0) :]:
                if held:
                    yield held
                held = wanted
            position += len(chunk)
        if digest.hexdigest() != sha256:
            raise DamagedBlobError(f"the stored copy of {name} is damaged: its SHA-256 is no longer {sha256}")
        yield held

    def size(self, sha256: str) -> int:
        with os_errors(sha256):
            return obstore.head(self._objects, _key(sha256))["size"]

    def read(self, sha256: str, *, offset: int = 0, limit: int | None = None) -> bytes:
        """The bytes from `offset` on, up to `limit` of them. A negative offset counts from the end."""
        part = range(self.size(sha256))[offset:][:limit]
        if not part:
            return b""
        with os_errors(sha256):
            return bytes(obstore.get_range(self._objects, _key(sha256), start=part.start, end=part.stop))

    def copy_to(self, sha256: str, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(self.stream_verified(sha256, path.name))

    def _written_at(self, key: str) -> datetime | None:
        try:
            return obstore.head(self._objects, key)["last_modified"]
        except FileNotFoundError:
            return None

    def _written_since(self, key: str, moment: datetime) -> bool:
        written_at = self._written_at(key)
        return written_at is not None and written_at >= moment
