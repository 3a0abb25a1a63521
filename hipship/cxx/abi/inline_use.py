"""Whether code in the headers uses a private member or an internal function, which programs then depend on."""

import re
from functools import cache

from hipship.cxx.abi.model import Field, Record
from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import HeaderIndex

_ARGUMENTS = re.compile(r"<.*>")


class InlineUse:
    """It goes by words, so a namesake may make a member seem used."""

    def __init__(self, index: HeaderIndex) -> None:
        self._index = index.as_plain_cxx()
        self._text = cache(self._read)
        self._has_code = cache(self._finds_code)
        self.is_mentioned = cache(self._is_mentioned)
        self.is_called = cache(self._is_called)

    def __call__(self, record: Record, one: Field) -> bool:
        if not one.is_private or not record.name:
            return True
        owner = _ARGUMENTS.sub("", record.name)
        return (
            self._has_code(owner)
            if one.is_base
            else self.is_mentioned(f"{owner}::{one.name.partition('.')[0]}")
        )

    def _is_mentioned(self, member: str) -> bool:
        """Anywhere but in its own declaration, if its class or a friend has code in a header."""
        owner, _, word = _ARGUMENTS.sub("", member).rpartition("::")
        sites = self._index.lookup(f"{owner}::{word}", word)
        if any(one.kind is Kind.VARIABLE and one.value for _, one in sites) and not self._builds_itself(
            owner
        ):
            return True  # an inline constructor sets it
        headers = self._index.mentioning(word, owner.rpartition("::")[2])
        functions = (
            one
            for header in headers
            for one in self._index.declarations(header)
            if "defined" not in one.flags
        )
        declared = len(sites) + sum(each.name == word for one in functions for each in one.parameters or ())
        return self._has_code(owner) and sum(self._count(header, word) for header in headers) > declared

    def _is_called(self, name: str) -> bool:
        """Of a function or a variable: whether the headers do more than declare it."""
        word = name.rpartition("::")[2]
        headers = self._index.mentioning(word)
        declared = sum(one.word == word for header in headers for one in self._index.declarations(header))
        return sum(self._count(header, word) for header in headers) > declared

    def _finds_code(self, owner: str) -> bool:
        word = owner.rpartition("::")[2]
        for header, _ in self._index.lookup(owner, word):
            functions = (
                one for one in self._index.members(header).get(owner, ()) if one.kind is Kind.FUNCTION
            )
            if any("defined" in one.flags and "defaulted" not in one.flags for one in functions):
                return True
        member = rf"\b{re.escape(word)}\s*(?:<[^;{{}}]*>\s*)?::\s*[^;{{}}()]+\([^;{{}}]*\{{"
        outside = re.compile(rf"{member}|\bfriend\b")
        return any(outside.search(self._text(header)) for header in self._index.mentioning(word))

    def _builds_itself(self, owner: str) -> bool:
        """Whether each of its constructors is in the library."""
        word = owner.rpartition("::")[2]
        constructors = [one for _, one in self._index.lookup(f"{owner}::{word}", word) if is_constructor(one)]
        return bool(constructors) and not any("defined" in one.flags for one in constructors)

    def _count(self, header: str, word: str) -> int:
        """In the #if branches that plain C++ may take."""
        index, text = self._index, self._text(header)
        lines = (
            text.count("\n", 0, found.start()) + 1 for found in re.finditer(rf"\b{re.escape(word)}\b", text)
        )
        return sum(not index.branches.skips(header, line, index.configuration) for line in lines)

    def _read(self, header: str) -> str:
        blob = self._index.inventory.headers[header].blob
        return without_comments(blob.read()) if blob else ""
