"""Compatibility headers and the patch, held to the compiler, clang-format and git."""

import shutil
import subprocess
from dataclasses import replace
from datetime import date

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.errors import InputError
from hipship.evidence import compatibility_header
from hipship.report.fix_files import write_fixes
from tests.support.packaging import write_tree

HOST = AuditOptions(depth=Depth.COMPILE, targets=("host",))
NOTICE = "// SPDX-License-Identifier: MIT\r\n// Copyright © 2019-2021 Société Tile\r\n"
FAR = "a_rather_long_folder_name/and_another_one_below_it/and_a_third"
# `@` is `_xdl` in the old release, and nothing in the new.
RENAMED = {
    "klass": "struct Handle@ { int stream; int device; };",
    "defaults": "template <class T, class U = T*, int N = 4> struct Tile@;\n"
    "template <class T, class U, int N> struct Tile@ { T rows[N]; U next; };",
    "values": "enum class Side { left };\n"
    "template <class T, T V, bool B, Side S = Side::left> struct Fixed@ { T held = V; bool on = B; };",
    "nested": "template <template <class> class C, class... Ts> struct Each@ { C<int> first; int rest; };",
    "enums": "enum class Layout@ { row, column };\nenum Pad@ { no_pad, full_pad };",
    "aliases": "using length@ = long;\ntemplate <class T> using Pointer@ = T*;\nconstexpr int warp_size@ = 64;",
    "functions": "constexpr int twice@(int n, int by = 2) noexcept { return n * by; }\n"
    "struct Owned { Owned() = default; Owned(Owned&&) = default; };\n"
    "inline int consume@(Owned owned) { return sizeof(owned); }\n"
    "template <int N, class... Ts> constexpr auto total@(Ts&&... ts) { return (N + ... + ts); }",
    "device": "#ifdef __HIP__\n#define LIB_BOTH __host__ __device__\n#else\n#define LIB_BOTH\n#endif\n"
    "LIB_BOTH inline float halve@(float x) { return x / 2; }",
    "macros": "#define LIB_SQUARE@(x) ((x) * (x))\nstruct Squares { int side; };",
}
SPACE = (
    "struct Queue { int depth; };\nenum Wait { spin, doze };\ninline int drain(Queue q) { return q.depth; }"
)
USER = """
static_assert(sizeof(lib::Tile_xdl<char>::rows) == 4 && lib::warp_size_xdl == 64);
static_assert(lib::twice_xdl(2) == 4 && noexcept(lib::twice_xdl(2)) && lib::total_xdl<1>(2, 3) == 6);
static_assert(LIB_SQUARE_xdl(3) == 9 && early::doze == 1);
template <class> struct One {};
lib::Each_xdl<One, int, char> each;
lib::Fixed_xdl<int, 3, true> fixed;
lib::Pointer_xdl<lib::length_xdl> pointer;
lib::Layout_xdl layout = lib::Layout_xdl::row;
lib::Pad_xdl pad = lib::full_pad;
float used = lib::consume_xdl({}) + lib::halve_xdl(1) + early::drain(early::Queue{}) + lib::Moved{}.far;
"""


def header(text, namespace="lib"):
    return f"{NOTICE}#pragma once\nnamespace {namespace} {{\n{text}\n}}\n"


def release(folder, headers):
    return write_tree(folder, {f"include/lib/{name}": text for name, text in headers.items()})


def renamed(folder, cases):
    return [
        release(
            folder / side,
            {f"{name}{mark}.hpp": header(text.replace("@", mark)) for name, text in cases.items()},
        )
        for side, mark in (("old", "_xdl"), ("new", ""))
    ]


def removals(report):
    return {f.subject: f.details for f in report.findings if f.kind == "header-removed"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    old, new = renamed(folder, RENAMED)
    moved, unfit = "struct Moved { int far; };", "template <class T%s> struct Unfit { T wide, tall; };"
    release(old, {"moved.hpp": header(moved), "early/queue.hpp": header(SPACE, "early")})
    release(new, {f"{FAR}/moved.hpp": header(moved), "late/queue.hpp": header(SPACE, "late")})
    release(old, {"was/unfit.hpp": header(unfit % "")})
    release(new, {"now/unfit.hpp": header(unfit % ", int N")})
    write_tree(new, {".clang-format": "BasedOnStyle: Google\n"})
    return old, new, audit(old, new, replace(HOST, source=new))


@pytest.mark.parametrize("name", [*(f"{name}_xdl" for name in RENAMED), "moved", "early/queue"])
def test_a_drop_in_gets_a_header_in_the_style_of_the_project(pair, name):
    _, new, report = pair
    details = removals(report)[f"lib/{name}.hpp"]
    assert "fix" in details, details
    text = details["fix"]["content"]
    assert text.isascii()
    assert "\r" not in text
    assert f"MIT\n// Copyright (c) 2019-{date.today().year} Societe Tile\n" in text
    assert all(len(row) <= 80 for row in text.splitlines() if not row.startswith("#include"))
    tool = shutil.which("clang-format") or shutil.which("clang-format-15")
    run(tool, "--dry-run", "--Werror", f"--assume-filename={new}/include/x.hpp", input=text)


def test_what_is_not_drop_in_gets_none(pair):
    details = removals(pair[2])["lib/was/unfit.hpp"]
    assert not details["replacements"][0]["drop_in"]
    assert "fix" not in details


def test_the_patch_fixes_old_code_and_clears_the_findings(pair, tmp_path):
    old, new, report = pair
    write_fixes(report, tmp_path / "fixes", new)
    patched = shutil.copytree(new, tmp_path / "patched")
    run("git", "apply", tmp_path / "fixes/fixes.patch", cwd=patched)
    user = "".join(f"#include <{name}>\n" for name in removals(report) if "unfit" not in name) + USER
    done = run(
        "g++", "-std=c++17", "-Werror", "-fsyntax-only", f"-I{patched}/include", "-xc++", "-", input=user
    )
    assert f"deprecated: include lib/{FAR}/moved.hpp" in done.stderr
    left = [f for f in audit(old, patched).findings if f.severity != "info" and not f.excuse]
    deprecated = {f.subject for f in left if f.kind == "header-deprecated"}
    assert deprecated == removals(report).keys() - {"lib/was/unfit.hpp"}
    assert sorted(f.subject for f in left if f.kind != "header-deprecated") == [
        "lib/was/unfit.hpp",
        "lib::Unfit",
    ]
    entries = (patched / "CHANGELOG.md").read_text().splitlines()
    assert (
        sum("A compatibility header stays at the old path" in entry for entry in entries) == len(RENAMED) + 2
    )
    assert "compatibility header" not in report.changelog


@pytest.mark.parametrize(
    "changelog",
    [b"# Log\r\n\r\n## 0.9\r\n\r\n* Old\r\n", b"# Log\n\n## (Unreleased) lib\n\n* Old", b"# Log", b"", None],
)
def test_git_takes_the_patch_in_a_subfolder(pair, tmp_path, changelog):
    source = write_tree(tmp_path / "projects/lib", {} if changelog is None else {"CHANGELOG.md": changelog})
    run("git", "init", "-q", tmp_path)
    write_fixes(pair[2], tmp_path / "fixes", source)
    run("git", "apply", tmp_path / "fixes/fixes.patch", cwd=source)
    assert (source / "include/lib/moved.hpp").read_bytes() == (
        tmp_path / "fixes/include/lib/moved.hpp"
    ).read_bytes()
    text = (source / "CHANGELOG.md").read_bytes()
    assert b"lib/moved.hpp" in text
    assert text.count(b"(Unreleased)") == 1
    assert set((changelog or b"").splitlines()) <= set(text.splitlines())
    assert text.count(b"\r\n") in (0, text.count(b"\n"))


def test_a_changelog_is_not_overwritten_by_the_draft(pair, tmp_path):
    write_tree(tmp_path, {"CHANGELOG.md": "# Log\n"})
    with pytest.raises(InputError, match="would be lost"):
        write_fixes(pair[2], tmp_path, None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["# Log\n"]


def test_a_wrong_alias_is_refused(tmp_path, monkeypatch):
    cases = {
        "order": "template <class A, class B> struct Pair@ { A first; B second; };",
        "default": "template <class T, int N = 4> struct Row@ { T cells[N]; int used; };",
    }
    right = compatibility_header.compatibility_header
    monkeypatch.setattr(
        compatibility_header,
        "compatibility_header",
        lambda *arguments: right(*arguments).replace("<A, B>", "<B, A>").replace("= 4", "= 8"),
    )
    found = removals(audit(*renamed(tmp_path, cases), HOST))
    assert ["not one type" in details["no_fix"] for details in found.values()] == [True, True]
    assert not any("fix" in details for details in found.values())


def test_a_device_function_is_forwarded_under_hip(tmp_path):
    cases = {"lane": "__device__ inline int lane@(int id) { return id % 64; }", "device": RENAMED["device"]}
    found = removals(audit(*renamed(tmp_path, cases), AuditOptions(wants_fixes=True)))
    assert "__device__ inline int lane_xdl(int id)" in found["lib/lane_xdl.hpp"]["fix"]["content"]
    assert "__host__ __device__" in found["lib/device_xdl.hpp"]["fix"]["content"]
