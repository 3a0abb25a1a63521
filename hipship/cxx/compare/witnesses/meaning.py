"""What the compiler cannot see: code that still compiles may mean something else, or fail with other arguments."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hipship.cxx.compare.witnesses.scopes import Scopes
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.tokens import after_angles, split_commas


def is_reordered(old: Declaration, new: Declaration) -> bool:
    """Whether a parameter's name now stands at another place."""
    # Callers rarely spell out what a function deduces, and a call that does is among the uses.
    deduced = {word for parameter in old.parameters or () for word in parameter.type.split()}
    for before, after in ((old.parameters, new.parameters), (old.template, new.template)):
        places = {one.name: at for at, one in enumerate(after or ())}
        for at, one in enumerate(before or ()):
            if one.name and one.name not in deduced and places.get(one.name, at) != at:
                return True
    return False


def has_other_defaults(old: Declaration, new: Declaration) -> bool:
    pairs = (
        *zip(old.parameters or (), new.parameters or (), strict=False),
        *zip(old.template or (), new.template or (), strict=False),
    )
    return any(a.name and a.default and b.default and a.default != b.default for a, b in pairs)


def asks_more(old: Declaration, before: Sequence[Declaration], after: Sequence[Declaration]) -> bool:
    """Whether its overloads have a new constraint, wherever it is written, or are left with only others' ones."""
    was, now = ({text for one in side for text in _conditions(one)} for side in (before, after))
    alike = [one for one in after if len(one.parameters or ()) == len(old.parameters or ())] or after
    own = {*_conditions(old)}
    return not now <= was or (bool(alike) and not any(own.issuperset(_conditions(one)) for one in alike))


def _conditions(declaration: Declaration) -> Iterator[str]:
    positions = {one.name: f"${at}" for at, one in enumerate(declaration.template or ())}
    tokens = _tokens(declaration)
    found = [declaration.constraint.split()]
    for at, token in enumerate(tokens[:-1]):
        if "enable_if" in token and tokens[at + 1] == "<":
            end = after_angles(tokens, at + 1) or len(tokens)
            found += map(list, split_commas(tokens[at + 2 : end - 1])[:1])
    for condition in filter(None, found):
        yield " ".join(positions.get(token, token) for token in condition if token not in "()")


def _tokens(declaration: Declaration) -> list[str]:
    parameters = (*(declaration.template or ()), *(declaration.parameters or ()))
    texts = (declaration.type, declaration.value, *(f"{one.type} {one.default or ''}" for one in parameters))
    return " ".join(texts).split()


def speaks_for_all(
    old: Declaration, new: Declaration | None, accepted: Sequence[Use], before: Scopes, after: Scopes
) -> bool:
    """Whether the instances that were tried stand for every instance of the templates around the declaration."""
    owners = before.owners(old)
    templates = [one for one in (*(owner.declaration for owner in owners), old) if one.template]
    if not templates:
        return True
    are_several = len({use.arguments for use in accepted if use.arguments}) > 1
    if new is None:
        # The name still resolves. A specialisation or a dependent base may supply it for some arguments only.
        classes = [site.declaration for one in templates if (site := after.class_named(one.name))]
        return are_several or not any(
            after.is_specialised(one) or {p.name for p in one.template or ()} & {*one.type.split()}
            for one in classes
        )
    dependent = {parameter.name for one in (*templates, new) for parameter in one.template or ()}
    dependent.update(one.word for owner in owners for one in before.members(owner) if one.kind is Kind.ALIAS)
    was, now = Counter(_tokens(old)), Counter(_tokens(new))
    is_independent = dependent.isdisjoint((was - now) + (now - was)) and not dependent & {*old.value.split()}
    return is_independent or are_several
