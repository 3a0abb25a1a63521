"""What a template asks of its arguments: of one that stays, and of one that replaces another."""

import re
import shutil
import subprocess

import pytest

from hipship import AuditOptions, audit
from tests.checks.test_cases import assert_typed

HELPERS = """#pragma once
#include <type_traits>
template <class T> using remove_cvref_t = std::remove_cv_t<std::remove_reference_t<T>>;
template <class P> struct Lean { static constexpr int n = P::a; };
template <class P> struct Greedy { static constexpr int n = P::a + P::extra; int idle() { return P::idle; } };
template <class P, class = void> struct HasExtra : std::false_type {};
template <class P> struct HasExtra<P, std::void_t<decltype(P::extra)>> : std::true_type {};
template <int A, int B, int C = 0> struct Tile { static constexpr int n = A; };
struct Other { int extra; using Shape = Other; static constexpr int cols = 1;
               template <class> static int get(); };
struct Mine { static constexpr int a = 1, b = 2; struct Shape { static constexpr int rows = 1; }; int size() const; };
"""


def function(body, head="template <class P>", name="P"):
    return f"{head} int op({name} p) {{ {body} }}"


def holder(members):
    return (
        f"template <class P> struct Op {{ {members} }};\ninline int op(Mine) {{ return Op<Mine>{{}}.run(); }}"
    )


def policy(members):
    return f"struct Op {{\n{members}\n}};\ninline int op(Mine) {{ return Op::run<Mine>(); }}"


A = function("return P::a;")
ROWS = function("using S = typename P::Shape; return S::rows;")
RUN = holder("int run() { return P::a; }")
PRIVATE = """template <class P> static int run() { return in<P>(); }
private:
template <class Q> static int in() { return %s; }"""
UNUSED = "struct Unused { template <class Q> static int get() { return Q::extra; } };\n"
# The old text, the new one, and what it now reads.
CASES = {
    "direct": (A, function("return P::extra;"), "P::extra"),
    "nested": (ROWS, function("return P::Shape::cols;"), "P::Shape::cols"),
    "alias": (ROWS, function("using T = typename P::Shape; using U = T; return U::cols;"), "P::Shape::cols"),
    "typedef": (ROWS, function("typedef typename P::Shape T; return T::cols;"), "P::Shape::cols"),
    "trait": (ROWS, function("using S = remove_cvref_t<typename P::Shape>; return S::cols;"), "P::Shape::cols"),
    "object": (function("return p.size();"), function("const auto& q = p; return q.count();"), "P::count"),
    "temporary": (A, function("return P{}.count();"), "P::count"),
    "renamed": (A, function("return Q::extra;", "template <class Q>", "Q"), "Q::extra"),
    "passed": (function("return Lean<P>::n;"), function("return Greedy<P>::n;"), "P::extra"),
    "branch": (A, function("if constexpr (P::b > 0) { return P::extra; } return P::a;"), "P::b P::extra"),
    "class": (RUN, holder("using X = typename P::Extra; int run() { return P::a; }"), "P::Extra"),
    "field": (
        holder("int run() { return p.size(); } P p;"),
        holder("int run() { return this->p.count(); } P p;"),
        "P::count",
    ),
    "helper": (RUN, holder("int run() { return more(); }\nint more() { return P::extra; }"), "P::extra"),
    "private": (policy(PRIVATE % "Q::a"), policy(PRIVATE % "Q::extra"), "P::extra"),
    "deduced": (A, "template <class Q> int in(Q& q) { return q.count(); }\n" + function("return in(p);"), "P::count"),
    "less": (function("return P::a + P::b;"), A, ""),
    "parameter_name": (A, function("return 2 * Q::a;", "template <typename Q>", "Q"), ""),
    "alias_name": (ROWS, function("using Block = typename P::Shape; return Block::rows;"), ""),
    "alias_gone": (ROWS, function("return P::Shape::rows;"), ""),
    "alias_scope": (ROWS, function("{ using Other = P; (void)Other::Shape::rows; } return Other::cols;"), ""),
    "other_type": (A, function("return P::a + Other::cols + Other{}.extra;"), ""),
    "comment": (A, function('/* P::extra */ (void)"P::extra"; return P::a;'), ""),
    "detected": (A, function("if constexpr (HasExtra<P>::value) { return P::extra; } return P::a;"), ""),
    "inlined": (function("return Lean<P>::n;"), A, ""),
    "inlined_call": (
        "template <class Q> int in(Q q) { return q.size(); }\n" + function("return in(p);"),
        "template <class Q> int in(Q q) { return q.size(); }\n" + function("return p.size();"),
        "",
    ),
    "fewer_arguments": (function("return Tile<P::a, 1, P::b>::n;"), function("return Tile<P::a, 1>::n;"), ""),
    "new_member": (RUN, holder("int run() { return P::a; } int more() { return P::extra; }"), ""),
    "new_member_first": (RUN, holder("int more() { return P::extra; } int run() { return P::a; }"), ""),
    "new_overload": (A, A + "\ntemplate <class P> int op(P, int) { return P::extra; }", ""),
    "new_parameter": (A, function("return P::a + Q::cols;", "template <class P, class Q = Other>"), ""),
    "reused_name": (
        holder("int put(P p) { return p.size(); }\nint run(Other p = {}) { return 0; }"),
        holder("int put(P p) { return p.size(); }\nint run(Other p = {}) { return p.extra; }"),
        "",
    ),
}  # fmt: skip
# These ask for no other name, and would give old code another meaning.
PASSED_OTHERWISE = {
    "swapped": (function("return Tile<P::a, P::b>::n;"), function("return Tile<P::b, P::a>::n;"), ""),
    "namesake": (UNUSED + A, UNUSED + function("return Other::get<P>() + P::a;"), ""),
    "longer": (function("return Tile<P::a, P::b>::n;"), function("return Tile<P::a, P::b, 1>::n;"), ""),
}
ALL = CASES | PASSED_OTHERWISE


def write(root, new_folder):
    for side, (name, folder) in enumerate((("old", "lib"), ("new", new_folder))):
        include = root / name / "include"
        (include / folder).mkdir(parents=True)
        (include / "helpers.hpp").write_text(HELPERS)
        for case, texts in ALL.items():
            text = f"#include <helpers.hpp>\nnamespace in_{case} {{\n{texts[side]}\n}}\n"
            (include / folder / f"{case}.hpp").write_text(text)
    return root / "old", root / "new"


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    return write(tmp_path_factory.mktemp("kept"), "lib")


@pytest.fixture(scope="module")
def kept(sides):
    return audit(*sides)


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    report = audit(*write(tmp_path_factory.mktemp("moved"), "moved"))
    return {each.subject: each.details for each in report.findings if each.kind == "header-removed"}


@pytest.mark.parametrize("case", ALL)
def test_a_template_that_stays_warns_of_each_new_name(kept, case):
    found = [each for each in kept.findings if each.subject.startswith(f"in_{case}::")]
    expected = [("warning", ALL[case][2].split())] if ALL[case][2] else []
    assert [(each.severity, each.details.get("reads")) for each in found] == expected


@pytest.mark.parametrize("case", ALL)
def test_a_replacement_is_drop_in_only_if_it_asks_nothing_else(moved, case):
    (replacement,) = moved[f"lib/{case}.hpp"]["replacements"]
    assert replacement["header"] == f"moved/{case}.hpp"
    assert replacement["drop_in"] == (case in CASES and not ALL[case][2])
    assert all(name in replacement["differences"][0] for name in ALL[case][2].split())


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_compiler_agrees_with_these_answers(sides, tmp_path):
    source = tmp_path / "use.cpp"
    source.write_text("".join(f"#include <lib/{c}.hpp>\nint use_{c} = in_{c}::op(Mine{{}});\n" for c in ALL))
    old, new = (
        subprocess.run(
            ["g++", "-std=c++17", "-fsyntax-only", f"-I{side}/include", source],
            capture_output=True,
            text=True,
        )
        for side in sides
    )
    assert old.returncode == 0, old.stderr
    assert set(re.findall(r"lib/(\w+)\.hpp", new.stderr)) == {case for case in ALL if ALL[case][2]}


def test_one_new_name_in_several_templates_is_one_cause(kept):
    assert_typed(kept)
    causes = {each.subject: each.id for each in kept.findings if each.kind == "templates-ask-more"}
    assert sorted(causes) == ["requirement cols", "requirement count", "requirement extra"]
    assert sum(each.caused_by == causes["requirement cols"] for each in kept.findings) == 4


def test_a_cached_answer_is_not_used_for_other_headers(tmp_path):
    old, new = write(tmp_path, "lib")
    options = AuditOptions(cache_dir=tmp_path / "cache")
    first, second = (audit(old, new, options).findings for _ in range(2))
    assert first == second
    (new / "include/helpers.hpp").write_text(HELPERS.replace("P::a + P::extra", "P::a"))
    assert "in_passed::op" in {each.subject for each in first}
    assert "in_passed::op" not in {each.subject for each in audit(old, new, options).findings}


def test_no_compatibility_header_is_written_for_a_policy_that_asks_more(tmp_path):
    for side, name, read in (("old", "Block", "P::a"), ("new", "", "P::extra")):
        folder = tmp_path / side / "include/lib"
        folder.mkdir(parents=True)
        header = f"{name.lower()}_scan_policy.hpp".lstrip("_")
        members = "".join(
            f"template <class P> static int {one}() {{ return P::b; }}\n" for one in ("rows", "waves")
        )
        run = f"template <class P> static int lanes() {{ return {read}; }}"
        (folder / header).write_text(f"#pragma once\nstruct {name}ScanPolicy {{\n{members}{run}\n}};\n")
        (folder / "all.hpp").write_text(f'#include "{header}"\n')
    report = audit(tmp_path / "old", tmp_path / "new", AuditOptions(wants_fixes=True))
    (removed,) = (each for each in report.findings if each.kind == "header-removed")
    assert "fix" not in removed.details
    assert removed.details["replacements"][0]["differences"] == [
        "BlockScanPolicy::lanes: now reads P::extra, where it read P::a"
    ]
