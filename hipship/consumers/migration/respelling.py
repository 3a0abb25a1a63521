"""How a new name is written in the place of one use of the old."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from hipship.consumers.folder import is_source
from hipship.consumers.migration.edits import Edit
from hipship.consumers.migration.new_names import NewName
from hipship.consumers.model import Consumer
from hipship.consumers.resolving import Hit
from hipship.cxx.parse.directives import with_columns_kept
from hipship.findings.consumers import ManualEdit

_QUALIFIED = re.compile(r"[\w>]::\s*\Z|\w\s*\n\s*::\s*\Z")
_DECLARED = re.compile(r"\b(?:struct|class|union)\s+\Z")
_SHARED = ""  # in the place of a file's path: any of the consumer's headers


def split_name(hit: Hit) -> tuple[str, str]:
    """Its qualifier, as written, and its last word."""
    qualifier, _, word = "".join(hit.name.split()).rpartition("::")
    return qualifier, word


@dataclass
class Respeller:
    consumer: Consumer
    _leads: defaultdict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    _code: dict[str, list[str]] = field(default_factory=dict)

    def lead(self, path: str, qualifier: str, namespace: str) -> None:
        """Once the file is edited, this qualifier leads to the namespace. It is "" for `using namespace`."""
        self._leads[path if is_source(path) else _SHARED].add((qualifier, namespace))

    def respell(self, hit: Hit, name: NewName, told: ManualEdit) -> Iterator[Edit | ManualEdit]:
        """Nothing where other edits make the use right as it stands."""
        step = self._step(hit, name, told)
        yield from filter(None, [step])
        if isinstance(step, Edit) and name.was.word != name.now.word:
            # A constructor's name follows that of its class, as in `using Base<T>::Base`.
            again = re.compile(rf"\s*(?:<[^;{{}}]*>)?\s*::\s*~?({re.escape(name.was.word)})\b")
            if match := again.match(self._lines(hit.file)[hit.line - 1], hit.span[1]):
                yield Edit(hit.line, match.span(1), name.now.word, told)

    def _step(self, hit: Hit, name: NewName, told: ManualEdit) -> Edit | ManualEdit | None:
        def left(why: str) -> ManualEdit:
            return replace(told, reason=f"{told.reason} It is not rewritten: {why}.")

        was, now = name.was, name.now
        qualifier, word = split_name(hit)
        lines = self._lines(hit.file)
        if name.obstacle:
            return left(name.obstacle)
        if was.is_member and not hit.units:
            return left("it may be a namesake")
        if word != was.word or lines[hit.line - 1][slice(*hit.span)] != hit.name:
            return told
        leads = self._leads[hit.file] | self._leads[_SHARED]
        is_reached = was.scope == now.scope or was.is_member or (qualifier, now.scope) in leads
        if now.word == word and (is_reached or (not qualifier and self._is_brought_in(hit, was.name))):
            return None
        may_be_hidden = not (qualifier or was.is_member) and now.word in self._words
        if is_reached and not may_be_hidden:
            return Edit(hit.line, (hit.span[1] - len(word), hit.span[1]), now.word, told)
        if may_be_hidden and not now.scope:  # C has no qualifier with which to be sure of it
            return left(f"the consumer has a {now.word} too")
        before = "\n".join([*lines[max(hit.line - 2, 0) : hit.line - 1], lines[hit.line - 1][: hit.span[0]]])
        if _QUALIFIED.search(before):
            return left(f"it is {now.name} now, and its qualifier starts on another line")
        if not qualifier and _DECLARED.search(before):
            return left(f"it must be declared in {now.scope or 'the global namespace'} now")
        return Edit(hit.line, hit.span, "::" * hit.name.startswith("::") + now.name, told)

    def _lines(self, path: str) -> list[str]:
        """With no comment or string, so that none is ever edited."""
        if path not in self._code:
            self._code[path] = with_columns_kept(self.consumer.files[path].data.decode()).split("\n")
        return self._code[path]

    def _is_brought_in(self, hit: Hit, name: str) -> bool:
        """Whether the file has a using-declaration of it, which is rewritten itself."""
        return bool(re.search(rf"\busing\s+(?:::)?{re.escape(name)}\s*;", self.consumer.files[hit.file].code))

    @cached_property
    def _words(self) -> set[str]:
        return {word for file in self.consumer.files.values() for word in re.findall(r"\w+", file.code)}
