"""What a header gave its includer by way of other headers, and no longer does, though the package still has it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from hipship.cxx.compare.lookup import is_interface
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.include_graph import reachable
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.tokens import is_word, split_commas
from hipship.cxx.standard_headers import CXX_HEADERS, is_standard
from hipship.cxx.standard_names import STANDARD_NAMES, may_provide

_TYPES = (Kind.CLASS, Kind.ENUM)


class Name(NamedTuple):
    name: str
    use: str  # code that compiles only where the name is provided; empty if none can be written
    is_still_declared: bool = False  # as an incomplete type


class Loss(NamedTuple):
    header: str  # the old one
    source: str  # the header that it no longer includes, directly or not
    names: list[Name]
    is_umbrella: bool = False


class _Mention(NamedTuple):
    scope: str
    path: str  # as written, up to the word


@dataclass
class Losses:
    old: HeaderIndex
    new: HeaderIndex
    is_internal: Callable[[str], bool]  # of a qualified name
    _mentioned: dict[str, dict[str, set[_Mention]]] = field(default_factory=dict)
    _umbrellas: dict[str, bool] = field(default_factory=dict)

    def of_own_headers(self, changed: Mapping[str, str]) -> Iterator[Loss]:
        old, new = self.old, self.new
        sources = set()
        for before, after in changed.items():
            if old.includes[before] - new.includes[after]:
                sources |= old.closure(before) - new.closure(after)
        for source in sorted(sources):
            if not (source_now := new.header(source)):
                continue  # that it was removed is told already
            kept = reachable([source_now], new.includers.__getitem__)
            for header in sorted(reachable([source], old.includers.__getitem__) - kept):
                if (now := new.header(header)) and now not in kept:
                    is_umbrella = source in self._gathered(header)
                    if names := list(self._lost(header, now, source, source_now, is_umbrella)):
                        yield Loss(header, source, names, is_umbrella)

    def _is_umbrella(self, header: str) -> bool:
        """It is there for what it includes. A few macros, such as a version, do not change that."""
        if header not in self._umbrellas:
            outline = self.old.outlines[header]
            self._umbrellas[header] = (
                not outline.classes
                and sum(one.name != outline.guard for one in outline.macros) < len(self.old.includes[header])
                and all(one.kind in (Kind.MACRO, Kind.NAMESPACE) for one in self.old.declarations(header))
                and not self.old.parsed[header].problems
            )
        return self._umbrellas[header]

    def _gathered(self, header: str) -> set[str]:
        parts = partial(
            reachable, [header], lambda one: self.old.includes[one] if self._is_umbrella(one) else ()
        )
        return self.old.once(("gathered", header), parts)

    def _lost(self, header: str, now: str, source: str, source_now: str, is_umbrella: bool) -> Iterator[Name]:
        old, new = self.old, self.new
        words = old.outlines[header].words
        for name, (one, *_) in old.names(source).items():
            is_named = one.kind not in (Kind.NAMESPACE, Kind.USING_NAMESPACE) and one.name == name
            if (
                not (is_umbrella or (one.word in words and one.arguments is None))
                or one.is_member
                or not is_named
            ):
                continue
            if (
                not is_interface(one)
                or self.is_internal(name)
                or not (is_umbrella or self._uses(header, now, one))
            ):
                continue
            left = [site.declaration for site in new.lookup(name, one.word, new.closure(now))]
            if not (left and is_umbrella and one.kind is Kind.FUNCTION) and any(map(_is_complete, left)):
                continue
            was_complete = any(map(_is_complete, old.names(source)[name]))
            moved = _missing(new.lookup(name, one.word, new.closure(source_now)), left, was_complete)
            if moved and not self._may_hide(now, one.word):
                yield Name(name, _use(one, bool(left)), bool(left) and one.kind in _TYPES)

    def _may_hide(self, header: str, word: str) -> bool:
        """Whether the name may be declared in a part of what it includes that could not be read."""
        holders = self.new.closure(header).intersection(self.new.mentioning(word))
        self.new.load(holders)
        return any(
            self.new.parsed[one].problems and word in self.new.outlines[one].classes for one in holders
        )

    def _uses(self, header: str, now: str, wanted: Declaration) -> bool:
        mentions = self._mentions(header, now).get(wanted.word, ())
        return any(self._means(header, mention, wanted) for mention in mentions)

    def _means(self, header: str, mention: _Mention, wanted: Declaration) -> bool:
        if wanted.kind is Kind.MACRO:
            return True
        if not f"::{wanted.name}".endswith(f"::{mention.path}"):
            return False
        parts = mention.scope.partition("<")[0].split("::")
        for scope in (mention.scope, *("::".join(parts[:end]) for end in range(len(parts), -1, -1))):
            name = f"{scope}::{mention.path}".removeprefix("::")
            if name == wanted.name or self.old.lookup(name, wanted.word, self.old.closure(header)):
                return name == wanted.name
        return any(one.kind is Kind.USING_NAMESPACE for one in self.old.declarations(header))

    def _mentions(self, header: str, now: str) -> dict[str, set[_Mention]]:
        """By word, the names that its interface uses."""
        if header not in self._mentioned:
            found: dict[str, set[_Mention]] = {}
            names = self.old.names(header)
            for one in self.old.declarations(header):
                # A macro's body matters for as long as the macro has it.
                kept = self.new.names(now).get(one.name, ()) if one.kind is Kind.MACRO else [one]
                if is_interface(one) and not self.is_internal(one.name) and any(map(one.reads_as, kept)):
                    own = _parameter_names(one, names)
                    for path in _paths(_texts(one)):
                        if path.partition("::")[0] not in own:
                            found.setdefault(path.rpartition("::")[2], set()).add(_Mention(one.scope, path))
            self._mentioned[header] = found
        return self._mentioned[header]

    def of_standard_headers(self, changed: Mapping[str, str]) -> Iterator[Loss]:
        """Only where nothing that it still includes could supply the name."""
        edited = [
            header
            for header, now in changed.items()
            if _foreign(self.old, [header]) - _foreign(self.new, [now])
            or self.old.includes[header] - self.new.includes[now]
        ]
        for header in edited:
            now = changed[header]
            after = _foreign(self.new, self.new.closure(now))
            if not all(map(is_standard, after)):
                continue
            lost: dict[str, list[Name]] = {}
            before = _foreign(self.old, self.old.closure(header))
            for word, mentions in self._mentions(header, now).items() if before - after else ():
                known = STANDARD_NAMES.get(word)
                if known is None or may_provide(after, known):
                    continue
                paths = {one.path for one in mentions} & {
                    f"std::{word}",
                    "" if known.home in CXX_HEADERS else word,
                }
                sources = sorted(one for one in before if may_provide([one], known))
                if paths and sources and not self.new.lookup(word, word, self.new.closure(now)):
                    source = known.home if known.home in before else sources[0]
                    use = _sized(min(paths) + known.arguments)
                    lost.setdefault(source, []).append(Name(min(paths), use))
            yield from (Loss(header, source, sorted(names)) for source, names in sorted(lost.items()))


def _foreign(index: HeaderIndex, headers: Iterable[str]) -> set[str]:
    """What they include from outside the package."""
    return {
        one.name
        for header in headers
        for one in index.outlines[header].includes
        if not (
            one.is_test
            or index.resolve(header, one)
            or index.branches.skips(header, one.line, index.configuration)
        )
    }


def _is_complete(one: Declaration) -> bool:
    return one.kind not in _TYPES or "defined" in one.flags


def _missing(there: Sequence[Site], left: Sequence[Declaration], was_complete: bool) -> bool:
    """Whether the other header still has more of a name than is left here."""
    if not left:
        return bool(there)
    if there and there[0].declaration.kind is Kind.FUNCTION:
        forms = [[parameter.type for parameter in one.parameters or ()] for one in left]
        return any([parameter.type for parameter in one.parameters or ()] not in forms for _, one in there)
    return was_complete and any(_is_complete(one) for _, one in there)


def _use(one: Declaration, is_declared: bool) -> str:
    if one.kind is Kind.MACRO:
        return f"#ifndef {one.word}\n#error {one.word} is not defined\n#endif"
    if one.arguments is not None or (is_declared and (one.template is not None or one.kind is Kind.FUNCTION)):
        return ""
    if is_declared:
        return _sized(f"::{one.name}")
    if one.kind is Kind.ENUMERATOR:
        return _sized(f"::{one.name}")
    return f"namespace lost {{ using ::{one.name}; }}"


def _sized(operand: str) -> str:
    return f'static_assert(sizeof({operand}) > 0, "");'


def _texts(one: Declaration) -> Iterator[str]:
    if one.kind is Kind.CLASS:
        yield from (" ".join(base) for base in split_commas(one.type.split()) if base[:1] != ["private"])
    elif one.kind is Kind.USING:
        yield one.type.replace("::", " :: ")
    elif one.kind is not Kind.ENUMERATOR:
        yield one.type
    for parameter in (*(one.template or ()), *(one.parameters or ())):
        yield from (parameter.type, parameter.default or "")
    yield from (*(one.arguments or ()), one.constraint)
    if one.arguments is not None:  # it is of no use without the template that it specialises
        yield one.word


def _paths(texts: Iterable[str]) -> Iterator[str]:
    """Of `a::b::c`: a, a::b and a::b::c. Not what follows `.` or `T<U>::`, which is looked up in a class."""
    for text in texts:
        tokens = ["", "", *text.split()]
        path = ""
        for earlier, before, token in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if not is_word(token):
                continue
            if before in (".", "->", "template") or (before == "::" and earlier in (">", ")")):
                path = ""
            elif before == "::" and is_word(earlier):
                path = path and f"{path}::{token}"
            else:
                path = token
            if path:
                yield path


def _parameter_names(one: Declaration, names: Mapping[str, Sequence[Declaration]]) -> set[str]:
    """Its own, and those of the templates around it."""
    found = {parameter.name for parameter in (*(one.template or ()), *(one.parameters or ()))}
    while one.is_member and one.scope in names:
        one = names[one.scope][-1]
        found.update(parameter.name for parameter in one.template or ())
    return found
