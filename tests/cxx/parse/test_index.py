"""A search parses few headers, and misses none by that."""

from contextlib import ExitStack

import pytest

from hipship import AuditOptions
from hipship.cache import open_cache
from hipship.cxx.compare.additions import Additions
from hipship.cxx.parse.analysis import Analyser
from hipship.cxx.parse.index import HeaderIndex
from hipship.packages.opening import open_inventory
from tests.support.packaging import write_tree

MACROS = """#define BEGIN_LIB namespace lib {
#define BEGIN_PASTED(end) namespace l ## end {
#define DECLARE_PLAN struct Plan { int rows; };
"""


@pytest.fixture
def index_of(tmp_path):
    with ExitStack() as stack:
        analyser = Analyser(stack.enter_context(open_cache(None, "")), 1)

        def make(name, **headers):
            tree = write_tree(tmp_path / name, {f"include/{key}.hpp": text for key, text in headers.items()})
            inventory = stack.enter_context(open_inventory([tree], contents=True))
            return HeaderIndex(inventory, analyser, AuditOptions())

        yield make


def test_a_lookup_parses_only_the_headers_that_can_open_the_scope(index_of):
    index = index_of(
        "new",
        macros=MACROS,
        plain="namespace lib { int size(); }",
        opened="BEGIN_LIB int size(int); }",
        pasted="BEGIN_PASTED(ib) int size(long); }",
        other="namespace other { int size(); }",
    )
    found = [site.header for site in index.lookup("lib::size", "size")]
    assert found == sorted(index.parsed) == ["opened.hpp", "pasted.hpp", "plain.hpp"]
    assert index.parsed["other.hpp"].declarations[-1].name == "other::size"


def test_a_search_by_words_answers_alike_before_and_after_they_are_indexed(index_of):
    index = index_of("new", **{f"h{n}": " ".join(f"int w{w};" for w in range(0, 300, n)) for n in (2, 3)})
    for word in range(300):
        assert index.mentioning("int", f"w{word}") == [f"h{n}.hpp" for n in (2, 3) if word % n == 0]


def test_an_added_header_is_parsed_only_if_it_may_hold_the_declaration(index_of):
    old = index_of("old", plan="struct Plan { int rows; };")
    new = index_of(
        "new",
        macros=MACROS,
        written="DECLARE_PLAN",
        renamed="struct Layout { int rows; };",
        unrelated="struct Timer { int ticks; };",
    )
    additions, plan = Additions(old, new, list(new.outlines)), old.names("plan.hpp")["Plan"][0]
    assert [site.header for site in additions.named("plan.hpp", plan)] == ["written.hpp"]
    assert "renamed.hpp" in [site.header for site in additions.shaped_as("plan.hpp", plan, ["rows"])]
    assert "unrelated.hpp" not in new.parsed
