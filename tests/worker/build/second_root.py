"""Builds in a real second root, Debian 13. `make test-root` makes the root and runs these."""

import hashlib
import io
import re
import tarfile
from pathlib import Path

import pytest

from hipship.errors import ToolchainError

ARCHIVE = Path(__file__).parents[3] / ".tools/debian-13.tar"
HIP = "project(probe VERSION 1.0 LANGUAGES CXX HIP)"
LIBRARY = """
execute_process(COMMAND git describe --tags WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_FILE ${CMAKE_BINARY_DIR}/tag)
add_library(probe SHARED kernel.hip parse.cpp)
add_executable(check check.cpp)
enable_testing()
add_test(NAME glibc COMMAND check)
install(TARGETS probe)
install(FILES ${CMAKE_BINARY_DIR}/tag DESTINATION share)
"""
FILES = {
    "kernel.hip": "#include <hip/hip_runtime.h>\n__global__ void twice(float* x) { *x *= 2; }\n",
    "parse.cpp": "#include <cstdlib>\nlong parse(const char* text) { return std::strtol(text, nullptr, 0); }\n",
    "check.cpp": "#include <gnu/libc-version.h>\n#include <cstring>\n"
    'int main() { return std::strcmp(gnu_get_libc_version(), "2.41"); }\n',
}


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return tmp_path_factory.mktemp("roots")


@pytest.fixture
def in_root(build, roots):
    return lambda source, workdir="work", **options: build(
        source, workdir, **{"build_root": str(ARCHIVE), "roots_dir": roots, **options}
    )


def test_a_library_is_compiled_tested_and_packaged_by_the_roots_own_tools(project, in_root, output):
    source = project(LIBRARY, FILES, HIP)
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in ("init", "add .", "commit --no-gpg-sign -m one", "tag --no-sign v7.2"):
        output(*git, *step.split())

    result = in_root(source, gpu_targets=["gfx942", "gfx1100"], tests="full")

    assert result.succeeded, result.error
    assert re.search(r"clang version 17\..*HIP 5\.7\.", result.toolchain)
    assert [(test.name, test.status) for test in result.tests] == [("glibc", "pass")]
    assert all(unit.peak_bytes for unit in result.units) and len(result.units) == 3
    rpm, deb, tar = (
        next(p for p in result.packages if p.name.endswith(end)) for end in (".rpm", ".deb", ".gz")
    )
    assert output("rpm", "-qp", "--qf", "%{RPMVERSION}", rpm).startswith("4.20")
    # Since glibc 2.38, strtol has a new symbol.
    assert "libc.so.6(GLIBC_2.38)(64bit)" in output("rpm", "-qp", "--requires", rpm)
    assert re.search(r"libc6 \(>= 2\.(38|41)", output("dpkg-deb", "--field", deb, "Depends"))
    assert [(check.format, check.status) for check in result.installs] == [("rpm", "pass"), ("deb", "pass")]
    with tarfile.open(tar) as archive:
        assert archive.extractfile("opt/rocm/share/tag").read() == b"v7.2\n"

    record = result.provenance.build_root
    with ARCHIVE.open("rb") as file:
        assert record.sha256 == hashlib.file_digest(file, "sha256").hexdigest()
    assert (record.system, record.distribution) == ("Debian GNU/Linux 13 (trixie)", "debian")
    versions = {package.name: package.version for package in record.packages}
    assert versions["libc6"].startswith("2.41-") and "hipcc" in versions
    assert not {"git", "cmake"} & versions.keys()

    again = in_root(source, "again", gpu_targets=["gfx942", "gfx1100"], tests="full")
    assert [path.read_bytes() for path in again.packages] == [path.read_bytes() for path in result.packages]
    assert "Unpacking" not in again.log.read_text()


def test_a_build_sees_the_root_and_its_readable_folders_and_changes_neither(project, in_root, tmp_path):
    (tmp_path / "dependency").mkdir()
    (tmp_path / "dependency/note").write_text("lent")
    script = f"""
        cat /etc/debian_version {tmp_path}/dependency/note; echo
        for place in /usr/bin /etc/apt /var/lib {tmp_path}/dependency; do touch $place/mark && echo wrote; done
        ls {tmp_path}; test -x /usr/bin/bwrap && echo worker; exit 0
    """
    body = """
        execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/look.sh OUTPUT_FILE ${CMAKE_BINARY_DIR}/seen)
        install(FILES ${CMAKE_BINARY_DIR}/seen DESTINATION share)
    """

    result = in_root(project(body, {"look.sh": script}), formats=["tar"], readable=[f"{tmp_path}/dependency"])

    with tarfile.open(result.packages[0]) as archive:
        seen = io.TextIOWrapper(archive.extractfile("opt/rocm/share/seen")).read()
    assert re.fullmatch(r"13\.\d+\nlent\ndependency\n", seen)


def test_a_folder_is_a_root_too_and_its_digest_follows_its_files(project, in_root, tmp_path, output):
    folder = tmp_path / "root"
    folder.mkdir()
    output("tar", "-xf", ARCHIVE, "-C", folder, "--exclude=./dev/*")
    source = project("install(FILES CMakeLists.txt DESTINATION share)")

    def digest():
        return in_root(source, build_root=str(folder), formats=["tar"]).provenance.build_root.sha256

    first = digest()
    (folder / "tmp/scratch").touch()
    assert digest() == first
    (folder / "usr/bin/rpmbuild").unlink()
    assert digest() != first
    with pytest.raises(ToolchainError, match="build_root: rpmbuild is not installed in"):
        in_root(source, build_root=str(folder))
    (folder / "usr/include/hip/hip_version.h").unlink()
    with pytest.raises(ToolchainError, match=r"build_root: In .*no working HIP compiler"):
        digest()
