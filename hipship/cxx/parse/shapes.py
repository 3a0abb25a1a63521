"""The digest of a declaration's tokens, with its own names left open."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass
class Shapes:
    """It keeps the text of the latest nested class, so that no class around it goes through those tokens again."""

    _span: range = range(0)
    _text: str = ""
    _words: set[str] = field(default_factory=set)

    def of(self, texts: list[str], span: range, names: Mapping[str, str], is_nested: bool = False) -> str:
        """`names` gives what stands in place of some tokens."""
        known = self._span
        is_around = bool(known) and span.start < known.start and known.stop < span.stop
        if is_around and self._words.isdisjoint(names):
            before, after = texts[span.start : known.start], texts[known.stop : span.stop]
            parts, words, fresh = [*before, self._text, *after], self._words, [*before, *after]
        else:
            parts = fresh = texts[span.start : span.stop]
            words = set()
        if is_nested:
            words.update(fresh)
            self._span, self._text, self._words = span, " ".join(parts), words
        text = " ".join(map(names.get, parts, parts))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
