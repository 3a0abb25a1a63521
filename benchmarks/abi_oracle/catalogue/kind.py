"""A kind of edit is a function from a pair's seeded choices to a sketch."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.sketch import Sketch

Editor = Callable[[Draw], Sketch]
C, CXX = "c", "c++"


@dataclass(frozen=True)
class Kind:
    name: str
    is_harmless: bool  # what it aims at, which balances the sample. A run can still label it a break.
    languages: tuple[str, ...]
    edit: Editor


KINDS: dict[str, Kind] = {}


def breaking(*languages: str) -> Callable[[Editor], Editor]:
    return _kind(False, languages)


def harmless(*languages: str) -> Callable[[Editor], Editor]:
    return _kind(True, languages)


def _kind(is_harmless: bool, languages: tuple[str, ...]) -> Callable[[Editor], Editor]:
    def register(editor: Editor) -> Editor:
        name = editor.__name__.replace("_", "-")
        KINDS[name] = Kind(name, is_harmless, languages, editor)
        return editor

    return register


def exported(signature: str, body: str, main: str = "") -> Sketch:
    """A function that the header declares and the library defines."""
    return Sketch(api=f"$API {signature};", source=f"{signature} {{ {body} }}", main=main)
