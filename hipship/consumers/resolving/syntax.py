"""What a consumer's file declares, in which scopes, and which names it refers to."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from hipship.consumers.resolving.paths import Path, Span
from hipship.consumers.resolving.text import Code


class Sort(Enum):
    NAMESPACE = auto()
    CLASS = auto()
    ALIAS = auto()  # of a type or a namespace, or a using-declaration
    VALUE = auto()  # a variable, a function or an enumerator
    PARAMETER = auto()  # of a template
    BLOCK = auto()


@dataclass(eq=False)
class Scope:
    sort: Sort
    parent: "Scope | None"
    name: str = ""  # a namespace's, qualified
    bindings: dict[str, list["Binding"]] = field(default_factory=dict)
    directives: list["Reference"] = field(default_factory=list)  # `using namespace`
    bases: list["Reference"] = field(default_factory=list)  # or the class whose member a function defines
    owner: "Binding | None" = None  # of a class's body
    # In a template: the name of the function whose use instantiates it, or "" if that cannot be told.
    template: str | None = None

    def inner(self, sort: Sort = Sort.BLOCK) -> "Scope":
        return Scope(sort, self, template=self.template)


@dataclass(eq=False)
class Binding:
    sort: Sort
    at: int
    scope: Scope  # in which its type is read
    source: "Scan"
    type: Span | None = None
    value: Span | None = None  # its initialiser
    is_element: bool = False  # it runs through `value`, or is a part of it
    is_array: bool = False
    is_overloaded: bool = False
    body: Scope | None = None  # a class's

    @property
    def is_using(self) -> bool:
        """A using-declaration, and the only one of its name. Its name stands inside what it names."""
        is_inside = self.type is not None and self.type[0] <= self.at < self.type[1]
        return self.sort is Sort.ALIAS and is_inside and not self.is_overloaded


class Role(Enum):
    NAME = auto()
    MEMBER = auto()  # it follows `.` or `->`
    OBJECT = auto()  # the type of a variable that is no pointer or reference
    BASE = auto()
    OVERRIDE = auto()
    DIRECTIVE = auto()  # it stands in a preprocessor directive


@dataclass(eq=False)
class Reference:
    path: Path
    scope: Scope
    source: "Scan"
    role: Role = Role.NAME
    arguments: list[Span] | None = None  # of the call, or of the variable's constructor
    heir: Scope | None = None  # the class of which it is a base


@dataclass(eq=False)
class Scan:
    code: Code
    declared: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))  # in namespaces
    directives: dict[str, list[Reference]] = field(default_factory=lambda: defaultdict(list))  # by namespace
    by_word: dict[str, list[Reference]] = field(default_factory=lambda: defaultdict(list))
    ending_at: dict[int, Reference] = field(default_factory=dict)
    aliases: list[tuple[str, str]] = field(default_factory=list)  # each with the last word of what it names
    members: set[str] = field(default_factory=set)  # of all its classes
    specialised: set[str] = field(default_factory=set)


def joined(scope: str, word: str) -> str:
    return f"{scope}::{word}" if scope else word
