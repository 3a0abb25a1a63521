"""What became of each declaration of an old header, for code that now includes a given new one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hipship.cxx.compare.classes import Class, ability_changes, base_changes, new_assertions
from hipship.cxx.compare.compatibility import Aspect, Change, worst
from hipship.cxx.compare.entities import compare
from hipship.cxx.compare.exposure import reach_of_users
from hipship.cxx.compare.lookup import (
    Base,
    IsInternal,
    View,
    definitions,
    inherits_constructors,
    is_constructor,
    is_copy_or_move,
    is_everywhere,
    is_interface,
)
from hipship.cxx.compare.namesakes import Namesakes
from hipship.cxx.compare.operators import has_other_forms, is_rewritten, operands, other_forms
from hipship.cxx.compare.other_names import (
    brought_out,
    c_spelling_lost,
    c_still_finds,
    is_export,
    made_opaque,
    members_lost,
)
from hipship.cxx.compare.overload_sets import MANY, OverloadSet
from hipship.cxx.compare.pure_virtuals import new_pure_virtuals
from hipship.cxx.compare.renames import Renames, stands_for_the_same
from hipship.cxx.compare.specialisations import fit_without, respelled
from hipship.cxx.compare.types import Fit, TypeContext, read
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.spelling import readable_name


@dataclass(frozen=True)
class Difference:
    old: Declaration
    fit: Fit
    text: str = ""  # what changed; empty for a removal
    new: Site | None = None  # what it changed to, or for a removal, what seems to stand in for it
    removed: bool = False
    aspect: Aspect = Aspect.OTHER

    @property
    def binds_subclasses(self) -> bool:
        """Whether it breaks the classes that derive from the function's class, and not its callers."""
        return self.aspect in (Aspect.MADE_PURE, Aspect.NEW_PURE)

    def to_json(self) -> list[Any]:
        return [self.old, self.fit.name, self.text, self.new, self.removed, self.aspect.name]

    @classmethod
    def from_json(cls, row: list[Any]) -> "Difference":
        old, fit, text, new, removed, aspect = row
        site = new and Site(new[0], Declaration.from_json(new[1]))
        return cls(Declaration.from_json(old), Fit[fit], text, site, removed, Aspect[aspect])


@dataclass
class HeaderDiff:
    old_index: HeaderIndex
    new_index: HeaderIndex
    old_header: str
    new_header: str | None  # None if nothing takes its place
    renames: dict[str, str] = field(default_factory=dict)  # those that were followed
    is_internal: IsInternal = lambda header, name: False
    _words: dict[str, str] = field(default_factory=dict)  # the same, unqualified
    # Old qualified names of classes and scoped enums, each with the new one in which to look for its members.
    _classes: dict[str, Site] = field(default_factory=dict)
    # For a template, the new specialisations to which its members may have moved.
    _specialised: dict[str, list[Site]] = field(default_factory=dict)
    _searches: dict[str, Renames] = field(default_factory=dict)  # by new header
    _overloads: dict[tuple[object, ...], OverloadSet | None] = field(default_factory=dict)

    def differences(self, follow_renames: bool = False) -> Iterator[Difference]:
        """With `follow_renames`, what was renamed is compared under its new name, as if an alias led there."""
        if follow_renames:  # a first pass finds them, since a declaration may name one that comes later
            list(self._all(follow_renames))
        return self._all(follow_renames)

    def _all(self, follow_renames: bool) -> Iterator[Difference]:
        self._overloads.clear()  # a class may have been followed since
        for name, overloads in self.old_index.names(self.old_header).items():
            sites = definitions([Site(self.old_header, one) for one in overloads])
            if sites[0].declaration.kind in (Kind.CLASS, Kind.ENUM):
                sites[1:] = [Site(self.old_header, one) for one in overloads if one.kind is Kind.FUNCTION]
            for _, old in sites:
                if old.kind is Kind.USING_NAMESPACE:
                    yield from self._no_longer_brought_out(old)
                if old.name != name or not is_interface(old) or self._is_forward(old):
                    continue
                if old.is_member and old.scope not in self._classes:
                    continue  # what became of its class says all
                yield from self._differences(old, follow_renames)

    def _no_longer_brought_out(self, directive: Declaration) -> Iterator[Difference]:
        if self.new_header is None or any(
            one.type == directive.type
            for one in self.new_index.names(self.new_header).get(directive.name, ())
        ):
            return
        after = View(self.new_index, self.new_header)
        for one in brought_out(self._before, directive):
            outer = one._replace(scope=directive.scope, line=directive.line, end=directive.line)
            if not after.namesakes(outer) and (found := after.namesakes(one)):
                fit = Fit.DOUBTFUL if self.is_internal("", one.name) else Fit.BROKEN
                yield Difference(outer, fit, new=found[0], removed=True)

    def _is_forward(self, old: Declaration) -> bool:
        """`struct Name;` for a class that another header defines, or that this library does not."""
        if old.kind not in (Kind.CLASS, Kind.ENUM) or "defined" in old.flags:
            return False
        sites = self.old_index.lookup(old.name, old.word, self.old_index.naming(old.word))
        return old.template is None or any("defined" in site.declaration.flags for site in sites)

    @cached_property
    def _before(self) -> View:
        return View(self.old_index, self.old_header)

    def _differences(self, old: Declaration, follow_renames: bool) -> Iterator[Difference]:
        namesakes = Namesakes(self._before, self.new_index, old, self._words)
        sites = self._rivals(namesakes)
        if sites is None:
            yield Difference(old, Fit.DOUBTFUL, removed=True)
            return
        if sites and (lacking := self._specialisation_without(old)):
            text = f"is missing from the specialisation {readable_name(lacking, self.new_index.names(sites[0].header))}"
            yield Difference(old, Fit.DOUBTFUL, text, sites[0])
        if old.kind is Kind.VARIABLE and sites and self._before.own_members(Site(self.old_header, old)):
            self._follow_fields(old, sites[0])
        if namesakes.has_it_unchanged(sites):
            return  # as most do, even in a header that changed
        if has_other_forms(old) and self.new_header:
            after, owner = View(self.new_index, self.new_header), self._classes.get(old.scope)
            others = [*sites, *other_forms(old, after, owner)]
            if is_rewritten(old, after, owner) or (
                others and namesakes.best(others)[0].fit <= Fit.COMPATIBLE
            ):
                return
        if not sites:
            if (removal := self._removal(old)) is None:
                return
            followed = follow_renames and self._is_same_thing(old, removal.new)
            if not followed:
                yield removal
            if removal.new is None or not (followed or removal.new.declaration.name == old.name):
                return
            header, found = removal.new
            if (
                not followed
                and header in self.old_index.outlines
                and old.name in self.old_index.names(header)
            ):
                return  # a namesake that was there before, as for another platform, is no later form of it
            if found.name != old.name:
                self.renames[old.name], self._words[old.word] = found.name, found.word
            sites = [Site(header, one) for one in self.new_index.names(header)[found.name]]
        change, site = namesakes.best(definitions(sites))
        if change.fit <= Fit.COMPATIBLE and (target := self._forwarded(old, site)):
            change, site = compare(old, target.declaration, namesakes.sides(target)), target
        elif old.kind in (Kind.CLASS, Kind.ENUM, Kind.ALIAS):
            after = self._after(site)
            lost = made_opaque(old, after, site), c_spelling_lost(self._before, old, after)
            change = worst((change, *filter(None, lost)))
            for member in members_lost(self._before, old, after, site):
                yield Difference(member, Fit.BROKEN, removed=True)
        if old.kind is site.declaration.kind is Kind.CLASS and "defined" in old.flags:
            yield from self._class_differences(old, site, namesakes, change)
            return
        if change.fit > Fit.COMPATIBLE and not self._is_made_by_the_compiler(old, change):
            yield Difference(old, change.fit, change.text, site, aspect=change.aspect)
        if old.kind is site.declaration.kind is Kind.ENUM and "scoped" in old.flags:
            self._classes[old.name] = site

    def _follow_fields(self, old: Declaration, site: Site) -> None:
        """Those of an unnamed struct or union, which may have been given a name."""
        view, new = self._after(site), site.declaration
        type_ = read(new.type, TypeContext(view, new.scope), follow=True)
        if owner := site if view.own_members(site) else type_.declared:
            self._classes[old.name] = owner

    def _class_differences(
        self, old: Declaration, site: Site, namesakes: Namesakes, change: Change
    ) -> Iterator[Difference]:
        was, now = Class(self._before, Site(self.old_header, old)), Class(self._after(site), site)
        if specialised := self._new_specialisations(was, now):
            self._specialised[old.name] = specialised
            as_if_defined = site.declaration._replace(flags=(*site.declaration.flags, "defined"))
            change = compare(old, as_if_defined, namesakes.sides(site))
        elif "defined" in site.declaration.flags:
            bases = base_changes(was, now, self._words, self._is_hidden)
            change = worst(
                (change, *bases, *ability_changes(was, now), *new_assertions(old, site.declaration))
            )
        if change.fit > Fit.COMPATIBLE:
            yield Difference(old, change.fit, change.text, site, aspect=change.aspect)
        if specialised or "defined" in site.declaration.flags:
            self._classes[old.name] = site
            for found in new_pure_virtuals(was, now, self._words):
                text = "is new and pure virtual, so subclasses must define it"
                member = found.declaration._replace(scope=old.name)
                yield Difference(member, Fit.BROKEN, text, found, aspect=Aspect.NEW_PURE)
            for member in self._inherited(was, now):
                yield from self._differences(member, follow_renames=False)

    def _after(self, site: Site) -> View:
        """A class's bases and specialisations may stand anywhere in what the user includes."""
        return View(
            self.new_index, self.new_header if self.new_header and site.header in self._reach else site.header
        )

    def _new_specialisations(self, was: Class, now: Class) -> list[Site]:
        """Those that took over from a template that is now empty, or only declared."""
        primary = now.site.declaration
        if primary.arguments is not None or now.members or primary.type or not (was.members or was.ancestors):
            return []
        known = {site.declaration.name for site in was.view.specialisations(was.site.declaration)}
        return [site for site in now.view.specialisations(primary) if site.declaration.name not in known]

    def _specialisation_without(self, member: Declaration) -> Declaration | None:
        """One of those that took over from its class. Which arguments lead there, only a compiler knows."""
        for site in () if is_constructor(member) else self._specialised.get(member.scope, ()):
            if self._after(site).members(member.word, site) == []:
                return site.declaration
        return None

    def _is_hidden(self, base: Base) -> bool:
        return any(self.is_internal(header, one.name) for header, one in base.sites[:1])

    def _inherited(self, was: Class, now: Class) -> Iterator[Declaration]:
        """The members of its bases that users reach through it alone, or that it may now hide. Each as its own."""
        old = was.site.declaration
        own = {one.word for one in was.members if one.kind is not Kind.USING}
        words = {one.word for one in now.members} - own
        words |= {
            old.word if inherits_constructors(one) else one.word
            for one in was.members
            if one.kind is Kind.USING
        }
        if not old.type or self.is_internal(self.old_header, old.name):
            return
        for base in filter(self._is_hidden, was.ancestors):
            if len(base.sites) == 1:  # of several, it cannot be told which one is meant
                words |= {
                    one.word for one in was.view.own_members(base.sites[0]) if not is_constructor(one)
                } - own
        for word in sorted(words):
            for _, member in was.view.members(word, was.site) or ():
                is_inherited = member.scope != old.name and "overlaid" not in member.flags
                if (
                    is_inherited
                    and "protected" not in member.flags
                    and is_interface(member)
                    and not is_copy_or_move(member)
                ):
                    # Of a nested type, only the name is the heir's. The rest is compared where it stands.
                    flags = set(member.flags) - (
                        {"defined"} if member.kind in (Kind.CLASS, Kind.ENUM) else set()
                    )
                    yield member._replace(
                        scope=old.name, word=word, line=old.line, end=old.line, flags=tuple(sorted(flags))
                    )

    def _rivals(self, namesakes: Namesakes) -> list[Site] | None:
        """As `_namesakes`, but where a name has very many overloads, only those that bear on this one."""
        old = namesakes.old
        if (
            old.kind is not Kind.FUNCTION
            or len(self.old_index.names(self.old_header).get(old.name, ())) <= MANY
        ):
            return self._namesakes(old)
        key = old.name, "friend" in old.flags, (old.name, old.shape, old.reading) in self._written
        if key not in self._overloads:
            sites = self._namesakes(old)
            self._overloads[key] = None if sites is None else OverloadSet(namesakes, sites)
        overloads = self._overloads[key]
        return overloads.rivals(namesakes) if overloads else None

    @cached_property
    def _written(self) -> set[tuple[object, ...]]:
        """For what the new header has word for word, `View.namesakes` looks no further."""
        declared = self.new_index.declarations(self.new_header) if self.new_header else ()
        return {(one.name, one.shape, one.reading) for one in declared}

    def _namesakes(self, old: Declaration) -> list[Site] | None:
        """None if there are none, and a base that might have one could not be found."""
        if owner := self._classes.get(old.scope):
            view, found = self._after(owner), []
            for site in self._specialised.get(old.scope, [owner]):
                own = site.declaration.word if is_constructor(old) else old.name[len(old.scope) + 2 :]
                members = view.members(own, site)
                if members is None and not self._had_the_same_bases(old, owner):
                    return None
                found += members or []
            return found
        if self.new_header is None:
            return []
        after = View(self.new_index, self.new_header)
        found = after.namesakes(old) or (
            respelled(old, self._before, after) if old.arguments is not None else []
        )
        if old.kind is Kind.FUNCTION and self._shares_name_with_a_tag(old):
            return [site for site in found if site.declaration.kind is not Kind.CLASS]
        if found or self.new_index.header(self.old_header) != self.new_header:
            return found
        return self.new_index.lookup(old.name, old.word, self._reach_of_users)

    @cached_property
    def _reach_of_users(self) -> set[str]:
        return reach_of_users(self._before, View(self.new_index, self.new_header or ""), self.is_internal)

    def _shares_name_with_a_tag(self, old: Declaration) -> bool:
        """As `stat()` does with `struct stat`."""
        return any(one.kind is Kind.CLASS for one in self.old_index.names(self.old_header).get(old.name, ()))

    def _had_the_same_bases(self, old: Declaration, owner: Site) -> bool:
        """Then a base outside the package is no more likely to supply the member than it was."""
        before = self._before.ancestors(
            Site(self.old_header, self.old_index.names(self.old_header)[old.scope][-1])
        )
        after = self._after(owner).ancestors(owner)
        was, now = ({base.word for base in side if not base.sites} for side in (before, after))
        if not now <= was or "override" in old.flags:
            return False
        return all(base.is_standard or base.sites for base in after) or not self.new_index.mentioning(
            old.word
        )

    def _is_made_by_the_compiler(self, old: Declaration, change: Change) -> bool:
        """Whether the class can still be made or copied is told of the class."""
        if not (special := _special(old)) or change.aspect is Aspect.DELETED:
            return False
        return special not in (_special(one) for _, one in self._namesakes(old) or ())

    def _forwarded(self, old: Declaration, site: Site) -> Site | None:
        """An alias in the place of a class is only as good as the class that it leads to."""
        alias = site.declaration
        if old.kind is not Kind.CLASS or "defined" not in old.flags or old.is_member:
            return None
        if alias.kind not in (Kind.ALIAS, Kind.USING):
            return None
        target = View(self.new_index, site.header).forwarded(alias)
        if target and alias.kind is Kind.ALIAS and not any(p.is_pack for p in alias.template or ()):
            # Callers see the alias's own parameters and defaults; their meaning is the class's.
            pairs = zip(alias.template or (), target.declaration.template or (), strict=False)
            template = alias.template and tuple(own._replace(name=theirs.name) for own, theirs in pairs)
            return Site(target.header, target.declaration._replace(template=template))
        return target

    def _is_same_thing(self, old: Declaration, renamed: Site | None) -> bool:
        """A class or a function is compared by its interface. An alias has only what it stands for."""
        if renamed is None or old.is_member or renamed.header not in self._reach:
            return False
        if old.kind in (Kind.CLASS, Kind.FUNCTION, Kind.ENUM):
            return True
        return stands_for_the_same(old, renamed.declaration, self._words)

    @property
    def _reach(self) -> set[str]:
        return self.new_index.closure(self.new_header) if self.new_header else set()

    def _removal(self, old: Declaration) -> Difference | None:
        index = self.new_index
        if owner := self._classes.get(old.scope):
            if (
                _special(old)
                or old.kind is Kind.USING
                or old.word.startswith(("operator new", "operator delete"))
            ):
                return None
            if "friend" in old.flags and "defined" not in old.flags:
                return None  # it only gave access to a function that is declared elsewhere
            unsure = old.arguments is not None or self._hides(owner.header, old) or "override" in old.flags
            unsure |= _converts(old) and any(map(_converts, self._after(owner).own_members(owner)))
            unsure |= c_still_finds(self._before, old, self._after(owner))
            stand_in = self._renamed(old, owner.header, owner.declaration.name)
            return Difference(old, Fit.DOUBTFUL if unsure else Fit.BROKEN, new=stand_in, removed=True)
        if old.arguments is not None:
            fit = fit_without(old, self._before, View(index, self.new_header)) if self.new_header else None
            return None if fit is None else Difference(old, fit, removed=True)
        if self._is_unusable:
            return Difference(old, Fit.DOUBTFUL, removed=True)
        if old.kind is Kind.ENUMERATOR and not self._enum_survives(old):
            return None
        if is_everywhere(old, self.old_index):
            return None if index.lookup(old.name, old.word) else Difference(old, Fit.DOUBTFUL, removed=True)
        if old.word.startswith("operator"):  # its namesakes elsewhere are for other types
            # A class that gave way to another package's has that package's operators.
            classes = [one for _, one in operands(old, self._before)]
            found = [site for one in classes for site in index.lookup(one.name, one.word, self._reach)]
            is_sure = not classes or any(site.declaration.kind in (Kind.CLASS, Kind.ENUM) for site in found)
            return Difference(old, Fit.BROKEN if is_sure else Fit.DOUBTFUL, removed=True)
        is_macro = old.kind is Kind.MACRO
        elsewhere = [
            s
            for s in index.lookup(old.name, old.word)
            if (s.declaration.kind is Kind.MACRO) == is_macro
            and not (old.kind is Kind.FUNCTION and s.declaration.kind is Kind.CLASS)
        ]
        stand_in = max(elsewhere, key=lambda site: "defined" in site.declaration.flags, default=None)
        unsure = old.kind is Kind.USING and not is_export(old, self._before)
        unsure |= any(self._hides(header, old) for header in self._may_hide(old))
        if not stand_in and self.new_header:
            stand_in = self._renamed(old, self.new_header, None)
        return Difference(old, Fit.DOUBTFUL if unsure else Fit.BROKEN, new=stand_in, removed=True)

    @property
    def _is_unusable(self) -> bool:
        """A header for another platform stops with #error, and no other includes it."""
        index, header = self.old_index, self.old_header
        return (
            bool(index.branches.reading(header, index.branches.first).error) and not index.includers[header]
        )

    def _enum_survives(self, old: Declaration) -> bool:
        scoped = old.scope.rpartition("::")[2] == old.shape
        name = old.scope if scoped else f"{old.scope}::{old.shape}".lstrip(":")
        sites = self.new_index.lookup(name, old.shape, self._reach) if old.shape else []
        kinds = (Kind.ENUM,) if scoped else (Kind.ENUM, Kind.ALIAS)
        return not old.shape or any(site.declaration.kind in kinds for site in sites)

    def _may_hide(self, old: Declaration) -> set[str]:
        """The headers in reach that are worth asking `_hides` about."""
        index = self.new_index
        if old.word not in self.old_index.outlines[self.old_header].words:
            return self._reach
        wordless = index.once("wordless", lambda: {h for h, one in index.outlines.items() if not one.words})
        return self._reach.intersection(index.mentioning(old.word)) | self._reach & wordless

    def _hides(self, header: str, old: Declaration) -> bool:
        """Whether the name may stand in a part of the header that could not be read."""
        was, now = self.old_index.outlines, self.new_index.outlines
        words = now[header].words
        pasted = old.word not in was[self.old_header].words
        # Any header may hold a name that a macro writes. One that did not change is not read for that alone.
        may_paste = pasted and (header not in was or header in self.new_index.parsed)
        return (old.word in words or not words or may_paste) and bool(self.new_index.parsed[header].problems)

    def _renamed(self, old: Declaration, header: str, scope: str | None) -> Site | None:
        if header not in self._searches:
            self._searches[header] = Renames(self.old_index, self.old_header, self.new_index, header)
        found = self._searches[header].find(old, scope, self._words)
        return found and Site(header, found)


def _converts(member: Declaration) -> bool:
    """Another conversion to a number may serve in the place of one."""
    return member.word.startswith("operator ") and bool(read(member.word[9:], TypeContext()).number)


def _special(member: Declaration) -> str:
    """Which of the functions that the compiler can make it is, if any."""
    if is_copy_or_move(member):
        return "move" if (member.parameters or ())[0].type.endswith("&&") else "copy"
    return "default" if is_constructor(member) and not member.parameters else ""
