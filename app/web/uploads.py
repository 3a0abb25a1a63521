"""Streams a multipart upload to disk.

FastAPI's own form handling would read the whole body before the token is checked, with no limit on its
size, into /tmp.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from fastapi import HTTPException, Request
from python_multipart import FormParser, MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, parse_options_header
from starlette.concurrency import run_in_threadpool

from hipship.changelog import sections as changelog_sections
from hipship.errors import InputError, in_field
from hipship.options import Release
from hipship.service.builds import submissions
from hipship.service.idempotency import IdempotencyKey
from hipship.service.names import check_file_name
from hipship.store.database import Store
from hipship.store.tables import DEFAULT_LINE, Build

_MAX_FILES = 1000
_PEEKED_BYTES = 64 << 10
_FIELD_BYTES = {"label": 4096, "line": 4096, "release": 4096, "changelog": changelog_sections.MAX_BYTES}
_BATCH_BYTES = 4 << 20  # Each write waits for a thread behind every other request, so there are few.
_FOLDER_PREFIX = "_upload-"  # No host, and so no worker, has a name that starts like this.


@dataclass(frozen=True)
class Upload:
    label: str
    line: str
    files: list[Path]  # Under the names that the client gave.
    release: Release | None
    changelog: str | None

    async def add_to(
        self, store: Store, project: str, *, by: str, idempotency: IdempotencyKey | None
    ) -> Build:
        return await run_in_threadpool(
            submissions.add_upload,
            store,
            project,
            self.files,
            label=self.label,
            line=self.line,
            release=self.release,
            changelog=self.changelog,
            by=by,
            idempotency=idempotency,
        )


class _Form:
    """Takes the parser's events, and writes each file straight to its place."""

    def __init__(self, folder: Path, boundary: bytes, ignored: Collection[str]) -> None:
        self._folder, self._ignored = folder, ignored
        self._fields: dict[str, BytesIO] = {}
        self._files: list[Path] = []
        self._header = [b"", b""]
        self._disposition = b""
        self._part: BinaryIO = BytesIO()
        self._field = ""
        self._complete = False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._add_to_header(0, data[start:end]),
                "on_header_value": lambda data, start, end: self._add_to_header(1, data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                # No copy: malloc would keep one batch's worth for every thread that has made one.
                "on_part_data": lambda data, start, end: self._write(memoryview(data)[start:end]),
                "on_part_end": self.close_part,
                "on_end": self._end,
            },
        )

    def _add_to_header(self, half: int, data: bytes) -> None:
        self._header[half] += data

    def _end_header(self) -> None:
        (name, value), self._header = self._header, [b"", b""]
        if name.lower() == b"content-disposition":
            self._disposition = value

    def _begin_part(self) -> None:
        options, self._disposition = parse_options_header(self._disposition)[1], b""
        field = self._field = options.get(b"name", b"").decode(errors="replace")
        if field == "files":
            self._part = self._create_file(options.get(b"filename"))
        elif field in self._ignored:
            return
        elif field not in _FIELD_BYTES:
            raise InputError(
                f"An upload has the fields {', '.join(_FIELD_BYTES)} and files, and no {field!r}."
            )
        elif field in self._fields:
            raise InputError(f"The field {field!r} was sent twice.")
        else:
            self._part = self._fields[field] = BytesIO()

    def _create_file(self, sent_name: bytes | None) -> BinaryIO:
        if sent_name is None:
            raise InputError("The field 'files' must be a file. With curl, write -F files=@PATH.")
        path = self._folder / check_file_name(sent_name.decode(errors="surrogateescape"))
        if path in self._files:
            raise InputError(f"Two files are named {path.name!r}.")
        if len(self._files) == _MAX_FILES:
            raise InputError(f"An upload may hold up to {_MAX_FILES} files.")
        self._files.append(path)
        return path.open("xb")

    def _write(self, data: memoryview) -> None:
        if self._field in self._ignored:
            return
        self._part.write(data)
        if isinstance(self._part, BytesIO) and self._part.tell() > _FIELD_BYTES[self._field]:
            raise InputError(
                f"The {self._field} may be up to {_FIELD_BYTES[self._field]} bytes long.", field=self._field
            )

    def close_part(self) -> None:
        if not isinstance(self._part, BytesIO):
            self._part.close()

    def _end(self) -> None:
        self._complete = True

    def result(self) -> Upload:
        if not self._complete:
            raise HTTPException(400, "The upload was cut short: its closing boundary is missing.")
        sent = self._fields.pop("changelog", BytesIO()).getvalue()
        with in_field("changelog"):
            changelog = changelog_sections.decode_changelog("The changelog", sent).text
        try:
            text = {name: value.getvalue().decode() for name, value in self._fields.items()}
        except UnicodeDecodeError as error:
            raise InputError("The label, the line and the release must be UTF-8.") from error
        if "label" not in text:
            raise InputError("An upload needs a 'label', such as its version.", field="label")
        if not self._files:
            raise InputError("An upload needs at least one package in 'files'.")
        try:
            release = Release(text["release"]) if text.get("release") else None
        except ValueError as error:
            raise InputError(
                f"The release must be patch, minor or major, not {text['release']!r}.", field="release"
            ) from error
        return Upload(text["label"], text.get("line") or DEFAULT_LINE, self._files, release, changelog)


async def peek_fields(request: Request) -> tuple[dict[str, str], AsyncIterator[bytes]]:
    """The text fields at the start of a form, read with nothing stored, and the whole body to read on."""
    stream, head = request.stream(), b""
    async for chunk in stream:
        head += chunk
        if len(head) >= _PEEKED_BYTES:
            break
    fields: dict[str, str] = {}

    def keep(field: Field) -> None:
        name, value = field.field_name or b"", field.value or b""
        fields[name.decode(errors="replace")] = value.decode(errors="replace")

    async def body() -> AsyncIterator[bytes]:
        yield head
        async for chunk in stream:
            yield chunk

    with suppress(FormParserError):  # Reading the body reports it.
        if boundary := _boundary(request):
            # It keeps a file of this size in memory.
            FormParser("multipart/form-data", keep, None, boundary=boundary).write(head[:_PEEKED_BYTES])
    return fields, body()


def _boundary(request: Request) -> bytes | None:
    media_type, options = parse_options_header(request.headers.get("content-type"))
    return options.get(b"boundary") if media_type == b"multipart/form-data" else None


@asynccontextmanager
async def receive_upload(
    request: Request,
    work_dir: Path,
    max_bytes: int,
    *,
    body: AsyncIterator[bytes] | None = None,
    ignored: Collection[str] = (),
) -> AsyncIterator[Upload]:
    """The request's form. Its files are deleted when the block ends.

    `body` is that of `peek_fields`, and `ignored` names the fields that the caller has taken from there.
    """
    if not (boundary := _boundary(request)):
        raise HTTPException(415, "Send the upload as multipart/form-data, with the fields label and files.")
    _check_size(int(request.headers.get("content-length", 0)), max_bytes)
    folder = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX, dir=work_dir))
    in_use = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(in_use, fcntl.LOCK_SH)
        try:
            yield await _read_form(body or request.stream(), folder, boundary, max_bytes, ignored)
        except InputError as error:  # The client knows its files by name, and not by where they lay here.
            raise type(error)(str(error).replace(f"{folder}/", ""), field=error.field) from error
    finally:
        await run_in_threadpool(shutil.rmtree, folder, ignore_errors=True)
        os.close(in_use)


async def _read_form(
    body: AsyncIterator[bytes], folder: Path, boundary: bytes, max_bytes: int, ignored: Collection[str]
) -> Upload:
    received, pending = 0, bytearray()
    try:
        form = _Form(folder, boundary, ignored)
        try:
            async for chunk in body:
                received += len(chunk)
                _check_size(received, max_bytes)
                pending += chunk
                if len(pending) >= _BATCH_BYTES:
                    await run_in_threadpool(form.parser.write, bytes(pending))
                    pending.clear()
            await run_in_threadpool(form.parser.write, bytes(pending))
        finally:
            form.close_part()
    except FormParserError as error:
        raise HTTPException(400, f"The upload is not valid multipart/form-data: {error}") from error
    return form.result()


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise HTTPException(
            413, f"An upload may be up to {max_bytes:,} bytes (the setting max_upload_bytes)."
        )


def remove_abandoned_uploads(work_dir: Path) -> None:
    """Delete what a killed server was receiving. A live one holds a lock on its folders."""
    for folder in work_dir.glob(f"{_FOLDER_PREFIX}*"):
        with suppress(BlockingIOError, FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if any(folder.iterdir()):  # An empty one may be new, and about to be locked.
                    shutil.rmtree(folder, ignore_errors=True)
            finally:
                os.close(descriptor)
