"""Shapes of many headers, and of binaries."""

from benchmarks.growth.case import Case, each, files, header, shape

_BODY = "#pragma once\nnamespace lib { struct Type_@ { int size; int at#N; }; int make_@(Type_@ from); }"


@shape(100)
def renamed_headers(n: int) -> Case:
    return Case(
        files(n, "lib/old_@.h", _BODY), files(n, "lib/new_@.h", _BODY + "\nint more#N();"), {"replaced": n}
    )


@shape(70)
def renamed_headers_and_classes(n: int) -> Case:
    new = files(n, "lib/device_fwd_@.h", _BODY.replace("Type_", "TypeFwd_").replace("make_", "make_fwd_"))
    return Case(files(n, "lib/device_@.h", _BODY), new, {"replaced": n})


@shape(150)
def renamed_classes_in_a_renamed_header(n: int) -> Case:
    text = each(n, "template <class T> struct Op_@ { int run#N(T a) { return a.size; } int at#N; };")
    kept = each(n, "int kept#N(int);")
    new = {
        "lib/device_fwd_operations.h": kept + text.replace("Op_", "OpFwd_").replace("a.size", "a.size + 1")
    }
    return Case({"lib/device_operations.h": kept + text}, new, {"replaced": 1})


@shape(100)
def moved_headers_of_one_name(n: int) -> Case:
    return Case(files(n, "lib/a/@/api.h", _BODY), files(n, "lib/b/@/api.h", _BODY), {"header-removed": n})


@shape(150)
def removed_headers(n: int) -> Case:
    old = files(n, "lib/@.h", _BODY) | {"lib/all.h": each(n, "#include <lib/@.h>")}
    new = files(2 * n, "lib/@.h", "double other#N(double);", n) | {"lib/all.h": "\n"}
    return Case(old, new, {"header-removed": n})


@shape(200)
def changed_headers(n: int) -> Case:
    """All declare the same names, in namespaces of their own."""
    old, new = (
        files(n, "lib/@.h", f"namespace n#N {{ struct Op {{ {body} }}; }}") for body in ("void run();", "")
    )
    return Case(old, new, {"declaration-removed": n})


def _losing_a_function(text: str, count: int, others: dict[str, str]) -> Case:
    old, new = (
        files(count + 1, "lib/h#N.h", f"#pragma once\n{text}{more}", 1) for more in ("\nvoid @();", "")
    )
    return Case(old | others, new | others, {"declaration-removed": count})


@shape(100)
def include_chain(n: int) -> Case:
    """Every link changes."""
    return _losing_a_function("#include <lib/h#B.h>\nvoid kept#N();", n, {"lib/h0.h": "\n"})


@shape(400)
def include_chain_to_one_change(n: int) -> Case:
    chain = files(n, "lib/h#N.h", "#pragma once\n#include <lib/h#B.h>\nvoid kept#N();", 1)
    old, new = (chain | {"lib/h0.h": text} for text in ("#define API\nvoid gone();\n", "#define API\n"))
    return Case(old, new, {"declaration-removed": 1})


@shape(200)
def include_fan(n: int) -> Case:
    """One header includes them all, and they all include another."""
    ends = {"lib/all.h": each(n + 1, "#include <lib/h#N.h>", 1), "lib/base.h": "#define API\n"}
    return _losing_a_function("#include <lib/base.h>\nAPI void kept#N();", n, ends)


@shape(100)
def dropped_includes(n: int) -> Case:
    parts = files(n, "lib/part#N.h", _BODY)
    old, new = (
        files(n, "lib/@.h", f"{line}\nvoid own#N(lib::Type_@);") for line in ("#include <lib/part#N.h>", "")
    )
    return Case(old | parts, new | parts, {"include-dropped": n})


@shape(200)
def one_include_dropped_from_all(n: int) -> Case:
    part = {"lib/part.h": "struct Part {};\n"}
    old, new = (files(n, "lib/@.h", f"{line}\nvoid own#N(Part);") for line in ("#include <lib/part.h>", ""))
    return Case(old | part, new | part, {"include-dropped": n})


@shape(150)
def declarations_moved_behind_one_header(n: int) -> Case:
    new = files(n, "lib/@.h", "struct T#N { int a; }; void f#N(T#N);") | {
        "lib/all.h": each(n, "#include <lib/@.h>")
    }
    return Case(
        {"lib/all.h": each(n, "struct T#N { int a; }; void f#N(T#N); void @();")},
        new,
        {"declaration-removed": n},
    )


@shape(200)
def includes_dropped_from_one_header(n: int) -> Case:
    parts = files(n, "lib/part#N.h", _BODY)
    old = parts | {"lib/all.h": each(n, "#include <lib/part#N.h>")}
    return Case(old, parts | {"lib/all.h": "\n"}, {"include-dropped": n})


@shape(200)
def unresolved_includes(n: int) -> Case:
    users = files(n, "lib/user#N.h", "#include <lib/@.h>")
    return Case(users | files(n, "lib/@.h", "void f#N();"), users, {"include-unresolved": n})


@shape(500)
def symbols(n: int) -> Case:
    def side(count: int) -> dict[str, str]:
        code = each(count, ".globl _ZN3lib10@Ev\n.type _ZN3lib10@Ev, %function\n_ZN3lib10@Ev: ret")
        return header(each(2 * n, "void @();")) | {"lib/libapi.so.s": code}

    return Case(side(2 * n), side(n), {"symbol-removed": n})
