"""What counts in the changelog of a pull request, which has no version to choose a section by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from hipship.changelog.mentions import Mention, mentions_in
from hipship.changelog.sections import Entry, Section, read_sections
from hipship.options import Changelog
from hipship.text import listed


@dataclass(frozen=True)
class ProposedChangelog(Changelog):
    before: str  # its text at the merge base

    @property
    def next_title(self) -> str:
        """Of the section in which to add an entry."""
        return next((section.title for section in _upcoming(read_sections(self.text))), "Unreleased")


def proposed_mentions(changelog: ProposedChangelog) -> tuple[list[tuple[Mention, Entry]], str]:
    """All of the unreleased section, and the names that the change adds outside past releases. Then a note."""
    sections, before = read_sections(changelog.text), read_sections(changelog.before)
    upcoming = _upcoming(sections)
    # Names are counted, not lines, so that an old entry that is reworded or moved does not become new.
    gained = Counter(each for each, _ in mentions_in(sections))
    gained -= Counter(each for each, _ in mentions_in(before))
    old_entries = {entry.text for section in before for entry in section.entries}
    counted, misplaced = mentions_in(upcoming), []
    for section in sections:
        added = [pair for pair in mentions_in([section]) if pair[0] in gained]
        if _is_open(section, sections, before):
            counted += added
        elif any(mention.role and entry.text not in old_entries for mention, entry in added):
            misplaced.append(f'"{section.title}"')
    whole = f'the section "{upcoming[0].title}" and ' if upcoming else ""
    note = f"Used {whole}what this change adds to {changelog.name}"
    return counted, note + (f", except under the past release {listed(misplaced)}." if misplaced else ".")


def _newest_first(sections: Sequence[Section]) -> list[Section]:
    titled = list(sections[1:])
    stated = (section.identity.rocm or section.identity.own for section in titled)
    versions = [version.numbers for version in stated if version]
    return titled[::-1] if len(set(versions)) > 1 and versions == sorted(versions) else titled


def _upcoming(sections: Sequence[Section]) -> list[Section]:
    """A title further down that says Unreleased was only never corrected."""
    releases = [each for each in _newest_first(sections) if each.unreleased or each.identity]
    return list(takewhile(lambda each: each.unreleased and each.identity == releases[0].identity, releases))


def _is_open(section: Section, sections: Sequence[Section], before: Sequence[Section]) -> bool:
    """Whether it may be the next release's. Many projects give that its version from the start."""
    if section.unreleased or not section.identity:
        return True
    newest = next(each for each in _newest_first(sections) if each.unreleased or each.identity)
    return section is newest or all(each.unreleased or each.identity != section.identity for each in before)
