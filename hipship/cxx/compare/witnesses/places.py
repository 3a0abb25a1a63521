"""Where a declaration is used from: its namespace, and an instance of each template around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hipship.cxx.compare.witnesses.arguments import STYLES, Arguments, bind, carried_over, expand, spelled
from hipship.cxx.compare.witnesses.borrowing import borrowed
from hipship.cxx.compare.witnesses.instances import Instances
from hipship.cxx.compare.witnesses.scopes import Scopes, in_scoped_enum
from hipship.cxx.compare.witnesses.use import Context, Use
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.spelling import format_tokens

_REAL_INSTANCES = 2  # of those that need no other header, and again of those that do


@dataclass(frozen=True)
class Place:
    context: Context
    owner: str = ""  # its class, as written in the context
    meanings: Mapping[str, str] = field(default_factory=dict)  # of template parameters and members
    lines: tuple[str, ...] = ()  # what the declaration's own template arguments need
    arguments: str = ""
    is_real: bool = True
    is_plausible: bool = True

    def spell(self, tokens: str) -> str:
        return format_tokens(expand(tokens, self.meanings))

    def name(self, word: str) -> str:
        """Qualified, so that no namesake in an outer namespace answers for it."""
        return f"{self.owner or self.context.namespace}::{word}"

    def use(
        self,
        what: str,
        *code: str,
        needs: Sequence[str] = (),
        is_ordinary: bool = True,
        is_essential: bool = False,
        instantiates: bool = False,
        needs_a_body: bool = False,
    ) -> Use:
        """With `instantiates`, the old release accepts it only if a template's body takes the arguments."""
        if self.owner and not self.context.before:
            needs = [f'static_assert(sizeof({self.owner}) > 0, "");', *needs]
        return Use(
            "\n".join([*self.lines, *code]),
            what,
            self.context,
            "\n".join([*self.lines, *needs]) if needs else "",
            is_ordinary,
            is_essential,
            self.is_real or (self.is_plausible and instantiates),
            needs_a_body,
            self.arguments,
        )

    def given(self, arguments: Arguments) -> "Place":
        """Inside a template with these arguments."""
        includes = tuple(dict.fromkeys((*self.context.includes, *arguments.includes)))
        return Place(
            replace(self.context, includes=includes),
            self.owner,
            {**self.meanings, **arguments.values},
            (*self.lines, *arguments.lines),
            " ".join([self.arguments, *arguments.values.values()]).strip(),
            self.is_real and arguments.is_real,
            self.is_plausible and arguments.is_plausible,
        )


def own_name(old: Declaration, arguments: Arguments) -> str:
    """Unqualified, in tokens, and with its template arguments."""
    if old.arguments is not None:
        positions = {f"${at}": value for at, value in enumerate(arguments.values.values())}
        return f"{old.word} < {expand(' , '.join(old.arguments), {**arguments.values, **positions})} >"
    if old.template is None:
        return f"{old.shape} :: {old.word}" if in_scoped_enum(old) else old.word
    return f"{old.word} {spelled(old.template, arguments.values, arguments.given)}"


@dataclass(frozen=True)
class Places:
    """For the includer of one old header, who now includes a given new one."""

    old: Scopes
    new: Scopes
    instances: Instances
    borrows: bool = False  # from other templates' instances, where it can

    def around(self, old: Declaration) -> list[Place]:
        owners = self.old.owners(old)
        namespace = old.scope.rpartition("::")[0] if in_scoped_enum(old) else old.scope
        places = [Place(Context(owners[0].declaration.scope if owners else namespace))]
        for owner in owners:
            places = [
                self.inside(*pair, owner) for pair in self.instances_of(owner.declaration, places, "Some")
            ]
        return places

    def instances_of(
        self, old: Declaration, places: Sequence[Place], stem: str = "Witness"
    ) -> list[tuple[Place, Arguments]]:
        """Every place and every choice of arguments is in some pair. All pairs would be too many."""
        choices = [self._choices(old, place, stem) for place in places]
        return [
            (place, arguments)
            for number, (place, some) in enumerate(zip(places, choices, strict=True))
            for at, arguments in enumerate(some)
            if not (number and at) or at == number % len(some)
        ]

    def _choices(self, old: Declaration, place: Place, stem: str) -> list[Arguments]:
        if not old.template:
            return [Arguments({}, 0, is_real=True)]
        found = self.instances.of(old, self.old.header) if old.arguments is None else []
        if self.borrows and (lent := borrowed(self.instances, old, self.old.header)):
            found = [*lent, *found]
        near, far = ([one for one in found if bool(one.includes) is side] for side in (False, True))
        chosen = (*near[:_REAL_INSTANCES], *far[:_REAL_INSTANCES])
        choices = [
            *(
                replace(
                    bind(old.template, one.arguments, place.meanings, 0, stem, old), includes=one.includes
                )
                for one in chosen
            ),
            *(bind(old.template, (), place.meanings, style, stem, old) for style in range(STYLES)),
        ]
        return [one for at, one in enumerate(choices) if all(one.values != c.values for c in choices[:at])]

    def inside(self, place: Place, arguments: Arguments, owner: Site) -> Place:
        """Among the members of a class that lies at the place."""
        old, outer = owner.declaration, place.owner
        name = format_tokens(own_name(old, arguments))
        later = self._new_name(old, place, arguments)
        place = place.given(arguments)
        context, template = place.context, f"{outer} :: {old.word}" if outer else old.word
        if old.template is not None or later:
            alias = f"SomeInstance{len(context.before) or ''}" if context.before else "Instance"
            prefix = f"{outer}::" if outer else ""
            complete = f'static_assert(sizeof({alias}) > 0, "");'
            before, after = (
                (*setup, *place.lines, f"using {alias} = {prefix}{spelling}; {complete}")
                for setup, spelling in ((context.before, name), (context.after, later or name))
            )
            context, name = replace(context, before=before, after=after), alias
        elif outer:
            name = f"{outer}::{name}"
        else:
            name = place.name(name)
        members = {
            one.word: f"{name} :: {one.word}"
            for site in (*reversed(self.old.ancestors(owner)), owner)
            for one in self.old.members(site)
            if one.word.isidentifier() and one.word != site.declaration.word
        }
        meanings = {**place.meanings, **members, **arguments.values, old.word: name, f"{old.word}<": template}
        return replace(place, context=context, owner=name, meanings=meanings, lines=())

    def _new_name(self, old: Declaration, place: Place, arguments: Arguments) -> str:
        """Where the class takes other arguments now, its members are tried in the instance nearest the old one."""
        site = self.new.class_named(old.name)
        before, after = old.template or (), site and site.declaration.template
        if not site or not after or old.arguments is not None:
            return ""
        if old.template is None and all(one.is_optional for one in after):
            return f"{old.word}<>"
        if [one.type for one in before] == [one.type for one in after[: len(before)]] and all(
            one.is_optional for one in after[len(before) :]
        ):
            return ""
        moved = bind(after, carried_over(before, arguments.values, after), place.meanings, 0, "Some")
        return "" if moved.lines else format_tokens(own_name(site.declaration, moved))


def declare(type_: str, name: str) -> str:
    """A name of that type, even where the name would stand in the midst of it."""
    return f"__typeof__({type_}) {name}" if type_.endswith((")", "]")) else f"{type_} {name}"


def is_type(old: Declaration) -> bool:
    return old.kind in (Kind.CLASS, Kind.ALIAS, Kind.ENUM)
