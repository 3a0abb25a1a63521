"""Packages that share paths. dpkg and rpm install each pair in a scratch root, and hipship must agree with them."""

import subprocess
from itertools import combinations

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.packages.version_order import compare_deb, compare_rpm
from tests.support.packaging import make_deb, make_rpm, write_tree

HEADER = "opt/sdk/include/oak/core.h"
FILES = {HEADER: "int oak;\n"}


def conflicts(old, new):
    report = audit(old, new, AuditOptions(depth=Depth.FILES))
    return [f"{one.severity} {one.kind}" for one in report.findings if one.kind.endswith("-conflict")]


def deb(folder, name, version="1.1", files=FILES, fields="", architecture="all"):
    stem = f"{name}_{version}_{architecture}"
    tree = write_tree(folder / stem, files)
    for script in tree.glob("DEBIAN/*"):
        script.chmod(0o755)
    return make_deb(
        tree, folder / f"{stem}.deb", name, version, "gzip", fields and f"{fields}\n", architecture
    )


def dpkg_refuses_a_file(folder, *packages):
    """In either order. apt lets dpkg deconfigure what a package breaks."""
    said = ""
    for number, order in enumerate((packages, packages[::-1])):
        root = write_tree(
            folder / f"root{number}", {"var/lib/dpkg/status": "", "var/lib/dpkg/arch": "amd64\narm64\n"}
        )
        for name in ("updates", "info"):
            (root / "var/lib/dpkg" / name).mkdir()
        command = [
            "dpkg",
            f"--root={root}",
            "--log=/dev/null",
            "--force-not-root,bad-path,unsafe-io",
            "-B",
            "-i",
        ]
        for package in order:
            said += subprocess.run([*command, package], capture_output=True, text=True).stderr
    return "trying to overwrite" in said


@pytest.mark.parametrize(
    ("plain", "versioned", "severity"),
    [
        ("", "", "break"),
        ("Conflicts: oak-dev1.1", "", None),
        ("", "Conflicts: other, oak-dev:any", None),
        ("", "Replaces: oak-dev", None),
        ("", "Replaces: oak-dev (<< 1.1+)\nBreaks: oak-dev (<< 1.1+)", None),
        ("", "Replaces: oak-dev (<< 1.1)\nBreaks: oak-dev (<< 1.1)", "break"),
        ("", "Conflicts: oak-dev (>= 1.1~rc1)", None),
        ("", "Conflicts: oak", "break"),
        ("", "Breaks: oak-dev", "warning"),
        ("", "Provides: oak-dev", "break"),
        ("Provides: oak-api", "Conflicts: oak-api", None),
        ("Provides: oak-api", "Conflicts: oak-api (>= 1)", "break"),
        ("Provides: oak-api (= 2)", "Conflicts: oak-api (>= 1)", None),
        ("Provides: oak-api", "Replaces: oak-api", "break"),
        ("Multi-Arch: same", "Multi-Arch: same", "break"),
    ],
)
def test_debs_with_the_same_files(tmp_path, plain, versioned, severity):
    old = deb(tmp_path, "oak-dev", "1.0", architecture="amd64")
    pair = [
        deb(tmp_path, name, fields=fields, architecture="amd64")
        for name, fields in (("oak-dev", plain), ("oak-dev1.1", versioned))
    ]
    assert dpkg_refuses_a_file(tmp_path, *pair) == bool(severity)
    assert conflicts(old, pair) == [f"{severity} package-conflict"] * bool(severity)


@pytest.mark.parametrize(
    ("files", "fields", "found"),
    [
        ({HEADER: "long oak;\n"}, "", ["break file-conflict"]),
        ({HEADER: "long oak;\n"}, "Conflicts: oak-dev", []),
        ({"opt/sdk/include/oak/more.h": "", "opt/sdk/headers": "-> include"}, "", []),
        (
            {"opt/sdk/include/oak/more.h": "", "opt/sdk/main.h": "-> include/oak/core.h"},
            "",
            ["break package-conflict"],
        ),
    ],
)
def test_debs_with_other_files_and_links(tmp_path, files, fields, found):
    links = {"opt/sdk/headers": "-> include", "opt/sdk/main.h": "-> include/oak/core.h"}
    pair = [
        deb(tmp_path, "oak-dev", files=FILES | links),
        deb(tmp_path, "oak-more", files=files, fields=fields),
    ]
    assert dpkg_refuses_a_file(tmp_path, *pair) == bool(found)
    assert conflicts(deb(tmp_path, "oak-dev", "1.0"), pair) == found


@pytest.mark.parametrize(
    ("path", "found"),
    [
        (f"/{HEADER}", []),
        (f"\\\n'/{HEADER}'", []),
        ('"$file"', []),
        ("/usr/bin/oak", ["break package-conflict"]),
    ],
)
def test_a_diversion_makes_room_for_its_path(tmp_path, path, found):
    script = f"#!/bin/sh\ndpkg-divert --package oak-more --add --rename {path}\n"
    pair = [deb(tmp_path, "oak-dev"), deb(tmp_path, "oak-more", files=FILES | {"DEBIAN/preinst": script})]
    assert conflicts(deb(tmp_path, "oak-dev", "1.0"), pair) == found


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (("ab", "ab"), ("a", "ab"), ["oak/b.h"]),
        (("ab", "ab"), ("ab", "a"), ["oak/b.h"]),
        (("ab",), ("a", "ab"), ["oak/b.h"]),
        (("a", "ab"), ("a", "ab"), []),
        (("a", "ab"), ("ab", "ab"), []),
        (("ab",), ("ab", "a"), []),
    ],
)
def test_a_package_does_not_supply_what_its_rival_lost(tmp_path, old, new, lost):
    def release(version, headers):
        trees = ({f"usr/include/oak/{name}.h": "#pragma once" for name in names} for names in headers)
        rules = "Provides: oak-api\nConflicts: oak-api"
        return [
            deb(tmp_path, name, version, files, rules)
            for name, files in zip(("oak-dev", "oak-mpi-dev"), trees, strict=False)
        ]

    report = audit(release("1.0", old), release("1.1", new))
    assert [one.subject for one in report.findings if one.severity != "info"] == lost


def test_only_a_new_conflict_fails(tmp_path):
    old, new = ([deb(tmp_path, name, v) for name in ("oak-dev", f"oak-dev{v}")] for v in ("1.0", "1.1"))
    assert conflicts(old, new) == ["info package-conflict"]
    assert (
        conflicts(None, new)
        == conflicts(write_tree(tmp_path / "tree", FILES), new)
        == ["warning package-conflict"]
    )


@pytest.mark.parametrize(
    ("fields", "text", "is_refused"),
    [
        ("Multi-Arch: same", "int oak;\n", False),
        ("Multi-Arch: same", "long oak;\n", True),
        ("", "long oak;\n", False),
    ],
)
def test_the_architectures_of_one_deb(tmp_path, fields, text, is_refused):
    def release(version, on_arm):
        return [
            deb(tmp_path, "oak-dev", version, files, fields, architecture)
            for architecture, files in (("amd64", FILES), ("arm64", {HEADER: on_arm}))
        ]

    new = release("1.1", text)
    assert dpkg_refuses_a_file(tmp_path, *new) == is_refused
    assert conflicts(release("1.0", "int oak;\n"), new) == ["break package-conflict"] * is_refused
    assert conflicts(new, new) == ["info package-conflict"] * is_refused


@pytest.mark.parametrize(
    ("text", "files", "preamble", "found"),
    [
        ("int oak;\n", "/opt/sdk", "", None),
        ("int oak;\n", f"%attr(0600,-,-) /{HEADER}", "", "package-conflict"),
        ("int oak;\n", f"%attr(-,daemon,-) /{HEADER}", "", "package-conflict"),
        ("int oak;\n", f"%dir %attr(0700,-,-) /opt/sdk\n/{HEADER}", "", "package-conflict"),
        ("long oak;\n", f"%ghost /{HEADER}", "", None),
        ("long oak;\n", "/opt/sdk", "", "file-conflict"),
        ("long oak;\n", "/opt/sdk", "Conflicts: oak-devel = 1.1", None),
        ("long oak;\n", "/opt/sdk", "Conflicts: oak-api > 3", None),
        ("long oak;\n", "/opt/sdk", "Obsoletes: oak-devel < 1.1-2", None),
        ("long oak;\n", "/opt/sdk", "Obsoletes: oak-devel < 1.1", "file-conflict"),
    ],
)
def test_rpms(tmp_path, text, files, preamble, found):
    tree, other = write_tree(tmp_path / "a", FILES), write_tree(tmp_path / "b", {HEADER: text})
    plain = make_rpm(
        tree, tmp_path / "a.rpm", "oak-devel", "1.1", files="/opt/sdk", preamble="Provides: oak-api"
    )
    versioned = make_rpm(other, tmp_path / "b.rpm", "oak-devel1.1", "1.1", files=files, preamble=preamble)
    command = ["rpm", "--dbpath", tmp_path / "db", "-U", "--test", plain, versioned]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    assert ("conflicts between attempted installs" in said) == bool(found)
    assert conflicts(plain, [plain, versioned]) == [f"break {found}"] * bool(found)


def test_versions_are_ordered_as_the_tools_order_them():
    versions = [
        "1.0-1",
        "1.00-1",
        "1.0~rc1-1",
        "1.0a-1",
        "1.0+b-1",
        "1.0.1-1",
        "1.10-1",
        "1.9-1",
        "1:0.1-1",
        "1.0-1~2",
    ]
    for one, other in combinations([*versions, "1.0"], 2):
        sign = ("lt", "eq", "gt")[compare_deb(one, other) + 1]
        assert subprocess.run(["dpkg", "--compare-versions", one, sign, other]).returncode == 0, (one, other)
    pairs = list(combinations([*versions, "1.0^git-1", "1_0-1"], 2))
    script = "".join(f"%{{lua:print(rpm.vercmp('{one}', '{other}'))}} " for one, other in pairs)
    said = subprocess.run(["rpm", "--eval", script], capture_output=True, text=True, check=True).stdout
    assert [compare_rpm(*pair) for pair in pairs] == list(map(int, said.split()))
