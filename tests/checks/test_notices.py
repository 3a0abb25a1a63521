"""Deprecations, stubs at an old path, and new includes of other packages."""

from dataclasses import replace

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.options import Changelog, Release
from tests.checks.test_cases import assert_typed
from tests.support.packaging import make_deb, write_tree

STATIC, COMPILE = AuditOptions(), AuditOptions(depth=Depth.COMPILE, targets=("host",))
CONFIG = """
#include <stdio.h>
#ifdef LIB_NO_WARNINGS
#define LIB_OLD(why)
#else
#define LIB_OLD(why) [[deprecated(why)]]
#endif
#define LIB_SINCE(version) [[deprecated("since " #version)]]
#define LIB_PRAGMA(text) _Pragma(#text)
#define LIB_SAY(text) LIB_PRAGMA(GCC warning text)
"""
# By subject: old, new, and the notice.
DEPRECATED = {
    "launch": ("void launch();", '[[deprecated("use run")]] void launch();', "use run"),
    "gnu": ("int gnu(int);", "int gnu(int) __attribute__((deprecated));", ""),
    "by_macro": ("void by_macro();", 'LIB_OLD("too " "slow") void by_macro();', "too slow"),
    "since": ("void since();", "LIB_SINCE(2.1) void since();", "since 2.1"),
    "outside": ("void outside();", "__attribute_deprecated__ void outside();", ""),
    "Plan": ("struct Plan { int size; };", "struct [[deprecated]] Plan { int size; };", ""),
    "After": ("struct After { int a; };", "struct After { int a; } __attribute__((deprecated));", ""),
    "Box::get": ("struct Box { int get(); };", "struct Box { [[deprecated]] int get(); };", ""),
    "Mode::slow": ("enum class Mode { slow };", 'enum class Mode { slow [[deprecated("no")]] };', "no"),
    "Size": ("using Size = int;", "using Size [[deprecated]] = int;", ""),
    "scale": (
        "void scale(int); void scale(char*);",
        "void scale(int); [[deprecated]] void scale(char*);",
        "",
    ),
    "grown": ("void grown(int);", "[[deprecated]] void grown(int, int = 0);", ""),
    "LIB_LANES": (
        "\n#define LIB_LANES 64\n",
        '\n#define LIB_LANES LIB_SAY("deprecated: ask") 64\n',
        "deprecated: ask",
    ),
    "LIB_WAVES": (
        "\n#define LIB_WAVES 2\n",
        '\n#define LIB_WAVES 2\n#pragma clang deprecated(LIB_WAVES, "ask")\n',
        "ask",
    ),
    "LIB_FAST": (
        "\n#ifdef LIB_FAST\n#endif\n",
        '\n#ifdef LIB_FAST\n#warning "LIB_FAST is deprecated"\n#endif\n',
        "LIB_FAST is deprecated",
    ),
}
NOT_NEWLY = [
    ("[[deprecated]] void long_since();", '[[deprecated("now with words")]] void long_since();'),
    ("", "[[deprecated]] void born_old();"),
    ("void kept(int);", "void kept(int); [[deprecated]] void kept(char*);"),
    ("class Safe { int secret; };", "class Safe { [[deprecated]] int secret; };"),
    ("", "constexpr int MODE_DEPRECATED = 1; // [[deprecated]]\n"),
    ("namespace detail { void inner(); }", "namespace detail { [[deprecated]] void inner(); }"),
]
# As ROCm's wrappers are: the same text warns or fails, by a default of its own.
WRAPPER = """#ifndef LIB_WRAPPER_WERROR
#define LIB_WRAPPER_WERROR {}
#endif
#if defined(LIB_NO_WRAPPER_WARNING)
#elif LIB_WRAPPER_WERROR
#error "This file is deprecated"
#elif defined(_MSC_VER)
#pragma message("for another compiler")
#else
#warning "This file is deprecated"
#endif
#include <lib/core.hpp>"""
HEADERS = {
    "core.hpp": ("struct Core {};",) * 2,
    "config.hpp": (CONFIG + "#define LIB_SOON", CONFIG + "#define LIB_SOON [[deprecated]]"),
    "untouched.hpp": ('#include "config.hpp"\nLIB_SOON void untouched();',) * 2,
    "moved.hpp": ("struct Moved { int far; };", '#warning "see now/moved.hpp"\n#include "now/moved.hpp"'),
    "now/moved.hpp": (None, "struct Moved { int far; };"),
    "told.hpp": ("struct Told {};", '#pragma message("told.hpp is " "obsolete")\nstruct Told {};'),
    "said.hpp": ("struct Said {};", '#include "config.hpp"\nLIB_SAY("deprecated")\nstruct Said {};'),
    "helped.hpp": ("struct Helped {};", '#include "detail/old.hpp"\nstruct Helped {};'),
    "detail/old.hpp": (None, "#warning This header is deprecated"),
    "wrapper.hpp": ("#include <lib/core.hpp>", WRAPPER.format(0)),
    "noisy.hpp": ("struct Noisy {};", "#warning tuning is unfinished\nstruct Noisy {};"),
    "chatty.hpp": ("struct Chatty {};", '#pragma message("built with love")\nstruct Chatty {};'),
    "elsewhere.hpp": (
        "struct Far {};",
        '#ifdef _WIN32\n#error "obsolete"\n#warning "obsolete"\n#endif\nstruct Far {};',
    ),
    "still.hpp": (
        "#warning deprecated\nstruct Still {};",
        "#warning deprecated\nstruct Still { int more; };",
    ),
    "refused.hpp": ("struct Refused { int a, b; };", '#error "moved to now/refused.hpp"'),
    "now/refused.hpp": (None, "struct Refused { int a, b; };"),
    "user.hpp": ('#include "refused.hpp"\nstruct User {};',) * 2,
    "werror.hpp": (WRAPPER.format(0), WRAPPER.format(1)),
    "never.hpp": ("#error not yet", "#error not ever"),
    "announced.hpp": ('#warning "deprecated: use core.hpp"\nstruct Announced {};', None),
    "marked.hpp": ("[[deprecated]] void marked();", None),
    "sudden.hpp": ("[[deprecated]] void some(); void others();", None),
    "pruned.hpp": (
        'struct Kept {}; [[deprecated("why")]] void warned(); void abrupt(); struct [[deprecated]] Old { int x; };',
        "struct Kept {}; struct [[deprecated]] Old {};",
    ),
}
CONSUMER = """#include <lib/api.hpp>
#include <lib/moved.hpp>
void use(lib::Box box) {
    lib::launch();
    box.get();
    // lib::gnu(1);
}
namespace mine { void launch(); void other() { launch(); } }
"""


def audit_headers(folder, headers, options=STATIC):
    sides = [
        write_tree(
            folder / name,
            {
                f"include/lib/{path}": f"#pragma once\n{texts[at]}\n"
                for path, texts in headers.items()
                if texts[at]
            },
        )
        for at, name in enumerate(("old", "new"))
    ]
    return audit(*sides, options)


@pytest.fixture(scope="module", params=[STATIC, COMPILE], ids=["static", "compile"])
def report(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    api = tuple(
        '#include "config.hpp"\nnamespace lib {\n'
        + "\n".join(case[at] for case in (*DEPRECATED.values(), *NOT_NEWLY))
        + "\n}"
        for at in (0, 1)
    )
    consumer = write_tree(folder / "consumer", {"use.cpp": CONSUMER})
    return audit_headers(folder, {**HEADERS, "api.hpp": api}, replace(request.param, consumers=(consumer,)))


def standing(report, kind):
    found = (f for f in report.findings if f.kind == kind and f.severity != "info")
    return {f.subject.removeprefix("lib/").removeprefix("lib::"): f for f in found}


def test_deprecated_declarations(report):
    found = standing(report, "declaration-deprecated")
    expected = {name: notice for name, (_, _, notice) in DEPRECATED.items()} | {"untouched": ""}
    assert {name: f.details["notice"] for name, f in found.items()} == expected
    assert {f.severity for f in found.values()} == {"warning"}
    assert "char" in found["scale"].details["overload"]
    assert_typed(report)


def test_deprecated_headers(report):
    found = standing(report, "header-deprecated")
    assert {name: (f.details["notice"], f.details.get("forwards_to")) for name, f in found.items()} == {
        "moved.hpp": ("see now/moved.hpp", "lib/now/moved.hpp"),
        "told.hpp": ("told.hpp is obsolete", None),
        "said.hpp": ("deprecated", None),
        "helped.hpp": ("This header is deprecated", None),
        "wrapper.hpp": ("This file is deprecated", "lib/core.hpp"),
    }
    assert [name for name, f in found.items() if "-Werror" not in f.message] == ["told.hpp"]
    assert list(standing(report, "header-warns")) == ["noisy.hpp"]


def test_a_stub_that_warns_and_forwards_breaks_nothing(tmp_path):
    report = audit_headers(tmp_path, {name: HEADERS[name] for name in ("moved.hpp", "now/moved.hpp")})
    assert report.verdict == "pass"
    assert "* Deprecated `lib/moved.hpp`. See `now/moved.hpp`. It now forwards to" in report.changelog


def test_a_stub_with_an_error_is_a_removal(report):
    removed = standing(report, "header-removed")
    assert {name: f.details["stub_error"] for name, f in removed.items() if "stub_error" in f.details} == {
        "refused.hpp": "moved to now/refused.hpp",
        "werror.hpp": "This file is deprecated",
    }
    refused = removed["refused.hpp"]
    assert (refused.severity, refused.details["replacements"][0]["header"]) == (
        "break",
        "lib/now/refused.hpp",
    )
    leftover = standing(report, "include-unresolved")["refused.hpp"]
    assert (leftover.severity, leftover.caused_by) == ("break", refused.id)
    broken = {name: f.caused_by for name, f in standing(report, "header-broken").items()}
    assert broken == ({"user.hpp": leftover.id} if report.depth is Depth.COMPILE else {})


def test_each_removal_says_whether_it_was_deprecated(report):
    removals = standing(report, "header-removed") | standing(report, "declaration-removed")
    said = {name: f.details["was_deprecated"] for name, f in removals.items()}
    expected = dict.fromkeys(
        ("announced.hpp", "marked.hpp", "werror.hpp", "Announced", "warned", "Old::x"), True
    )
    expected |= dict.fromkeys(("sudden.hpp", "refused.hpp", "abrupt", "others"), False)
    assert said.items() >= expected.items()
    assert removals["warned"].details["old_notice"] == "why"


def test_the_consumers_uses(report):
    found = standing(report, "declaration-deprecated") | standing(report, "header-deprecated")
    uses = {
        name: [use["line"] for use in f.details["uses"]] for name, f in found.items() if "uses" in f.details
    }
    assert uses == {"moved.hpp": [2], "launch": [4], "Box::get": [5]}


def test_the_changelog_draft(report):
    deprecated = report.changelog.partition("### Deprecated\n")[2].partition("###")[0]
    assert "* Deprecated `lib::launch`. Use run.\n" in deprecated
    assert "* Deprecated `lib::scale` as `" in deprecated
    assert "inner" not in deprecated
    assert "* Removed `warned` from `lib/pruned.hpp`. It was already deprecated.\n" in report.changelog
    assert "* Removed `abrupt` from `lib/pruned.hpp`.\n" in report.changelog


def test_the_draft_documents_its_removals_and_a_deprecation_excuses_no_break(tmp_path):
    headers = {name: HEADERS[name] for name in ("announced.hpp", "pruned.hpp", "werror.hpp", "core.hpp")}
    headers["both.hpp"] = ("void both(int);", '[[deprecated("use core")]] void both(char*);')
    draft = audit_headers(tmp_path / "first", headers).changelog

    def failing(name, text):
        options = replace(STATIC, release=Release.MINOR, changelog=Changelog("log", text))
        return [f.subject for f in audit_headers(tmp_path / name, headers, options).findings if f.fails_gate]

    assert "Deprecated `both`" in draft
    assert failing("whole", draft) == []
    assert failing("cut", "\n".join(line for line in draft.split("\n") if "Changed `both`" not in line)) == [
        "both"
    ]


def test_new_includes_of_other_packages(tmp_path):
    fine = {
        f"fine{number}.hpp": (f"#include <common/a.h>\nstruct Fine{number};",) * 2 for number in range(12)
    }
    headers = {
        "gains.hpp": (
            "struct A;",
            "#include <hsa/hsa.h>\n#include <vector>\n#include <sys/types.h>\nstruct A;",
        ),
        "through.hpp": ("struct B;", '#include "detail/zip.hpp"\nstruct B;'),
        "detail/zip.hpp": (None, '#include "zlib.h"'),
        "interop.hpp": ("#include <mpi.h>",) * 2,
        "core.hpp": ("struct C;", '#include "interop.hpp"\nstruct C;'),
        "forced.hpp": ("#ifdef LIB_WITH_PNG\n#include <png.h>\n#endif", "#include <png.h>"),
        "optional.hpp": ("struct D;", "#ifdef LIB_WITH_GL\n#include <GL/gl.h>\n#endif\nstruct D;"),
        "probed.hpp": ("struct E;", "#if __has_include(<tbb/a.h>)\n#include <tbb/a.h>\n#endif\nstruct E;"),
        "sibling.hpp": ("#include <fftw/a.h>", "#include <fftw/b.h>"),
        "usual.hpp": ("struct F;", "#include <common/b.h>\nstruct F;"),
        "fresh.hpp": (None, "#include <cuda.h>"),
    }
    report = audit_headers(tmp_path, fine | headers)
    assert {f.subject: f.severity for f in report.findings if f.kind == "dependency-added"} == {
        **dict.fromkeys(("hsa/hsa.h", "zlib.h", "mpi.h", "png.h"), "warning"),
        "cuda.h": "info",
    }
    assert report.verdict == "pass"


@pytest.mark.parametrize(
    ("depends", "severity"), [("libhsa-runtime-dev", "info"), ("libhsa-runtime64-1", "warning")]
)
def test_a_package_may_require_what_it_newly_includes(tmp_path, depends, severity):
    def package(side, text, fields=""):
        tree = write_tree(tmp_path / side, {"usr/include/lib/queue.hpp": text})
        return make_deb(tree, tmp_path / f"{side}.deb", fields=fields)

    report = audit(
        package("old", "int n();"), package("new", "#include <hsa/hsa.h>\nint n();", f"Depends: {depends}\n")
    )
    assert [f.severity for f in report.findings if f.kind == "dependency-added"] == [severity]
