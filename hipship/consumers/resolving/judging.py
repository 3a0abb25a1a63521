"""Holds one reference of a consumer's against both releases."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hipship.consumers.resolving.calls import Calls, takes_count, with_defaults
from hipship.consumers.resolving.causes import Cause, Causes
from hipship.consumers.resolving.expressions import Expressions
from hipship.consumers.resolving.lookup import UNKNOWN, Meaning, Names
from hipship.consumers.resolving.syntax import Reference, Role
from hipship.cxx.compare.inclusion import source_of
from hipship.cxx.compare.lookup import definitions, is_constructor
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.directives import read_directives, without_comments
from hipship.cxx.parse.index import Site
from hipship.findings import Finding
from hipship.text import count

# An object of unknown type may be the standard library's.
_STANDARD_MEMBERS = frozenset(
    """assign at back begin c_str capacity clear count data emplace emplace_back empty end erase find first front get
    has_value insert length load lock pop push push_back release reserve reset resize second size store str swap
    value wait""".split()  # noqa: SIM905
)


class Verdict(NamedTuple):
    """On a reference's path, up to and with one of its parts."""

    part: int
    meant: str
    cause: Finding | None
    reason: str = ""  # why the compiler refuses it. Empty if it may not
    header: str | None = None
    needs_instance: bool = False  # in a template, it is refused only when that is instantiated


@dataclass(eq=False)
class Side:
    names: Names

    @cached_property
    def expressions(self) -> Expressions:
        return Expressions(self.names)

    @property
    def headers(self) -> Collection[str]:
        return self.names.headers() or ()

    @cached_property
    def calls(self) -> Calls:
        return Calls(self.expressions)

    def meaning(self, reference: Reference, part: int) -> Meaning | None:
        if reference.role is Role.OVERRIDE:
            owner = reference.scope
            bases = (self.names.resolve(base.path, base.scope) or UNKNOWN for base in owner.bases)
            each = [self.names.inside(base, reference.path.parts[0].word) for base in bases]
            return next((one for one in each if one and one != UNKNOWN), UNKNOWN if UNKNOWN in each else None)
        if reference.role is Role.MEMBER:
            return self.expressions.meaning(reference)
        found = self.names.resolve(reference.path.up_to(part + 1), reference.scope)
        if found and found.binding and found.binding.is_using and not found.sites and part == 0:
            target = self.names.aliased(found)
            return found if target and target.binding else target
        return found


@dataclass(eq=False)
class Judge:
    old: Side
    new: Side
    whole: Side  # the old release, as if the unit included all of it
    causes: Causes

    def __post_init__(self) -> None:
        sides = self.old, self.new, self.whole
        self.old.names.journal.sources = [one for side in sides for one in (side.names, side.expressions)]

    def judge(self, reference: Reference, words: Collection[str]) -> Iterator[Verdict]:
        """Of its path, the parts that are among the words, up to the first that is refused."""
        for part, (word, *_) in enumerate(reference.path.parts):
            verdicts = list(self._part(reference, part)) if word in words else []
            yield from verdicts
            if any(verdict.reason for verdict in verdicts):
                return

    def _part(self, reference: Reference, part: int) -> Iterator[Verdict]:
        word, is_last = reference.path.parts[part].word, part == len(reference.path.parts) - 1
        if part == 0 and (macro := list(self._macro(reference, word))):
            yield from filter(None, macro)
            return
        was = self.old.meaning(reference, part)
        if was == UNKNOWN and reference.role is Role.MEMBER:
            yield from self._member_of_unknown(reference, word)
        if was is None or was == UNKNOWN:
            yield from self._unreached(reference, part)
            return
        if was.namespace is not None and not is_last:  # what is gone is told by its own name
            return
        now = self.new.meaning(reference, part)
        if was.library and now is None:
            yield self._gone(reference, part, was.library)
            return
        if was.binding and now and now.binding is was.binding:
            # The alias itself is judged where it is declared. Here it is called, or derived from.
            was, now = self.old.names.followed(was), self.new.names.followed(now)
            if was.library and now.library and is_last:
                yield from self._use(reference, part, was, now)
        elif was.library and now and not now.binding:
            yield from self._changed(reference, part, was, now)

    def _macro(self, reference: Reference, word: str) -> Iterator[Verdict | None]:
        """Yields nothing if the word is no macro."""
        was, now = self.old.names.macro(word), self.new.names.macro(word)
        if word in self.causes.ignored_macros:
            yield Verdict(0, word, self.causes.ignored_macros[word])
        is_called = reference.arguments is not None and not reference.path.parts[1:]
        if was and (was[1].parameters is None or is_called or reference.role is Role.DIRECTIVE):
            yield None
            if was[0].is_own or (now and now[0].is_own):
                return
        elif not was and now:  # the new release may keep an old name as a macro
            yield None
            return
        elif was:
            return
        causes = [one for one in self.causes.by_word.get(word, ()) if one.site.declaration.kind is Kind.MACRO]
        if was and not now and self.new.meaning(reference, 0) is None:
            sites = [Site(was[0].name, one) for one in self.old.names.index.names(was[0].name).get(word, ())]
            yield from [self._gone(reference, 0, sites)] if sites else ()
        elif was and now and self._refuses_macro_call(reference, was[1].parameters, now[1].parameters):
            reason = f"{word} no longer takes {count(len(reference.arguments or ()), 'argument')}"
            yield Verdict(0, word, causes[0].finding if causes else None, reason)
        else:
            yield from (Verdict(0, word, one.finding) for one in causes if was or not now)

    def _refuses_macro_call(self, call: Reference, was: list[str] | None, now: list[str] | None) -> bool:
        if was is None or now is None or any(one.endswith("...") for one in (*was, *now)):
            return False
        return call.arguments is not None and max(len(was), 1) != max(len(now), 1)

    def _unreached(self, reference: Reference, part: int) -> Iterator[Verdict]:
        """The name may come from a header that the unit gets in some way that was not seen."""
        word = reference.path.parts[part].word
        if word not in self.causes.by_word and word not in self.causes.for_subclasses:
            return
        was, now = self.whole.meaning(reference, part), self.new.meaning(reference, part)
        if was and was.library and not (now and now.sites):
            is_last = part == len(reference.path.parts) - 1
            is_made = is_last and reference.arguments is not None and was.is_class
            sites = [*was.library, *(self._constructors(self.whole, was) if is_made else ())]
            for cause in (*self.causes.of_declarations(sites), *self._unmet(reference, was)):
                yield Verdict(part, cause.site.declaration.name, cause.finding)

    def _gone(self, reference: Reference, part: int, sites: Sequence[Site]) -> Verdict:
        old, new, one = self.old.names, self.new.names, sites[0].declaration
        cause = self.causes.of_loss(sites, self.old.headers, old.direct_includes())
        header = self._provider(sites)
        is_sure = any(map(old.surely_reads, sites)) and not self._may_be_hidden(one.word)
        is_bare = not reference.path.parts[1:] and reference.role is not Role.MEMBER
        if is_bare and one.kind is Kind.FUNCTION and not one.is_member:
            # It may be found through its arguments now, or in another package.
            is_sure &= not new.uses_foreign_namespace(reference.scope)
            is_sure &= not (reference.arguments and self._is_function_somewhere(one.word))
        if reference.role is Role.OVERRIDE:
            reason = f"{one.name} is no longer there to override"
        else:
            reason = f"{one.name} is no longer declared"
        reason += f" by the headers that it includes. Include {header}" if header else ""
        is_late = one.is_member or (is_bare and one.kind is Kind.FUNCTION)
        return Verdict(part, one.name, cause, reason * is_sure, header, is_late)

    def _provider(self, sites: Sequence[Site]) -> str | None:
        """A header of the new release that has the name, and that the unit does not read."""
        index, was = self.new.names.index, definitions(sites)[0]
        read, one = self.new.headers, was.declaration
        if one.kind is Kind.NAMESPACE:
            return None
        homes = [
            site.header for site in definitions(index.lookup(one.name, one.word)) if site.header not in read
        ]
        return min(homes, key=lambda home: (home != was.header, len(index.closure(home))), default=None)

    def _may_be_hidden(self, word: str) -> bool:
        """Whether the unit may have the name from something that could not be read."""
        index, read = self.new.names.index, self.new.headers
        if any(index.parsed[header].problems for header in index.mentioning(word) if header in read):
            return True
        return bool(index.mentioning(word)) and self._computes_includes

    @cached_property
    def _computes_includes(self) -> bool:
        """In a header that changed, since the others would have done so before."""
        old, new = self.old.names.index, self.new.names
        changed = (
            header
            for header in self.new.headers
            if header not in old.outlines
            or old.outlines[header].includes != new.index.outlines[header].includes
        )
        return any(read_directives(without_comments(source_of(new.index, one))).computed for one in changed)

    def _is_function_somewhere(self, word: str) -> bool:
        return any(one.kind is Kind.FUNCTION for _, one in self._called(word))

    def _called(self, word: str) -> Iterator[Site]:
        """All that the unit reads of the new release, with this word as its name."""
        index = self.new.names.index
        for header in index.mentioning(word):
            if header in self.new.headers:
                yield from (Site(header, one) for one in index.words(header).get(word, ()))

    def _changed(self, reference: Reference, part: int, was: Meaning, now: Meaning) -> Iterator[Verdict]:
        name, is_last = was.sites[0].declaration.name, part == len(reference.path.parts) - 1
        is_function = was.sites[0].declaration.kind is Kind.FUNCTION
        is_called = reference.arguments is not None or reference.role is Role.OVERRIDE
        # Through an alias of a namespace that is gone, there is no overload to hold a call against.
        if not (is_last and is_function and is_called and now.sites):
            causes = self.causes.of_declarations(was.sites) or self.causes.of_declarations(now.sites)
            if reason := self._refusal(reference, part, was, now):
                finding, is_member = causes[0].finding if causes else None, was.sites[0].declaration.is_member
                yield Verdict(part, name, finding, reason, needs_instance=is_member)
                return
            is_bare = reference.path.parts[part].arguments is None or not _only_grew(was, now)
            for cause in causes:
                if (is_bare or not cause.is_of_the_form) and not (cause.difference and _moved(cause, now)):
                    yield Verdict(part, name, cause.finding)
        if is_last:
            yield from self._use(reference, part, self.old.names.followed(was), self.new.names.followed(now))

    def _refusal(self, reference: Reference, part: int, was: Meaning, now: Meaning) -> str:
        if not now.sites:
            return ""
        before, after = (definitions(one.sites)[0].declaration for one in (was, now))
        if all("private" in one.flags for _, one in now.sites) and "private" not in before.flags:
            return f"{before.name} is now private"
        arguments = reference.path.parts[part].arguments
        if Kind.FUNCTION in (before.kind, after.kind) or Kind.USING in (before.kind, after.kind):
            return ""
        if arguments is None:
            is_deduced = reference.role is Role.OBJECT or reference.arguments is not None
            is_named = reference.role is Role.BASE or part < len(reference.path.parts) - 1
            became = before.template is None and after.template is not None and is_named and not is_deduced
            return f"{before.name} is now a template" if became else ""
        number = len(arguments)
        if before.template is None or not self.old.calls.is_countable(reference, arguments):
            return ""
        templates = [one.template for _, one in (*definitions(now.sites), *now.sites)]
        if takes_count(before.template, number) and not any(
            one is not None and takes_count(one, number) for one in templates
        ):
            return f"{before.name} no longer takes {count(number, 'template argument')}"
        return ""

    def _use(self, reference: Reference, part: int, was: Meaning, now: Meaning) -> Iterator[Verdict]:
        """Calling it, overriding it, making one or deriving from it."""
        if not was.library or not now.library:
            return
        name = was.sites[0].declaration.name
        if reference.role is Role.OVERRIDE:
            yield from self._override(was, now)
        elif was.is_class and now.is_class:
            is_needed = reference.role in (Role.OBJECT, Role.BASE) or reference.arguments is not None
            if is_needed and _is_defined(was) and not _is_defined(now):
                verdict = self._gone(reference, part, definitions(was.sites))
                yield verdict._replace(
                    reason=verdict.reason.replace("declared", "defined"), needs_instance=True
                )
                return
            yield from (Verdict(part, name, cause.finding) for cause in self._unmet(reference, was))
            if reference.arguments is not None:
                before, after = self._constructors(self.old, was), self._constructors(self.new, now)
                # One argument may be what a copy is made from.
                types = [
                    self.new.expressions.of(reference.source, one, reference.scope)
                    for one in reference.arguments
                ]
                is_copy = len(types) == 1 and not types[0].built_in
                if before and after and not is_copy:
                    yield from self._call(reference, part, before, after)
                elif before:
                    yield from (
                        Verdict(part, name, one.finding) for one in self.causes.of_declarations(before)
                    )
        elif reference.arguments is not None and was.sites[0].declaration.kind is Kind.FUNCTION:
            yield from self._call(reference, part, was.sites, now.sites)

    def _constructors(self, side: Side, owner: Meaning) -> list[Site]:
        found = side.names.inside(owner, owner.sites[0].declaration.word) or UNKNOWN
        return [
            site
            for site in found.sites
            if is_constructor(site.declaration) or site.declaration.kind is Kind.USING
        ]

    def _unmet(self, reference: Reference, base: Meaning) -> list[Cause]:
        """The new pure virtuals that a subclass does not define."""
        one, heir = base.sites[0].declaration, reference.heir
        causes = self.causes.for_subclasses.get(one.word, ())
        return [
            cause
            for cause in causes
            if heir
            and cause.site.declaration.scope == one.name
            and cause.site.declaration.word not in heir.bindings
        ]

    def _override(self, was: Meaning, now: Meaning) -> Iterator[Verdict]:
        before = [site for site in was.sites if "virtual" in site.declaration.flags]
        after = [
            site for site in now.sites if {"virtual"} == {"virtual", "final"} & {*site.declaration.flags}
        ]
        kept = [self.new.calls.parameter_types(site) for site in after]
        is_lost = bool(before) and all(self.old.calls.parameter_types(site) not in kept for site in before)
        for cause in self.causes.of_declarations(before):
            name = cause.site.declaration.name
            reason = (
                f"{name} can no longer be overridden in this form" if is_lost and cause.difference else ""
            )
            yield Verdict(0, name, cause.finding, reason, needs_instance=True)

    def _call(
        self, call: Reference, part: int, was: Sequence[Site], now: Sequence[Site]
    ) -> Iterator[Verdict]:
        before = [site for site in with_defaults(was) if self.old.calls.takes(site, call) is not False]
        if not before:
            return
        answers = {site: self.new.calls.takes(site, call) for site in with_defaults(now)}
        after = [site for site, answer in answers.items() if answer is not False]
        name = before[0].declaration.name
        changes = [one for one in self.causes.of_declarations(before) if one.difference]
        is_private = all("private" in one.flags for _, one in after) and all(
            "private" not in one.flags for _, one in before
        )
        if is_private and all(one.kind is Kind.FUNCTION for _, one in now):
            is_bare = not call.path.parts[1:] and not before[0].declaration.is_member and call.arguments
            others = (site for site in self._called(before[0].declaration.word) if site not in now)
            is_open = is_bare and (any(others) or self.new.names.uses_foreign_namespace(call.scope))
            given = count(len(call.arguments or ()), "argument")
            reason = f"{name} is now private" if after else f"{name} no longer takes this call, with {given}"
            is_sure = not is_open and not self._may_be_hidden(before[0].declaration.word)
            cause = changes[0].finding if changes else self._gone(call, part, before).cause
            header = None if changes else self._provider(before)
            yield Verdict(part, name, cause, reason * is_sure, header, needs_instance=True)
            return
        number = len(call.arguments or ())
        taken = [self.new.calls.parameter_types(site)[:number] for site in after]
        is_taken = True in answers.values() or all(
            self.old.calls.parameter_types(site)[:number] in taken for site in before
        )
        deprecated = [one for one in self.causes.of_declarations(after) if not one.difference]
        forms = [_as_called(site, number) for site in after]
        is_same = is_taken and all(_as_called(site, number) in forms for site in before)
        for one in (*changes, *deprecated):
            if not ((is_taken and one.is_of_the_form) or (is_same and one.difference)):
                yield Verdict(part, name, one.finding)

    def _member_of_unknown(self, reference: Reference, word: str) -> Iterator[Verdict]:
        """It is refused only if a class that its object came from took it, and now no class at all does."""
        owner = self.old.expressions.object_of(reference)
        if owner.layers or owner.built_in:
            return
        hinted = (self.old.names.inside(hint, word) or UNKNOWN for hint in owner.hints)
        before = [site for one in hinted for site in one.library]
        is_ours = word not in _STANDARD_MEMBERS and not self.old.names.is_own("members", word)
        if before:
            members = [site for site in self._called(word) if site.declaration.is_member]
            if reference.arguments is not None and members:
                verdicts = list(self._call(reference, 0, before, members))
            else:
                verdicts = [] if members else [self._gone(reference, 0, before)]
            yield from (one if is_ours else one._replace(reason="") for one in verdicts)
            if verdicts:
                return
        words = reference.source.by_word
        for cause in self.causes.by_word.get(word, ()):
            side = self.old if cause.difference else self.new
            owners = [one.word for _, one in side.names.owners(cause.site)]
            fits = reference.arguments is None or side.calls.takes(cause.site, reference) is not False
            if owners and fits and all(each in words for each in owners):
                yield Verdict(0, cause.site.declaration.name, cause.finding)


def _as_called(site: Site, given: int) -> object:
    """How it reads, but for the defaults of the arguments that a call gives."""
    parameters = site.declaration.parameters or ()
    plain = tuple(one._replace(default=None) for one in parameters[:given])
    return site.declaration._replace(parameters=plain + parameters[given:]).reading


def _is_defined(meaning: Meaning) -> bool:
    return any("defined" in one.flags for _, one in meaning.sites if one.kind is Kind.CLASS)


def _moved(cause: Cause, now: Meaning) -> bool:
    """Whether it left one header, and the unit has it from another."""
    return cause.difference is not None and cause.difference.removed and bool(now.sites)


def _only_grew(was: Meaning, now: Meaning) -> bool:
    """Whether a template kept its parameters, and has more after them."""
    if not now.sites:
        return False
    before, after = (
        [p[:2] for p in definitions(one.sites)[0].declaration.template or ()] for one in (was, now)
    )
    return len(after) > len(before) and after[: len(before)] == before
