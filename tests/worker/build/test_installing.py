"""Real packages, installed by the real rpm and dpkg in a real sandbox."""

import io
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.packaging import make_deb, make_rpm, write_tree
from worker.build.commands import Runner
from worker.build.installing import check_installs
from worker.build.root import SYSTEM_PATH, Root
from worker.build.sandbox import make_sandbox

pytestmark = pytest.mark.slow

FORMATS = pytest.mark.parametrize("form", ["rpm", "deb"])


@pytest.fixture
def runner(tmp_path):
    tree = tmp_path / "tree"
    tree.mkdir()
    env = {"PATH": os.pathsep.join(SYSTEM_PATH), "LC_ALL": "C.UTF-8"}
    return Runner(io.StringIO(), tree, env, make_sandbox(tree, None, (), (), Root()))


@pytest.fixture
def package(tmp_path, runner):
    """Its keywords are a DEB's fields, and the like of an RPM. Its version is 1.0-1."""

    def make(form, name, files=None, script=None, **fields):
        files = files or {f"/opt/{name}/data": name}
        tree, out = write_tree(tmp_path / form / name, files), runner.workdir / "out" / f"{name}.{form}"
        if form == "deb":
            for stage in ("preinst", "postinst") if script else ():
                write_tree(tree, {f"DEBIAN/{stage}": f"#!/bin/sh\n{script}\n"})
                (tree / "DEBIAN" / stage).chmod(0o755)
            lines = "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items())
            return make_deb(tree, out, name, "1.0-1", "gzip", lines)
        tags = {"depends": "Requires", "pre_depends": "Requires(pre)", "replaces": "Obsoletes"}
        lines = "".join(f"{tags.get(key, key)}: {value}\n" for key, value in fields.items())
        scripts = "".join(f"\n%{stage}\n{script}" for stage in ("pre", "post") if script)
        return make_rpm(tree, out, name, files="\n".join(files) + scripts, preamble=lines)

    return make


@pytest.fixture
def check(runner):
    def run(*packages, root=None, **changes):
        (found,) = check_installs(packages, root or Root(), replace(runner, **changes), lambda _: None)
        assert [path.name for path in runner.workdir.iterdir()] == ["out"]
        return found

    return run


def providers(found):
    return {each.needs: each.provider for each in found.requirements}


def versioned(form, name, signs, version):
    return f"{name} {signs} {version}" if form == "rpm" else f"{name} ({signs} {version})"


class SystemWith(Root):
    """This machine, with other package databases."""

    def __init__(self, folder):
        self.databases = folder

    def locate(self, path):
        is_database = str(path).startswith(("/var/lib/", "/usr/lib/sysimage/"))
        return self.databases / str(path).lstrip("/") if is_database else Path(path)


@FORMATS
def test_requirements_are_met_by_the_set_or_the_system_or_not_at_all(form, package, check):
    right, wrong = (versioned(form, "lib", "=", version) for version in ("1.0-1", "2.0-1"))
    old, new = (versioned(form, "bash", ">=", version) for version in ("3", "99"))
    either = "(absent or tar)" if form == "rpm" else "absent | tar"
    found = check(
        package(form, "dev", depends=f"{right}, virtual, {old}, {either}", pre_depends="lib"),
        package(form, "lib", provides="virtual", depends=f"rocm-core-absent, {new}, dev"),
        package(form, "tests", depends=wrong, pre_depends="early"),
    )
    assert (found.format, found.status, found.detail) == (form, "unresolved", None)
    met = {needs: provider and " ".join(provider.split()[:3]) for needs, provider in providers(found).items()}
    assert met == {
        **dict.fromkeys((right, "virtual", "lib"), "this build's lib"),
        "dev": "this build's dev",
        old: "the system's bash",
        either: "the system's tar",
        **dict.fromkeys(("rocm-core-absent", new, wrong, "early")),
    }


@FORMATS
def test_the_systems_package_does_not_stand_in_for_a_sibling(form, package, check):
    needs = versioned(form, "bash", ">=", "3")
    found = check(package(form, "bash"), package(form, "dev", depends=needs))
    assert providers(found) == {needs: None}


@FORMATS
def test_no_script_runs(form, package, check):
    found = check(package(form, "lib", script="touch /build/ran; exit 1", depends="tar"))
    assert found.status == "pass", found


@FORMATS
def test_the_sandboxs_own_files_are_not_in_the_way(form, package, check):
    found = check(package(form, "lib", {"/usr/bin/env": "x" * 100_000, "/etc/passwd": "x"}))
    assert found.status == "pass", found


@FORMATS
def test_a_file_in_two_packages_is_refused_and_requirements_are_still_listed(form, package, check):
    found = check(*(package(form, name, {"/opt/x/same": name}, depends="absent") for name in ("one", "two")))
    assert found.status == "fail"
    assert (
        all(word in found.detail for word in ("/opt/x/same", "one", "two")) and "/build" not in found.detail
    )
    assert [each.package for each in found.requirements] == ["one", "two"]


@pytest.mark.parametrize(("form", "more"), [("rpm", {}), ("deb", {}), ("deb", {"replaces": "one"})])
def test_alternatives_that_declare_their_conflict_are_no_fault(form, more, package, check):
    found = check(
        package(form, "one", {"/opt/x/same": "1"}),
        package(form, "two", {"/opt/x/same": "2"}, conflicts="one", **more),
        package(form, "dev", depends="one"),
    )
    assert (found.status, providers(found)) == ("pass", {"one": "this build's one"})
    assert found.detail == "one and two declare a conflict, so a system can have only one of them."


@FORMATS
def test_a_package_that_another_replaces_is_checked_too(form, package, check):
    old = package(form, "old", {"/opt/x/same": "1"}, depends="absent")
    found = check(old, package(form, "new", {"/opt/x/same": "1"}, replaces="old"))
    assert (found.status, providers(found)) == ("unresolved", {"absent": None})


@FORMATS
def test_a_damaged_payload_is_refused(form, package, check):
    path = package(form, "lib", {"/opt/lib/data": os.urandom(50_000)})
    path.write_bytes(path.read_bytes()[:-20_000])
    found = check(path)
    assert found.status == "fail" and "lib" in found.detail and "Alien" not in found.detail


def test_a_version_that_dpkg_cannot_read_is_refused(package, check, tmp_path):
    good = package("deb", "lib")
    control = "Package: bad\nVersion: 1.1.0-\nArchitecture: all\nMaintainer: m\nDescription: d\n"
    tree, bad = write_tree(tmp_path / "bad", {"DEBIAN/control": control}), good.with_name("bad.deb")
    subprocess.run(["dpkg-deb", "--nocheck", "--build", tree, bad], check=True, capture_output=True)
    found = check(good, bad)
    assert found.status == "fail" and "revision number is empty" in found.detail


def test_without_an_rpm_database_the_systems_own_libraries_and_programs_count(package, check, tmp_path):
    stray = write_tree(tmp_path, {"opt/tool": ""}) / "opt/tool"
    met = ["libc.so.6()(64bit)", "libc.so.6(GLIBC_2.17)(64bit)", "rtld(GNU_HASH)", "/bin/sh", "/usr/bin/awk"]
    unmet = ["libc.so.6(GLIBC_9.9)(64bit)", "libabsent.so.1()(64bit)", "/usr/bin/absent", str(stray)]
    lib = package("rpm", "lib", depends=", ".join([*met, *unmet, "/opt/lib/data"]))
    found = providers(check(lib))
    assert sorted(needs for needs in found if not found[needs]) == sorted(unmet)
    assert (found[met[0]], found["/opt/lib/data"]) == ("the system's libc6", "this build's lib")

    # A file that is there, and that no package installed.
    write_tree(tmp_path / "system", {"var/lib/dpkg/info/dash.list": "/.\n/bin/sh\n"})
    found = providers(check(lib, root=SystemWith(tmp_path / "system")))
    assert [needs for needs in met if found[needs]] == ["/bin/sh"]


def test_with_an_rpm_database_only_what_it_declares_counts(package, check, tmp_path):
    base = package("rpm", "base", {"/bin/sh": ""}, provides="libhip.so.6()(64bit), hip = 6.2")
    database = tmp_path / "system/var/lib/rpm"
    install = ["rpm", "--dbpath", database, "-i", "--justdb", "--nodeps", "--nosignature", base]
    subprocess.run(install, check=True, capture_output=True)
    met = ["libhip.so.6()(64bit)", "hip >= 6", "/bin/sh", "(absent or hip > 6.1)"]
    unmet = ["hip >= 7", "libc.so.6()(64bit)", "(absent and hip)"]
    found = check(package("rpm", "lib", depends=", ".join(met + unmet)), root=SystemWith(tmp_path / "system"))
    assert providers(found) == dict.fromkeys(met, "the system's base 1.0-1") | dict.fromkeys(unmet)


@FORMATS
def test_what_could_not_be_tried_is_skipped_with_the_reason(form, package, check):
    class Bare(Root):
        def find(self, name):
            return None

    lib = package(form, "lib")
    for found, words in (
        (check(lib, root=Bare()), "is not installed"),
        (check(lib, sandbox=None), "no sandbox"),
        (check(lib, deadline=0), "time ran out"),
    ):
        assert (found.status, words in found.detail) == ("skipped", True)


def test_what_only_root_could_install_is_not_held_against_the_package(runner, check, tmp_path):
    tree, out = write_tree(tmp_path / "files", {"opt/locked/data": ""}), runner.workdir / "out/lib.rpm"
    found = check(make_rpm(tree, out, files="%attr(555,root,root) /opt/locked"))
    assert (found.status, "/opt/locked/data" in found.detail) == ("skipped", True)


def test_a_build_succeeds_and_reports_what_cannot_be_resolved(project, build):
    source = project(
        """install(FILES a.h DESTINATION include)
        set(CPACK_RPM_PACKAGE_REQUIRES rocm-core-absent)
        set(CPACK_DEBIAN_PACKAGE_DEPENDS bash)
        include(CPack)""",
        {"a.h": "int a();\n"},
    )
    result = build(source, gpu_targets=())
    assert result.succeeded, result.error
    assert [(each.format, each.status) for each in result.installs] == [
        ("rpm", "unresolved"),
        ("deb", "pass"),
    ]
    log = result.log.read_text()
    assert "needs rocm-core-absent\n" in log and "[dependencies.rpm]" in log
