"""Where a witness gets its template arguments and its includes, and what an unfinished compile means."""

from dataclasses import replace

import pytest

from hipship import AuditOptions, Depth, audit
from tests.evidence.test_witnesses import HOST, audit_pair, lib
from tests.support.packaging import write_tree

# No made-up argument suits these templates.
TAGS = lib("struct Row { static constexpr int rank = 7; }; template <int...> struct Seq {};")


def fussy(name, member):
    check = 'static_assert(Layout::rank == Rank, "");'
    return f"template <class Layout, int Rank> struct {name} {{ {check} {member} }};"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("instances")
    names = ("InHeader", "InExample", "InSource", "Borrower")
    shared = {
        "include/lib/tags.hpp": TAGS,
        "include/lib/instances.hpp": '#include "lib/api.hpp"\n#include "lib/tags.hpp"\n'
        + lib("using R = Row;\nconstexpr int seven = 7;\nusing Chosen = InHeader<R, seven>;"),
        "include/lib/index.hpp": lib("using index_t = int;"),
        "share/examples/one.cpp": "using Mine = lib::Row;\nlib::InExample<Mine, 7> one;\n",
    }
    sides = [
        write_tree(
            folder / side,
            {
                **shared,
                "include/lib/api.hpp": lib("\n".join(fussy(name, member) for name in names)),
                "include/lib/needy.hpp": lib(f"struct Needy {{ index_t n; {member} }};"),
            },
        )
        for side, member in (("old", "void drop();"), ("new", ""))
    ]
    source = write_tree(folder / "source", {"test/two.cpp": "lib::InSource<lib::Row, 3 + 4> two;\n"})
    return {one.subject: one for one in audit(*sides, replace(HOST, source=source)).findings}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("InHeader", "InHeader<::lib::Row, (7)>"),
        ("InExample", "InExample<::lib::Row, 7>"),
        ("InSource", "InSource<::lib::Row, 3 + 4>"),
        ("Borrower", "Borrower<::lib::Row"),
        ("Needy", "#include <lib/index.hpp>"),
    ],
)
def test_a_witness_takes_what_it_needs_from_the_library(findings, name, shown):
    witness = findings[f"lib::{name}::drop"].details["witness"]
    assert shown.replace(" ", "") in witness["code"].replace(" ", "")
    assert "'drop'" in witness["error"]


def test_calls_are_tried_from_the_host_and_from_the_device(tmp_path):
    both = "__host__ __device__"
    old, new = (
        {"api.hpp": lib(f"{a} int a(int n);\n{b} int b(int n);\n{c} int c(int n);")}
        for a, b, c in ((both, both, "__device__"), ("__host__", "__device__", both))
    )
    report = audit_pair(tmp_path, old, new, AuditOptions(depth=Depth.COMPILE))
    proofs = {one.subject: one.details["proof"] for one in report.findings if one.fails_gate}
    assert proofs == {"lib::a": "confirmed", "lib::b": "confirmed"}


@pytest.fixture
def dying(tmp_path):
    """A compiler that is killed on each witness for the release that has a file named `fatal.hpp`."""
    script = tmp_path / "bin/g++"
    script.parent.mkdir()
    script.write_text(
        "#!/bin/sh\n"
        'for one; do case "$one" in -I*) [ -e "${one#-I}/lib/fatal.hpp" ] && marked=1;; esac; done\n'
        '[ "$marked" ] && grep -qi witness "$one" && kill -KILL $$\n'
        'exec /usr/bin/g++ "$@"\n'
    )
    script.chmod(0o755)
    return replace(HOST, compiler=str(script))


def test_a_killed_compiler_confirms_nothing(tmp_path, dying):
    old, new = {"api.hpp": lib("int gone(int);")}, {"api.hpp": lib(""), "fatal.hpp": lib("")}
    (finding,) = (one for one in audit_pair(tmp_path, old, new, dying).findings if one.fails_gate)
    assert finding.details["proof"] == "unconfirmed"
    assert "could not be compiled" in finding.details["proof_note"]


def test_a_killed_compiler_passes_nothing(tmp_path, dying):
    old = {"api.hpp": lib("int f(int n);")}
    new = {"api.hpp": lib("int f(int n, int m = 0);"), "fatal.hpp": lib("")}
    report = audit_pair(tmp_path, old, new, dying)
    assert report.verdict == "incomplete"
    assert "lib::f" in next(one.reason for one in report.checks if one.id == "witnesses")
