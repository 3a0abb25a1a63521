"""Shapes of the code that uses a library: consumers, and the other packages of a set."""

from benchmarks.growth.case import Case, each, files, header, shape
from hipship.options import AuditOptions

_INCLUDE = "#include <lib/api.h>\n"


@shape(150)
def consumer_files(n: int) -> Case:
    """Each uses a function of its own."""
    consumer = files(n, "src/@.cpp", _INCLUDE + "int use() { return lib::@(1); }")
    return Case(header(each(n, "int @(int key);")), header(""), {"broken": n}, consumer)


@shape(400)
def consumer_uses_in_one_file(n: int) -> Case:
    consumer = {"main.cpp": _INCLUDE + each(n, "int use#N() { return lib::@(1); }")}
    return Case(header(each(n, "int @(int key);")), header(""), {"broken": 1}, consumer)


@shape(150)
def consumer_includes_of_removed_headers(n: int) -> Case:
    consumer = files(n, "src/@.cpp", "#include <lib/@.h>\nint use() { return f#N(); }")
    return Case(files(n, "lib/@.h", "int f#N();") | header(""), header(""), {"broken": n}, consumer)


@shape(200)
def consumer_files_with_one_header(n: int) -> Case:
    """The header that they share grows too."""
    shared = _INCLUDE + each(n, "inline int own#N() { return lib::kept(#N); }") + "lib::Gone gone();\n"
    consumer = files(n, "@.cpp", '#include "shared.h"\nint use() { return own#N(); }') | {"shared.h": shared}
    old = header("int kept(int); struct Gone {};")
    return Case(old, header("int kept(int, int = 0);"), {"broken": n}, consumer)


@shape(300)
def consumer_templates(n: int) -> Case:
    uses = each(
        n,
        "template <class T> int own#N(lib::Box box) { return box.@(); } int use#N() { return own#N<int>({}); }",
    )
    old = header(f"struct Box {{ {each(n, 'int @();')} }};")
    return Case(old, header("struct Box {};"), {"broken": 1}, {"main.cpp": _INCLUDE + uses})


@shape(100)
def consumer_migration_of_one_file(n: int) -> Case:
    old, new = (
        header(each(n, f"inline int {name}_@(int key) {{ return key + #N; }}")) for name in ("get", "get2")
    )
    consumer = {"main.cpp": _INCLUDE + each(n, "int use#N() { return lib::get_@(1); }")}
    return Case(old, new, {"patched": 1}, consumer, AuditOptions(wants_migration=True))


@shape(100)
def consumer_migration(n: int) -> Case:
    consumer = files(n, "src/@.cpp", "#include <lib/old_@.h>\nint use() { return f#N(); }")
    old, new = (files(n, f"lib/{name}_@.h", "int f#N();") for name in ("old", "new"))
    return Case(old, new, {"patched": n}, consumer, AuditOptions(wants_migration=True))


@shape(100)
def sibling_headers(n: int) -> Case:
    """Each includes a few others, which all lead to the library."""
    shared = files(
        5, "user/base#N.h", "#pragma once\n" + _INCLUDE + "inline int base#N() { return lib::kept(); }"
    )
    own = each(5, "#include <user/base#N.h>") + "inline int use#N() { return lib::@(1); }"
    user = shared | files(n, "user/@.h", own)
    kept = "int kept();\n"
    return Case(header(kept + each(n, "int @(int key);")) | user, header(kept) | user, {"sibling-broken": n})
