"""The edit behind a difference, in terms that are equal wherever the same edit was made."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hipship.cxx.compare.compatibility import Aspect
from hipship.cxx.compare.interface import Difference
from hipship.cxx.compare.lookup import base_words, is_constructor
from hipship.cxx.compare.renames import words_of
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.spelling import format_tokens, shorten
from hipship.text import listed

_MACRO = re.compile(r"(?<=defined\()\w+|(?<=only if )\w+\b(?!\()")  # in the text of a condition that hides it


@dataclass(frozen=True)
class Edit:
    subject: str
    names: tuple[str, ...]  # what a changelog may call it
    text: str  # a sentence that the number of places completes: "The member was removed from"
    ending: str = ""  # what follows that number
    removes: bool = False  # the old names are gone
    adds: bool = False  # a changelog may tell it as an addition


def edits_of(header: str, difference: Difference) -> Iterator[Edit]:
    """The edits that would explain it, the likeliest first. `header` is the old one."""
    old, site = difference.old, difference.new
    if site and not difference.removed:
        if old.reads_as(site.declaration) and (
            macros := tuple(dict.fromkeys(_MACRO.findall(difference.text)))
        ):
            yield Edit(
                f"condition on {', '.join(macros)}", macros, "Each of", f" {difference.text}", adds=True
            )
        yield from _parameter_edits(old, site.declaration, difference.aspect)
        yield from _type_edits(old, site.declaration, difference.aspect)
    if old.is_member and not is_constructor(old):
        if difference.removed:
            yield Edit(f"*::{old.word}", (old.word,), "The member was removed from", removes=True)
        else:
            yield Edit(f"*::{old.word}", (old.word,), "The member changed in", f" ({difference.text})")
    if site and difference.removed:
        if site.declaration.word != old.word:
            yield _renaming(old.word, site.declaration.word)
        elif site.declaration.name == old.name:
            text = f"The move to {site.header}, which {header} does not include, takes away"
            yield Edit(f"declarations of {header}", (header,), text)


def _parameter_edits(old: Declaration, new: Declaration, aspect: Aspect) -> Iterator[Edit]:
    for noun, about, before, after in (
        ("parameter", Aspect.PARAMETER, old.parameters or (), new.parameters or ()),
        ("template parameter", Aspect.TEMPLATE_PARAMETER, old.template or (), new.template or ()),
    ):
        # A default spares the old callers, unless they gave no template arguments at all.
        while len(after) > len(before) and after[-1].is_optional and (before or old.kind is Kind.FUNCTION):
            after = after[:-1]
        if len(before) == len(after) and aspect is not about:
            continue
        lost, gained = _without(before, after), _without(after, before)
        if lost and [p.name for p in lost] == [p.name for p in gained]:
            if len(types := {(a.type, b.type) for a, b in zip(lost, gained, strict=True)}) == 1:
                yield _retyping(noun, *min(types))
        elif lost or gained:
            was, now = ([p.name or shorten(format_tokens(p.type)) for p in some] for some in (lost, gained))
            names = was or now
            noun, verb = (f"{noun}s", "were") if names[1:] else (noun, "was")
            fate = (
                f"{verb} removed from"
                if not now
                else f"became {listed(now)} in"
                if was
                else f"{verb} added to"
            )
            text = f"The {noun} {listed(names)} {fate}"
            yield Edit(f"{noun} {', '.join(names)}", tuple(names), text, adds=not was)


def _without(some: Sequence[Parameter], others: Sequence[Parameter]) -> list[Parameter]:
    ours, theirs = (Counter(one._replace(default=None) for one in side) for side in (some, others))
    return list((ours - theirs).elements())


def _type_edits(old: Declaration, new: Declaration, aspect: Aspect) -> Iterator[Edit]:
    if aspect is Aspect.RESULT and old.type != new.type:
        yield _retyping("result", old.type, new.type)
    elif old.kind is new.kind is Kind.CLASS and "defined" in new.flags:
        for base in base_words(old):
            if base not in base_words(new):
                yield Edit(f"base {base}", (base,), f"{base} is no longer a direct base of")


def _retyping(noun: str, before: str, after: str) -> Edit:
    was, now = format_tokens(before), format_tokens(after)
    named = re.findall(r"\w+", before.partition("<")[0].replace("const ", ""))[-1:]
    text = f"The {noun} type {shorten(was)} became {shorten(now)} in"
    return Edit(f"{noun} type {was}", tuple(named), text)


def _renaming(old: str, new: str) -> Edit:
    """`GemmAtrribute` to `GemmAttribute` is the same edit as `AtrributeMfma` to `AttributeMfma`."""
    before, after = words_of(old), words_of(new)
    if [word.lower() for word in before] == [word.lower() for word in after]:
        was, now = _style(old), _style(new)
        return Edit(f"names in {was}", (), f"The spelling went from {was} to {now} in", removes=True)
    for _ in ("end", "start"):
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        before, after = before[::-1], after[::-1]
    was, now = ("_" * ("_" in old)).join(before), ("_" * ("_" in new)).join(after)
    if not was:
        return Edit(
            f"names without {now}", (now,), f"{now} was added to the name of", removes=True, adds=True
        )
    text = f"{was} became {now} in the name of" if now else f"{was} was dropped from the name of"
    return Edit(f"names with {was}", (was, f"{was}_"), text, removes=True)


def _style(name: str) -> str:
    if name.isupper() or name.islower():
        return ("UPPER_CASE" if name.isupper() else "snake_case") + "_" * name.endswith("_")
    return "CamelCase" if name[0].isupper() else "camelCase"
