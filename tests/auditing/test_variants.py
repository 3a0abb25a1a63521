"""Every format and architecture of a release is audited, and none covers for another."""

import itertools
import platform
import subprocess

import pytest

from hipship import AuditOptions, Depth, Report, audit
from hipship.checks.side import AuditSide
from hipship.findings.variant_evidence import OnlyIn
from hipship.options import Changelog, Paths, Release, Waiver
from hipship.packages import open_inventory
from hipship.toolchain.discovery import find_toolchain
from tests.checks.test_cases import assert_typed
from tests.checks.test_packaging import needs_sandbox
from tests.support.packaging import hipship, make_deb, make_rpm, make_tar, write_tree

RPM_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64", "all": "noarch"}


def headers(letters):
    return {f"include/k/{letter}.h": f"int {letter}();\n" for letter in letters}


WHOLE, NO_A = headers("abcd"), headers("bcd")


@pytest.fixture
def pack(tmp_path):
    """`pack("deb arm64", files)`. An archive is given by what follows the version in its name."""
    numbers = itertools.count()

    def make(form, files, name="k", version="1.0", prefix="usr", **options):
        folder = tmp_path / str(next(numbers))
        tree = write_tree(folder / "tree", {f"{prefix}/{path}": text for path, text in files.items()})
        suffix, _, architecture = form.partition(" ")
        if suffix == "rpm":
            out = folder / f"{name}-{version}.{architecture}.rpm"
            return make_rpm(tree, out, name, version, architecture=RPM_ARCHITECTURES[architecture], **options)
        if suffix == "deb":
            out = folder / f"{name}_{version}_{architecture}.deb"
            return make_deb(tree, out, name, version, architecture=architecture, **options)
        return make_tar(tree, folder / f"{name}-{version}{form}")

    return make


def found(old, new, **options):
    """Each cause of a break or warning, with where it is. The order of the files must not matter."""
    results = []
    for step in (1, -1):
        report = audit(old and old[::step], new[::step], AuditOptions(**options))
        assert_typed(report)
        results.append(
            {
                f"{f.severity} {f.kind} {f.subject}": (place := f.evidence(OnlyIn)) and place.only_in
                for f in report.findings
                if f.severity != "info" and not f.caused_by
            }
        )
    assert results[0] == results[1]
    return results[0]


A_REMOVED = "break header-removed k/a.h"


@pytest.mark.parametrize("depth", [Depth.FILES, Depth.STATIC])
@pytest.mark.parametrize(
    ("sound", "faulty", "name"),
    [
        ("deb amd64", ".tar.gz", "tar.gz"),
        ("rpm amd64", "deb amd64", "deb amd64"),
        ("deb amd64", "rpm amd64", "rpm amd64"),
        ("deb arm64", "deb amd64", "deb amd64"),
        ("rpm amd64", "rpm arm64", "rpm arm64"),
        (".tar.gz", ".tar.xz", "tar.xz"),
        (".x86_64.tar.gz", ".aarch64.tar.gz", "tar.gz arm64"),
        ("-rhel9.tar.gz", "-jammy.tar.gz", "k-jammy.tar.gz"),
        (".tar.gz", "-arm64.tar.gz", "k-arm64.tar.gz"),
        ("deb all", "deb arm64", "k_arm64.deb"),
    ],
)
def test_no_variant_covers_for_another(pack, sound, faulty, name, depth):
    whole = [pack(sound, WHOLE), pack(faulty, WHOLE)]
    broken = [whole[0], pack(faulty, NO_A)]
    for old in (whole, whole[:1]):
        assert found(old, broken, depth=depth) == {A_REMOVED: [name]}
        assert found(old, whole, depth=depth) == {}


def test_a_break_in_every_variant_is_one_finding_with_its_usual_id(pack):
    old, new = ([pack(form, files) for form in ("deb amd64", "deb arm64")] for files in (WHOLE, NO_A))
    assert audit(old, new).findings == audit(old[0], new[0]).findings
    assert found(old, new) == {A_REMOVED: None}


def test_each_architecture_is_compared_with_its_own(pack):
    old = [pack("deb amd64", WHOLE | headers("x")), pack("deb arm64", WHOLE | headers("n"))]
    assert found(old, old) == {}
    assert found(old, [old[0], pack("deb arm64", WHOLE)]) == {"break header-removed k/n.h": ["deb arm64"]}


def test_a_noarch_package_joins_each_architecture(pack):
    runtime = [pack(f"deb {cpu}", {"lib/libk.so.1": cpu}) for cpu in ("amd64", "arm64")]
    dev = {"lib/libk.so": "-> libk.so.1"}
    old = [*runtime, pack("deb all", WHOLE | dev, "k-dev")]
    assert found(None, old, depth=Depth.FILES) == {}
    assert found(old, [*runtime, pack("deb all", NO_A | dev, "k-dev")], depth=Depth.FILES) == {
        A_REMOVED: None
    }


def test_one_noarch_package_may_take_the_place_of_two_architectures(pack):
    old = [pack("deb amd64", WHOLE), pack("deb arm64", WHOLE | {"lib/libk.a": "x"})]
    assert found(old, [pack("deb all", WHOLE)], depth=Depth.FILES) == {"break file-removed lib/libk.a": None}


def test_formats_that_hold_different_files_complete_each_other(pack):
    library = {"lib/libk.so.1": "x"}
    split = [pack("deb amd64", library), pack(".tar.gz", WHOLE)]
    assert found([pack("deb amd64", library), pack(".tar.gz", WHOLE)], split) == {}
    assert found([pack("rpm amd64", library | WHOLE)], split, depth=Depth.FILES) == {}


@pytest.mark.parametrize("left", [{}, {"share/doc/k/README": "k"}, headers("z")], ids=len)
@pytest.mark.parametrize(("emptied", "name"), [(0, "deb amd64"), (1, "tar.gz")])
def test_an_emptied_format_is_not_taken_for_a_complement(pack, left, emptied, name):
    forms = ("deb amd64", ".tar.gz")
    old = [pack(form, WHOLE) for form in forms]
    new = [old[1 - emptied], pack(forms[emptied], left)]
    assert found(old, new)[A_REMOVED] == found([old[emptied]], new)[A_REMOVED] == [name]


def test_a_variant_that_is_no_longer_shipped_is_a_warning(pack):
    def debian(cpu, triplet):
        files = {
            f"include/{triplet}/k/config.h": f"#define K_{cpu}\n",
            f"lib/{triplet}/libk-{cpu}.so.1": cpu,
            "share/doc/k/copyright": "k",
        }
        return pack(f"deb {cpu}", WHOLE | files, fields="Depends: libc6\nProvides: k-any\n")

    rpm = pack("rpm amd64", WHOLE | {"include/k/config.h": "#define K\n"}, preamble="Requires: glibc")
    old = [rpm, debian("amd64", "x86_64-linux-gnu"), debian("arm64", "aarch64-linux-gnu")]
    assert found(old, old[:2]) == {"warning variant-removed deb arm64": None}
    assert found(old, [rpm]) == {f"warning variant-removed deb {cpu}": None for cpu in ("amd64", "arm64")}


def test_the_users_of_a_dropped_variant_lose_the_headers_that_only_it_had(pack):
    old = [pack("deb amd64", NO_A), pack(".tar.gz", WHOLE)]
    assert found(old, old[:1]) == {A_REMOVED: ["tar.gz"], "warning variant-removed tar.gz": None}


def test_a_tree_is_no_format_that_is_shipped(pack, tmp_path):
    packages, tree = [pack("deb amd64", WHOLE), pack(".tar.gz", WHOLE)], [write_tree(tmp_path / "t", WHOLE)]
    assert found(tree, packages) == found(packages, tree) == {}


def test_a_first_build_is_checked_in_every_variant(pack):
    sound = [pack("deb amd64", WHOLE), pack("deb arm64", WHOLE)]
    clash = pack("deb arm64", {"include/k/a.h": "long a();\n"}, "k-extra")
    assert found(None, sound) == {}
    assert found(None, [*sound, clash]) == {"break file-conflict include/k/a.h": ["deb arm64"]}


def test_the_worst_severity_stands(pack):
    link = {"include/k/e.h": "-> gone.h"}
    new = [pack("deb amd64", WHOLE | link), pack(".tar.gz", WHOLE | link)]
    assert found([new[0], pack(".tar.gz", WHOLE)], new) == {"break link-dangling include/k/e.h": ["tar.gz"]}


def test_a_gap_in_one_variant_is_a_gap(pack):
    old = [pack("deb amd64", WHOLE), pack("deb arm64", WHOLE)]
    report = audit(old, [old[0], pack("deb arm64", WHOLE | {"lib/libk.so.1": b"\x7fELF\2\1\1"})])
    assert report.verdict == "incomplete"
    assert [check.reason[:27] for check in report.checks if check.is_gap] == ["in deb arm64, lib/libk.so.1"]


def test_the_same_files_are_audited_once_and_each_format_has_its_packaging_checked(pack, monkeypatch):
    parsed = []
    index = AuditSide.index.func
    monkeypatch.setattr(AuditSide.index, "func", lambda side: parsed.append(side.label) or index(side))
    forms = ("rpm amd64", "deb amd64", ".tar.gz")
    old = [pack(forms[0], WHOLE), pack(forms[1], WHOLE, fields="Provides: kay\n"), pack(forms[2], WHOLE)]
    new = [pack(form, NO_A, version="1.1", prefix="k-1.1" if "tar" in form else "usr") for form in forms]
    report = audit(old, new)
    assert sorted(parsed) == ["k 1.0-1", "k 1.1-1"]
    assert report.notes == (
        "Audited rpm amd64, deb amd64 and tar.gz. The same files are in rpm amd64, deb amd64 and tar.gz.",
    )
    assert found(old, new) == {A_REMOVED: None, "break provides-changed kay": ["deb amd64"]}


def test_files_of_the_same_names_and_sizes_are_not_the_same_files(pack):
    old = [pack("deb amd64", WHOLE), pack(".tar.gz", WHOLE)]
    new = [old[0], pack(".tar.gz", WHOLE | {"include/k/a.h": "int z();\n"})]
    assert audit(old, new).notes == ("Audited deb amd64 and tar.gz.",)
    assert found(old, new) == {"break declaration-removed a": ["tar.gz"]}


@pytest.mark.parametrize("name", ["-Source.tar.gz", ".tar.xz", ".orig.tar.gz"])
@pytest.mark.parametrize("form", ["deb amd64", "-Linux.tar.gz"])
def test_a_source_archive_supplies_no_header_and_raises_no_break(pack, form, name):
    generated = {"include/k/config.h": "#define K\n", "lib/libk.a": "x"}
    source = pack(name, WHOLE | {"CMakeLists.txt": "", "src/k.cpp": ""}, prefix="k-1.0")
    old = [pack(form, WHOLE | generated)]
    assert found(old, [*old, source]) == found([*old, source], old) == {}
    assert found(old, [pack(form, NO_A | generated), source]) == {A_REMOVED: None}
    assert audit(old, [*old, source]).notes == (f"{source.name} is a source archive, and was left out.",)


def test_a_built_archive_that_ships_a_makefile_is_audited(pack):
    old = [pack("deb amd64", WHOLE)]
    built = pack(".tar.gz", NO_A | {"Makefile": "", "lib/libk.a": "x"})
    assert found(old, [*old, built]) == {A_REMOVED: ["tar.gz"]}


def test_a_given_prefix_need_not_be_that_of_every_format(pack):
    old = [pack("deb amd64", WHOLE, prefix="opt/k")]
    new = [*old, pack(".tar.gz", NO_A, prefix="k-1.0")]
    assert found(old, new, new_paths=Paths("/opt/k", ("include",))) == {A_REMOVED: ["tar.gz"]}


def test_the_draft_the_changelog_and_waivers_apply_to_the_merged_report(pack):
    old = [pack("deb amd64", WHOLE), pack("deb arm64", WHOLE)]
    new = [pack("deb amd64", headers("acd"), version="1.1"), pack("deb arm64", NO_A, version="1.1")]
    report = audit(old, new)
    assert "* Removed `k/a.h`. It has no replacement. This applies only to deb arm64.\n" in report.changelog
    assert Report.from_json(report.to_json()) == report
    documented = AuditOptions(release=Release.MINOR, changelog=Changelog("draft", report.changelog))
    assert audit(old, new, documented).verdict == "pass"
    waivers = [Waiver(f"k/{letter}.h", "1.0", "Unused.", "Release team") for letter in "ab"]
    assert audit(old, new, AuditOptions(waivers=tuple(waivers[:1]))).verdict == "fail"
    assert audit(old, new, AuditOptions(waivers=tuple(waivers))).verdict == "pass"


def test_the_command_says_where_a_break_is(pack):
    old = pack("deb amd64", WHOLE)
    done = hipship("audit", old, "--new", old, "--new", pack("deb arm64", NO_A))
    assert done.returncode == 1
    assert "Only in deb arm64" in " ".join(done.stdout.replace(":", "").split())


def test_an_inventory_is_the_first_variant(pack):
    packages = [pack(".tar.gz", WHOLE), pack("deb arm64", WHOLE), pack("deb amd64", NO_A)]
    with open_inventory(packages) as inventory:
        assert list(inventory.headers) == ["k/b.h", "k/c.h", "k/d.h"]
        assert inventory.notes == ("Read deb amd64, and not deb arm64 and tar.gz.",)


@needs_sandbox
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an amd64 machine")
def test_a_library_of_another_architecture_is_not_a_broken_cmake_target(pack, tmp_path):
    compiling = AuditOptions(depth=Depth.COMPILE, compiler="g++")
    (tmp_path / "k.c").write_text("int k(void) { return 0; }\n")
    config = (
        "add_library(k::k UNKNOWN IMPORTED)\n"
        'set_target_properties(k::k PROPERTIES IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/../../k.o")\n'
    )
    command = [find_toolchain().compiler, "--target=aarch64-linux-gnu", "-c", "k.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    files = {"lib/k.o": (tmp_path / "k.o").read_bytes(), "lib/cmake/k/k-config.cmake": config}
    old = pack("deb amd64", WHOLE)
    report = audit(old, pack("deb arm64", WHOLE | files), compiling)
    assert report.verdict == "pass"
    assert "This machine cannot link arm64 code, so no project was linked with k::k." in report.notes
    # The same object in a package for this machine is a fault.
    mistaken = audit(old, pack("deb amd64", WHOLE | files), compiling)
    assert [f.kind for f in mistaken.findings if f.fails_gate] == ["cmake-consumer-broken"]
