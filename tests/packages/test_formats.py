"""Every form of one release gives the same inventory, and so the same findings."""

import os
import shutil
import subprocess
import zipfile

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.errors import InputError
from hipship.options import Paths
from hipship.packages import open_inventory
from tests.support.packaging import hipship, hipship_json, make_deb, make_rpm, make_tar, write_tree

FILES = {
    "include/lib/core.hpp": "#pragma once\n",
    "include/lib/with space.inc": "1, 2\n",
    "include/lib/vector": "// no suffix\n",
    "include/lib/empty.cuh": "",
    "include/lib/alias.hpp": "-> core.hpp",
    "include/lib/" + "long" * 40 + ".h": "int x;\n",
    os.fsdecode(b"include/lib/caf\xe9.h"): "int cafe;\n",
    "lib/liblib.so.1.2": "library",
    "lib/liblib.so.1": "-> liblib.so.1.2",
}


def staged(root, prefix, files=FILES):
    write_tree(root / prefix, files)
    os.link(root / prefix / "include/lib/core.hpp", root / prefix / "include/lib/hard.hpp")
    return root


def make_zip(tree, out):
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(path for path in tree.rglob("*") if not path.is_dir()):
            name = os.fsencode(path.relative_to(tree)).decode(errors="backslashreplace")
            info = zipfile.ZipInfo(name)
            info.external_attr = path.lstat().st_mode << 16
            archive.writestr(info, os.readlink(path) if path.is_symlink() else path.read_bytes())
    return out


def make_therock(tree, out):
    artifact = out.parent / "artifact"
    shutil.copytree(tree / "opt/rocm-6.1.0/include", artifact / "math/lib/stage/include", symlinks=True)
    shutil.copytree(tree / "opt/rocm-6.1.0/lib", artifact / "math/other/stage/lib", symlinks=True)
    (artifact / "artifact_manifest.txt").write_text("math/lib/stage\nmath/other/stage\n")
    return make_tar(artifact, out)


# Names that mislead on purpose: a form is known by its content.
FORMS = {
    **{
        f"rpm-{payload}": lambda tree, out, payload=payload: make_rpm(
            tree, out, payload=payload, preamble="%global _invalid_encoding_terminates_build 0"
        )
        for payload in ("w3.zstdio", "w1.xzdio", "w1.gzdio")
    },
    **{
        f"deb-{z}": lambda tree, out, z=z: make_deb(tree, out, compressor=z)
        for z in ("gzip", "xz", "zstd", "none")
    },
    **{
        suffix: lambda tree, out, suffix=suffix: make_tar(tree, out.with_suffix(f".{suffix}")).rename(out)
        for suffix in ("tar", "tar.gz", "tar.xz", "tar.zst", "tar.bz2")
    },
    "zip": make_zip,
    "therock": lambda tree, out: make_therock(tree, out.with_suffix(".tar.xz")),
    "deep-tree": lambda tree, out: shutil.copytree(tree, out / "a/b", symlinks=True).parent.parent,
}


def snapshot(source, contents):
    with open_inventory([source], contents=contents) as inventory:
        return {
            inventory.layout.portable(path): (e.type, e.size, e.link, contents and e.blob and e.blob.read())
            for path, e in inventory.files.items()
        }, list(inventory.headers)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_tree(tmp_path, form):
    reference = staged(tmp_path / "reference", "usr")
    package = FORMS[form](staged(tmp_path / "tree", "opt/rocm-6.1.0"), tmp_path / "release.txt")
    for contents in (False, True):
        assert snapshot(package, contents) == snapshot(reference, contents)
    assert len(snapshot(package, False)[1]) == 8
    assert audit(reference, package).findings == ()


def test_a_wheel_is_named_by_its_metadata(tmp_path):
    def wheel(version):
        files = {
            "lib/include/lib/a.h": "",
            f"lib-{version}.dist-info/METADATA": f"Name: lib\nVersion: {version}\n",
        }
        return make_zip(write_tree(tmp_path / version, files), tmp_path / f"{version}.whl")

    report = audit(wheel("1.0"), wheel("1.1"), AuditOptions(depth=Depth.FILES))
    assert (report.new.label, report.new.headers, report.findings) == ("lib 1.1", 1, ())


def kinds(report):
    return sorted(f"{f.severity} {f.kind} {f.subject}" for f in report.findings)


def test_a_file_may_move_between_packages_and_may_not_differ_between_them(tmp_path):
    def release(name, **packages):
        for package, files in packages.items():
            make_deb(
                write_tree(tmp_path / f"{name}-{package}/usr", files).parent,
                tmp_path / name / package,
                package,
            )
        (tmp_path / name / "SHA256SUMS").write_text("not a package\n")
        return tmp_path / name

    old = release("old", aa={"include/a.h": "a", "include/b.h": "b"}, bb={"lib/liba.a": "x"})
    moved = release("moved", aa={"include/a.h": "a"}, bb={"include/b.h": "b", "lib/liba.a": "x"})
    assert kinds(audit(old, moved)) == []
    clash = release(
        "clash", aa={"include/a.h": "a", "include/b.h": "b"}, bb={"include/b.h": "c", "lib/liba.a": "x"}
    )
    assert kinds(audit(old, clash)) == ["break file-conflict include/b.h"]
    repeated = hipship_json("audit", old, "--new", clash / "aa", "--new", clash / "bb", "--depth", "files")
    assert [finding["kind"] for finding in repeated["findings"]] == ["file-conflict"]


def test_libraries_pair_across_versions_and_build_ids_are_ignored(tmp_path):
    def tree(prefix, lib, version, build_id):
        major = version.partition(".")[0]
        files = {
            "include/a.h": "",
            f"{lib}/liba.so.{version}": "code",
            f"{lib}/liba.so.{major}": f"-> liba.so.{version}",
            f"lib/.build-id/{build_id}": "-> ../liba.so",
        }
        return write_tree(tmp_path / build_id / prefix, files).parents[prefix.count("/")]

    old = tree("opt/rocm-6.1.2", "lib", "1.2.60102", "aa")
    assert kinds(audit(old, tree("opt/rocm/core-10.0", "lib64", "1.3", "bb"))) == []
    assert kinds(audit(old, tree("usr", "lib/x86_64-linux-gnu", "1.3", "cc"))) == []
    assert "break file-removed lib/liba.so.1" in kinds(audit(old, tree("usr", "lib", "2.0", "dd")))


def test_sides_that_look_swapped_unrelated_or_emptied(tmp_path):
    def tree(version, folder, headers):
        write_tree(
            tmp_path / version / f"opt/rocm-{version}/include/{folder}",
            {f"{n}.h": "" for n in range(headers)},
        )
        return tmp_path / version

    old = tree("6.2.0", "lib", 20)
    assert kinds(audit(old, tree("6.10.0", "lib", 20))) == []
    assert kinds(audit(old, tree("6.1.2", "lib", 20))) == ["warning sides-swapped inputs"]
    assert "warning sides-unrelated inputs" in kinds(audit(old, tree("6.3.0", "other", 20)))
    assert "break package-emptied release" in kinds(audit(old, tree("6.4.0", "lib", 1)))


def test_the_layout_can_be_given(tmp_path):
    old = write_tree(tmp_path / "old", {"sdk/api/lib/a.h": "", "sdk/api/lib/b.h": ""})
    new = write_tree(tmp_path / "new", {"usr/include/lib/a.h": ""})
    report = audit(old, new, AuditOptions(old_paths=Paths("/sdk", ("api",))))
    assert kinds(report) == ["break header-removed lib/b.h"]
    with pytest.raises(InputError, match="no file under apy"):
        audit(old, new, AuditOptions(old_paths=Paths(include_roots=("apy",))))


def test_git_refs(tmp_path):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@t", *arguments],
            cwd=repo,
            check=True,
            capture_output=True,
        )

    files = {
        "include/lib/a.h": "",
        "include/lib/config.h.in": "#cmakedefine X\n",
        "more/include/lib/b.h": "",
        "src/a.c": "",
    }
    repo = write_tree(tmp_path / "a@b", files)
    for command in (
        ["init"],
        ["add", "."],
        ["commit", "-m1"],
        ["tag", "v1"],
        ["rm", "more/include/lib/b.h", "src/a.c"],
    ):
        git(*command)
    write_tree(repo, {"more/include/lib/c.h": "int c;"})
    git("add", ".")
    git("commit", "-m2")
    roots = ("--include-root", "include", "--include-root", "more/include")
    report = hipship_json("audit", f"git:{repo}@v1", "git:HEAD", *roots, cwd=repo)
    assert [(f["kind"], f["subject"]) for f in report["findings"]] == [
        ("header-removed", "lib/b.h"),
        ("header-added", "lib/c.h"),
    ]
    package = write_tree(
        tmp_path / "built", {"include/lib/a.h": "", "include/lib/config.h": "#define Y\n", "lib/liba.a": ""}
    )
    assert audit(package, f"git:{repo}@HEAD").verdict == "pass"
    for spec, cause in (
        (f"git:{repo}@--all", "no branch, tag or commit named '--all'"),
        (f"git:{tmp_path}@v1", "not a git repository"),
    ):
        done = hipship("inspect", spec)
        assert done.returncode == 2 and cause in done.stderr


def test_a_file_list_skips_what_needs_contents(tmp_path):
    (tmp_path / "list").write_text("/usr/include/a.h\n")
    tree = write_tree(tmp_path / "tree", {"include/a.h": ""})
    report = audit(tmp_path / "list", tree)
    assert report.verdict == "incomplete"
    assert all(
        "only a file list" in check.reason and check.status == "skipped"
        for check in report.checks
        if check.is_gap
    )
    assert audit(tmp_path / "list", tree, AuditOptions(depth=Depth.FILES)).verdict == "pass"


def test_a_package_passes_against_its_own_plain_list(tmp_path):
    tree = write_tree(tmp_path / "tree", {"usr/include/lib/café.h": "", "usr/include/legacy": "-> lib"})
    package = make_tar(tree, tmp_path / "a.tar")
    (tmp_path / "list").write_bytes(subprocess.check_output(["tar", "-tf", package]))
    (tmp_path / "other").write_text("/usr/include/lib\n")
    lists = [tmp_path / "other", tmp_path / "list"]
    for pair in ((package, lists), (lists, package)):
        assert audit(*pair, AuditOptions(depth=Depth.FILES)).findings == ()
    assert "caf\\xe9.h" in hipship("inspect", package, env={"PYTHONIOENCODING": "ascii"}).stdout
