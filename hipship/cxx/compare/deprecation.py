"""What one release marks as deprecated, and which of its headers are stubs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hipship.cxx.compare.inclusion import includes_read, source_of, surely_reads
from hipship.cxx.compare.lookup import is_interface
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.include_graph import reachable
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.notices import Level, Notice, notices_in, text_of
from hipship.grouping import grouped

_DEPRECATES = re.compile(r"deprecat|obsolete", re.I)
_RETIRES = re.compile(r"deprecat|obsolete|moved\b|renamed|replaced|superseded|no longer|instead|legacy", re.I)
_PRINTS = re.compile(r"\b(?:(message)\s*[(\\]|GCC (warning)\b)")
_SAYS_SOMETHING = frozenset(("warning", "message", "error", "deprecated", "_Pragma"))
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_WORD = re.compile(r"[A-Za-z_]\w*")


@dataclass
class Deprecations:
    """Each answer is the text of the notice, which may be empty, or None for what is not deprecated."""

    index: HeaderIndex
    _notices: dict[str, list[Notice]] = field(default_factory=dict)

    @cached_property
    def _bodies(self) -> dict[str, list[str]]:
        bodies = defaultdict(list)
        for outline in self.index.outlines.values():
            for macro in outline.macros:
                bodies[macro.name].append(macro.body)
        return dict(bodies)

    def _expansion(self, body: str) -> str:
        """The body, and those of all the macros in it."""

        def inner(text: str) -> Iterator[str]:
            return (found for word in text.split() for found in self._bodies.get(word, ()))

        return " ".join(sorted(reachable([body], inner)))

    def _users(self, words: Iterable[str]) -> set[str]:
        """The words, and the macros that expand to one of them."""
        found = fresh = set(words)
        while fresh:
            fresh = {
                name
                for name, bodies in self._bodies.items()
                if not fresh.isdisjoint(" ".join(bodies).split())
            } - found
            found = found | fresh
        return found

    @cached_property
    def _printing(self) -> dict[str, Level]:
        """The macros that make the compiler print something."""
        found = {}
        for name in self._users(["_Pragma"]) if self.index.mentioning("_Pragma") else ():
            if pragma := _PRINTS.search(self._expansion(name)):
                found[name] = Level(pragma[1] or pragma[2])
        return found

    def marking(self, headers: Iterable[str]) -> list[str]:
        """Those that may mark something as deprecated, so that the others need not be parsed."""
        words = {"obsolete", *self._printing}
        words |= self._users(name for name, bodies in self._bodies.items() if _DEPRECATES.search(str(bodies)))
        outlines = self.index.outlines
        return [
            header
            for header in headers
            if not words.isdisjoint(outlines[header].words)
            or "deprecated" in " ".join(outlines[header].words).lower()
        ]

    def notices(self, header: str) -> list[Notice]:
        """Those of every #if branch."""
        if header not in self._notices:
            outline = self.index.outlines[header]
            is_silent = _SAYS_SOMETHING.isdisjoint(outline.words) and outline.words.isdisjoint(self._printing)
            is_silent = is_silent and not any(one.name.startswith("boost/") for one in outline.includes)
            source = b"" if is_silent else source_of(self.index, header)
            self._notices[header] = list(notices_in(source, self._printing))
        return self._notices[header]

    def printed(self, header: str) -> list[Notice]:
        """What a file that includes it is told: by it, or by a header that it includes for nothing else."""
        index = self.index
        helpers = (
            part
            for part in includes_read(index, header)
            if not index.outlines[part].includes and self.notices(part) and self.is_stub(part)
        )
        return [
            notice if part == header else notice._replace(line=0)
            for part in (header, *helpers)
            for notice in self.notices(part)
            if not notice.macro and surely_reads(index, part, notice.line)
        ]

    def can_be_silenced(self, header: str) -> bool:
        """Whether a header that includes it defines a macro that it tests, and so may get no notice."""
        index = self.index
        tested = {word for one in index.outlines[header].conditionals for word in one.text.split()}
        return any(
            macro.name in tested for one in index.includers[header] for macro in index.outlines[one].macros
        )

    def is_stub(self, header: str) -> bool:
        """Whether it declares nothing but macros with no value, or with one that only it reads."""
        declared = filter(is_interface, self.index.declarations(header))
        return all(one.kind is Kind.MACRO and one.type in ("", "0", "1") for one in declared)

    def refusal(self, header: str) -> Notice | None:
        """The #error of a header that is there only to say that it is gone."""
        for notice in self.printed(header):
            if notice.level is Level.ERROR and notice.line and self._refuses_all(header, notice):
                return notice
        return None

    def fails(self, header: str) -> bool:
        return any(notice.level is Level.ERROR for notice in self.printed(header))

    def _refuses_all(self, header: str, notice: Notice) -> bool:
        if not self.index.outlines[header].branch_at(notice.line):
            return True
        # Under an #if, it may be there to ask for a standard, a platform or an umbrella header.
        return (
            bool(_RETIRES.search(notice.text)) and self.is_stub(header) and not self.index.includers[header]
        )

    def of_header(self, header: str) -> str | None:
        notices = [one for one in self.printed(header) if one.level is not Level.ERROR]
        says_so = any(_RETIRES.search(f"{one.written} {one.text}") for one in notices)
        # A header that only forwards and warns needs no such word.
        if says_so or (notices and self.index.includes[header] and self.is_stub(header)):
            return " ".join(dict.fromkeys(one.text for one in notices)).strip()
        return None

    def of_declaration(self, header: str, one: Declaration) -> str | None:
        """By its own mark, or that of another declaration of it in the header."""
        if one.kind is Kind.MACRO:
            return self._of_macro(header, one)
        for other in (one, *(site.declaration for site in same_overloads(self.index, one, header))):
            if "deprecated" in other.flags:
                return text_of(f'"{other.notice}"')
        return None

    def _of_macro(self, header: str, one: Declaration) -> str | None:
        for notice in self.notices(header):
            if notice.macro == one.word:
                return notice.text
        if one.word in self._printing and _DEPRECATES.search(expansion := self._expansion(one.type)):
            own = _STRING.findall(one.type) or [
                text for text in _STRING.findall(expansion) if _DEPRECATES.search(text)
            ]
            return text_of(re.sub(r"^\s*(GCC warning|message)", "", text_of(" ".join(own[:1]))))
        return None

    def with_its_scopes(self, header: str, one: Declaration) -> str | None:
        """By its own mark, or that of its enum, its class, its namespace or its header."""
        if (notice := self.of_declaration(header, one)) is not None:
            return notice
        scope = one.scope
        if one.kind is Kind.ENUMERATOR or one.arguments is not None:
            word = one.shape if one.kind is Kind.ENUMERATOR else one.word
            scope = one._replace(word=word, arguments=None).name
        # Outwards, as far as the first scope that has been asked about before.
        known = self.index.once(("scope notices", header), dict[str, str | None])
        names, passed = self.index.names(header), []
        while scope and scope not in known and notice is None:
            passed.append(scope)
            notice = self.of_declaration(header, names[scope][-1]) if scope in names else None
            scope = scope.rpartition("::")[0]
        if notice is None:
            notice = known[scope] if scope else self.of_header(header)
        known.update(dict.fromkeys(passed, notice))
        return notice

    def of_all_in(self, header: str) -> str | None:
        """That of the header, or of everything that it declares."""
        declared = filter(is_interface, self.index.declarations(header))
        notices = [self.with_its_scopes(header, one) for one in declared] or [self.of_header(header)]
        return None if None in notices else notices[0]

    def settings(self, header: str) -> dict[str, Notice]:
        """The macros that consumers define, where the header tells those who do that it is deprecated."""
        found = {}
        outline = self.index.outlines[header]
        for notice in self.notices(header):
            if notice.level is Level.ERROR or notice.macro or not _DEPRECATES.search(notice.text):
                continue
            tests = (one.text for one in outline.conditionals if one.line < notice.line)
            tested = set(_WORD.findall(" ".join(tests))) - {"defined"}
            # The first that it names: a later one is what to use instead.
            name = next((word for word in _WORD.findall(notice.text) if word in tested), None)
            if name and not surely_reads(self.index, header, notice.line):
                found[name] = notice
        return found


def same_overloads(index: HeaderIndex, one: Declaration, header: str | None = None) -> list[Site]:
    """The declarations of the same thing, in one header or in all."""

    def namesakes() -> list[Site]:
        if header is None:
            return index.lookup(one.name, one.word)
        return [Site(header, other) for other in index.names(header).get(one.name, ())]

    if one.kind is Kind.FUNCTION:
        forms = index.once(
            (_form, header, one.name), lambda: grouped(namesakes(), lambda site: _form(site[1]))
        )
        return forms.get(_form(one), [])
    return [
        site
        for site in namesakes()
        if (
            _form(site[1]) == _form(one)
            if site[1].kind is Kind.FUNCTION
            else _is_macro(site[1]) == _is_macro(one)
        )
    ]


def _is_macro(one: Declaration) -> bool:
    return one.kind is Kind.MACRO


def _form(one: Declaration) -> tuple[object, ...]:
    return len(one.template or ()), "const" in one.flags, *(each.type for each in one.parameters or ())
