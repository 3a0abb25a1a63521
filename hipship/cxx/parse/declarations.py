"""What a header declares."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from hipship.cxx.parse.records import Body


class Kind(StrEnum):
    NAMESPACE = "namespace"
    CLASS = "class"
    FUNCTION = "function"
    ALIAS = "alias"
    ENUM = "enum"
    ENUMERATOR = "enumerator"
    VARIABLE = "variable"
    CONCEPT = "concept"
    MACRO = "macro"
    USING = "using"  # `using other::name`, with the other name as its type
    USING_NAMESPACE = "using namespace"  # named after the namespace that it stands in


class Parameter(NamedTuple):
    """Of a template, a function or a macro. Texts are tokens, joined by spaces."""

    type: str
    name: str
    default: str | None = None

    @property
    def is_pack(self) -> bool:
        return self.type.endswith("...")

    @property
    def is_optional(self) -> bool:
        return self.default is not None or self.is_pack


class Declaration(NamedTuple):
    """A named tuple, since there are tens of thousands, and they pass between processes and through the cache."""

    kind: Kind
    scope: str  # the namespace or class that it is in
    word: str  # its own name
    line: int
    template: tuple[Parameter, ...] | None = None
    parameters: tuple[Parameter, ...] | None = None
    # What it returns, holds or stands for; a class's bases, each after its access; an enumerator's or macro's value.
    type: str = ""
    # Any of: member, protected, private, virtual, pure, const, static, extern, inline, constexpr, noexcept, defined,
    # defaulted, deleted, final, override, explicit, c (for C linkage), kernel, device, host, deprecated, scoped, union,
    # lvalue and rvalue (a ref-qualifier), friend (a function that stands in the class that befriends it),
    # consteval, a vector's attribute such as ext_vector_type(4), untagged (only a typedef names it),
    # overlaid (a field of an unnamed union, after its first), annotated (by another package's macro),
    # virtual(1) (a class whose second base is virtual), callback(ms_abi) (a calling convention in its
    # brackets), symbol(name) (an `asm` label), and the attributes that `records.layout_flags` reads.
    flags: tuple[str, ...] = ()
    arguments: tuple[str, ...] | None = None  # those of a specialisation
    condition: str = ""  # the #if conditions that it stands under
    shape: str = ""  # a digest of a definition, blind to its own name and to its template parameters' names
    value: str = (
        ""  # a variable's initialiser, a concept's definition, or what a class asserts, with `;` between
    )
    constraint: str = ""  # its `requires` clauses
    notice: str = ""  # the text of its deprecation
    end: int = 0  # its last line

    @property
    def name(self) -> str:
        """Qualified, and for a specialisation with its arguments."""
        own = self.word if self.arguments is None else f"{self.word}<{', '.join(self.arguments)}>"
        return f"{self.scope}::{own}" if self.scope else own

    @property
    def is_member(self) -> bool:
        return "member" in self.flags

    def reads_as(self, other: "Declaration") -> bool:
        """Whether the two are written alike, wherever they stand and whatever their bodies hold."""
        return self.reading == other.reading

    @property
    def reading(self) -> tuple[object, ...]:
        return self.kind, self.template, self.parameters, self.type, self.flags, self.value, self.constraint

    @classmethod
    def from_json(cls, row: list[Any]) -> "Declaration":
        """Changes the row. It goes round the constructors, which would take most of a warm audit's reading."""
        row[0] = _KINDS[row[0]]
        for at in (4, 5):
            if row[at] is not None:
                row[at] = tuple(map(_parameter, row[at]))
        for at in (7, 8):
            if row[at] is not None:
                row[at] = tuple(row[at])
        return tuple.__new__(cls, row)


_KINDS = {kind.value: kind for kind in Kind}
_parameter = partial(tuple.__new__, Parameter)


class Parsed(NamedTuple):
    declarations: tuple[Declaration, ...]
    problems: tuple[str, ...]  # why it could not be read fully, with line numbers
    bodies: Sequence[Body] = ()

    @classmethod
    def from_json(cls, row: list[Any]) -> "Parsed":
        return cls(
            tuple(map(Declaration.from_json, row[0])), tuple(row[1]), list(map(Body.from_json, row[2]))
        )
