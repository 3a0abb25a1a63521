"""Which old declarations an edit may have changed, whatever the static comparison made of it."""

from collections.abc import Iterator, Sequence

from hipship.cxx.compare.lookup import View, definitions, is_constructor, is_interface, owner_word
from hipship.cxx.compare.witnesses.scopes import Scopes, bases
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import Site


def edited(old: Scopes, new: Scopes) -> Iterator[Declaration]:
    """Those whose text differs, all overloads of a name of which any does, and the classes around them."""
    before, after = old.index.names(old.header), new.index.names(new.header)
    was, now = _lines(old), _lines(new)
    names = {
        name: before.get(name) or after[name]
        for name in {**before, **after}
        if _texts(before.get(name, ()), was) != _texts(after.get(name, ()), now)
    }
    classes = [owner.declaration for one, *_ in names.values() for owner in old.owners(one)]
    for name, (one, *_) in {**names, **{one.name: [one] for one in classes}}.items():
        if name in before:
            sites = [Site(old.header, each) for each in before[name]]
        elif one.kind is Kind.FUNCTION and one.is_member:  # it hides what the class inherited
            sites = _inherited(one, old)
        elif one.kind is Kind.FUNCTION:  # a new overload of what an included header declares
            sites = old.index.lookup(name, one.word, old.reach)
        else:
            continue
        for _, found in definitions(sites):
            is_forward = found.kind in (Kind.CLASS, Kind.ENUM) and "defined" not in found.flags
            if found.name == name and is_interface(found) and not is_forward:
                yield found


def heirs(member: Declaration, old: Scopes) -> Iterator[Site]:
    """The member, as it stands in each class that inherits it directly."""
    index, word = old.index, owner_word(member)
    for header in index.mentioning(word) if member.is_member and not is_constructor(member) else ():
        names = index.names(header) if old.header in index.closure(header) else {}
        for name, (*_, one) in names.items():
            is_heir = one.kind is Kind.CLASS and any(b.is_public and b.word == word for b in bases(one))
            if is_heir and f"{name}::{member.word}" not in names:
                yield Site(header, member._replace(scope=name))


def _inherited(member: Declaration, old: Scopes) -> list[Site]:
    owner = old.class_named(member.scope)
    found = owner and View(old.index, owner.header).members(member.word, owner)
    return [Site(header, one._replace(scope=member.scope)) for header, one in found or ()]


def _lines(scopes: Scopes) -> list[str]:
    """By number, with no comments and no spaces."""
    blob = scopes.index.inventory.headers[scopes.header].blob
    text = without_comments(blob.read() if blob else b"")
    return ["".join(line.removesuffix("\\").split()) for line in text.split("\n")]


def _texts(overloads: Sequence[Declaration], lines: Sequence[str]) -> list[tuple[Declaration, str]]:
    """As it was parsed and as it is written, since the parser does not keep every specifier."""
    return [
        (one._replace(line=0, end=0), "".join(lines[one.line : max(one.line, one.end) + 1]))
        for one in overloads
        if one.kind is not Kind.NAMESPACE
    ]
