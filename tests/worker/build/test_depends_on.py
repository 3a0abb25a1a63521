"""A build gets the packages of other projects in its prefix."""

import json
import os
import tarfile

import pytest

from hipship.errors import InputError
from hipship.packages import open_inventory
from hipship.recipe import Recipe
from tests.support.dependent_projects import write_blas, write_core, write_library
from tests.support.packaging import hipship, make_tar, write_tree
from worker.build import BuildRequest, run_build
from worker.build.model import Dependency
from worker.build.prefix import unpack_dependencies

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    request = BuildRequest(Recipe(source=str(write_core(folder)), prefix="/opt/stack"), gpu_targets=())
    result = run_build(request, folder / "work", ccache_dir=None)
    assert result.succeeded, result.error
    return Dependency("core", result.packages, 7)


@pytest.mark.slow
def test_its_packages_require_the_dependency_and_hold_none_of_its_files(core, tmp_path, output):
    out = tmp_path / "out"
    flags = ["--depends-on", f"core={core.files[0].parent}", "--prefix", "/opt/stack", "--targets", ""]
    done = hipship("build", write_blas(tmp_path), "--out", out, *flags)
    assert done.returncode == 0, done.stderr

    (runtime,), (devel,) = out.glob("blas-1*.rpm"), out.glob("blas-devel-*.rpm")
    assert "core >= 1.0.0-1" in output("rpm", "-qpR", runtime).splitlines()
    assert "core-devel >= 1.0.0-1" in output("rpm", "-qpR", devel).splitlines()
    assert output("dpkg-deb", "-f", *out.glob("blas_*.deb"), "Depends") == "core (>= 1.0.0-1)"
    assert "core-dev (>= 1.0.0-1)" in output("dpkg-deb", "-f", *out.glob("blas-dev_*.deb"), "Depends")
    with open_inventory([runtime, devel]) as inventory:
        assert not [path for path in inventory.files if "core" in path]
    log = (out / "build.log").read_text()
    assert log.count("install, and all that they require is resolved") == 2, log

    provenance = json.loads((out / "provenance.json").read_text())
    assert provenance["environment"]["CMAKE_PREFIX_PATH"].startswith("/opt/stack")
    (recorded,) = provenance["dependencies"]
    assert [each["file_name"] for each in recorded["packages"]] == sorted(file.name for file in core.files)
    for document in ("sbom.cdx.json", "slsa.intoto.json"):
        assert all(each["sha256"] in (out / document).read_text() for each in recorded["packages"])


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["/opt/stack", "/usr"])
def test_the_compiler_the_linker_and_the_loader_find_it_read_only(core, build, project, prefix):
    body = """
    add_executable(sum sum.c)
    target_link_libraries(sum core)
    install(TARGETS sum)
    enable_testing()
    add_test(NAME sum COMMAND sum)
    add_test(NAME read-only COMMAND sh -c "test -d $CPATH/core && ! touch $CPATH/core/new.h")
    set_tests_properties(sum read-only PROPERTIES LABELS quick)
    """
    program = "#include <core/core.h>\nint main(void) { return core_add(1, 2) != 3; }\n"
    source = project(body, {"sum.c": program}, head="project(sum VERSION 1.0 LANGUAGES C)")
    result = build(
        source, built_against=(core,), gpu_targets=(), prefix=prefix, formats=("deb",), tests="quick"
    )
    assert result.succeeded, result.error
    assert [test.status for test in result.tests] == ["pass", "pass"]
    providers = {each.needs: each.provider for each in result.installs[0].requirements}
    assert providers["core (>= 1.0.0-1)"] == "a dependency's core 1.0.0-1"


@pytest.mark.slow
def test_a_project_may_not_install_a_file_of_its_dependency(core, build, tmp_path):
    more = "install(FILES $ENV{CPATH}/core/core.h DESTINATION include/core)"
    source = write_library(tmp_path, "copy", "1.0", {"copy.h": ""}, "int copy;", more)
    result = build(source, built_against=(core,), gpu_targets=(), prefix="/opt/stack")
    assert "installs /opt/stack/include/core/core.h, which belongs to one of its depends_on" in result.error


def test_a_dependency_without_packages_is_refused_before_the_build(build, project):
    with pytest.raises(InputError, match=r"^depends_on: Give the packages of core"):
        build(project(""), depends_on=("core",))


def unpack(tmp_path, **archives):
    dependencies = tuple(Dependency(name, (file,)) for name, file in archives.items())
    return unpack_dependencies(BuildRequest(Recipe(), built_against=dependencies), tmp_path / "prefix", print)


def test_links_stay_inside_the_prefix(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    links = {
        "include/out": str(outside),
        "lib/up": "../../..",
        "lib/own": "/opt/rocm/include/a.h",
        "lib/in": ".",
    }
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        for name, target in links.items():
            link = tarfile.TarInfo(f"opt/rocm/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name in ("include/a.h", "include/out/b.h", "lib/in/c.h"):
            archive.addfile(tarfile.TarInfo(f"opt/rocm/{name}"))

    folder = unpack(tmp_path, links=tmp_path / "links.tar").folder

    assert not os.listdir(outside)
    assert {path.name: os.readlink(path) for path in folder.rglob("*") if path.is_symlink()} == {
        "own": "../include/a.h"
    }
    assert (folder / "include/out/b.h").is_file()


def test_two_dependencies_may_not_disagree_on_a_file(tmp_path):
    for name in ("one", "two"):
        write_tree(tmp_path / name, {"usr/include/same.h": name})
        make_tar(tmp_path / name, tmp_path / f"{name}.tar.gz")
    with pytest.raises(InputError, match=r"one and two both install include/same\.h"):
        unpack(tmp_path, one=tmp_path / "one.tar.gz", two=tmp_path / "two.tar.gz")
