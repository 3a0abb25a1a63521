"""Functions that are found through their arguments: an operator may be a member, a friend or free."""

import re
from collections.abc import Iterator

from hipship.cxx.compare.lookup import View
from hipship.cxx.compare.types import TypeContext, read
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.index import HeaderIndex, Site

_ONLY_MEMBERS = ("operator=", "operator()", "operator[]", "operator->")
_ORDERING = ("operator<", "operator>", "operator<=", "operator>=")


def is_symbol(function: Declaration) -> bool:
    word = function.word
    return (
        word.startswith("operator")
        and not word[8:].lstrip().isidentifier()
        and " " not in word
        and word not in _ONLY_MEMBERS
    )


def has_other_forms(declaration: Declaration) -> bool:
    return declaration.kind is Kind.FUNCTION and (is_symbol(declaration) or "friend" in declaration.flags)


def other_forms(old: Declaration, view: View, owner: Site | None) -> Iterator[Site]:
    """The functions of its name that its calls may now find, beside those that stand where it stood."""
    classes = [owner] if owner else list(operands(old, view))
    for site in [] if owner else classes:
        yield from view.members(old.word, site) or ()
    if owner:
        namespace = enclosing(view.index, *owner)[-1].scope
        for scope in dict.fromkeys((namespace, "")):
            yield from view.index.lookup(f"{scope}::{old.word}".lstrip(":"), old.word, view.reach)


def is_rewritten(old: Declaration, view: View, owner: Site | None) -> bool:
    """Whether its class now has `<=>`, from which the compiler makes it."""
    found = [
        one
        for site in ([owner] if owner else operands(old, view))
        for one in view.members("operator<=>", site) or ()
    ]
    is_defaulted = any("defaulted" in one.declaration.flags for one in found)
    return bool(found) and (
        old.word in (*_ORDERING, "operator!=") or (old.word == "operator==" and is_defaulted)
    )


def operands(function: Declaration, view: View) -> Iterator[Site]:
    context = TypeContext(view, function.scope, [one.name for one in function.template or ()])
    for parameter in function.parameters or ():
        if found := read(parameter.type, context, follow=True).declared:
            yield found


def enclosing(index: HeaderIndex, header: str, declaration: Declaration) -> list[Declaration]:
    """The declaration and its classes, the innermost first."""
    if not declaration.is_member:
        return [declaration]

    def classes() -> list[Declaration]:
        owners = [one for one in index.names(header).get(declaration.scope, ()) if one.kind is Kind.CLASS]
        return (
            enclosing(index, header, max(reversed(owners), key=lambda one: "defined" in one.flags))
            if owners
            else []
        )

    return [declaration, *index.once((enclosing, header, declaration.scope), classes)]


def own_type(owner: Declaration) -> tuple[str, ...]:
    """`Box < T >`."""
    if not owner.template or owner.arguments is not None:
        return (owner.word,)
    listed = " , ".join(one.name + " ..." * one.is_pack for one in owner.template)
    return (owner.word, "<", *listed.split(), ">")


def as_free(function: Declaration, owner: Declaration | None) -> Declaration:
    """With its object as its first parameter, and its class's template parameters as its own."""
    if owner is None or not function.is_member:
        return function
    parameters = function.parameters or ()
    if "friend" not in function.flags:
        # A member that changes its object can be called on a temporary too, but rarely is.
        object_ = f"{owner.word} const &" if "const" in function.flags else f"{owner.word} &"
        parameters = (Parameter(object_, ""), *parameters)
    named = re.compile(rf"\b{re.escape(owner.word)}\b(?! <)")
    parameters = tuple(
        one._replace(type=named.sub(" ".join(own_type(owner)), one.type)) for one in parameters
    )
    template = (*(owner.template or ()), *(function.template or ()))
    flags = tuple(
        flag for flag in function.flags if flag not in ("member", "friend", "const", "lvalue", "rvalue")
    )
    return function._replace(parameters=parameters, template=template or None, flags=flags)
