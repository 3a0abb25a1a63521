"""What became of each declaration of an old header, for code that now includes a given new one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from hipship.cxx.compare.compatibility import Aspect, Change, Sides, base_words, compare
from hipship.cxx.compare.lookup import (
    View,
    definitions,
    is_constructor,
    is_everywhere,
    is_interface,
    owner_word,
)
from hipship.cxx.compare.renames import Renames, stands_for_the_same
from hipship.cxx.compare.types import Fit, TypeContext
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.spelling import format_tokens, shorten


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


@dataclass
class HeaderDiff:
    old_index: HeaderIndex
    new_index: HeaderIndex
    old_header: str
    new_header: str | None  # None if nothing takes its place
    renames: dict[str, str] = field(default_factory=dict)  # those that were followed
    _words: dict[str, str] = field(default_factory=dict)  # the same, unqualified
    # Old qualified names of classes and scoped enums, each with the new one in which to look for its members.
    _classes: dict[str, Site] = field(default_factory=dict)
    _searches: dict[str, Renames] = field(default_factory=dict)  # by new header

    def differences(self, follow_renames: bool = False) -> Iterator[Difference]:
        """With `follow_renames`, what was renamed is compared under its new name, as if an alias led there."""
        if follow_renames:  # a first pass finds them, since a declaration may name one that comes later
            list(self._all(follow_renames))
        return self._all(follow_renames)

    def _all(self, follow_renames: bool) -> Iterator[Difference]:
        for name, overloads in self.old_index.names(self.old_header).items():
            sites = definitions([Site(self.old_header, one) for one in overloads])
            for _, old in sites[:1] if sites[0].declaration.kind in (Kind.CLASS, Kind.ENUM) else sites:
                if old.name != name or not is_interface(old) or self._is_forward(old):
                    continue
                if old.is_member and old.scope not in self._classes:
                    continue  # what became of its class says all
                yield from self._differences(old, follow_renames)

    def _is_forward(self, old: Declaration) -> bool:
        """`struct Name;` for a class that another header defines, or that this library does not."""
        if old.kind not in (Kind.CLASS, Kind.ENUM) or "defined" in old.flags:
            return False
        others = [h for h, outline in self.old_index.outlines.items() if old.word in outline.classes]
        sites = self.old_index.lookup(old.name, old.word, others)
        return old.template is None or any("defined" in site.declaration.flags for site in sites)

    def _differences(self, old: Declaration, follow_renames: bool) -> Iterator[Difference]:
        sites = self._namesakes(old)
        if sites is None:
            yield Difference(old, Fit.DOUBTFUL, removed=True)
            return
        if old.kind not in (Kind.CLASS, Kind.ENUM) and any(old.reads_as(site.declaration) for site in sites):
            return  # as most do, even in a header that changed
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
        change, site = self._best(old, definitions(sites))
        if change.fit <= Fit.COMPATIBLE and (target := self._forwarded(old, site)):
            change, site = compare(old, target.declaration, self._sides(old, target)), target
        if change.fit > Fit.COMPATIBLE:
            yield Difference(old, self._softened(old, change), change.text, site, aspect=change.aspect)
        new = site.declaration
        if old.kind is new.kind and "defined" in new.flags:
            if old.kind is Kind.CLASS or (old.kind is Kind.ENUM and "scoped" in old.flags):
                self._classes[old.name] = site
            if old.kind is Kind.CLASS:
                yield from self._new_pure_virtuals(old, site)
                yield from self._lost_default_constructor(old, site)

    def _namesakes(self, old: Declaration) -> list[Site] | None:
        """None if there are none, and a base that might have one could not be found."""
        if owner := self._classes.get(old.scope):
            own = owner.declaration.word if is_constructor(old) else old.name[len(old.scope) + 2 :]
            found = View(self.new_index, owner.header).members(own, owner.declaration)
            return [] if found is None and self._had_the_same_bases(old, owner) else found
        return View(self.new_index, self.new_header).namesakes(old) if self.new_header else []

    def _had_the_same_bases(self, old: Declaration, owner: Site) -> bool:
        """Then a base outside the package is no more likely to supply the member than it was."""
        before = self.old_index.names(self.old_header)[old.scope][-1]
        return base_words(before) == base_words(owner.declaration) and not self.new_index.mentioning(old.word)

    def _best(self, old: Declaration, sites: list[Site]) -> tuple[Change, Site]:
        """Of overloads, the one that serves the old callers best."""
        changes = [(self._compare(old, site), site) for site in sites]
        change, site = min(changes, key=lambda pair: (pair[0].fit, -_likeness(old, pair[1].declaration)))
        if change.fit is Fit.BROKEN and old.kind is Kind.FUNCTION:
            before = [one.parameters for one in self.old_index.names(self.old_header)[old.name]]
            if site.declaration.parameters != old.parameters and site.declaration.parameters in before:
                types = ", ".join(format_tokens(parameter.type) for parameter in old.parameters or ())
                change = Change(change.fit, f"lost its overload ({shorten(types)})")
        return change, site

    def _compare(self, old: Declaration, site: Site) -> Change:
        new = site.declaration
        spaces = {"host", "device"}
        lost_space = not spaces.intersection(old.flags) <= spaces.intersection(new.flags)
        if lost_space and View(self.new_index, site.header).has_conditional_attributes():
            new = new._replace(flags=(*new.flags, *spaces))
        return compare(old, new, self._sides(old, site))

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

    def _softened(self, old: Declaration, change: Change) -> Fit:
        """Another overload may be inherited, a hidden friend, or made by the compiler."""
        inherits = is_constructor(old) and self._inherits_constructors(self._classes[old.scope])
        implicit = _is_implicit(old) and change.aspect is not Aspect.DELETED
        if inherits or (old.word.startswith("operator") and not old.is_member) or implicit:
            return min(change.fit, Fit.DOUBTFUL)
        return change.fit

    def _inherits_constructors(self, owner: Site) -> bool:
        members = self.new_index.declarations(owner.header)
        return any(one.kind is Kind.USING and one.scope == owner.declaration.name for one in members)

    def _removal(self, old: Declaration) -> Difference | None:
        index = self.new_index
        if owner := self._classes.get(old.scope):
            if _is_implicit(old) or (is_constructor(old) and not old.parameters) or old.kind is Kind.USING:
                return None
            if old.arguments is not None:
                return Difference(old, Fit.DOUBTFUL, removed=True)
            unsure = is_constructor(old) or self._hides(owner.header, old) or "override" in old.flags
            stand_in = self._renamed(old, owner.header, owner.declaration.name)
            return Difference(old, Fit.DOUBTFUL if unsure else Fit.BROKEN, new=stand_in, removed=True)
        if old.arguments is not None:  # the primary template may serve in its place
            exists = self.new_header and index.lookup(old.name.partition("<")[0], old.word, self._reach)
            return Difference(old, Fit.DOUBTFUL, removed=True) if exists else None
        if old.kind is Kind.ENUMERATOR and not self._enum_survives(old):
            return None
        if is_everywhere(old, self.old_index):
            return None if index.lookup(old.name, old.word) else Difference(old, Fit.DOUBTFUL, removed=True)
        if old.word.startswith("operator"):  # its namesakes elsewhere are for other types
            return Difference(old, Fit.DOUBTFUL, removed=True)
        is_macro = old.kind is Kind.MACRO
        elsewhere = [
            s for s in index.lookup(old.name, old.word) if (s.declaration.kind is Kind.MACRO) == is_macro
        ]
        stand_in = max(elsewhere, key=lambda site: "defined" in site.declaration.flags, default=None)
        unsure = old.kind is Kind.USING or any(self._hides(header, old) for header in self._reach)
        if not stand_in and self.new_header:
            stand_in = self._renamed(old, self.new_header, None)
        return Difference(old, Fit.DOUBTFUL if unsure else Fit.BROKEN, new=stand_in, removed=True)

    def _enum_survives(self, old: Declaration) -> bool:
        scoped = old.scope.rpartition("::")[2] == old.shape
        name = old.scope if scoped else f"{old.scope}::{old.shape}".lstrip(":")
        sites = self.new_index.lookup(name, old.shape, self._reach) if old.shape else []
        return not old.shape or any(site.declaration.kind is Kind.ENUM for site in sites)

    def _hides(self, header: str, old: Declaration) -> bool:
        """Whether the name may stand in a part of the header that could not be read."""
        parsed = self.new_index.parsed.get(header)
        if not (parsed and parsed.problems):
            return False
        words = self.new_index.outlines[header].words
        pasted = old.word not in self.old_index.outlines[self.old_header].words
        return old.word in words or not words or pasted

    def _renamed(self, old: Declaration, header: str, scope: str | None) -> Site | None:
        if header not in self._searches:
            self._searches[header] = Renames(self.old_index, self.old_header, self.new_index, header)
        found = self._searches[header].find(old, scope, self._words)
        return found and Site(header, found)

    def _new_pure_virtuals(self, old: Declaration, site: Site) -> Iterator[Difference]:
        was, now = View(self.old_index, self.old_header), View(self.new_index, site.header)
        gained = [word for word in base_words(site.declaration) if word not in base_words(old)]
        bases = [base for word in gained for base in self.new_index.classes_named(word, site.header)]
        for header, owner in (site, *bases):
            for member in self.new_index.declarations(header):
                if "pure" not in member.flags or member.scope != owner.name:
                    continue
                found = Site(header, member)
                before = was.members(member.word, old) or []
                after = now.members(member.word, site.declaration) or []
                # With no more overloads than before, it is an old function that changed, and is told as that.
                is_new = found in after and len(after) > len(before)
                if is_new and all(self._compare(one, found).fit > Fit.SAME for _, one in before):
                    text = "is new and pure virtual, so subclasses must define it"
                    yield Difference(
                        member._replace(scope=old.name), Fit.BROKEN, text, found, aspect=Aspect.NEW_PURE
                    )

    def _lost_default_constructor(self, old: Declaration, site: Site) -> Iterator[Difference]:
        """The compiler makes one only for a class that declares no other."""
        new = site.declaration
        constructors = self.new_index.names(site.header).get(f"{new.name}::{new.word}", ())
        if not constructors or f"{old.name}::{old.word}" in self.old_index.names(self.old_header):
            return
        usable = [one for one in constructors if is_interface(one) or "protected" in one.flags]
        if not any(all(parameter.is_optional for parameter in one.parameters or ()) for one in usable):
            fit = Fit.DOUBTFUL if self._inherits_constructors(site) else Fit.BROKEN
            yield Difference(old, fit, "can no longer be constructed without arguments", site)

    def _sides(self, old: Declaration, site: Site) -> Sides:
        before = _enclosing_parameters(self.old_index, self.old_header, old)
        after = _enclosing_parameters(self.new_index, site.header, site.declaration)
        was = partial(View(self.old_index, self.old_header).type_named, old.scope)
        now = partial(View(self.new_index, site.header).type_named, site.declaration.scope)
        is_used = partial(self._is_used, old)
        return Sides(TypeContext(before - after, was, self._words), TypeContext(after - before, now), is_used)

    def _is_used(self, old: Declaration, parameter: str) -> bool:
        """Whether a template does more with a parameter than to declare it."""
        blob = self.old_index.inventory.headers[self.old_header].blob
        later = [one.line for one in self.old_index.declarations(self.old_header) if not one.is_member]
        end = min((line for line in later if line > old.line), default=None)
        lines = without_comments(blob.read() if blob else b"").split("\n")[old.line : end]
        return len(re.findall(rf"\b{re.escape(parameter)}\b", " ".join(lines))) > 1


def _is_implicit(old: Declaration) -> bool:
    """A copy or move constructor or assignment."""
    if not old.is_member or len(parameters := old.parameters or ()) != 1:
        return False
    owner = owner_word(old)
    return old.word in (owner, "operator=") and owner in parameters[0].type.split()


def _likeness(old: Declaration, new: Declaration) -> int:
    """Of overloads that all fail, the one to show."""
    names = [{p.name for p in (*(one.parameters or ()), *(one.template or ()))} for one in (old, new)]
    return 2 * len(names[0] & names[1]) - len(names[1])


def _enclosing_parameters(index: HeaderIndex, header: str, member: Declaration) -> set[str]:
    parameters: set[str] = set()
    names = index.names(header)
    while member.is_member and member.scope in names:
        member = names[member.scope][-1]
        parameters.update(parameter.name for parameter in member.template or ())
    return parameters
