"""Evidence about code: where it is declared, how it changed, what the compiler says, and who uses it."""

from collections.abc import Iterator
from typing import Literal

from msgspec import field

from hipship.findings.evidence import Evidence, Fact, Place, Record, Role
from hipship.text import count

_BRIEF_USES = 3


class Site(Evidence, frozen=True):
    """The include spelling of the header that it lies in."""

    header: str
    line: int | None = None

    def explain(self) -> Iterator[Fact]:
        yield Fact("In", f"{self.header}:{self.line}" if self.line else self.header)

    def place(self) -> Place:
        return Place(self.header, self.line)


class DeclarationChange(Evidence, frozen=True):
    """A declaration as it was and as it is. `old` is null for a new pure virtual. `moved_to` is a header."""

    what: str  # "member function", "enumerator"
    old: str | None
    new: str | None = None
    renamed_to: str | None = None
    new_header: str | None = field(default=None, name="moved_to")

    def explain(self) -> Iterator[Fact]:
        if self.old:
            yield Fact("Was", self.old, role=Role.BEFORE)
        if self.new:
            yield Fact("Now", self.new, role=Role.AFTER)

    def destination(self) -> str | None:
        return self.new_header


class CompileError(Evidence, frozen=True):
    """The first error of the compiler, the linker or CMake."""

    error: str | None

    def explain(self) -> Iterator[Fact]:
        if self.error:
            yield Fact("Error", self.error, brief=True)


class Witness(Record, frozen=True):
    """Code that compiles against the old release, and its error against the new."""

    code: str
    error: str | None


class Proof(Evidence, frozen=True):
    """Whether the compiler or the linker confirms the finding. `proof_note` says why it is unconfirmed."""

    outcome: Literal["confirmed", "unconfirmed", "refuted"] = field(name="proof")
    witness: Witness | None = None
    note: str | None = field(default=None, name="proof_note")

    def explain(self) -> Iterator[Fact]:
        if witness := self.witness:
            note = "" if witness.error else "it still compiles"
            yield Fact("Witness", witness.code, brief=True, role=Role.WITNESS)
            yield Fact(self.outcome.capitalize(), witness.error or "", note, brief=True, role=Role.WITNESS)
        elif self.note:
            yield Fact("Unconfirmed", note=self.note)


class Use(Record, frozen=True):
    file: str
    line: int
    text: str


class Uses(Evidence, frozen=True):
    """The consumers' lines that use it."""

    uses: list[Use]

    def explain(self) -> Iterator[Fact]:
        files = {use.file for use in self.uses}
        note = f"{count(len(self.uses), 'line')} in {count(len(files), 'file')}"
        yield Fact("Consumers", note=note, brief=True)
        for number, use in enumerate(self.uses):
            place = f"{use.file}:{use.line}"
            yield Fact("Used at", place, use.text, brief=number < _BRIEF_USES, note_is_code=True)
