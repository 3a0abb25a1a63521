"""The functions that a subclass must now define, and did not have to before."""

from collections.abc import Iterator, Mapping

from hipship.cxx.compare.classes import Class
from hipship.cxx.compare.lookup import base_words
from hipship.cxx.compare.namesakes import Namesakes
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.index import Site


def new_pure_virtuals(old: Class, new: Class, renames: Mapping[str, str]) -> Iterator[Site]:
    """Its own, and those of the bases that it gained."""
    gained = set(base_words(new.site.declaration)) - set(base_words(old.site.declaration))
    bases = [one for base in new.ancestors if base.word in gained for one in base.sites] if gained else []
    for owner in (new.site, *bases):
        for member in new.view.own_members(owner):
            if "pure" not in member.flags or member.word.startswith("~"):
                continue
            found = Site(owner.header, member)
            before = old.view.members(member.word, old.site) or []
            after = new.view.members(member.word, new.site) or []
            is_chosen = any((header, one.line) == (owner.header, member.line) for header, one in after)
            compared = (Namesakes(old.view, new.view.index, one, renames).best([found]) for _, one in before)
            # With no more overloads than before, it is an old function that changed, and is told as that.
            if is_chosen and len(after) > len(before) and all(one.fit is not Fit.SAME for one, _ in compared):
                yield found
