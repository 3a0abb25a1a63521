"""The work folder. Each step appends JSON lines, so that a run resumes; a later line replaces an earlier one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from benchmarks.oracle.edits import Edit
from benchmarks.oracle.library import Library, OracleError

T = TypeVar("T")


@dataclass(frozen=True)
class Work:
    folder: Path

    def library(self) -> Library:
        found = self.read("library", Library)
        if not found:
            raise OracleError(f"{self.folder} has no edits. Run the step `make` first.")
        if not Path(found[0].root).is_dir():
            raise OracleError(f"The tree that {self.folder} was made from is gone: {found[0].root}")
        return found[0]

    def edits(self) -> list[Edit]:
        return self.read("edits", Edit)

    def read(self, name: str, record: type[T]) -> list[T]:
        path = self._path(name)
        # What follows the last newline is a line that an interrupted run did not finish.
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        return [msgspec.json.decode(line, type=record) for line in lines]

    def write(self, name: str, records: Iterable[object]) -> None:
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(msgspec.json.encode(each) + b"\n" for each in records))

    def append(self, name: str, record: object) -> None:
        with self._path(name).open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)
            file.write(msgspec.json.encode(record) + b"\n")

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"
