import hashlib
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from hipship.recipe import Recipe
from worker.build import BuildRequest, run_build
from worker.build.packaging.archives import clear_ar_stamps
from worker.build.packaging.programs import required_tools

TINY = Path(__file__).parents[2] / "projects" / "tiny"
WITH_C = "project(demo VERSION 2.0 LANGUAGES C)"
LIBRARY = """
    add_library(demo SHARED demo.c)
    set_target_properties(demo PROPERTIES VERSION 2.0 SOVERSION 2)
    target_link_libraries(demo PRIVATE m)
    add_library(parts STATIC demo.c)
    add_executable(test_demo main.c)
    add_executable(profile main.c)
    target_link_libraries(test_demo demo)
    target_link_libraries(profile demo)
    install(TARGETS demo parts test_demo EXPORT demo LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
    install(TARGETS profile COMPONENT Profiler)
    install(EXPORT demo DESTINATION lib/cmake/demo)
    install(FILES demo.h DESTINATION include/demo)
    install(DIRECTORY DESTINATION share/demo/empty COMPONENT hollow)
"""
SOURCES = {
    "demo.c": "#include <math.h>\ndouble demo(double x) { return cos(x); }\n",
    "main.c": "double demo(double);\nint main(void) { return demo(0) != 1; }\n",
    "demo.h": "double demo(double);\n",
}
ROCM_CMAKE = """
    find_package(ROCM REQUIRED CONFIG PATHS /usr/share/rocm /opt/rocm)
    include(ROCMSetupVersion)
    include(ROCMInstallTargets)
    include(ROCMCreatePackage)
    rocm_setup_version(VERSION 1.4.0)
    rocm_install(FILES demo.h DESTINATION include/demo COMPONENT devel)
    rocm_create_package(NAME theirs DESCRIPTION "Headers" MAINTAINER "CI" HEADER_ONLY)
"""


def commit(source, day):
    date = f"2024-03-{day:02}T10:20:30Z"
    env = {**os.environ, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-q", "--allow-empty", "-m", date]):
        subprocess.run([*git, *arguments], check=True, env=env)
    return source


def packages(result, suffix=""):
    assert result.succeeded, result.error
    return [path for path in result.packages if path.name.endswith(suffix)]


def digests(result):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in packages(result)}


def rpm_files(output, rpm):
    lines = output("rpm", "-qp", "--qf", "[%{FILEMODES:octal} %{FILENAMES}\n]", rpm).splitlines()
    return [line.partition(" ")[2].removeprefix("/opt/rocm/") for line in lines if line[0] != "4"]


def test_a_library_is_split_and_each_part_has_its_dependencies(project, build, output, tmp_path):
    result = build(project(LIBRARY, SOURCES, WITH_C))

    rpms = {output("rpm", "-qp", "--qf", "%{NAME}", rpm): rpm for rpm in packages(result, ".rpm")}
    assert {name: rpm_files(output, rpm) for name, rpm in rpms.items()} == {
        "demo": ["lib/libdemo.so.2", "lib/libdemo.so.2.0"],
        "demo-devel": [
            "include/demo/demo.h",
            "lib/cmake/demo/demo-release.cmake",
            "lib/cmake/demo/demo.cmake",
            "lib/libdemo.so",
            "lib/libparts.a",
        ],
        "demo-profiler": ["bin/profile"],
        "demo-tests": ["bin/test_demo"],
    }
    assert "/opt/rocm/share/demo/empty" in output("rpm", "-qpl", rpms["demo"]).splitlines()
    assert "libm.so.6()(64bit)" in output("rpm", "-qpR", rpms["demo"])
    assert "libdemo.so.2()(64bit)" in output("rpm", "-qp", "--provides", rpms["demo"])
    for name in ("demo-devel", "demo-profiler", "demo-tests"):
        assert re.search(r"^demo\([\w-]+\) = 2\.0-1$", output("rpm", "-qpR", rpms[name]), re.MULTILINE)

    debs = {output("dpkg-deb", "-f", deb, "Package"): deb for deb in packages(result, ".deb")}
    assert list(debs) == ["demo", "demo-dev", "demo-profiler", "demo-tests"]
    assert re.fullmatch(r"libc6 \(>= [\d.]+\)", output("dpkg-deb", "-f", debs["demo"], "Depends"))
    assert output("dpkg-deb", "-f", debs["demo-dev"], "Depends") == "demo (= 2.0-1)"
    for name in ("demo", "demo-tests"):
        output("dpkg-deb", "-x", debs[name], tmp_path / "root")
    prefix = tmp_path / "root/opt/rocm"
    subprocess.run([prefix / "bin/test_demo"], env={"LD_LIBRARY_PATH": prefix / "lib"}, check=True)

    with tarfile.open(*packages(result, ".tar.gz")) as archive:
        programs = [name for name in archive.getnames() if "/bin/" in name]
    assert programs == ["opt/rocm/bin/profile"]


def test_headers_alone_make_one_package_for_any_architecture(project, build, output):
    names = ["100%{name}.h", 'a "[b]".h', "ü nï.h"]
    body = "install(DIRECTORY include/ DESTINATION include/demo)"
    source = project(body, {f"include/{name}": "" for name in names})
    rpm, deb = packages(build(source, prefix="/usr", formats=("rpm", "deb")))

    assert (rpm.name, deb.name) == ("demo-lib-devel-2.0-1.noarch.rpm", "demo-lib-dev_2.0-1_all.deb")
    owned = ["/usr/include/demo", *(f"/usr/include/demo/{name}" for name in names)]
    assert output("rpm", "-qpl", rpm).splitlines() == owned
    assert "demo-lib" not in output("rpm", "-qpR", rpm)
    assert "demo-lib = 2.0-1" in output("rpm", "-qp", "--provides", rpm)
    assert output("dpkg-deb", "-f", deb, "Depends") == ""
    assert output("dpkg-deb", "-f", deb, "Provides") == "demo-lib (= 2.0-1)"


def test_only_an_rpm_needs_rpmbuild():
    assert "rpmbuild" in required_tools(Recipe())
    assert "rpmbuild" not in required_tools(Recipe(formats=("deb", "tar")))


@pytest.mark.parametrize("packaging", ["", "include(CPack)"])
def test_what_was_not_built_is_left_out_and_logged(project, build, packaging):
    source = project(LIBRARY + packaging, SOURCES, WITH_C)
    result = build(source, build_targets=("parts",), formats=("tar",))

    with tarfile.open(*packages(result)) as archive:
        names = {Path(member.name).name for member in archive if member.isfile()}
    assert {"libparts.a", "demo.h"} <= names
    assert not names & {"libdemo.so.2.0", "profile", "test_demo"}
    assert "as it was not built: libdemo.so.2.0" in result.log.read_text()


def test_a_later_commit_is_an_upgrade(project, build, output):
    source = project("install(FILES demo.h DESTINATION include)", SOURCES)
    old, new = (packages(build(commit(source, day), f"day{day}", ref="main")) for day in (9, 10))

    versions = [output("dpkg-deb", "-f", made[1], "Version") for made in (old, new)]
    assert re.fullmatch(r"2\.0-1\.20240309102030\.g[0-9a-f]{7}", versions[0])
    subprocess.run(["dpkg", "--compare-versions", versions[0], "lt", versions[1]], check=True)
    one, other = (output("rpm", "-qp", "--qf", "%{EVR}", made[0]) for made in (old, new))
    assert output("rpm", "--eval", f"%{{lua:print(rpm.vercmp('{one}', '{other}'))}}") == "-1"


@pytest.mark.slow
def test_two_builds_of_one_commit_are_byte_identical(tmp_path, output):
    source = commit(shutil.copytree(TINY, tmp_path / "tiny"), 9)
    request = BuildRequest(Recipe(source=str(source), ref="main", gpu_targets=("gfx90a",)))
    first, second = (run_build(request, tmp_path / name, ccache_dir=None) for name in ("one", "the/other"))

    assert len(digests(first)) == 5
    assert digests(first) == digests(second)
    assert (
        output("rpm", "-qp", "--qf", "%{BUILDHOST} %{BUILDTIME}", first.packages[0]) == "hipship 1709979630"
    )
    assert "1 binary holds code for exactly gfx90a" in first.log.read_text()


@pytest.mark.slow
def test_rocm_cmake_packaging_is_kept_and_repeats(project, build, output):
    source = commit(project(ROCM_CMAKE, SOURCES | {"LICENSE": "None.\n"}, WITH_C), 9)
    first, second = (build(source, name, ref="main") for name in ("one", "other"))

    (rpm,), (deb,) = packages(first, ".rpm"), packages(first, ".deb")
    assert re.match(r"theirs-devel-1\.4\.0[.\d]*-1\.20240309102030\.g", rpm.name)
    assert re.match(r"theirs-dev_1\.4\.0[.\d]*-1\.20240309102030\.g", deb.name)
    assert "include/demo/demo.h" in rpm_files(output, rpm)
    assert "/opt" not in output("rpm", "-qpl", rpm).splitlines()
    assert digests(first) == digests(second)


def test_a_script_named_from_the_build_folder_is_packaged(project, build, output):
    body = """
        install(FILES demo.h DESTINATION include)
        file(WRITE ${CMAKE_BINARY_DIR}/DEBIAN/postinst "#!/bin/sh\\nldconfig")
        set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA DEBIAN/postinst)
        include(CPack)
    """
    (deb,) = packages(build(project(body, SOURCES), formats=("deb",)))
    assert output("dpkg-deb", "-I", deb, "postinst") == "#!/bin/sh\nldconfig"


def test_an_installed_link_is_packaged_and_never_followed(project, build, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("a secret")
    link = 'install(CODE [[file(CREATE_LINK "{}" "$ENV{{DESTDIR}}/{}" SYMBOLIC)]])\n'
    body = "install(FILES demo.h DESTINATION include)\n"
    body += link.format(tmp_path / "private", "opt/folder") + link.format(
        tmp_path / "private/key", "opt/file"
    )

    with tarfile.open(packages(build(project(body, SOURCES)))[-1]) as archive:
        assert [member.name for member in archive if member.issym()] == ["opt/file", "opt/folder"]
        assert [member.name for member in archive if member.isfile()] == ["opt/rocm/include/demo.h"]


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("mkfifo stage/pipe", "The project installs /pipe, which is not a file, a folder or a link."),
        ("rmdir stage && ln -s source stage", "link at /build/stage"),
    ],
)
def test_an_install_that_cannot_be_read_safely_is_refused(project, build, script, error):
    code = f'execute_process(COMMAND sh -c "{script}" WORKING_DIRECTORY $ENV{{DESTDIR}}/..)'
    assert error in build(project(f"install(CODE [[{code}]])")).error


def test_a_static_library_loses_its_time_stamps(tmp_path, output):
    (tmp_path / "odd.txt").write_text("odd")
    (tmp_path / "a_member_with_a_long_name.txt").write_text("even")
    members = sorted(tmp_path.iterdir())
    for mode in ("U", "D"):
        output("ar", f"qc{mode}", tmp_path / f"{mode}.a", *members)
    assert output("ar", "tv", tmp_path / "U.a") != output("ar", "tv", tmp_path / "D.a")

    clear_ar_stamps(tmp_path / "U.a")
    assert output("ar", "tv", tmp_path / "U.a") == output("ar", "tv", tmp_path / "D.a")
