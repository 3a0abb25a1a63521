"""What a release's headers say of a name that a symbol has."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from hipship.binaries.demangled import Name
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import HeaderIndex, Site

_PASTED_PIECES = 3  # as in prefix ## name ## suffix
_KERNEL_STUB = "__device_stub__"


@dataclass(frozen=True)
class HeaderNames:
    index: HeaderIndex
    _texts: dict[str, str] = field(default_factory=dict)

    def text(self, header: str) -> str:
        if header not in self._texts:
            blob = self.index.inventory.headers[header].blob
            self._texts[header] = without_comments(blob.read()) if blob else ""
        return self._texts[header]

    def expose(self, name: Name) -> bool:
        """False only where no code that includes them can refer to it."""
        return all(map(self.spell, name.words)) and not self._is_opaque(name) and not self._is_private(name)

    def spell(self, word: str) -> bool:
        """Whether a header has the word, or a macro could paste it together."""
        word = word.lstrip("~").removeprefix(_KERNEL_STUB)
        return not word.isidentifier() or word == "operator" or self._is_made(word, self._pieces)

    @cached_property
    def _pieces(self) -> int:
        macros = (macro for found in self.index.macros.values() for _, macro in found)
        return _PASTED_PIECES if any("##" in macro.body for macro in macros) else 1

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset().union(*(outline.words for outline in self.index.outlines.values()))

    def _is_made(self, word: str, pieces: int) -> bool:
        if word in self._words or word.lstrip("_").isdigit():
            return True
        heads = (at for at in range(1, len(word)) if pieces > 1 and word[:at] in self._words)
        # An underscore between two pieces is no piece.
        rests = (rest for at in heads for rest in {word[at:], word[at:].removeprefix("_")})
        return any(self._is_made(rest, pieces - 1) for rest in rests)

    def sites(self, name: Name) -> list[Site]:
        """A declaration's scope leaves out inline namespaces, which a symbol names."""
        *scopes, word = name.words
        kept: list[str] = []
        for scope in scopes:
            found = self.index.lookup("::".join((*kept, scope)), scope)
            if found and not any(one.kind is Kind.NAMESPACE and "inline" in one.flags for _, one in found):
                kept.append(scope)
        if len(kept) < len(scopes) and not kept:
            return []
        return self.index.lookup("::".join((*kept, word)), word.lstrip("~"))

    def _is_opaque(self, name: Name) -> bool:
        """A class that is declared and never defined, or a member of one. A template may have specialisations."""
        owner = name if name.parameters is None else name._replace(parts=name.parts[:-1])
        sites = self.sites(owner) if owner.parts and not owner.is_template else []
        if not sites or any(one.kind is not Kind.CLASS or "defined" in one.flags for _, one in sites):
            return False
        word = owner.words[-1]
        definition = re.compile(rf"\b(?:class|struct|union)\b[^;{{}}()]*\b{word}\b[^;{{}}()]*\{{")
        return not any(definition.search(self.text(header)) for header in self.index.mentioning(word))

    def _is_private(self, name: Name) -> bool:
        """A private member that is in no vtable, and that no inline code names."""
        word, sites = name.words[-1], self.sites(name) if len(name.parts) > 1 else []
        if not (sites and word.isidentifier()) or any(
            "private" not in one.flags or {"virtual", "override"} & {*one.flags} or one.kind is Kind.CLASS
            for _, one in sites
        ):
            return False
        # An override needs no keyword, so a class with bases may have it in its vtable.
        if any(one.type for _, one in self.sites(name._replace(parts=name.parts[:-1]))):
            return False
        texts = (self.text(header) for header in self.index.mentioning(word))
        return sum(len(re.findall(rf"\b{word}\b", text)) for text in texts) <= len(sites)

    def define_outside_class(self, name: Name) -> bool:
        """As `template <class T> void Box<T>::fill() {`, which the index does not record."""
        if len(name.parts) < 2:
            return False
        owner, word = name.words[-2:]
        rest = r"\s*[;={(\[]" if name.parameters is None else r"\s*\([^;]*?(?:\{|=\s*default\b)"
        member = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", word)))
        pattern = re.compile(rf"\b{re.escape(owner)}\s*(?:<[^;{{}}]*>\s*)?::\s*{member}{rest}")
        return any(pattern.search(self.text(header)) for header in self.index.mentioning(owner))
