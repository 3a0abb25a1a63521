"""Whether code in the headers uses a private member, which users' programs then depend on."""

import re
from collections import Counter
from functools import cache

from hipship.cxx.abi.model import Field, Record
from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import HeaderIndex

_ARGUMENTS = re.compile(r"<.*>")


class InlineUse:
    def __init__(self, index: HeaderIndex) -> None:
        self._index = index
        self._words = cache(self._count_words)

    def __call__(self, record: Record, one: Field) -> bool:
        if not one.is_private or not record.name:
            return True
        return self.is_mentioned(f"{record.name}::{one.name.partition('.')[0]}") or (
            one.is_base and self._has_code(record.name)
        )

    def is_mentioned(self, member: str) -> bool:
        """Anywhere but in its own declaration, if its class or a friend has code in a header."""
        owner, _, word = _ARGUMENTS.sub("", member).rpartition("::")
        sites = self._index.lookup(f"{owner}::{word}", word)
        if any(
            one.kind is Kind.VARIABLE and "defined" in one.flags for _, one in sites
        ) and not self._builds_itself(owner):
            return True  # the implicit constructor sets it
        headers = self._index.mentioning(word, owner.rpartition("::")[2])
        return self._has_code(owner) and sum(self._words(header)[word] for header in headers) > len(sites)

    def is_called(self, name: str) -> bool:
        """Of a function or a variable that is not for users: whether the headers do more than declare it."""
        word = name.rpartition("::")[2]
        headers = self._index.mentioning(word)
        declared = sum(one.word == word for header in headers for one in self._index.declarations(header))
        return sum(self._words(header)[word] for header in headers) > declared

    def _has_code(self, owner: str) -> bool:
        owner = _ARGUMENTS.sub("", owner)
        word = owner.rpartition("::")[2]
        for header, _ in self._index.lookup(owner, word):
            members = self._index.members(header).get(owner, ())
            if any(
                one.kind is Kind.FUNCTION and "defined" in one.flags and "defaulted" not in one.flags
                for one in members
            ):
                return True
        outside = re.compile(
            rf"\b{re.escape(word)}\s*(?:<[^;{{}}]*>\s*)?::\s*[^;{{}}()]+\([^;{{}}]*\{{|\bfriend\b"
        )
        return any(outside.search(self._text(header)) for header in self._index.mentioning(word))

    def _builds_itself(self, owner: str) -> bool:
        """Whether each of its constructors is in the library."""
        word = owner.rpartition("::")[2]
        constructors = [one for _, one in self._index.lookup(f"{owner}::{word}", word) if is_constructor(one)]
        return bool(constructors) and not any("defined" in one.flags for one in constructors)

    def _text(self, header: str) -> str:
        blob = self._index.inventory.headers[header].blob
        return without_comments(blob.read()) if blob else ""

    def _count_words(self, header: str) -> Counter[str]:
        return Counter(re.findall(r"\w+", self._text(header)))
