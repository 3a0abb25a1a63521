"""The instantiations that headers leave to a library with `extern template`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from hipship.binaries.demangled import Name, Part, parse_name
from hipship.binaries.names import demangle
from hipship.checks.binaries.header_names import HeaderNames

_DECLARATION = re.compile(r"\bextern\s+template\b([^;#]*);")
_ATTRIBUTE = re.compile(r"\[\[.*?\]\]|\\\n", re.S)
_SCOPE = re.compile(r"(?:\w+ )?:: ")
_SUFFIX = re.compile(r"(?<=\d)[uUlL]+\b")
_NOT_TELLING = {"struct", "class", "typename", "enum"}

Instance = tuple[tuple[str, ...], ...]  # each template argument, as its sorted tokens


@dataclass(frozen=True)
class ExternTemplates:
    headers: HeaderNames
    instantiations: Collection[str]  # the library's symbols

    def cover(self, name: Name) -> bool | None:
        """True if a declaration is for this instantiation, False if one may be, and None if none is."""
        declarations = [one for one in self._declarations if _is_about(one, name)]
        instance = _instance(name)
        if not declarations or any(_is_spelled(one, name) for one in declarations):
            return bool(declarations) or None
        # A typedef or a macro hides what a declaration is for, but it is none of those that others name.
        built = self._built(name)
        unresolved = [one for one in declarations if not any(_is_spelled(one, each) for each in built)]
        left = {_instance(each) for each in built if not any(_is_spelled(one, each) for one in declarations)}
        return len(left | {instance}) <= len(unresolved) if unresolved else None

    @cached_property
    def _declarations(self) -> list[Name]:
        texts = map(self.headers.text, self.headers.index.mentioning("extern", "template"))
        found = (_ATTRIBUTE.sub(" ", one) for text in texts for one in _DECLARATION.findall(text))
        return [name for one in found if (name := parse_name(" ".join(one.split())))]

    def _built(self, name: Name) -> list[Name]:
        """One symbol for each instantiation of the same template that the library has."""
        return self._by_template.get(_template(name).word, [])

    @cached_property
    def _by_template(self) -> dict[str, list[Name]]:
        words = {_template(one).word for one in self._declarations}
        mangled = [f"{len(word)}{word}I" for word in words if word.isidentifier()]
        symbols = (one for one in self.instantiations if any(each in one for each in mangled))
        found: dict[str, dict[Instance, Name]] = {}
        for name in map(parse_name, demangle(symbols).values()):
            if name and name.is_template:
                found.setdefault(_template(name).word, {}).setdefault(_instance(name), name)
        return {word: list(names.values()) for word, names in found.items()}


def _template(name: Name) -> Part:
    """The innermost. The members of an instantiated class come with it, and its member templates do not."""
    return next((part for part in reversed(name.parts) if part.arguments is not None), name.parts[-1])


def _is_about(declaration: Name, name: Name) -> bool:
    if declaration.parameters is None:
        return _template(declaration).word == _template(name).word
    # A function's template arguments may be left to be deduced.
    last = declaration.words[-1]
    return last == name.words[-1] and _template(name).word in (last, _template(declaration).word)


def _is_spelled(declaration: Name, name: Name) -> bool:
    """A header may leave out default arguments, and a function's that its parameters give."""
    if _template(declaration).arguments is None:
        return name.parameters is not None and [*_keys(declaration.parameters)] == [*_keys(name.parameters)]
    written = _instance(declaration)
    return _instance(name)[: len(written)] == written


def _instance(name: Name) -> Instance:
    return tuple(_keys(_template(name).arguments))


def _keys(types: tuple[str, ...] | None) -> Iterator[tuple[str, ...]]:
    """Alike for `const k::Pen *` and `Pen const*`, and for `unsigned` and `unsigned int`."""
    for text in types or ():
        tokens = [one for one in _SUFFIX.sub("", _SCOPE.sub("", text)).split() if one not in _NOT_TELLING]
        has_size = not {"unsigned", "long", "short"}.isdisjoint(tokens)
        yield tuple(sorted(one for one in tokens if not (has_size and one == "int")))
