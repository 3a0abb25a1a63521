from fnmatch import fnmatchcase

import pytest

from hipship.checks.headers.declarations import NAMESPACE_CHANGED
from hipship.findings import Severity
from hipship.gate.patterns import Selector

SUBJECTS = ("lib::b", "lib::a", "lib::ab", "other::a", "lib", "lib::operator*", "lib::\U0010ffff", "a")
FINDINGS = [NAMESPACE_CHANGED.finding(Severity.BREAK, subject, "It moved.") for subject in SUBJECTS]


@pytest.mark.parametrize(
    "pattern", ["lib", "lib*", "*::a", "*a*", "l*b", "lib::?", "*", "lib::operator*", "z*"]
)
def test_the_index_finds_what_a_search_through_all_would_and_in_their_order(pattern):
    found = [finding.subject for finding in Selector(FINDINGS).select(pattern)]
    assert found == [subject for subject in SUBJECTS if fnmatchcase(subject, pattern)]
