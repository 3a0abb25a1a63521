"""Edits of a stripped library. A program that was built against the old one is run, and shows which are breaks."""

import subprocess
from typing import NamedTuple

import pytest

from hipship import audit
from tests.checks.test_cases import assert_typed
from tests.support.compiling import shell
from tests.support.packaging import write_tree

KINDS = ("symbol-", "vtable-", "runtime-", "stack-")


class Edit(NamedTuple):
    header: str  # of both sides, so that only the ELF shows the edit
    old: str
    new: str
    main: str  # gives 0 where it works
    findings: list[str]
    versions: tuple[str, str] = ("", "")
    program_flags: str = ""


def c(text):
    return f'extern "C" {{ {text} }}'


F, RUN = c("int f() { return 1; } int g() { return 2; }"), "return f() != 1;"
FG = c("int f(); int g();")
COMPAT = c('int one() { return 1; } int g() { return 2; } __asm__(".symver one, f@%s");')
PROTECTED = '[[gnu::visibility("protected")]]'
BOX = "template <class T> struct Box { T get() { return 1; } };"
OP = "struct Op { %s }; Op *make();"
OP_CODE = "int Op::a() { return 1; } int Op::b() { return 2; } Op *make() { return new Op; }"
A_B = "virtual int a(); virtual int b();"

EDITS = {
    "array-grew": Edit(
        "extern int a[]; int last();",
        "int a[2] = {1, 2}; int last() { return a[1]; }",
        "int a[64] = {1, 2, 3, 2}; int last() { return a[3]; }",
        "return a[0] + last() != 3;",
        ["break symbol-changed a"],
    ),
    "array-shrank": Edit(
        "extern int a[4];", "int a[4] = {1, 2, 3, 4};", "int a[2] = {1, 2};", "return a[3] != 4;",
        ["break symbol-changed a"],
    ),
    "unbounded-array-shrank": Edit(
        "extern char a[];", 'char a[] = "1.10";', 'char a[] = "2.0";', "return !a[0];", []
    ),
    "thread-local-grew": Edit(
        "extern __thread int a[];", "__thread int a[2] = {1};", "__thread int a[9] = {1};", "return a[0] != 1;", []
    ),
    "undeclared-data-grew": Edit(FG, F + "int a[2];", F + "int a[9];", RUN, []),
    "became-thread-local": Edit(
        "extern int a;", "int a = 7;", "__thread int a = 7;", "return a != 7;", ["break symbol-changed a"]
    ),
    "function-became-data": Edit(FG, F, c("int f = 1; int g() { return 2; }"), RUN, ["break symbol-changed f"]),
    "became-relro": Edit(
        "extern const char *a;", 'const char *a = "x";', 'extern const char *const a = "x";', "a = 0; return 0;",
        ["break symbol-changed a"], program_flags="-fPIC",
    ),
    "constant-became-read-only": Edit(
        "extern const int a;", "static int one() { return 1; } extern const int a = one();", "extern const int a = 1;",
        "return a != 1;", [],
    ),
    "no-longer-read-only": Edit(
        "extern const int a;", "extern const int a = 1;", "static int one() { return 1; } extern const int a = one();",
        "return a != 1;", ["break symbol-changed a"],
    ),
    "protected-data": Edit(
        "extern int a; int get();", "int a; int get() { return a; }", f"{PROTECTED} int a; int get() {{ return a; }}",
        "a = 2; return get() != 2;", ["break symbol-changed a"],
    ),
    "protected-function": Edit("int f();", "int f() { return 1; }", f"{PROTECTED} int f() {{ return 1; }}", RUN, []),
    "became-ifunc": Edit(
        c("int f();"), c("int f() { return 1; }"),
        c('static int one() { return 1; } static void *pick() { return (void *)one; } [[gnu::ifunc("pick")]] int f();'),
        RUN, [],
    ),
    "became-weak-with-a-version": Edit(FG, F, F.replace("int f", "[[gnu::weak]] int f"), RUN, [], ("V1 { *; };",) * 2),
    "gained-a-version": Edit(FG, F, F, RUN, [], ("", "V1 { g; }; V2 { f; } V1;")),
    "lost-its-version": Edit(FG, F, F, RUN, [], ("V1 { f; g; };", "V1 { g; };")),
    "version-removed": Edit(FG, F, F, RUN, ["break symbol-removed f@V2"], ("V1 { g; }; V2 { f; } V1;", "V1 { g; };")),
    "all-versions-removed": Edit(
        FG, F, F + c('int puts(const char *); void h() { puts(""); }'), RUN, ["break symbol-removed f@V1"],
        ("V1 { f; };", ""),
    ),
    "compat-version-kept": Edit(
        FG, F, COMPAT % "V1" + c('int two() { return 2; } __asm__(".symver two, f@@V2");'), RUN, [],
        ("V1 { f; g; };", "V1 { f; g; }; V2 { f; } V1;"),
    ),
    "only-a-later-compat-version": Edit(
        FG, F, COMPAT % "V2", RUN, ["break symbol-removed f"], ("", "V1 { g; }; V2 { f; } V1;")
    ),
    "weak-c-function": Edit(
        FG, F.replace("int f", "[[gnu::weak]] int f"), c("int g() { return 2; }"), RUN,
        ["break symbol-removed f", "break symbol-undefined f"],
    ),
    "weak-function": Edit(
        "int f(); inline int g() { return 1; }",
        "[[gnu::weak]] int f() { return g(); }", "", RUN, ["break symbol-removed f()", "break symbol-undefined f"],
    ),
    "inline-and-implicit": Edit(
        BOX + "struct Pen { Pen(int); int f(); virtual int g() { return 1; } }; inline int Pen::f() { return 1; }"
        "int use(Pen);",
        "Pen::Pen(int) {} int use(Pen p) { Pen q = p; return q.f() + Box<int>().get(); }",
        '#include <k.h>\nPen::Pen(int) {} int use(Pen) { return 2; }',
        "Pen p(1), q = p; return q.f() + q.g() + Box<int>().get() != 3;", [],
        ("", "{ global: _ZN3PenC?Ei; _Z3use3Pen; local: *; };"),
    ),
    "extern-template": Edit(
        BOX + "extern template struct Box<unsigned>;",
        "template struct Box<unsigned>; template struct Box<char>;", "", "return Box<unsigned>().get() != 1;",
        ["break symbol-removed Box<unsigned int>::get()"],
    ),
    "extern-template-through-a-typedef": Edit(
        BOX + "typedef long Index; extern template struct Box<Index>; extern template struct Box<char>;",
        "template struct Box<long>; template struct Box<char>;", "#include <k.h>\ntemplate struct Box<char>;",
        "return Box<Index>().get() != 1;", ["break symbol-removed Box<long>::get()"],
    ),
    "extern-function-template": Edit(
        "template <class T> T same(T x) { return x; } extern template int same(int);",
        "template int same(int); template char same(char);", "", "return same(0);",
        ["break symbol-removed int same<int>(int)"],
    ),
    "member-left-to-the-library": Edit(
        "namespace k { template <class T> struct Box { T get(); T put(); };"
        "template <class T> T Box<T>::put() { return 1; } }",
        "template <class T> T k::Box<T>::get() { return 1; } template struct k::Box<int>;", "",
        "return k::Box<int>().get() != 1;", ["break symbol-removed k::Box<int>::get()"],
    ),
    "vtable-with-a-key-function": Edit(
        "struct Op { virtual int a(); };", "int Op::a() { return 1; }", "#include <k.h>\nint Op::a() { return 1; }",
        "return (new Op)->a() != 1;",
        ["break symbol-removed typeinfo for Op", "break symbol-removed vtable for Op"],
        ("", "{ local: _ZT*; };"),
    ),
    "virtuals-reordered": Edit(
        OP % A_B, OP_CODE, OP % "virtual int b(); virtual int a();" + OP_CODE, "return make()->a() != 1;",
        ["break vtable-changed Op"],
    ),
    "virtual-appended": Edit(
        OP % A_B, OP_CODE, OP % (A_B + "virtual void c() {}") + OP_CODE, "return make()->b() != 2;",
        ["warning vtable-changed Op"],
    ),
    "not-in-the-headers": Edit(
        "class Pen { struct Impl; int hidden(); public: int run(); };",
        "struct Pen::Impl { int run(); }; int Pen::Impl::run() { return 1; } int Pen::hidden() { return 1; }"
        "int Pen::run() { return 1; } void helper() {}",
        "#include <k.h>\nint Pen::run() { return 1; }", "return Pen().run() != 1;",
        [f"warning symbol-removed {name}()" for name in ("Pen::Impl::run", "Pen::hidden", "helper")],
    ),
    "named-by-a-macro": Edit(
        "#define ADD(type) int k_add_##type();\nADD(int) int f();",
        "int k_add_int() { return 0; } int f() { return 1; }", "int f() { return 1; }", "return k_add_int();",
        ["break symbol-removed k_add_int()", "break symbol-undefined k_add_int"],
    ),
    "needs-what-nothing-defines": Edit(
        "int f();", "int f() { return 1; }", "namespace kit { int half(); } int f() { return kit::half(); }", RUN,
        ["break symbol-undefined kit::half()"],
    ),
    "needs-a-later-glibc": Edit(
        "int f();", "int f() { return 1; }", "#include <unistd.h>\nint f() { return gettid() > 0; }", RUN,
        ["warning runtime-raised GLIBC"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", EDITS)
def test_edit(name, tmp_path):
    edit = EDITS[name]
    sources = (f"#include <k.h>\n{edit.old}", edit.new)
    for side, source, versions in zip(("old", "new"), sources, edit.versions, strict=True):
        tree = write_tree(tmp_path / side, {"include/k.h": edit.header, "k.cpp": source, "k.map": versions})
        script = "-Wl,--version-script=k.map" if versions else ""
        shell(f"mkdir lib; g++ -w -s -shared -fPIC -Iinclude k.cpp {script} -o lib/libk.so; rm k.*", tree)
    write_tree(tmp_path, {"main.cpp": f"#include <k.h>\nint main() {{ {edit.main} }}"})
    shell(f"g++ -w -Iold/include {edit.program_flags} main.cpp -Lold/lib -lk -o main", tmp_path)
    runs = [
        subprocess.run(["./main"], cwd=tmp_path, env={"LD_LIBRARY_PATH": f"{side}/lib"}, capture_output=True)
        for side in ("old", "new")
    ]
    works = [not (run.returncode or run.stderr) for run in runs]
    assert works == [True, not any(line.startswith("break") for line in edit.findings)]
    report = audit(tmp_path / "old", tmp_path / "new")
    found = (f for f in report.findings if f.kind.startswith(KINDS) and f.severity != "info")
    assert sorted(f"{f.severity} {f.kind} {f.subject}" for f in found) == edit.findings
    assert not any(check.is_gap for check in report.checks)
    assert_typed(report)
