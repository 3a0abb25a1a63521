"""The type of a simple expression: enough to find a member, and to tell what an argument is."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from hipship.consumers.resolving.journal import Journal, noted
from hipship.consumers.resolving.lookup import UNKNOWN, Meaning, Names
from hipship.consumers.resolving.paths import BUILT_IN, Path, Span, read_path
from hipship.consumers.resolving.syntax import Binding, Reference, Role, Scan, Scope, Sort
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.index import Site

_MAX_DEPTH = 24
_POINTERS = ("unique_ptr", "shared_ptr", "optional")
_MAKERS = ("make_unique", "make_shared")
_SEQUENCES = ("vector", "array", "deque", "list", "span")
_CASTS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast")
_NOISE = ("const", "volatile", "typename", "struct", "class", "enum", "union", "constexpr", "static")
_INTEGER = re.compile(r"[1-9][\d']*|0[xX]0*[1-9a-fA-F][\da-fA-F']*")

_Resolve = Callable[[Path], Meaning | None]


@dataclass(frozen=True)
class Type:
    """With no field set, it is not known."""

    named: Meaning = UNKNOWN  # a class or an enum
    built_in: str = ""
    layers: tuple[str, ...] = ()  # what holds it, the outermost last: `*`, or a standard template's name
    # The classes that were named on the way to a type that is not known, as in `auto plans = make<Plan>()`.
    hints: tuple[Meaning, ...] = ()

    def peeled(self) -> "Type":
        return replace(self, layers=self.layers[:-1]) if self.layers else Type(hints=self.classes)

    def held_by(self, layer: str) -> "Type":
        return replace(self, layers=(*self.layers, layer))

    @property
    def classes(self) -> tuple[Meaning, ...]:
        return (self.named, *self.hints) if self.named.is_class else self.hints


@dataclass(eq=False)
class Expressions:
    names: Names
    _variables: dict[Binding, Type] = field(default_factory=dict)
    _depth: int = 0

    @property
    def journal(self) -> Journal:
        return self.names.journal

    def meaning(self, reference: Reference) -> Meaning | None:
        """Of a member, only if the type of its object is known."""
        if reference.role is not Role.MEMBER:
            return self.names.resolve(reference.path, reference.scope)
        owner = self.object_of(reference)
        if owner.layers or reference.path.parts[1:]:
            return UNKNOWN
        return self.names.inside(owner.named, reference.path.parts[0].word)

    def object_of(self, member: Reference) -> Type:
        texts = member.source.code.texts
        operator = member.path.start - 1 - (texts[member.path.start - 1] == "template")
        found = self._ending_at(member.source, operator, member.scope)[0]
        return found.peeled() if texts[operator] == "->" else found

    def of(self, scan: Scan, span: Span, scope: Scope) -> Type:
        start, end = span
        first = scan.code.texts[start] if start < end else ""
        if first in ("*", "&", "new"):
            inner = self.of(scan, (start + 1, end), scope)
            return inner.peeled() if first == "*" else inner.held_by("*")
        found, begins = self._ending_at(scan, end, scope) if first else (Type(), start)
        return found if begins == start else Type()

    def _ending_at(self, scan: Scan, end: int, scope: Scope) -> tuple[Type, int]:
        """The type of the chain of calls, members and subscripts that ends here, and where it starts."""
        if self._depth > _MAX_DEPTH or end <= 0:
            return Type(), -1
        self._depth += 1
        try:
            return self._postfix(scan, end, scope)
        finally:
            self._depth -= 1

    def _postfix(self, scan: Scan, end: int, scope: Scope) -> tuple[Type, int]:
        texts = scan.code.texts
        last = texts[end - 1]
        if last == "]":
            found, start = self._ending_at(scan, scan.code.partner[end - 1], scope)
            return found.peeled(), start
        if last in (")", "}"):
            opener = scan.code.partner[end - 1]
            if called := scan.ending_at.get(opener):
                return self._result(called), _start(called)
            if opener and texts[opener - 1] == ">":
                return self._cast(scan, opener, scope)
            is_alone = last == ")" and (not opener or texts[opener - 1] not in (")", "]"))
            return (self.of(scan, (opener + 1, end - 1), scope), opener) if is_alone else (Type(), -1)
        if reference := scan.ending_at.get(end):
            return self._value(reference), _start(reference)
        if last == "this":
            return _enclosing(scope).held_by("*"), end - 1
        return _literal(last), end - 1

    def _cast(self, scan: Scan, opener: int, scope: Scope) -> tuple[Type, int]:
        texts = scan.code.texts
        start = next((at for at in range(opener - 1, -1, -1) if texts[at] in (*_CASTS, "(", ")", ";")), 0)
        if texts[start] not in _CASTS:
            return Type(), -1
        return self._spelled(
            texts, (start + 2, opener - 1), lambda path: self.names.resolve(path, scope)
        ), start

    def _value(self, reference: Reference) -> Type:
        meaning = self.names.followed(self.meaning(reference) or UNKNOWN)
        if meaning.binding:
            return self._variable(meaning.binding) if meaning.binding.sort is Sort.VALUE else Type()
        if meaning.sites and meaning.sites[0].declaration.kind is Kind.VARIABLE:
            return self._declared(meaning.sites[0])
        if meaning.sites and (one := meaning.sites[0].declaration).kind is Kind.ENUMERATOR and one.shape:
            is_scoped = one.scope.rpartition("::")[2] == one.shape
            return Type(
                Meaning(self.names.sites(one.scope if is_scoped else one._replace(word=one.shape).name))
            )
        return Type()

    @noted
    def _variable(self, binding: Binding) -> Type:
        if binding not in self._variables:
            self._variables[binding] = Type()  # its initialiser may name it
            texts, found = binding.source.code.texts, Type()
            if binding.type and "auto" in texts[slice(*binding.type)] and binding.value:
                found = self.of(binding.source, binding.value, binding.scope)
                found = found.peeled() if binding.is_element else found
            elif binding.type:
                found = self._own_type(binding, binding.type)
            self._variables[binding] = found.held_by("*") if binding.is_array else found
        return self._variables[binding]

    def _own_type(self, binding: Binding, span: Span) -> Type:
        def resolve(path: Path) -> Meaning | None:
            return self.names.resolve(path, binding.scope, binding.at)

        return self._spelled(binding.source.code.texts, span, resolve)

    def _declared(self, site: Site) -> Type:
        texts = site.declaration.type.replace("::", " :: ").split()
        return self._spelled(texts, (0, len(texts)), lambda path: self.names.resolve_in_library(path, site))

    def _result(self, called: Reference) -> Type:
        texts, last = called.source.code.texts, called.path.parts[-1]

        def resolve(path: Path) -> Meaning | None:
            return self.names.resolve(path, called.scope)

        if called.role is Role.MEMBER:
            owner = self.object_of(called)
            if owner.layers:
                is_element = last.word in ("at", "front", "back", "value")
                is_pointer = last.word in ("get", "data", "begin")
                return owner.peeled() if is_element else owner.peeled().held_by("*") if is_pointer else Type()
        elif last.word in _MAKERS and last.arguments and resolve(called.path) in (None, UNKNOWN):
            return self._spelled(texts, last.arguments[0], resolve).held_by("unique_ptr")
        elif (made := self._spelled(texts, (called.path.start, called.path.end), resolve)).named != UNKNOWN:
            return made
        meaning = self.names.followed(self.meaning(called) or UNKNOWN)
        if meaning.binding:
            # A function's type is what it returns. Calling a variable, or an overload, gives something else.
            binding = meaning.binding
            is_function = binding.source.code.texts[binding.at + 1] == "(" and not binding.is_overloaded
            return self._variable(binding) if is_function and binding.sort is Sort.VALUE else Type()
        results = {self._declared(site) for site in meaning.sites if site.declaration.kind is Kind.FUNCTION}
        if len(results) == 1 and Type() not in results:
            return results.pop()
        given = (span for part in called.path.parts for span in part.arguments or ())
        return Type(hints=tuple(one for span in given for one in self._spelled(texts, span, resolve).classes))

    def _spelled(self, texts: Sequence[str], span: Span, resolve: _Resolve) -> Type:
        if self._depth > _MAX_DEPTH:
            return Type()
        self._depth += 1
        try:
            start, end = span
            while start < end and texts[start] in _NOISE:
                start += 1
            words = [text for text in texts[start:end] if text in BUILT_IN]
            if start < end and texts[start] in BUILT_IN and "auto" not in words:
                found, start = Type(built_in=" ".join(words)), start + len(words)
            elif start < end and (path := read_path(texts, start)):
                found, start = self._named(texts, path, resolve), path.end
            else:
                return Type()
            for text in texts[start:end]:
                if text not in ("*", "&", "&&", "const"):
                    return Type()
                found = found.held_by("*") if text == "*" else found
            return found
        finally:
            self._depth -= 1

    def _named(self, texts: Sequence[str], path: Path, resolve: _Resolve) -> Type:
        meaning, last = resolve(path) or UNKNOWN, path.parts[-1]
        if meaning == UNKNOWN and last.word in (*_POINTERS, *_SEQUENCES) and last.arguments:
            return self._spelled(texts, last.arguments[0], resolve).held_by(last.word)
        if binding := meaning.binding:
            if binding.sort is Sort.ALIAS and binding.type:
                return self._own_type(binding, binding.type)
            return Type(meaning) if binding.sort is Sort.CLASS else Type()
        kinds = {site.declaration.kind for site in meaning.sites}
        if kinds and kinds <= {Kind.ALIAS, Kind.USING}:
            return self._declared(meaning.sites[0])
        return Type(meaning) if kinds & {Kind.CLASS, Kind.ENUM} else Type()


def _start(reference: Reference) -> int:
    """Of the chain that it ends. Where that is not a simple one, no start is right."""
    texts, partner, ending_at = (
        reference.source.code.texts,
        reference.source.code.partner,
        reference.source.ending_at,
    )
    at = reference.path.start
    while reference.role is Role.MEMBER:
        at -= 1 + (texts[at - 1] == "template")
        while at > 0 and texts[at - 1] in (")", "]", "}"):
            at = partner[at - 1]
        if at not in ending_at:
            return at - (at > 0 and texts[at - 1] == "this")
        reference = ending_at[at]
        at = reference.path.start
    return at


def _enclosing(scope: Scope) -> Type:
    outer: Scope | None = scope
    while outer and outer.sort is not Sort.CLASS:
        outer = outer.parent
    return Type(Meaning(binding=outer.owner)) if outer and outer.owner else Type()


def _literal(text: str) -> Type:
    """Zero is left out, since it is a null pointer too."""
    if text == '""':
        return Type(built_in="const char", layers=("*",))
    if text in ("true", "false"):
        return Type(built_in="bool")
    if _INTEGER.fullmatch(text):
        return Type(built_in="int")
    if text[0].isdigit() and "." in text:
        return Type(built_in="float" if text[-1] in "fF" else "double")
    return Type()
