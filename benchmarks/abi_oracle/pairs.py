"""A pair: the sources of two releases of a library, and of a program that uses the old one."""

from dataclasses import dataclass

from benchmarks.oracle.library import OracleError
from benchmarks.oracle.work import Work


@dataclass(frozen=True)
class Release:
    files: dict[str, str]  # under include/ and src/
    soname: str
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Pair:
    id: str
    kind: str
    language: str
    compiler: str
    route: str
    library: str
    old: Release
    new: Release
    program: str

    @property
    def suffix(self) -> str:
        return suffix_of(self.language)


def suffix_of(language: str) -> str:
    return ".c" if language == "c" else ".cpp"


def pairs(work: Work) -> list[Pair]:
    if found := work.read("pairs", Pair):
        return found
    raise OracleError(f"{work.folder} has no pairs. Run the step `make` first.")
