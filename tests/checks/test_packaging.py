"""Each packaging fault in a release that CMake built and installed, beside a twin without it."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.checks.packaging import build_paths, cmake_targets, dangling_links, relations
from hipship.options import CompileSetup
from hipship.toolchain.running import Confinement
from hipship.toolchain.sandbox import sandbox_problem
from tests.support.packaging import make_deb, make_rpm, make_tar, write_tree

PROJECT = Path(__file__).parent.parent / "cases" / "packaging"
PREFIX = "opt/shapes"
CONFIG = f"{PREFIX}/lib/cmake/shapes/shapes-config.cmake"
KINDS = ("build-path", "cmake-", "link-dangling", "provides-", "requires-", "folder-", "layout-")

needs_sandbox = pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")
needs_abidiff = pytest.mark.skipif(not shutil.which("abidiff"), reason="needs abidiff")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The installed tree for a fault. One build folder serves all, so that little is compiled twice."""
    root = tmp_path_factory.mktemp("shapes")
    tools = Path(sys.executable).parent

    @cache
    def install(fault=""):
        stage = root / f"stage-{fault}"
        environment = {**os.environ, "DESTDIR": str(stage), "PATH": f"{tools}:{os.environ['PATH']}"}
        settings = [f"-DFAULT={fault}", f"-DCMAKE_INSTALL_PREFIX=/{PREFIX}", "-DCMAKE_BUILD_TYPE=Debug"]
        for command in (
            ["cmake", "-S", PROJECT, "-B", root / "build", "-GNinja", *settings],
            ["ninja", "-C", root / "build", "install"],
        ):
            subprocess.run(command, check=True, capture_output=True, env=environment)
        return stage

    return install


@pytest.fixture
def copy(built, tmp_path):
    return lambda name, fault="": shutil.copytree(built(fault), tmp_path / name, symlinks=True)


@pytest.fixture(scope="module")
def compiling(tmp_path_factory):
    cache_dir = tmp_path_factory.mktemp("cache")
    return {"depth": Depth.COMPILE, "compiler": "g++", "cache_dir": cache_dir}


def found(old, new, **options):
    return lines(audit(old, new, AuditOptions(**options)))


def lines(report):
    return sorted(f"{f.severity} {f.kind} {f.subject}" for f in report.findings if f.kind.startswith(KINDS))


def check(report, name):
    return next(result for result in report.checks if result.id == name)


LEAKY = ("lib/cmake/shapes/shapes-targets.cmake", "lib/libshapes.so.1.0.0", "lib/pkgconfig/shapes.pc")


def test_a_clean_release_has_no_finding(built):
    assert found(None, built()) == found(built(), built()) == []


def test_build_paths_are_breaks_only_when_new(built):
    clean, leaky = built(), built("build-paths")
    for old, severity in ((clean, "break"), (leaky, "info"), (None, "warning")):
        assert found(old, leaky) == [f"{severity} build-path-leak {file}" for file in LEAKY]


def test_a_leak_from_another_build_folder_is_the_same_leak(tmp_path):
    def release(name, flags):
        return write_tree(tmp_path / name, {"usr/lib/pkgconfig/a.pc": f"Cflags: {flags}\n"})

    old = release("old", "-I/builds/41/include")
    assert found(old, release("same", "-I/builds/42/include")) == ["info build-path-leak lib/pkgconfig/a.pc"]
    assert found(old, release("more", "-I/builds/42/include -I/home/me/x")) == [
        "break build-path-leak lib/pkgconfig/a.pc"
    ]


@pytest.mark.parametrize(
    ("code", "leaks"),
    [
        ('set(a_DIR "/data/jenkins/a")', True),
        ('set_property(TARGET a APPEND PROPERTY INTERFACE_LINK_OPTIONS "-Wl,-rpath,/ci/7/lib")', True),
        ('set_target_properties(a PROPERTIES X "\\$<LINK_ONLY:/usr/src/packages/BUILD/b.a>")', True),
        ("find_dependency(b HINTS /home/me/b)", True),
        ('#[[ set(a "/home/me/a")\n]] set(b "${PREFIX}/home/b" "C:/home/b" /W4) # /tmp/x', False),
        ('find_path(a a.h PATHS /sw/include /opt/local/include)\nmessage("see /home/you/.a")', False),
        ('set(a "/opt/rocm-6.2.0/lib" /usr/lib64/libm.so "https://example.org/src/a")', False),
        ('set(a "never closed', False),
    ],
)
def test_what_counts_as_a_build_path_in_cmake(tmp_path, code, leaks):
    tree = write_tree(tmp_path, {"usr/lib/cmake/a/a-config.cmake": code})
    assert found(None, tree) == ["warning build-path-leak lib/cmake/a/a-config.cmake"] * leaks


def test_a_removed_target(built):
    assert found(built(), built("target-removed")) == ["break cmake-target-removed shapes::headers"]
    assert found(built("target-removed"), built()) == []


def test_a_library_left_out_takes_its_target_and_links_with_it(built, copy):
    new = copy("new")
    (new / PREFIX / "lib/libshapes.so.1.0.0").unlink()
    report = audit(built(), new)
    assert lines(report) == [
        "break cmake-file-missing shapes::shapes",
        "break link-dangling lib/libshapes.so",
        "break link-dangling lib/libshapes.so.1",
    ]
    removal = next(finding for finding in report.findings if finding.kind == "file-removed")
    assert {finding.caused_by for finding in report.findings if finding.kind.startswith(KINDS)} == {
        removal.id
    }
    assert {line.split()[0] for line in found(new, new)} == {"info"}


@pytest.fixture
def split(copy, tmp_path):
    development, runtime = copy("development"), tmp_path / "runtime"
    (runtime / PREFIX / "lib").mkdir(parents=True)
    for path in list((development / PREFIX / "lib").glob("libshapes.so.*")):
        path.rename(runtime / PREFIX / "lib" / path.name)
    return development, runtime


def test_a_runtime_package_that_was_not_given_is_no_fault(split, tmp_path):
    development, runtime = split
    alone = make_deb(development, tmp_path / "a.deb", "shapes-sdk", fields="Depends: libshapes1\n")
    library = make_deb(runtime, tmp_path / "b.deb", "libshapes1")
    assert found(None, alone) == found(None, [alone, library]) == []
    link = development / PREFIX / "lib/libshapes.so"
    link.unlink()
    link.symlink_to("libshapes.so.2")
    wrong = make_deb(development, tmp_path / "c.deb", "shapes-sdk", fields="Depends: libshapes1, other\n")
    assert found([alone, library], [wrong, library]) == [
        "break link-dangling lib/libshapes.so",
        "warning requires-changed other",
    ]


def test_links_to_the_system_the_build_machine_and_themselves(tmp_path):
    links = {"python": "/usr/bin/python3", "tool": "/home/me/build/tool", "loop": "loop"}
    tree = write_tree(tmp_path / "a", {f"opt/a/bin/{name}": f"-> {target}" for name, target in links.items()})
    assert found(None, make_tar(tree, tmp_path / "a.tar")) == [
        "warning link-dangling bin/loop",
        "warning link-dangling bin/tool",
    ]


def test_requires_provides_and_unowned_folders(built, tmp_path):
    def rpm(version, preamble, files):
        name = f"shapes{version}"
        return make_rpm(built(), tmp_path / f"{name}.rpm", name, version, files=files, preamble=preamble)

    owned = f"/{PREFIX}/include/shapes\n/{PREFIX}/lib/*"
    old = rpm("1.0", "Requires: zlib, hip6.1.0\nProvides: figures, libshapes.so.1()(64bit)", owned)
    twin = rpm("1.1", "Requires: zlib, hip6.2.0\nProvides: figures, libshapes.so.1()(64bit)", owned)
    new = rpm("1.2", "Requires: zstd, hip6.2.0", owned.replace("include/shapes", "include/shapes/*"))
    assert found(old, twin, depth=Depth.FILES) == []
    assert found(old, new, depth=Depth.FILES) == [
        "break provides-changed figures",
        "info requires-changed zlib",
        "warning folder-unowned include/shapes",
        "warning provides-changed libshapes.so.1()(64bit)",
        "warning requires-changed zstd",
    ]
    assert found(new, new) == ["info folder-unowned include/shapes"]
    assert found(old, make_deb(built(), tmp_path / "a.deb", fields="Depends: zlib1g\n")) == []


@needs_abidiff
def test_a_changed_layout_of_a_public_type(built):
    report = audit(built(), built("public-layout"))
    assert lines(report) == ["break layout-changed shapes::Box", "break layout-changed shapes::Pen"]
    details = next(finding for finding in report.findings if finding.subject == "shapes::Box").details
    assert "size changed from 8 to 12" in details["new"]
    assert any("shapes::area" in interface for interface in details["interfaces"])


@needs_abidiff
def test_a_type_behind_an_opaque_handle_may_change(built):
    report = audit(built(), built("private-layout"))
    assert (lines(report), check(report, "type-layouts").status) == ([], "ran")


def test_without_abidiff_layouts_are_skipped(built, monkeypatch):
    old, new, which = built(), built("public-layout"), shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "abidiff" else which(name))
    report = audit(old, new)
    assert "abidiff is not installed" in check(report, "type-layouts").reason
    assert not check(report, "type-layouts").is_gap


@needs_sandbox
def test_a_clean_release_links_and_is_not_built_twice(built, compiling, monkeypatch):
    report = audit(None, built(), AuditOptions(**compiling))
    assert (lines(report), check(report, "cmake-consumer").status) == ([], "ran")
    commands, run = [], Confinement.run
    monkeypatch.setattr(Confinement, "run", lambda *call: commands.append(call[1]) or run(*call))
    assert found(None, built(), **compiling) == []
    assert commands
    assert not [command for command in commands if "-GNinja" in command]


@needs_sandbox
def test_a_target_whose_dependency_is_not_looked_up(built, compiling):
    new = built("dependency-not-found")
    report = audit(built(), new, AuditOptions(**compiling))
    assert lines(report) == ["break cmake-consumer-broken shapes::headers"]
    assert any("Threads::Threads" in finding.details.get("error", "") for finding in report.findings)
    assert found(new, new, **compiling) == ["info cmake-consumer-broken shapes::headers"]


@needs_sandbox
def test_a_config_file_that_works_only_in_its_own_prefix(built, copy, compiling):
    new = copy("new")
    (new / CONFIG).write_text(f"include(/{PREFIX}/lib/cmake/shapes/shapes-targets.cmake)\n")
    assert found(built(), new, **compiling) == ["break cmake-consumer-broken find_package(shapes)"]


@needs_sandbox
def test_a_missing_outside_dependency_is_not_checked(built, copy, compiling, tmp_path):
    new = copy("new")
    asks = "include(CMakeFindDependencyMacro)\nfind_dependency(colours)\n"
    (new / CONFIG).write_text(asks + (new / CONFIG).read_text())
    report = audit(built(), new, AuditOptions(**compiling))
    assert (lines(report), report.verdict) == (["warning cmake-unchecked find_package(shapes)"], "incomplete")
    colours = write_tree(tmp_path / "colours", {"usr/lib64/cmake/colours/colours-config.cmake": "\n"})
    assert found(built(), new, **compiling, setup=CompileSetup(dependencies=(colours,))) == []


@needs_sandbox
def test_a_config_file_writes_nothing_outside_the_sandbox(copy, compiling, tmp_path):
    new, outside = copy("new"), tmp_path / "written"
    (new / CONFIG).write_text(f'file(WRITE "{outside}" x)\nmessage(FATAL_ERROR "wrote it")\n')
    report = audit(None, new, AuditOptions(**compiling))
    assert any(finding.details.get("error") == "wrote it" for finding in report.findings)
    assert not outside.exists()


@needs_sandbox
def test_targets_that_only_a_component_defines_are_linked(copy, compiling):
    new = copy("new", "dependency-not-found")
    (new / CONFIG).write_text(f"if(shapes_FIND_COMPONENTS)\n{(new / CONFIG).read_text()}endif()\n")
    assert found(None, new, **compiling) == ["warning cmake-consumer-broken shapes::headers"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["librocprim-dev", "libamdhip64-dev"])
def test_debian_packages_have_no_packaging_break(corpus, name, monkeypatch):
    checks = (build_paths.CHECK, cmake_targets.CHECK, dangling_links.CHECK, relations.CHECK)
    monkeypatch.setattr("hipship.auditing.steps.STEPS", checks)
    old, new = sorted((corpus / "debian").glob(f"{name}_*.deb"))[1:]
    assert [line for line in found(old, new) if line.startswith("break")] == []
