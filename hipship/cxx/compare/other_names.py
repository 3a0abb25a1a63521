"""What code reached through a typedef, an alias, a tag or a `using`, and now does not."""

from collections.abc import Iterator

from hipship.cxx.compare.c_headers import CHeaders
from hipship.cxx.compare.compatibility import Change
from hipship.cxx.compare.inclusion import consumer
from hipship.cxx.compare.lookup import View, is_constructor, is_interface
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site

_TAGGED = (Kind.CLASS, Kind.ENUM)


def type_of(view: View, site: Site) -> Site | None:
    """The class or enum that a declaration is, or is an alias of."""
    one = site.declaration
    return (
        site
        if one.kind in _TAGGED
        else view.class_named(one.scope, one.word)
        if one.kind is Kind.ALIAS
        else None
    )


def members_lost(before: View, old: Declaration, after: View, new: Site) -> Iterator[Declaration]:
    """Where a name became or stays an alias, or is another kind of type, the members that it lost. Each as its own."""
    if old.is_member if old.kind is Kind.ALIAS else old.kind is new.declaration.kind:
        return
    was, now = type_of(before, Site(before.header, old)), type_of(after, new)
    if not (was and now) or (old.kind is Kind.ALIAS and was.declaration.name == now.declaration.name):
        return
    forms = [
        one for one in (now, *after.specialisations(now.declaration)) if "defined" in one.declaration.flags
    ]
    for member in before.own_members(was) if forms and not after.index.parsed[now.header].problems else ():
        is_named = member.word.isidentifier() and member.arguments is None and not is_constructor(member)
        is_offered = is_interface(member) and {"protected", "friend"}.isdisjoint(member.flags)
        if is_named and is_offered and all(after.members(member.word, one) == [] for one in forms):
            yield (
                member
                if was.declaration is old
                else member._replace(scope=old.name, line=old.line, end=old.line)
            )


def made_opaque(old: Declaration, after: View, new: Site) -> Change | None:
    """`typedef struct handle handle_t;` in the place of a definition."""
    key, _, tag = new.declaration.type.partition(" ")
    if old.kind is not Kind.CLASS or "defined" not in old.flags or new.declaration.kind is not Kind.ALIAS:
        return None
    if (
        key not in ("struct", "union")
        or not tag.isidentifier()
        or any(after.index.classes_named(tag, after.header))
    ):
        return None
    # A tag with a name of its own may be another package's, as `timeval` is.
    is_own = old.word.removesuffix("_t").lower() in tag.lower()
    return Change(Fit.BROKEN if is_own else Fit.DOUBTFUL, "is now only declared, with no definition")


def c_spelling_lost(before: View, old: Declaration, after: View) -> Change | None:
    """In C, `struct point` and `point` are two names, and each must be declared."""
    if old.kind not in _TAGGED or old.scope or old.template is not None or not before.header.endswith(".h"):
        return None
    lost = _c_spellings(before, old.word) - (kept := _c_spellings(after, old.word))
    if not (lost and kept and CHeaders(before.index).may_be_c(before.header)):
        return None
    key = "enum" if old.kind is Kind.ENUM else "union" if "union" in old.flags else "struct"
    if "tag" in lost:
        return Change(Fit.BROKEN, f"lost its tag, so C code can no longer write {key} {old.word}")
    return Change(Fit.BROKEN, f"lost its typedef, so C code must write {key} {old.word}")


def c_still_finds(before: View, member: Declaration, after: View) -> bool:
    """By a macro, as `st_mtime` is found, or because C has no nested types and their enumerators are global."""
    if member.kind is Kind.VARIABLE:
        return bool(after.macros_named(member.word))
    is_global = member.kind in (*_TAGGED, Kind.ENUMERATOR) and CHeaders(before.index).may_be_c(before.header)
    return is_global and bool(after.index.lookup(member.word, member.word, after.reach))


def _c_spellings(view: View, word: str) -> set[str]:
    index = view.index.seen_by(consumer(view.index, in_c=True))
    found = [one for _, one in index.lookup(word, word, index.closure(view.header))]
    if any(one.kind is Kind.MACRO for one in found):
        return {"tag", "typedef"}
    return {
        "typedef" if one.kind is Kind.ALIAS or "untagged" in one.flags else "tag"
        for one in found
        if one.kind in (Kind.ALIAS, *_TAGGED)
    }


def is_export(using: Declaration, view: View) -> bool:
    """Whether `using other::name` offers one of the library's names where it could not be seen otherwise."""
    path = using.type.removeprefix("::").rpartition("::")[0]
    if not using.scope or not path or f"::{path}::" in f"::{using.scope}::":
        return False
    return (
        any(path.rpartition("::")[2] in view.index.outlines[one].namespaces for one in view.reach)
        and path != "std"
    )


def brought_out(view: View, directive: Declaration) -> Iterator[Declaration]:
    """What `using namespace inner` offers in the namespace around `inner`, by the names that it has there."""
    path = directive.type.removeprefix("::").removeprefix(f"{directive.scope}::")
    headers = view.reach.intersection(view.index.mentioning(path.rpartition("::")[2]))
    for header in sorted(headers) if directive.scope else ():
        for one in view.index.members(header).get(f"{directive.scope}::{path}", ()):
            if is_interface(one) and one.arguments is None and not one.word.startswith("operator"):
                yield one
