"""Edits that need a header of their own: in C, in HIP, or outside the library's namespace."""

import subprocess

import pytest

from hipship import audit

POINT = "typedef struct point { int x; } point;"
KEY = "#include <functional>\nstruct Key {};\n"
HASH = "{ size_t operator()(const Key&) const; };"
# The header, its old and new text, a use, and a part of the break's message. With none, the use still compiles.
COMPILED = {
    "typedef dropped": ("a.h", POINT, "struct point { int x; };", "point p;", "lost its typedef"),
    "typedef dropped in C++": ("a.hpp", POINT, "struct point { int x; };", "point p;", None),
    "typedef kept for C": (
        "a.h",
        POINT,
        "struct point { int x; };\n#ifndef __cplusplus\ntypedef struct point point;\n#endif",
        "point p; struct point q;",
        None,
    ),
    "tag dropped": ("a.h", POINT, "typedef struct { int x; } point;", "struct point p;", "lost its tag"),
    "tag added": ("a.h", "typedef struct { int x; } point;", POINT, "point p;", None),
    "made opaque": ("a.h", POINT, "typedef struct point point;", "point p;", "only declared"),
    "field kept by a macro": (
        "a.h",
        "struct file { long mtime; };",
        "struct time { long sec; }; struct file { struct time mtim; };\n#define mtime mtim.sec",
        "struct file f; f.mtime = 1;",
        None,
    ),
    "type kept by a macro": (
        "a.h",
        "typedef struct { int a; } old_t; int f(old_t*);",
        "typedef struct { int a; } new_t; int f(new_t*);\n#define old_t new_t",
        "old_t o; f(&o);",
        None,
    ),
    "enum moved out of a struct": (
        "a.h",
        "struct event { enum { KEY } kind; };",
        "enum kind { KEY }; struct event { enum kind kind; };",
        "struct event e; e.kind = KEY;",
        None,
    ),
    "hash removed": (
        "a.hpp",
        f"{KEY}template <> struct std::hash<Key> {HASH}",
        KEY,
        "std::hash<Key> h;",
        "removed",
    ),
    "a number became a duration": (
        "a.hpp",
        "void rest(int ms);",
        "#include <chrono>\nvoid rest(std::chrono::milliseconds ms);",
        "rest(1);",
        "parameter 1 was int ms",
    ),
    "hash respelled": (
        "a.hpp",
        f"{KEY}template <> struct std::hash<Key> {HASH}",
        f"{KEY}namespace std {{ template <> struct hash<::Key> {HASH} }}",
        "std::hash<Key> h;",
        None,
    ),
    "elements that cannot be copied": (
        "a.hpp",
        "class S { public: S(); };",
        "#include <memory>\n#include <vector>\nclass S { std::vector<std::unique_ptr<int>> v; public: S(); };",
        "S a; S b(a);",
        "can no longer be copied",
    ),
}
BOTH = "__host__ __device__"
HIP = {
    "constructor for the host": (
        f"struct S {{ {BOTH} int f(); }};",
        f"struct S {{ S() {{}} {BOTH} int f(); }};",
        "new default constructor that cannot be called from the device",
    ),
    "destructor for the host": (
        f"struct S {{ {BOTH} S(); }};",
        f"struct S {{ {BOTH} S(); ~S(); }};",
        "new destructor that cannot be called from the device",
    ),
    "destructor for both": (
        f"struct S {{ {BOTH} S(); }};",
        f"struct S {{ {BOTH} S(); {BOTH} ~S(); }};",
        None,
    ),
    "variable": (
        "extern __device__ float table[2];",
        "extern float table[2];",
        "no longer a device variable",
    ),
}


def assert_says(root, header, old, new, message):
    for side, text in (("old", old), ("new", new)):
        (root / side / "include").mkdir(parents=True)
        (root / side / "include" / header).write_text(f"{text}\n")
    breaks = [one.message for one in audit(root / "old", root / "new").findings if one.severity == "break"]
    assert [message in one for one in breaks] == [True] if message else breaks == []


@pytest.mark.parametrize("name", COMPILED)
def test_the_verdict_is_the_compilers(tmp_path, name):
    header, old, new, use, message = COMPILED[name]
    assert_says(tmp_path, header, old, new, message)
    language = "-xc" if header.endswith(".h") else "-xc++"
    for side, compiles in (("old", True), ("new", message is None)):
        command = ["gcc", "-fsyntax-only", f"-I{tmp_path / side / 'include'}", language, "-"]
        source = f"#include <{header}>\nvoid use(void) {{ {use} }}"
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        assert (done.returncode == 0) == compiles, done.stderr


@pytest.mark.parametrize("name", HIP)
def test_what_device_code_loses(tmp_path, name):
    assert_says(tmp_path, "a.hpp", *HIP[name])
