"""What a template asks of its arguments now, and did not before."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from hipship.cxx.compare.argument_uses import Pass, Path
from hipship.cxx.compare.lookup import is_constructor, is_interface
from hipship.cxx.compare.template_bodies import Body, TemplateBodies, is_template, with_prefixes
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.grouping import grouped
from hipship.text import listed

_NAMED = 6

_Signature = tuple[str, tuple[Path | None, ...]]  # a template, and what it is given


@dataclass(frozen=True)
class Demand:
    old: Declaration
    new: Site
    reads: Sequence[str]  # as `Problem::Shape::kRows`
    dropped: Sequence[str]  # what it read from the same types, and no longer does
    passes: Sequence[str]  # as `Pipeline<Problem::Shape, _>`

    @property
    def text(self) -> str:
        """It completes a sentence about the template."""
        if not self.reads:
            return f"now passes its arguments on as {some_of(self.passes)}"
        return f"now reads {some_of(self.reads)}" + (
            f", where it read {some_of(self.dropped)}" if self.dropped else ""
        )


def some_of(names: Sequence[str]) -> str:
    return listed([*names[:_NAMED], f"{len(names) - _NAMED:,} more"] if names[_NAMED + 1 :] else names)


class Demands:
    def __init__(self, old: HeaderIndex, new: HeaderIndex) -> None:
        self._old, self._new = TemplateBodies(old), TemplateBodies(new)

    def between(self, old_header: str, new_header: str, renames: Mapping[str, str]) -> Iterator[Demand]:
        """For each template of the old header. `renames` gives the new qualified names of some."""
        old, new = self._old.index, self._new.index
        names = old.names(old_header)

        @cache
        def counterparts(one: Declaration) -> list[Site]:
            header, name = new_header, renames.get(one.name, one.name)
            if one.is_member:
                owners = counterparts(_definition(names[one.scope])) if one.scope in names else []
                if not owners:
                    return []
                header, owner = owners[0]
                own = owner.word if is_constructor(one) else one.name.removeprefix(f"{one.scope}::")
                name = f"{owner.name}::{own}"
            elif one.arguments is not None and (primary := one._replace(arguments=None).name) in renames:
                name = renames[primary] + name.removeprefix(primary)
            sites = [Site(header, found) for found in new.names(header).get(name, ())]
            if not sites and not one.is_member:
                sites = new.lookup(name, name.partition("<")[0].rpartition("::")[2], new.closure(header))
            return [s for s in sites if s.declaration.kind is one.kind and _has_body(s.declaration)]

        @cache
        def outermost_of(scope: str) -> Declaration | None:
            owner = _definition(names[scope]) if scope in names else None
            return (owner and owner.is_member and outermost_of(owner.scope)) or owner

        @cache
        def written(one: Declaration) -> set[tuple[str, str]]:
            return {(each.shape, each.value) for _, each in counterparts(one)}

        @cache
        def templates(one: Declaration) -> tuple[list[Site], dict[Hashable, list[Site]]]:
            sites = [site for site in counterparts(one) if site.declaration.template]
            return sites, grouped(sites, lambda site: _parameter_types(site.declaration))

        for name, overloads in names.items():
            for one in overloads:
                if not (is_template(one) and one.name == name and is_interface(one)):
                    continue
                outermost = (one.is_member and outermost_of(one.scope)) or one
                if (outermost.shape, outermost.value) not in written(_only_named(outermost)):
                    sites, by_types = templates(_only_named(one))
                    serving = by_types.get(_parameter_types(one), sites)  # those that may get its calls
                    demands = (self._demand(Site(old_header, one), site, renames) for site in serving)
                    found = list(takewhile(bool, demands))
                    if found and len(found) == len(serving):
                        yield min(filter(None, found), key=lambda demand: len(demand.reads))

    def _demand(self, old: Site, new: Site, renames: Mapping[str, str]) -> Demand | None:
        roots = _old_parameters(old.declaration, new.declaration)

        def as_old(path: Path | None) -> Path | None:
            return (roots[path[0]], *path[1:]) if path and path[0] in roots else None

        now = self._new.body(new, {member.word for member in self._old.members(old)})
        if not (now.reads or now.passes):
            return None
        was = self._old.body(old)
        words = {before.rpartition("::")[2]: after.rpartition("::")[2] for before, after in renames.items()}
        passed = {(words.get(one.callee, one.callee), one.arguments) for one in was.passes}
        paths = {read.path for read in now.reads if not read.is_optional}
        fresh = []
        for one in dict.fromkeys(each._replace(at=0) for each in now.passes if not each.is_optional):
            signature = one.callee, tuple(map(as_old, one.arguments))
            is_fresh = not one.is_call and any(signature[1]) and not self._was_passed(signature, passed, now)
            fresh += [one] * is_fresh
            # A template in another header that it always used has a finding of its own.
            if is_fresh or self._new.is_beside(now, one):
                paths |= self._new.through(now, one, is_certain=True)
        known = with_prefixes(read.path for read in was.reads if not read.is_optional)
        asked = {
            path for path in with_prefixes(paths) if (old_path := as_old(path)) and old_path not in known
        }
        for one in dict.fromkeys(each._replace(at=0) for each in was.passes) if asked else ():
            known = with_prefixes(self._old.through(was, one, is_certain=False))
            if not (asked := {path for path in asked if as_old(path) not in known}):
                break
        if not (asked or fresh):
            return None
        asked = {path for path in asked if path[:-1] not in asked}
        kept, owners = set(map(as_old, with_prefixes(paths))), {as_old(path[:-1]) for path in asked}
        dropped = {read.path for read in was.reads if read.path not in kept and read.path[:-1] in owners}
        reads, lost = (sorted("::".join(path) for path in some) for some in (asked, dropped))
        return Demand(old.declaration, new, reads, lost, list(map(_pass_text, fresh)))

    def _was_passed(self, signature: _Signature, passed: set[_Signature], now: Body) -> bool:
        """To give a template fewer of the same arguments is to ask less."""
        callee, arguments = signature
        return signature in passed or any(
            len(arguments) <= len(before)
            and all(ours in (None, theirs) for ours, theirs in zip(arguments, before, strict=False))
            and (word == callee or (word not in now.words and self._was_renamed(word, callee)))
            for word, before in passed
        )

    def _was_renamed(self, before: str, after: str) -> bool:
        return not (self._new.index.mentioning(before) or self._old.index.mentioning(after))


def _definition(namesakes: Sequence[Declaration]) -> Declaration:
    return max(namesakes, key=lambda one: "defined" in one.flags)


def _has_body(one: Declaration) -> bool:
    return "defined" in one.flags or one.kind is Kind.ALIAS


def _only_named(one: Declaration) -> Declaration:
    """Equal for all overloads, which have the same counterparts."""
    return Declaration(
        one.kind, one.scope, one.word, 0, flags=("member",) * one.is_member, arguments=one.arguments
    )


def _parameter_types(one: Declaration) -> Hashable:
    places = {parameter.name: str(at) for at, parameter in enumerate(one.template or ())}
    return tuple(tuple(places.get(token, token) for token in p.type.split()) for p in one.parameters or ())


def _old_parameters(old: Declaration, new: Declaration) -> dict[str, str]:
    """By its new name, the old name of each template parameter that was there before."""
    before, after = ([parameter.name for parameter in one.template or ()] for one in (old, new))
    renamed = {now: was for now, was in zip(after, before, strict=False) if was not in after}
    return renamed | {name: name for name in after if name in before}


def _pass_text(passed: Pass) -> str:
    return f"{passed.callee}<{', '.join('::'.join(path or '_') for path in passed.arguments)}>"
