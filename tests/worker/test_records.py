"""The bill of materials and the SLSA statement, of a record with every field."""

import hashlib
from dataclasses import replace

import pytest
from packageurl import PackageURL

from hipship.recipe import Recipe
from tests.support.packaging import hipship, write_tree
from tests.support.records import every, valid_sbom, valid_statement
from worker.build.model import InstallCheck, InstalledPackage, Patch, Provenance, Requirement, RootRecord
from worker.records.model import BuildRecord, PackageRecord, Signature
from worker.records.sbom import write_sbom
from worker.records.slsa import write_statement

SOURCE = "https://ci:hunter2@git.example/a lib.git?token=hunter2"
ROOT = RootRecord(
    "/roots/sid.tar", "3" * 64, "Debian", "debian", (InstalledPackage("deb", "g++", "4:14.2-1", "amd64"),)
)
MADE = Provenance(
    source=SOURCE,
    commit="c" * 40,
    source_sha256="1" * 64,
    source_date_epoch=1700000000,
    toolchain="clang 21",
    compiler_sha256="2" * 64,
    tools={"cmake": "4.0"},
    options=(f"-DFROM={SOURCE}", "-DLAST=1"),
    gpu_targets=("gfx942",),
    sandboxed=True,
    environment={"PROXY": SOURCE, "ODD": "caf\udce9"},
    patches=(Patch("fix.patch", "4" * 64), Patch("fix.patch", "5" * 64)),
    build_root=ROOT,
)
NEEDS = (
    Requirement("lib-devel", "lib = 2:1.0-1", "this build's lib"),
    Requirement("lib", "libc.so.6()(64bit)", "the system's glibc 2.39"),
    Requirement("lib", "libgone.so.1()(64bit)", None),
)
BUILD = BuildRecord(
    name="lib",
    label="1.0",
    origin="built",
    packages=(
        PackageRecord(
            "lib.rpm",
            "a" * 64,
            "lib",
            "2:1.0-1",
            "x86_64",
            {"/a": "f" * 64, "/b": "no digest"},
            Signature("b" * 64, "KEY", "d" * 64),
        ),
        PackageRecord("lib-devel.rpm", "e" * 64, "lib-devel", "2:1.0-1", "", {}),
        PackageRecord("lib.deb", "6" * 64, "lib", "2:1.0+x~1", "", {}),
        PackageRecord("lib.tar.gz", "7" * 64, "lib", "", "", {}),
        PackageRecord("several.zip", "8" * 64, None, None, None, {}),
    ),
    recipe=Recipe(source=SOURCE, license="MIT or ours", vendor="Example, Inc.", env={"PROXY": SOURCE}),
    provenance=MADE,
    installs=(InstallCheck("rpm", "unresolved", None, NEEDS),),
)


def test_packages_have_their_urls_digests_and_requirements():
    sbom = valid_sbom(write_sbom(BUILD))
    rpm, devel, deb, tar, several, *required = sbom["components"]
    assert rpm["purl"] == "pkg:rpm/example-inc/lib@1.0-1?arch=x86_64&epoch=2"
    assert devel["purl"].endswith("?arch=noarch&epoch=2") and "purl" not in several
    assert PackageURL.from_string(deb["purl"])[:5] == (
        "deb",
        "example-inc",
        "lib",
        "2:1.0+x~1",
        {"arch": "all"},
    )
    assert tar["purl"] == f"pkg:generic/lib?checksum=sha256:{'7' * 64}"
    assert list(every("content", rpm)) == ["b" * 64, "a" * 64, "f" * 64]
    assert (deb["licenses"], deb["supplier"]) == (
        [{"license": {"name": "MIT or ours"}}],
        {"name": "Example, Inc."},
    )
    assert [each["properties"][-1]["value"] for each in required] == ["the system's glibc 2.39", "unresolved"]
    assert {each["ref"]: each["dependsOn"] for each in sbom["dependencies"][1:]} == {
        rpm["bom-ref"]: [each["bom-ref"] for each in required],
        devel["bom-ref"]: [rpm["bom-ref"]],
    }


def test_the_statement_names_both_copies_and_every_input():
    statement = valid_statement(write_statement(BUILD))
    subjects = {each["name"]: each["digest"]["sha256"] for each in statement["subject"]}
    assert (subjects["lib.rpm"], subjects["signed/lib.rpm"], len(subjects)) == ("a" * 64, "b" * 64, 6)
    source, *others = statement["predicate"]["buildDefinition"]["resolvedDependencies"]
    assert (source["uri"], source["digest"]["gitCommit"]) == ("git+https://git.example/a%20lib.git", "c" * 40)
    assert [each.get("uri") or next(iter(each["digest"].values()))[0] for each in others] == [
        *"4523",
        "pkg:deb/debian/g%2B%2B@4:14.2-1?arch=amd64",
    ]


@pytest.mark.parametrize(("write", "valid"), [(write_sbom, valid_sbom), (write_statement, valid_statement)])
def test_each_has_all_of_the_provenance_and_no_credentials(write, valid):
    text = write(BUILD).decode()
    assert "hunter2" not in text
    for fact in (
        "c" * 40,
        *(digit * 64 for digit in "12345"),
        "-DLAST=1",
        "PROXY",
        "gfx942",
        "clang 21",
        "g++",
    ):
        assert fact in text
    plain = replace(
        MADE, source="/src/lib", commit=None, build_root=replace(ROOT, system=None, distribution=None)
    )
    assert "pkg:deb/debian" not in str(valid(write(replace(BUILD, provenance=plain, recipe=None))))


@pytest.mark.parametrize("write", [write_sbom, write_statement])
def test_hiding_a_query_string_keeps_the_flags_around_it(write):
    flags = "-DN=a?1:2 -DONE=https://a.example/x{0} -O3 -DTWO=https://b.example/y{0} -ffast-math"
    made = replace(MADE, environment={"CXXFLAGS": flags.format("?key=hunter2")})
    assert f'"{flags.format("")}"' in write(replace(BUILD, provenance=made)).decode()


def test_the_validators_refuse_a_wrong_field():
    with pytest.raises(AssertionError):
        valid_sbom(write_sbom(BUILD).replace(b'"supplier"', b'"vendor"'))
    with pytest.raises(Exception, match="no field named"):
        valid_statement(write_statement(BUILD).replace(b'"runDetails"', b'"run"'))


@pytest.mark.slow
def test_the_command_writes_the_same_documents_twice_and_none_after_a_failure(tmp_path):
    lists = (
        "cmake_minimum_required(VERSION 3.21)\nproject(a LANGUAGES NONE)\ninstall(FILES a.h TYPE INCLUDE)\n"
    )
    source, out = (
        write_tree(tmp_path / "source", {"CMakeLists.txt": lists, "a.h": "// a\n"}),
        tmp_path / "out",
    )
    documents, written = (out / "sbom.cdx.json", out / "slsa.intoto.json"), set()
    for _ in range(2):
        done = hipship("build", source, "--out", out)
        assert done.returncode == 0, done.stderr
        written.add(tuple(path.read_bytes() for path in documents))
    ((sbom, statement),) = written
    digests = {hashlib.sha256((out / name).read_bytes()).hexdigest() for name in done.stdout.splitlines()}
    assert digests == set(every("sha256", valid_statement(statement)["subject"]))
    assert digests < set(every("content", valid_sbom(sbom)))
    (source / "a.h").unlink()
    assert hipship("build", source, "--out", out).returncode != 0
    assert not any(path.exists() for path in documents)
