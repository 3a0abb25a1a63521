"""One pair of releases holds every kind of removal and change, and the compiler judges each witness."""

import pytest

from hipship import AuditOptions, Depth, audit
from tests.support.packaging import write_tree

HOST = AuditOptions(depth=Depth.COMPILE, targets=("host",))

# Subject: old, new, and a part of the error that shows the witness to have failed for this very reason.
CONFIRMED = {
    "gone": ("int gone(int);", "", "'gone'"),
    "Plain": ("struct Plain {};", "", "'Plain'"),
    "Tile": ("template <class T, int N> struct Tile {};", "", "'Tile'"),
    "Mode::slow": ("enum class Mode { fast, slow };", "enum class Mode { fast };", "'slow'"),
    "blue": ("enum Colour { red, blue };", "enum Colour { red };", "'blue'"),
    "Sealed::x": ("struct Sealed final { int x; };", "struct Sealed final {};", "'x'"),
    "Pool::take": ("struct Pool { void take(); void take(int); };", "struct Pool {};", "'take'"),
    "Box::size": (
        "template <class T, int N = 2> struct Box { int size(); };",
        "template <class T, int N = 2> struct Box {};",
        "'size'",
    ),
    "Nest::Kind::b": (
        "struct Nest { enum class Kind { a, b }; };",
        "struct Nest { enum class Kind { a }; };",
        "'b'",
    ),
    "Wanderer": ("struct Wanderer { int far; };", "", "'Wanderer'"),
    "arity": ("void arity(int n);", "void arity(int n, int m);", "too few arguments"),
    "typed": ("void typed(const float* p);", "void typed(const char* p);", "const char *"),
    "fallback": ("void fallback(int n, int m = 1);", "void fallback(int n, int m);", "too few arguments"),
    "result": ("int result();", "void result();", "void"),
    "spelled": (
        "template <int N, class T> void spelled(T&& t);",
        "template <int N, int M, class T> void spelled(T&& t);",
        "'spelled'",
    ),
    "Grid": ("template <class T> struct Grid {};", "template <class T, int N> struct Grid {};", "too few"),
    "Lax": ("template <class T = int> struct Lax {};", "template <class T> struct Lax {};", "too few"),
    "Open": ("struct Open {};", "struct Open final {};", "final"),
    "Level": ("enum Level {};", "enum class Level {};", "return"),
    "Reader::get": (
        "struct Reader { using Id = int; int get(Id id) const; };",
        "struct Reader { using Id = int; int get(Id id); };",
        "const",
    ),
    "Maker::make": ("struct Maker { static int make(); };", "struct Maker { int make(); };", "non-static"),
    "Point::Point": ("struct Point { Point(int x); };", "struct Point { Point(int x, int y); };", "Point"),
    "Safe::key": ("struct Safe { int key; };", "class Safe { int key; };", "private"),
    "Op::run": (
        "struct Op { virtual void run(int n) noexcept; };",
        "struct Op { virtual void run(int n, int m = 0) noexcept; };",
        "override",
    ),
    "Base::name": (
        "struct Base { virtual int id() const = 0; };",
        "struct Base { virtual int id() const = 0; virtual void name() = 0; };",
        "abstract",
    ),
    "Hook::fire": (
        "struct Hook { virtual void fire(); };",
        "struct Hook { virtual void fire() = 0; };",
        "abstract",
    ),
    "Order::last_in": ("enum class Order { last_in = 1 };", "enum class Order { last_in = 2 };", "static"),
    "Wide::drop": (
        "template <class T> struct Wide { void drop(); };",
        "template <class T, int N> struct Wide {};",
        "'drop'",
    ),
    "LIB_GONE": ("#define LIB_GONE 1", "", "LIB_GONE"),
    "LIB_ADD": ("#define LIB_ADD(a, b) a + b", "#define LIB_ADD(a, b, c) a + b + c", "too few arguments"),
}
UNCONFIRMED = {
    "swapped": ("void swapped(int rows, int cols);", "void swapped(int cols, int rows);", "still compiles"),
    "Fussy::drop": (
        "template <class T> struct Fussy { typename T::Unknown drop(); };",
        "template <class T> struct Fussy { typename T::Unknown keep(int); };",
        "old release either",
    ),
}
# Only a compiler follows an include that a macro names.
HIDDEN = '#define LIB_REST "lib/rest.hpp"\n#include LIB_REST\n'
CLASSES = "struct Alpha { int a; };\nstruct Beta { int b; };\nstruct Gamma { int c; };\n"


def lib(text):
    return f"#pragma once\nnamespace lib {{\n{text}\n}}\n"


def audit_pair(folder, old, new, options=HOST):
    sides = [
        write_tree(folder / side, {f"include/lib/{name}": text for name, text in files.items()})
        for side, files in (("old", old), ("new", new))
    ]
    return audit(*sides, options)


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    old, new = (
        {"api.hpp": lib("\n".join(case[side] for case in (CONFIRMED | UNCONFIRMED).values()))}
        for side in (0, 1)
    )
    new["far.hpp"] = lib("struct Wanderer { int far; };")
    old["was/gemm.hpp"] = lib("struct Gemm { void launch(int m); int tile, waves; };")
    new["now/gemm.hpp"] = lib("struct Gemm { void launch(int m, int n); int tile, waves; };")
    report = audit_pair(tmp_path_factory.mktemp("pair"), old, new)
    return {finding.subject.removeprefix("lib::"): finding for finding in report.findings}


@pytest.mark.parametrize("subject", CONFIRMED)
def test_confirmed(findings, subject):
    details = findings[subject].details
    assert details["proof"] == "confirmed", details
    assert CONFIRMED[subject][2] in details["witness"]["error"]
    assert len(details["witness"]["code"].splitlines()) <= 7


@pytest.mark.parametrize("subject", UNCONFIRMED)
def test_what_is_unconfirmed_still_fails_the_gate(findings, subject):
    assert findings[subject].details["proof"] == "unconfirmed"
    assert UNCONFIRMED[subject][2] in findings[subject].details["proof_note"]
    assert findings[subject].fails_gate


def test_a_change_in_a_replacement_is_not_confirmed_by_the_missing_header(findings):
    assert "too few arguments" in findings["Gemm::launch"].details["witness"]["error"]
    assert "file not found" in findings["lib/was/gemm.hpp"].details["witness"]["error"]


def test_refuted_removals_and_their_summary_do_not_fail_the_gate(tmp_path):
    members = "int a; int b; int c;"
    old = {"api.hpp": lib(f"{CLASSES}struct Three {{ {members} }};")}
    three = '#define LIB_MEMBERS "lib/members.def"\nstruct Three {\n#include LIB_MEMBERS\n};'
    new = {"api.hpp": lib(three) + HIDDEN, "rest.hpp": lib(CLASSES), "members.def": members}
    report = audit_pair(tmp_path, old, new)
    refuted = {finding.subject for finding in report.findings if finding.details.get("proof") == "refuted"}
    assert {"lib::Alpha", "lib::Three::a", "lib::Three"} <= refuted
    assert (report.verdict, report.changelog) == ("pass", "")
