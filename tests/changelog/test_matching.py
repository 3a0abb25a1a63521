"""Which section of a changelog counts, and what in it documents a break."""

import pytest

from hipship.changelog.matching import find_documented
from hipship.changelog.sections import decode_changelog
from hipship.errors import InputError
from hipship.findings import Finding, Severity, Side
from hipship.options import Changelog
from hipship.registry import KINDS

FINDINGS = [
    Finding(kind, Severity.BREAK, subject, "")
    for kind, subject in [
        ("header-removed", "lib/old.hpp"),
        ("header-removed", "lib/cpu/twin.hpp"),
        ("declaration-removed", "lib::make_plan"),
        ("declaration-removed", "lib::support"),
        ("declaration-removed", "lib::A::Run"),
        ("declaration-removed", "lib::B::Run"),
        ("declaration-changed", "lib::Gemm"),
    ]
]


def side(prefix="/usr", version=""):
    return Side("tree", [{"name": "lib", "version": version}], prefix, [], 0, 0)


OLD, NEW = side("/opt/rocm-6.1.2", "1.1.0.60102-9"), side("/opt/rocm-6.2.0", "1.1.0.60200-66")


def documented(text, old=OLD, new=NEW):
    excuses, note = find_documented(
        FINDINGS, KINDS, Changelog("NEWS", text), old, new, lambda finding: ["lib/gpu/twin.hpp"]
    )
    return " ".join(finding.subject for finding in FINDINGS if finding.id in excuses), note


@pytest.mark.parametrize(
    ("heading", "entry", "expected"),
    [
        ("Removed", "`lib/old.hpp`", "lib/old.hpp"),
        ("Removals", "old.hpp, make_plan().", "lib/old.hpp lib::make_plan"),
        ("Removed", "`library/include/lib/old.hpp`", "lib/old.hpp"),
        ("Removed", "`#include <lib/old.hpp>`", "lib/old.hpp"),
        ("Removed", "very_old.hpp, old.hpp.in, other/lib/old.hpp, make_plan_v2, std::make_plan", ""),
        ("Removed", "`twin.hpp` and `Run`", ""),
        ("Removed", "`cpu/twin.hpp` and `A::Run`", "lib/cpu/twin.hpp lib::A::Run"),
        ("Removed", "Removed support for gfx940", ""),
        ("Removed", "Removed the function support.", "lib::support"),
        ("Removed", "Removed the deprecated `::lib::make_plan<T>(Gemm)`", "lib::make_plan"),
        ("Removed", "Removed `x.hpp`. Use `old.hpp` instead.", ""),
        ("Removed", "`x.hpp` (use `old.hpp`) and `make_plan`", "lib::make_plan"),
        ("Removed", "`old.hpp`: replaced by `make_plan`", "lib/old.hpp"),
        ("Removed", "`old.hpp`, deprecated since 6.0", "lib/old.hpp"),
        ("Removed", "Removed `helper` from `old.hpp`", ""),
        ("Changed", "Replaced make_plan with Gemm.", "lib::make_plan"),
        ("Changed", "`Gemm` replaces `make_plan`", "lib::make_plan"),
        ("Changed", "Use `Gemm` instead of `make_plan`", "lib::make_plan"),
        ("Changed", "Removed `make_plan` in favor of `Gemm`", "lib::make_plan"),
        ("Changed", "Renamed:\n  * `make_plan` to `Gemm`", "lib::make_plan"),
        ("Changed", "Added `make_plan`, and removed\n  `old.hpp`", "lib/old.hpp"),
        ("Changed", "`make_plan` was added", ""),
        ("Changed", "`make_plan` will be removed", ""),
        ("Changed", "`make_plan` is deprecated", ""),
        ("Changed", "`make_plan` was deprecated and is now removed", "lib::make_plan"),
        ("Changed", "`Gemm` now takes a new layout", "lib::Gemm"),
        ("Changed", "Removed the last parameter of `Gemm` and `make_plan`", "lib::Gemm"),
        ("Added", "`make_plan` and `old.hpp`", ""),
        ("Added", "Added a template parameter to `Gemm`", "lib::Gemm"),
        ("Optimized", "`Gemm` is faster", ""),
        ("Deprecations", "`make_plan`", ""),
        ("Deprecations", "`make_plan` has been removed", "lib::make_plan"),
        ("Removed", "Nothing <!-- `old.hpp` -->", ""),
    ],
)
def test_what_an_entry_documents(heading, entry, expected):
    assert documented(f"## lib 1.1.0 for ROCm 6.2.0\n\n### {heading}\n\n* {entry}\n")[0] == expected


@pytest.mark.parametrize(
    "style",
    [
        "# Changelog for lib\n## Some Library 1.1.0 for ROCm {}\n### Removed\n* {}\n",
        "## (Unreleased) lib-1.1.0 for ROCm {}\n## Changes\n - {}\n",
        "## [{}](https://example.com/1.0) - 2026-01-02\n#### Removed\n1. {}\n",
        "lib for ROCm {}\n=====\nRemovals\n-----\n{}\n",
        "lib 1.1.0 for ROCm {}\n\nRemoved\n\n\u2022 {}\n\n",
    ],
)
def test_only_the_section_of_the_release_counts(style):
    releases = [("6.3.0", "`Gemm`"), ("6.2", "`old.hpp`"), ("6.1.0", "`make_plan`")]
    text = "".join(style.format(*release) for release in releases)
    subjects, note = documented(text)
    assert (subjects, "6.2" in note) == ("lib/old.hpp", True)
    subjects, note = documented(text, new=side("/opt/rocm-6.4.0"))
    assert (subjects, note.startswith("No section of NEWS is for ROCm 6.4.0")) == ("", True)


@pytest.mark.parametrize(
    ("old", "new", "top", "expected"),
    [
        ("1.0.0", "1.1.0", "(Unreleased) lib", "lib::make_plan"),
        ("0.9.0", "1.0.0", "(Unreleased) lib", "lib/old.hpp"),
        ("1.0.0", "1.0.0", "(Unreleased) lib 1.1.0", "lib::make_plan"),
        ("", "", "lib 1.1.0", "lib::make_plan"),
        ("1.1.0", "", "lib 1.1.0", ""),
        ("0.9.0", "1.0.0", "lib 1.0.0", "lib/old.hpp lib::make_plan"),
    ],
)
def test_the_section_where_versions_say_little(old, new, top, expected):
    text = f"## {top}\n* Removed make_plan\n## lib 1.0.0\n* Removed old.hpp\n"
    assert documented(text, side(version=old), side(version=new))[0] == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_changelog_saved_on_windows(encoding):
    text = "lib\u00a0for ROCm 6.2.0\r\nAdded\r\n\u2022 Gemm\r\nRemoved\r\n\u2022 old.hpp\r\n"
    assert documented(decode_changelog("NEWS", text.encode(encoding)).text)[0] == "lib/old.hpp"


def test_a_changelog_that_is_no_text_is_refused():
    with pytest.raises(InputError, match="NEWS is not text"):
        decode_changelog("NEWS", b"PK\3\4\0\0\0\0")
