"""Stripped libraries whose DWARF is in debug packages, and an abidiff that gives no answer."""

import shutil

import pytest

from hipship import AuditOptions, audit
from tests.support.compiling import shell
from tests.support.packaging import make_deb, make_rpm, write_tree

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("abidiff", "dwz", "eu-strip"))), reason="needs abidiff, dwz and elfutils"
)

HEADER = "struct box { int id; %s long width, height, depth; char *name; double weight; };\n"
HEADER += "long k_a(struct box *), k_b(struct box *);\n"
SPEC = """Name: k
Version: %{number}
Release: 1
Summary: s
License: MIT
%description
d
%debug_package
%prep
%setup -c -T
cp %{from}/*.[ch] .
%build
for n in a b; do gcc -g -shared -fPIC $n.c -Wl,-soname,lib$n.so.1 -o lib$n.so.1; done
%install
install -Dt %{buildroot}/usr/lib64 lib?.so.1
install -Dm644 -t %{buildroot}/usr/include k.h
%files
/usr/lib64/lib?.so.1
/usr/include/k.h
"""
# As dh_dwz and dh_strip do it.
DEBIAN = """mkdir -p main/usr/lib main/usr/include debug/usr/lib/debug/.dwz debug/usr/share/doc; cp k.h main/usr/include
mkdir -p main/usr/share/doc/k; echo MIT > main/usr/share/doc/k/copyright; ln -s k debug/usr/share/doc/k-dbgsym
for n in a b; do gcc -g -shared -fPIC $n.c -Wl,-soname,lib$n.so.1 -o main/usr/lib/lib$n.so.1; done
mkdir whole; cp -a main/usr/lib whole
dwz -m debug/usr/lib/debug/.dwz/k.debug -M /usr/lib/debug/.dwz/k.debug main/usr/lib/*
for file in main/usr/lib/*; do
    to=debug/usr/lib/debug/.build-id/$(readelf -n $file | sed -n 's|.*Build ID: \\(..\\)|\\1/|p').debug
    mkdir -p $(dirname $to); objcopy --only-keep-debug --compress-debug-sections $file $to; strip $file
done"""
RPM = """rpmbuild -bb --quiet -D "_topdir $PWD/top" -D "from $PWD" -D "number %s" -D "_rpmdir $PWD/rpm" \
    -D "_rpmfilename %%%%{NAME}.rpm" -D "_debugsource_packages 1" -D "_build_id_links compat" \
    -D "_find_debuginfo_dwz_opts --run-dwz" k.spec"""


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    root = tmp_path_factory.mktemp("debug")
    for number, (side, field) in enumerate((("old", ""), ("new", "long added;")), 1):
        sources = {
            f"{n}.c": f'#include "k.h"\nlong k_{n}(struct box *b) {{ return b->width; }}' for n in "ab"
        }
        work = write_tree(root / side, {"k.h": HEADER % field, "k.spec": SPEC, **sources})
        shell(f"{DEBIAN}\n{RPM % number}\nmkdir tree; cp -a main/. debug/. tree", work)
        for tree, name, suffix in (("main", "k", "deb"), ("debug", "k-dbgsym", "ddeb")):
            depends = f"Depends: k (= {number})\n" * (tree == "debug")
            make_deb(work / tree, work / f"deb/{name}.{suffix}", name, number, "gzip", depends, "amd64")
    return root / "old", root / "new"


def layouts(report):
    return next(check for check in report.checks if check.id == "type-layouts")


def standing(report):
    return {f"{f.severity} {f.kind} {f.subject}" for f in report.findings if f.severity != "info"}


@pytest.mark.parametrize("form", ["rpm", "deb", "tree"])
def test_dwarf_is_found_by_build_id(releases, form):
    report = audit(*(side / form for side in releases))
    assert layouts(report).status == "ran"
    assert standing(report) == {"break layout-changed box", "break declaration-changed box"}


@pytest.mark.parametrize("form", ["rpm", "deb"])
def test_debug_packages_on_one_side_are_no_change(releases, form):
    whole, main = releases[0] / form, releases[0] / form / f"k.{form}"
    for sides in ((whole, main), (main, whole)):
        report = audit(*sides)
        assert (standing(report), report.verdict) == (set(), "pass")


def test_only_the_second_format_has_debug_packages(releases, tmp_path):
    sides = [
        [make_rpm(side / "main", tmp_path / f"{side.name}.rpm", "k", architecture="x86_64"), side / "deb"]
        for side in releases
    ]
    assert layouts(audit(*sides)).status == "ran"


def test_lost_debug_sources_do_not_empty_a_release(releases, tmp_path):
    old = shutil.copytree(releases[0] / "main", tmp_path / "old")
    write_tree(old, {f"usr/src/debug/k/include/{number}.h": "" for number in range(99)})
    assert audit(old, releases[0] / "main").findings == ()


def test_debug_files_of_another_build_are_not_used(releases, tmp_path):
    old, new = releases
    shell(f"cp -a {new}/main/. {old}/debug/. .", tmp_path)
    report = audit(old / "tree", tmp_path)
    assert layouts(report).status == "skipped"
    assert any("DWARF is missing on one side or both of 2 changed libraries" in note for note in report.notes)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [("rm -r .dwz", "dwz file that was not found"), ("truncate -s 99 .build-id/*/*", "corrupt")],
)
def test_damaged_debug_information_is_a_gap(releases, tmp_path, damage, problem):
    shell(f"cp -a {releases[1]}/tree/. .; cd usr/lib/debug; {damage}", tmp_path)
    result = layouts(audit(releases[0] / "tree", tmp_path))
    assert result.is_gap and problem in result.reason


def test_with_neither_headers_nor_abidiff_nothing_checked_the_layouts(releases, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "abidiff" else which(name))
    report = audit(*(side / "whole" for side in releases))
    assert report.verdict == "incomplete" and "abidiff is not installed" in layouts(report).reason


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("[ -e ran ] || { : > ran; kill -9 $$; }", None),
        ("kill -SEGV $$", "abidiff failed"),
        ("sleep 9", "timed out"),
    ],
)
def test_an_abidiff_that_gives_no_answer(releases, tmp_path, monkeypatch, fault, problem):
    script = f'#!/bin/sh\n{fault}\nexec {shutil.which("abidiff")} "$@"\n'
    tool, which = write_tree(tmp_path, {"bin/abidiff": script}) / "bin/abidiff", shutil.which
    tool.chmod(0o755)
    monkeypatch.setattr(shutil, "which", lambda name: str(tool) if name == "abidiff" else which(name))
    options = AuditOptions(compile_seconds=1) if problem == "timed out" else None
    report = audit(*(side / "whole" for side in releases), options)
    if problem:
        assert report.verdict == "incomplete" and problem in layouts(report).reason
    else:
        assert standing(report) == {"warning layout-changed box"}
