"""What the templates of one release ask of their arguments, themselves and through the templates they use."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, compress, product

from hipship.cxx.compare.argument_uses import Pass, Path, Read, argument_uses, path_of
from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.tokens import Tokens, guard_of, split_sections, tokenize

_DEEPEST = 4  # templates, through which an argument is followed
_MOST_HEADERS = 8  # that may declare a template of one name


@dataclass(frozen=True)
class Body:
    site: Site
    reads: Sequence[Read] = ()
    passes: Sequence[Pass] = ()
    words: frozenset[str] = frozenset()


def is_template(one: Declaration) -> bool:
    return bool(one.template) and (one.kind in (Kind.ALIAS, Kind.VARIABLE) or "defined" in one.flags)


def with_prefixes(paths: Iterable[Path]) -> set[Path]:
    return {path[:length] for path in paths for length in range(2, len(path) + 1)}


class TemplateBodies:
    def __init__(self, index: HeaderIndex) -> None:
        self.index = index
        self._tokens = cache(self._tokenize)
        self._closers = cache(lambda header: _closers(self._tokens(header).texts))
        self._spans = cache(self._span)
        self._whole = cache(self._scan)
        self._by_word = cache(self._templates_by_word)
        self._by_scope = cache(self._members_by_scope)
        self._members = cache(self._all_members)
        self._asked = cache(self._asked_through)

    def members(self, site: Site) -> list[Declaration]:
        """Those of nested classes too."""
        return self._members(site.header, site.declaration.name)

    def _all_members(self, header: str, name: str) -> list[Declaration]:
        found = []
        for member in self._by_scope(header).get(name, ()):
            found.append(member)
            if member.kind is Kind.CLASS and "defined" in member.flags:
                found += self._members(header, member.name)
        return found

    def body(self, site: Site, called: Collection[str] | None = None) -> Body:
        """Of a class, only what is compiled for a user of the members in `called`, if they are given."""
        whole, texts, start = self._whole(site)
        if called is None or site.declaration.kind is not Kind.CLASS or not (whole.reads or whole.passes):
            return whole
        idle: defaultdict[str, list[slice]] = defaultdict(list)
        for member in self.members(site):
            if member.word not in called and _is_lazy(member):
                own = self._spans(Site(site.header, member))
                idle[member.word].append(slice(max(own.start - start, 0), max(own.stop - start, 0)))
        while True:
            used = bytearray(b"\1" * len(texts))
            for span in chain.from_iterable(idle.values()):
                used[span] = bytes(len(used[span]))
            words = frozenset(compress(texts, used))
            if words.isdisjoint(idle):
                reads = [one for one in whole.reads if used[one.at]]
                return Body(site, reads, [one for one in whole.passes if used[one.at]], words)
            idle = defaultdict(list, {word: spans for word, spans in idle.items() if word not in words})

    def through(self, body: Body, passed: Pass, is_certain: bool, depth: int = _DEEPEST) -> set[Path]:
        """What the template that gets these arguments reads from them: for certain, or at the most."""
        callees = self._callees(body.site, passed.callee)
        if (
            is_certain and passed.qualifier
        ):  # it may be a namesake, in a class that an alias or an argument gives
            callees = [
                one for one in callees if one.declaration.scope.rpartition("::")[2] == passed.qualifier
            ]
        if not depth or (is_certain and (passed.is_optional or len(callees) > 1)):
            return set()  # which overload or specialisation serves, only a compiler knows
        found = set()
        for callee in callees:
            names = [parameter.name for parameter in callee.declaration.template or ()]
            if passed.is_call:
                own = {name: (name,) for name in names}
                types = (path_of(one.type.split(), own) for one in callee.declaration.parameters or ())
                names = ["::".join(path or ()) for path in types]
            given = dict(zip(names, passed.arguments, strict=False))
            has_members = is_certain and callee.declaration.kind is Kind.CLASS
            called = (
                body.words.intersection(one.word for one in self.members(callee)) if has_members else None
            )
            for root, *rest in self._asked(callee, called, is_certain, depth - 1):
                if argument := given.get(root):
                    found.add((*argument, *rest))
        return found

    def is_beside(self, body: Body, passed: Pass) -> bool:
        """Whether the template that gets these arguments is in the same header."""
        return passed.callee in self._by_word(body.site.header)

    def _asked_through(
        self, site: Site, called: frozenset[str] | None, is_certain: bool, depth: int
    ) -> set[Path]:
        body = self.body(site, called)
        paths = {read.path for read in body.reads if not (is_certain and read.is_optional)}
        passes = dict.fromkeys(one._replace(at=0) for one in body.passes)
        return paths.union(*(self.through(body, one, is_certain, depth) for one in passes))

    def _callees(self, caller: Site, word: str) -> list[Site]:
        header, scope = caller.header, caller.declaration.name + "::"
        headers = [header]
        if word not in self._by_word(header):
            headers = sorted(self._naming.get(word, set()) & self.index.closure(header))
        if len(headers) > _MOST_HEADERS:
            return []
        sites = [Site(h, one) for h in headers for one in self._by_word(h).get(word, ()) if one != caller[1]]
        around = [site for site in sites if scope.startswith(f"{site.declaration.scope}::")]
        nearest = max((site.declaration.scope for site in around), key=len, default=None)
        return [site for site in sites if nearest in (None, site.declaration.scope)]

    @cached_property
    def _naming(self) -> dict[str, set[str]]:
        """The headers that may declare a class or an alias, by its name."""
        naming = defaultdict(set)
        for header, outline in self.index.outlines.items():
            for word in outline.classes:
                naming[word].add(header)
        return naming

    def _templates_by_word(self, header: str) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for one in self.index.declarations(header):
            if is_template(one):
                found[one.word].append(one)
        return dict(found)

    def _members_by_scope(self, header: str) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for one in self.index.declarations(header):
            if one.is_member and one.name != one.scope:
                found[one.scope].append(one)
        return dict(found)

    def _tokenize(self, header: str) -> Tokens:
        blob = self.index.inventory.headers[header].blob
        sections = split_sections(without_comments(blob.read() if blob else b""))
        return tokenize(sections, guard_of(sections))

    def _scan(self, site: Site) -> tuple[Body, Sequence[str], int]:
        """Also its tokens, and where they start among the header's."""
        span = self._spans(site)
        texts = self._tokens(site.header).texts[span.start : span.stop]
        meanings: dict[str, Path | None] = {
            p.name: (p.name,) for p in site.declaration.template or () if p.name
        }
        # A member function may use a field that is declared below it.
        for kind, member in product(
            (Kind.ALIAS, Kind.VARIABLE), self._by_scope(site.header).get(site.declaration.name, ())
        ):
            if member.kind is kind and not member.template:
                meanings.setdefault(member.word, path_of(member.type.split(), meanings))
        try:
            uses = argument_uses(texts, meanings, self._by_word(site.header))
        except ValueError:  # a bracket is not closed, which the parser has reported
            return Body(site), texts, span.start
        if not (uses.reads or uses.passes):  # then nothing more is asked about it
            return Body(site), (), span.start
        return Body(site, uses.reads, uses.passes, frozenset(texts)), texts, span.start

    def _span(self, site: Site) -> range:
        """Its tokens. They are none if a macro wrote it."""
        tokens, one = self._tokens(site.header), site.declaration
        texts = tokens.texts
        first, last = bisect_left(tokens.lines, one.line), bisect_right(tokens.lines, one.end)
        word = "operator" if one.word.startswith("operator") else one.word.lstrip("~")
        try:
            start = end = texts.index(word, first, last)
            while start > first and texts[start - 1] != "{" and not _ends_a_statement(texts, start - 1):
                start -= 1
            while end < last - 1 and not _ends_a_statement(texts, end):
                end = self._closers(site.header)[end] if texts[end] in ("(", "{") else end + 1
        except (ValueError, KeyError):
            return range(first, first)
        return range(start, end + 1)


def _closers(texts: Sequence[str]) -> dict[int, int]:
    """Where each bracket that opens is closed. One pass serves the classes of every level."""
    found: dict[int, int] = {}
    opened: dict[str, list[int]] = {")": [], "}": []}
    for at, token in enumerate(texts):
        if token in ("(", "{"):
            opened[")" if token == "(" else "}"].append(at)
        elif opened.get(token):
            found[opened[token].pop()] = at
    return found


def _ends_a_statement(texts: Sequence[str], at: int) -> bool:
    """A closing brace does not, where a comma or a body follows it, as in a constructor's initialisers."""
    following = texts[at + 1] if at + 1 < len(texts) else ""
    return texts[at] == ";" or (texts[at] == "}" and (following.isidentifier() or following in "}[~"))


def _is_lazy(member: Declaration) -> bool:
    """Whether it is compiled only for code that names it."""
    if member.kind is Kind.FUNCTION:
        return not (is_constructor(member) or member.word.startswith("~") or "virtual" in member.flags)
    if member.kind is Kind.VARIABLE:
        return "static" in member.flags and not {"constexpr", "inline"}.isdisjoint(member.flags)
    return member.kind is Kind.CLASS or member.template is not None
