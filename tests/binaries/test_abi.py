"""Edits of a stripped library's headers. An old program is run with the new library, and shows which are breaks."""

import re
import subprocess
from typing import NamedTuple

import pytest

from hipship import AuditOptions, Depth, audit
from tests.checks.test_cases import assert_typed
from tests.support.compiling import shell
from tests.support.packaging import hipship, write_tree
from tests.toolchain.test_killed_tools import wrapper

KINDS = ("layout-changed", "signature-changed")
# What callers allocate lies before a guard, in memory that is not zero.
GUARDED = """
#include <new>
#include <string.h>
template <class T> struct Guarded {
    alignas(64) unsigned char bytes[sizeof(T) + 64];
    T *it;
    Guarded() { memset(bytes, 7, sizeof bytes); it = new (bytes) T; }
    bool hit() { for (unsigned at = sizeof(T); at < sizeof bytes; at++) if (bytes[at] != 7) return true; return false; }
};
"""


class Edit(NamedTuple):
    """`«old|new»` marks where the releases differ."""

    header: str
    library: str
    main: str  # gives 0 where it works
    finding: str = ""
    says: str = ""
    at_static: str | None = None  # where the text shows less


FILL, OVERRUN = "void fill(S *s) { *s = S(); }", "Guarded<S> s; fill(s.it); return s.hit();"
SET_B, GET_B = "void fill(S *s) { s->b = 5; }", "S s = {}; fill(&s); return s.b != 5;"
S_BREAKS, S_WARNS, F_BREAKS = (
    "break layout-changed S",
    "warning layout-changed S",
    "break signature-changed f",
)
OP = "int S::a() { return 1; } int S::b() { return 2; } S *make() { return new S; }"


def struct(body, rest=""):
    return f"struct S {{ {body} }}; void fill(S *); {rest}"


def c(text):
    return f'extern "C" {{ {text} }}'


EDITS = {
    "grew": Edit(struct("int a; «|int b;»"), FILL, OVERRUN, S_BREAKS, "It grew from 4 to 8 bytes."),
    "reordered": Edit(struct("«int a, b;|int b, a;»"), SET_B, GET_B, S_BREAKS, "b moved from byte 4 to byte 0"),
    "retyped": Edit(struct("«int|float» b;"), SET_B, GET_B, S_BREAKS, "b changed from int to float"),
    "typedef": Edit("typedef «short|long» n;" + struct("n a; int b;"), SET_B, GET_B, S_BREAKS, "2 to 8 bytes"),
    "macro-bound": Edit("#define N «2|4»\n" + struct("int a[N * 2];"), FILL, OVERRUN, S_BREAKS, "16 to 32 bytes"),
    "packed": Edit("«|#pragma pack(1)»\n" + struct("char a; int b;"), SET_B, GET_B, S_BREAKS, "byte 4 to byte 1"),
    "bit-field": Edit(struct("unsigned a : «3|4», b : 4;"), SET_B, GET_B, S_BREAKS, "from bit 3 to bit 4"),
    "enum-base": Edit("enum E : «char|int» { X };" + struct("E a; char b;"), SET_B, GET_B, S_BREAKS),
    "unnamed-union": Edit(struct("union { int i; «|long l;» }; int b;"), SET_B, GET_B, S_BREAKS),
    "bases-swapped": Edit(
        "struct A { int a; }; struct B { int b; }; struct S : «A, B|B, A» {}; void fill(S *);",
        SET_B, GET_B, S_BREAKS, "The base A moved",
    ),
    "specialised": Edit(
        "template <int> struct P { int v; }; template <> struct P<1> { long v; };" + struct("P<«0|1»> a; int b;"),
        SET_B, GET_B, S_BREAKS, at_static=S_WARNS,
    ),
    "in-a-vector": Edit(
        "#include <vector>\nstruct S { int b; «|int c;» }; int second(const std::vector<S> &);",
        "int second(const std::vector<S> &all) { return all[1].b; }",
        "return second({{1}, {2}, {3}}) != 2;", S_BREAKS,
    ),
    "behind-a-callback": Edit(
        "struct S { «|int a;» int b; }; int each(int (*)(const S *));",
        "int each(int (*f)(const S *)) { S s = {}; s.b = 5; return f(&s); }",
        "return each([](const S *s) { return s->b; }) != 5;", S_BREAKS,
    ),
    "extern-template": Edit(
        "template <class T> struct B { void fill(); T a; «|T b;» }; extern template struct B<int>;",
        "template <class T> void B<T>::fill() { *this = B(); } template struct B<int>;",
        "Guarded<B<int>> b; b.it->fill(); return b.hit();", "break layout-changed B<int>",
    ),
    "private-field-read-inline": Edit(
        "class S { «int a, b;|int b, a;» public: S(); int get() { return b; } };", "S::S() { a = 1; b = 5; }",
        "return S().get() != 5;", S_BREAKS,
    ),
    "no-longer-trivial": Edit(
        "struct S { long b; «|~S() {}» }; long get(S);", "long get(S s) { return s.b; }", "return get({5}) != 5;",
        S_BREAKS, "no longer trivial for calls, so it is passed through a hidden pointer",
    ),
    "other-register": Edit(
        "union S { float b; «|int i;» }; float get(long, S);", "float get(long, S s) { return s.b; }",
        "return get(0, {5.5}) != 5.5;", S_BREAKS, "passed in an integer register",
    ),
    "virtuals-swapped": Edit(
        "struct S { «virtual int a(); virtual int b();|virtual int b(); virtual int a();» }; S *make();", OP,
        "return make()->a() != 1;", S_BREAKS, "a() moved from slot 0 to slot 1",
    ),
    "virtual-for-subclasses": Edit(
        "struct S { virtual int a() = 0; «|virtual int b() { return 1; }» }; int run(S *);",
        "int run(S *s) { return s->«a|b»(); }",
        "struct Mine : S { int a() { return 1; } virtual int own() { return 9; } } mine; return run(&mine) != 1;",
        S_BREAKS, "grew from 1 to 2 slots",
    ),
    "c-parameter": Edit(
        c("int f(«int|double»);"), c("int f(«int|double» x) { return x; }"), "return f(21) != 21;", F_BREAKS,
        "Parameter 1 changed from int to double.",
    ),
    "c-pointee": Edit(
        c("void f(«int|long» *);"), c("void f(«int|long» *x) { *x = 0; }"),
        "Guarded<int> x; f(x.it); return x.hit();", F_BREAKS,
    ),
    "result": Edit("«int|float» f();", "«int|float» f() { return 21; }", "return f() != 21;", F_BREAKS),
    "overloaded-result": Edit(
        "«int|float» f(int); int f(char *); template <class T> T f(T, T);",
        "«int|float» f(int) { return 21; } int f(char *) { return 0; }", "return f(1) != 21;", F_BREAKS,
    ),
    "convention": Edit(
        "«|__attribute__((ms_abi))» int f(int, int, int, int);",
        "«|__attribute__((ms_abi))» int f(int a, int, int, int) { return a; }", "return f(1, 2, 3, 4) != 1;", F_BREAKS,
        "to ms_abi",
    ),
    "became-static": Edit(
        "struct S { «|static» int f(int); };", "int S::f(int x) { return x; }", "return S().f(21) != 21;",
        "break signature-changed S::f", "It is now static.",
    ),
    "variable": Edit("extern «int|float» f;", "«int|float» f = 21;", "return f != 21;", F_BREAKS),
    "internal-called-inline": Edit(
        "namespace detail { «int|float» f(); } inline int g() { return detail::f(); }",
        "«int|float» detail::f() { return 21; }", "return g() != 21;", "break signature-changed detail::f",
    ),
    "packed-by-a-macro": Edit(
        '#define PUSH _Pragma("pack(push, 1)")\n«|PUSH»\n' + struct("char a; int b;"), SET_B, GET_B, S_BREAKS
    ),
    "named-like-padding": Edit(
        struct("«int pad_h, b;|int b, pad_h;»"), "void fill(S *s) { s->pad_h = 5; }",
        "S s = {}; fill(&s); return s.pad_h != 5;", S_BREAKS, "pad_h moved",
    ),
    "a-query-that-says-free": Edit(
        "struct S { int a; «|int b;» }; void get_free_memory(S *);", "void get_free_memory(S *s) { *s = S(); }",
        "Guarded<S> s; get_free_memory(s.it); return s.hit();", S_BREAKS,
    ),
    "made-by-the-library-and-taken-as-an-array": Edit(
        "struct S { int b; «|int c;» }; S *s_new(); void s_free(S *); int last(int, const S *);",
        "S *s_new() { return 0; } void s_free(S *) {} int last(int n, const S *s) { return s[n - 1].b; }",
        "S all[] = {{1}, {2}, {3}}; return last(2, all) != 2;", S_BREAKS,
    ),
    "listener-in-a-smart-pointer": Edit(
        "#include <memory>\nstruct S { virtual int a() = 0; «|virtual int b() = 0;» }; int run(std::shared_ptr<S>);",
        "int run(std::shared_ptr<S> s) { return s->«a|b»(); }",
        "struct Mine : S { int a() { return 1; } virtual int c() { return 9; } };"
        "return run(std::make_shared<Mine>()) != 1;", S_BREAKS,
    ),
    "private-member-no-longer-trivial": Edit(
        "#include <string>\nclass S { «char text[32]|std::string text»; public: S(); int get(); };",
        'S::S() : text("a") {} int S::get() { return text[0]; }',
        "S a, b = a; memset(&a, 0, sizeof a); return b.get() != 97;", S_BREAKS, "copy it as bytes",
    ),
    "array-parameter": Edit(
        c("void f(char out[«4|8»]);"), c("void f(char *out) { out[«3|7»] = 0; }"),
        "Guarded<int> x; f((char *)x.it); return x.hit();", F_BREAKS, "from char[4] to char[8]",
    ),
    "handle-by-address": Edit(
        c("typedef struct H *handle; int f(handle «|*»);"), c("int f(handle «|*»h) { return *(int *)«|*»h; }"),
        "long state[] = {5}; return f((handle)state) != 5;", F_BREAKS,
    ),
    "versioned-by-a-macro": Edit(
        "«|#define fill fill_v2»\n" + c("struct S { «|int a;» int b; }; void fill(S *);"),
        SET_B + "\n«|#undef fill»\n«|" + c("void fill(int *b) { *b = 5; }") + "»", GET_B,
    ),
    "room-in-a-union": Edit(
        "struct K { int b; «|int c;» }; union S { K key; long padding[7]; }; void fill(S *);", FILL, OVERRUN
    ),
    "became-flexible": Edit(struct("int b; int data[«1|»];"), SET_B, GET_B),
    "internal": Edit(
        "namespace detail { «int|float» f(); } int g();", "«int|float» detail::f() { return 1; } int g() { return 1; }",
        "return g() != 1;", "warning signature-changed detail::f",
    ),
    "sign": Edit(
        c("int f(«int|unsigned»);"), c("int f(«int|unsigned» x) { return x; }"), "return f(21) != 21;",
        "warning signature-changed f",
    ),
    "in-padding": Edit(struct("char a; «|char c;» int b;"), SET_B, GET_B, S_WARNS, "added in padding"),
    "allocated-by-the-library": Edit(
        "struct S { int b; «|int c;» }; S *s_new(); void s_free(S *); int get(const S *);",
        "S *s_new() { return new S{5}; } void s_free(S *s) { delete s; } int get(const S *s) { return s->b; }",
        "return s_new()->b != 5;", S_WARNS, "the library seems to allocate each one",
    ),
    "states-its-size": Edit(struct("unsigned struct_size; int b; «|int c;»"), SET_B, GET_B, S_WARNS),
    "reserved-used": Edit(struct("«int reserved[2];|int a, reserved[1];» int b;"), SET_B, GET_B),
    "respelled": Edit("#include <stdint.h>\n" + struct("«int a; long|int32_t renamed; long long» b;"), SET_B, GET_B),
    "moved-to-a-base": Edit("struct A { int a; }; struct S «{ int a;|: A {» int b; }; void fill(S *);", SET_B, GET_B),
    "only-inline": Edit(struct("int b;", "struct T { int x «|, y»; int get() { return x; } };"), SET_B, GET_B),
    "new-method": Edit(struct("int b; «|void more();»"), SET_B + "«|void S::more() {}»", GET_B),
    "private-fields-swapped": Edit(
        "class S { «int a, b;|int b, a;» public: S(); int get(); };", "S::S() { b = 5; } int S::get() { return b; }",
        "return S().get() != 5;",
    ),
    "pimpl": Edit(
        "namespace detail { struct I { «|int a;» int b; }; } class S { detail::I *state; public: S(); int get(); };",
        "S::S() : state(new detail::I) { state->b = 5; } int S::get() { return state->b; }", "return S().get() != 5;",
    ),
    "virtual-in-a-final-class": Edit(
        "struct S final { virtual int a(); virtual int b(); «|virtual int c();» }; S *make();",
        OP + "«|int S::c() { return 3; }»", "return make()->b() != 2;",
    ),
    "result-added": Edit(
        c("«void|int» f(int *);"), c("«void|int» f(int *x) { *x = 1; «|return 0;» }"), "int x; f(&x); return !x;"
    ),
}  # fmt: skip


def built(folder, header, library, flags=("", "")):
    for number, side in enumerate(("old", "new")):
        files = {"include/k.h": header, "k.cpp": f"#include <k.h>\n{library}\nint version = {number};"}
        chosen = {name: re.sub("«(.*?)\\|(.*?)»", rf"\{number + 1}", text) for name, text in files.items()}
        tree = write_tree(folder / side, chosen)
        shell(
            f"mkdir lib; g++ -w -s -shared -fPIC -Iinclude k.cpp {flags[number]} -o lib/libk.so; rm k.cpp",
            tree,
        )
    return folder / "old", folder / "new"


def findings(report):
    assert [check.reason for check in report.checks if check.is_gap and check.id == "abi"] == []
    assert_typed(report)
    return [f for f in report.findings if f.kind in KINDS]


def compiling(**more):
    return AuditOptions(depth=Depth.COMPILE, targets=("host",), **more)


@pytest.mark.parametrize("name", EDITS)
def test_by_text(name, tmp_path):
    edit = EDITS[name]
    sides = built(tmp_path, edit.header, edit.library)
    write_tree(tmp_path, {"main.cpp": f"#include <k.h>\n{GUARDED}int main() {{ {edit.main} }}"})
    shell("g++ -w -Iold/include main.cpp -Lold/lib -lk -o main", tmp_path)
    runs = [subprocess.run("./main", cwd=tmp_path, env={"LD_LIBRARY_PATH": side / "lib"}) for side in sides]
    assert [not run.returncode for run in runs] == [True, not edit.finding.startswith("break")]
    found = findings(audit(*sides))
    assert ", ".join(f"{f.severity} {f.kind} {f.subject}" for f in found) == (edit.at_static or edit.finding)
    assert edit.says in " ".join(f"{f.message} {f.details.get('new')}" for f in found)


@pytest.mark.slow
@pytest.mark.parametrize("compiler", [None, "g++"])
@pytest.mark.parametrize("name", EDITS)
def test_by_compiler(name, compiler, tmp_path):
    edit = EDITS[name]
    report = audit(*built(tmp_path, edit.header, edit.library), compiling(compiler=compiler))
    found = findings(report)
    assert ", ".join(f"{f.severity} {f.kind} {f.subject}" for f in found) == edit.finding
    assert edit.says in " ".join(f"{f.message} {f.details.get('new')}" for f in found)
    assert not [note for note in report.notes if "not by the compiler" in note]


def test_the_layouts_stand_side_by_side_with_the_function_that_carries_the_type(tmp_path):
    header = "namespace detail { struct In { char a; «|long n;» }; }"
    header += "struct S { detail::In in; int b; }; void fill(S *s);"
    sides = built(tmp_path, header, FILL)
    by_name = {f.subject: f for f in findings(audit(*sides))}
    inner, outer = by_name["detail::In"], by_name["S"]
    assert (inner.severity, outer.caused_by) == ("break", inner.id)
    assert (inner.details["crosses_in"], inner.details["crosses_through"]) == ("void fill(S* s)", ["S"])
    assert inner.details["layouts"].splitlines() == [
        "Was: 1 byte, aligned to 1  |  Now: 16 bytes, aligned to 8",
        "   0   char a              |     0   char a",
        "                           >     8   long n",
    ]
    assert ">     8   long n" in hipship("audit", *sides).stdout


def test_a_new_soname_makes_a_change_information(tmp_path):
    sides = built(
        tmp_path, struct("int a; «|int b;»"), FILL, ("-Wl,-soname,libk.so.1", "-Wl,-soname,libk.so.2")
    )
    report = audit(*sides)
    soname = next(f for f in report.findings if f.kind == "soname-changed")
    assert [(f.severity, f.caused_by) for f in findings(report)] == [("info", soname.id)]


@pytest.mark.parametrize("options", [AuditOptions(), compiling()])
def test_a_type_that_only_a_private_header_defines_is_opaque(options, tmp_path):
    sides = built(tmp_path, "struct S; void fill(S *);", "void fill(S *) {}")
    for side, body in zip(sides, ("int a;", "long b, a;"), strict=True):
        write_tree(side, {"include/k_private.h": f"struct S {{ {body} }};"})
    assert findings(audit(*sides, options)) == []


def test_the_compiler_reads_headers_that_clash_or_need_another_first(tmp_path):
    sides = built(
        tmp_path, "#pragma once\ntypedef int number; struct Same { int a; };", c("void fill(void *) {}")
    )
    for side, extra in zip(sides, ("", "int b;"), strict=True):
        header = f"struct Same {{ long a; {extra} }}; void fill(struct Same *);"
        write_tree(
            side, {"include/z.h": header, "include/a.h": "number count(void);", "include/b.h": "int fine;"}
        )
    report = audit(*sides, compiling())
    assert [(f.message, f.details["header"]) for f in findings(report)] == [
        ("It grew from 8 to 16 bytes.", "z.h")
    ]
    assert not [note for note in report.notes if "not by the compiler" in note]


@pytest.mark.parametrize("options", [AuditOptions(), compiling()])
def test_an_internal_header_that_a_public_one_includes_is_public_and_no_sibling_changes_it(options, tmp_path):
    sides = built(tmp_path, "", c("void fill(void *) {}"))
    for side, number in zip(sides, ("int", "long"), strict=True):
        header = f"#ifndef NUMBER\n#define NUMBER {number}\n#endif\nvoid fill(NUMBER *);"
        files = {
            "internal/api.h": header,
            "k.h": '#include "internal/api.h"',
            "ilp64.h": "#define NUMBER long",
        }
        write_tree(side / "include", files)
    assert [(f.severity, f.subject) for f in findings(audit(*sides, options))] == [("break", "fill")]


@pytest.mark.parametrize(
    "header",
    [
        "template <int N> struct R { R<N + 1> *a; R<N + 2> *b; }; struct S { R<0> *r; int a; «|int b;» };",
        "typedef void (*F0)();"
        + "".join(f"typedef void (*F{n + 1})(F{n}, F{n});" for n in range(12))
        + "struct S { F12 f; «|long b;» };",
    ],
    ids=["instances", "callbacks"],
)
def test_types_that_multiply_come_to_an_end(header, tmp_path):
    sides = built(tmp_path, header + "void fill(S *);", FILL)
    assert [f.subject for f in findings(audit(*sides))] == ["S"]


def test_types_that_lead_too_deep_are_not_passed(tmp_path):
    chain = "".join(f"struct «A|B»{n} {{ struct «A|B»{n + 1} *next; }};" for n in range(200))
    report = audit(*built(tmp_path, chain + c("void f(«A|B»0 *);"), c("void f(«A|B»0 *) {}")))
    assert [check.id for check in report.checks if check.is_gap] == ["abi"]


@pytest.mark.parametrize("options", [AuditOptions(), compiling()])
def test_an_enumerator_before_the_one_that_counts_them_is_no_break(options, tmp_path):
    sides = built(tmp_path, "enum E { FIRST, «|SECOND,» E_MAX_ }; int f(E);", "int f(E e) { return e; }")
    assert audit(*sides, options).verdict == "pass"


def test_a_compiler_that_dies_leaves_the_answer_of_the_text_and_no_pass(tmp_path):
    sides = built(tmp_path, struct("char a; «|char c;» int b;"), SET_B)
    report = audit(*sides, compiling(compiler=wrapper(tmp_path, "g++", "given -gdwarf-5", once=False)))
    assert [f.severity for f in report.findings if f.kind in KINDS] == ["warning"]
    assert [check.id for check in report.checks if check.is_gap] == ["abi"]
    assert report.verdict != "pass"


@pytest.mark.parametrize(
    ("constants", "severity"),
    [
        ("#define K_MODE_FAST «1|2»\n#define K_MODE_SAFE «2|1»", "break"),
        ("constexpr int quiet = 1 << «3|5»;", "break"),
        ("#define K_MAX_THREADS «8|16»\n#define K_MAX_FILES 4", "warning"),
        ("#define K_ERROR_BAD_SIZE «1|2»\n#define K_ERROR_ADMIN «2|1»", "break"),
        ("#define K_CHUNK (1 << «12|14»)", "warning"),
        ("#define K_SEED «8|16»", "warning"),
    ],
)
def test_a_renumbered_code_is_a_break_and_a_limit_is_not(constants, severity, tmp_path):
    report = audit(*built(tmp_path, f"{constants}\nint f(int);", "int f(int x) { return x; }"))
    assert {f.severity for f in report.findings if f.kind == "declaration-changed"} == {severity}
