"""The layout of a backup's folder, and the checksums that cover all of it."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from hipship.errors import InputError
from hipship.store.blobs import sha256_of

FORMAT = 1
MANIFEST = "manifest.json"
SEAL = "manifest.sha256"  # Written last, so a backup that was cut short has none.
FILE_LIST = "files.txt"


class TableDump(BaseModel):
    columns: list[str]
    rows: int
    sha256: str


class _Versioned(BaseModel):
    format: int


class Manifest(_Versioned):
    hipship: str
    revision: str
    created_at: datetime
    tables: dict[Annotated[str, Field(pattern=r"^\w+$")], TableDump]
    files: int
    file_list_sha256: str
    lost_files: list[str] = []  # Missing or damaged in the store already.


def table_path(folder: Path, name: str) -> Path:
    return folder / "tables" / f"{name}.jsonl.gz"


def file_path(folder: Path, sha256: str) -> Path:
    return folder / "files" / sha256[:2] / sha256


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n")
    (folder / SEAL).write_text(f"{sha256_of(folder / MANIFEST)}  {MANIFEST}\n")


def read_manifest(folder: Path) -> Manifest:
    if not (folder / SEAL).is_file():
        raise InputError(f"{folder} is not a finished backup: it has no {SEAL}.")
    _check(folder, folder / MANIFEST, (folder / SEAL).read_text(errors="replace")[:64])
    text = (folder / MANIFEST).read_bytes()
    try:
        if (found := _Versioned.model_validate_json(text).format) != FORMAT:
            raise InputError(f"{folder} has backup format {found}, and this hipship reads format {FORMAT}.")
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (MANIFEST, *first["loc"])))
        raise InputError(f"The backup in {folder} is damaged: {place}: {first['msg']}.") from error


def listed_files(folder: Path) -> Iterator[str]:
    with (folder / FILE_LIST).open(errors="replace") as lines:
        for line in lines:
            if not re.fullmatch("[0-9a-f]{64}\n", line):
                raise InputError(
                    f"The backup in {folder} is damaged: {FILE_LIST} has a line that is no hash."
                )
            yield line.strip()


def check_contents(folder: Path, manifest: Manifest, on_progress: Callable[[str], None]) -> None:
    for name, table in manifest.tables.items():
        _check(folder, table_path(folder, name), table.sha256)
    _check(folder, folder / FILE_LIST, manifest.file_list_sha256)
    for number, sha256 in enumerate(listed_files(folder), 1):
        on_progress(f"Checking the backup: {number}/{manifest.files}")
        _check(folder, file_path(folder, sha256), sha256)


def _check(folder: Path, path: Path, sha256: str) -> None:
    if not path.is_file() or sha256_of(path) != sha256:
        fault = "does not match its checksum" if path.is_file() else "is missing"
        raise InputError(f"The backup in {folder} is damaged: {path.relative_to(folder)} {fault}.")
