"""Umbrella headers, renamed folders and later versions, each beside a lookalike, and the cost of the search."""

from difflib import SequenceMatcher

import pytest

from hipship import audit
from hipship.cxx.compare import successors


def report_of(tmp_path, old, new):
    for side, files in (("old", old), ("new", new)):
        for name, text in {"core.hpp": "struct Core {};", **files}.items():
            path = tmp_path / side / "include/lib" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#pragma once\n{text}\n")
    return audit(tmp_path / "old", tmp_path / "new")


def replaced(tmp_path, old, new):
    return {
        each.subject[4:]: [(one["header"][4:], one["drop_in"]) for one in each.details["replacements"]]
        for each in report_of(tmp_path, old, new).findings
        if each.kind == "header-removed"
    }


def including(*names):
    return "".join(f"#include <lib/{name}>\n" for name in ("core.hpp", *names))


def folder(name, extra=""):
    return {f"{name}/{word}.hpp": f"int {word}_rows(int n{extra});" for word in ("pack", "scale", "round")}


@pytest.mark.parametrize(("extra", "drop_in"), [("", True), (", int m", False)])
def test_an_umbrella_follows_its_headers_and_is_as_good_as_they_are(tmp_path, extra, drop_in):
    before, after = folder("fixed"), folder("quant", extra)
    old = {**before, "fixed_point.hpp": including(*before)}
    new = {**after, "quant.hpp": including(*after), "everything.hpp": including("quant.hpp")}
    assert replaced(tmp_path, old, new)["fixed_point.hpp"] == [("quant.hpp", drop_in)]


def test_an_umbrella_is_not_replaced_by_one_that_shares_only_common_includes(tmp_path):
    before, after = folder("fixed"), {"fft/plan.hpp": "struct Plan { int points; };"}
    old = {**before, "fixed_point.hpp": including(*before)}
    assert replaced(tmp_path, old, {**after, "fft.hpp": including(*after)})["fixed_point.hpp"] == []


TRAITS = (
    "template <class Lay> struct TileFixedTraits { using Layout = Lay; int padding, vector_size, groups; };"
)
WIDER = """enum class Rounding { nearest, stochastic, upward, downward, to_zero, to_odd, away, half_even };
template <class Lay, Rounding R> struct TileTraits { using Layout = Lay; int padding, vector_size, groups; };"""


@pytest.mark.parametrize(("place", "expected"), [("quant", [("quant/tile_traits.hpp", False)]), ("fft", [])])
def test_a_header_is_looked_for_where_its_folder_went(tmp_path, place, expected):
    old = {**folder("fixed"), "fixed/tile_fixed_traits.hpp": TRAITS}
    new = {**folder("quant"), f"{place}/tile_traits.hpp": WIDER}
    assert replaced(tmp_path, old, new)["fixed/tile_fixed_traits.hpp"] == expected


def test_a_stranger_in_the_renamed_folder_replaces_nothing(tmp_path):
    old = {**folder("fixed"), "fixed/tile_fixed_traits.hpp": TRAITS}
    new = {**folder("quant"), "quant/tile_log_traits.hpp": "struct TileLogTraits { bool verbose; };"}
    assert replaced(tmp_path, old, new)["fixed/tile_fixed_traits.hpp"] == []


V1 = {"pipeline_v1.hpp": "struct PipelineV1 { void run(int stages); };"}
V2 = {"pipeline_v2.hpp": "struct PipelineV2 { void prefetch(); void run(char* ping, char* pong); };"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (V1, V2, [("pipeline_v2.hpp", False)]),
        (V2, V1, []),
        (V1 | V2, V2, []),
        (V1, {"pipeline_v2.hpp": "int shell_pipe(const char* command);"}, []),
    ],
    ids=["later", "earlier", "sibling", "stranger"],
)
def test_a_version_gives_way_to_a_later_one_that_is_new(tmp_path, old, new, expected):
    assert list(replaced(tmp_path, old, new).values()) == [expected]


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or real(*arguments))
    return calls


def test_many_renamed_headers_are_each_compared_with_few(tmp_path, monkeypatch):
    numbers = range(150)
    old, new = (
        {
            f"{stem}_{n}.hpp": f"struct {stem.title().replace('_', '')}{n} {{ int rows{n}, cols{n}; }};"
            for n in numbers
        }
        for stem in ("gemm_op", "gemm_op_fwd")
    )
    calls = counting(monkeypatch, successors._Search, "_similarity")
    found = replaced(tmp_path, {**old, "all.hpp": including(*old)}, {**new, "all.hpp": including(*new)})
    assert found == {f"gemm_op_{n}.hpp": [(f"gemm_op_fwd_{n}.hpp", True)] for n in numbers}
    assert len(calls) < 20 * len(numbers)


def test_many_renamed_functions_are_each_compared_with_few(tmp_path, monkeypatch):
    numbers = range(300)
    old, new = ("\n".join(f"int {name}_kernel_{n}(int n);" for n in numbers) for name in ("oak", "elm"))
    calls = counting(monkeypatch, SequenceMatcher, "set_seq1")
    findings = report_of(tmp_path, {"api.h": old}, {"api.h": new}).findings
    found = {each.subject: each.details["renamed_to"] for each in findings if each.caused_by}
    assert found == {f"oak_kernel_{n}": f"elm_kernel_{n}" for n in numbers}
    assert len(calls) < 40 * len(numbers)
