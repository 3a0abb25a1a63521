"""Which entries of its changelog count for a pull request."""

import pytest

from hipship.changelog.mentions import Mention, Role
from hipship.changelog.proposed import ProposedChangelog, proposed_mentions

ENTRY = "* Removed `make_plan`.\n"


def counts(before, now):
    found, _ = proposed_mentions(ProposedChangelog("CHANGELOG.md", now, before))
    return Mention("make_plan", Role.SUBJECT) in [mention for mention, _ in found]


@pytest.mark.parametrize(
    ("layout", "when_added", "when_old"),
    [
        ("## Unreleased\n{}## 1.1\n", True, True),
        ("## (Unreleased) Lib 2.0\n{}## Lib 1.1\n", True, True),
        ("## Unreleased 2.0\n## Unreleased 1.2\n{}## 1.1\n", True, False),
        ("## 1.1\n## Unreleased 1.0\n{}", True, False),
        ("## 1.1\n{}## 1.0\n", True, False),
        ("## 1.0\n## 1.1\n{}", True, False),
        ("## 1.0\n## 1.1\n## Unreleased\n{}", True, True),
        ("# Changelog\n{}## 1.1\n", True, False),
        ("{}", True, False),
        ("## 1.1\n## 1.0\n{}", False, False),
        ("## 1.0\n{}## 1.1\n", False, False),
        ("## Unreleased\n## 1.1\n{}", False, False),
        ("## Unreleased\n<!--\n{}-->\n", False, False),
    ],
)
def test_where_an_entry_counts(layout, when_added, when_old):
    assert counts(layout.format(""), layout.format(ENTRY)) is when_added
    assert counts(layout.format(ENTRY), layout.format(ENTRY)) is when_old


def test_a_change_that_cuts_a_release_may_name_a_break_there():
    assert counts("## Unreleased\n## 1.0\n", f"## Unreleased\n## 1.1\n{ENTRY}## 1.0\n")


def test_an_old_entry_is_not_made_new_by_rewording_it():
    before = f"## 1.1\n{ENTRY}"
    assert not counts(before, "## 1.1\n- Removed the function\n  `make_plan`, and `other`.\n")
    assert counts(before, f"## 1.2\n{ENTRY}{before}")


def test_the_note_says_when_a_name_was_added_to_a_past_release():
    _, note = proposed_mentions(ProposedChangelog("NEWS", f"## 1.1\n## 1.0\n{ENTRY}", "## 1.1\n## 1.0\n"))
    assert 'except under the past release "1.0"' in note
