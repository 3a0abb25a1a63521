"""GPU code as ROCm ships it: in .kpack files, in kernel folders, and as assembly kernels."""

import random
import re
import struct

import msgpack
import pytest

from hipship import audit
from hipship.binaries.coverage import share_a_gpu, uncovered_gpus
from hipship.binaries.model import Corrupt
from hipship.binaries.processors import KNOWN, target_in_header
from hipship.binaries.reading import read_binary
from hipship.packages import Blob
from hipship.packages.compression import zstd
from hipship.toolchain.discovery import find_toolchain, gpu_processors
from tests.support.compiling import shell
from tests.support.packaging import hipship, hipship_json, make_tar, write_tree

CDNA, RDNA = "gfx90a", "gfx1030"
NAME = "math-libs/k/stage/lib/libk.so"
SOURCE = """#include "hip_stub.h"
static __global__ __attribute__((used)) void KERNEL() { asm volatile("" ::: REGISTER); }
"""
# As MIOpen's: the metadata has no amdhsa.target. As Tensile's: it has a map with numbers for keys.
ASSEMBLY = """conv: s_endpgm
.amdgpu_metadata
amdhsa.version: [1, 0]
custom.config: {AssertSizeMultiple: {3: 32}}
amdhsa.kernels:
  - {.name: conv, .symbol: conv.kd, .sgpr_count: 8, .vgpr_count: 40, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .kernarg_segment_size: 8,
     .kernarg_segment_align: 8, .max_flat_workgroup_size: 64}
.end_amdgpu_metadata
"""


def assemble(target, output, source="conv.s"):
    return f"{find_toolchain().compiler} --target=amdgcn-amd-amdhsa -mcpu={target} -c {source} -o {output}"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    marker = {"kpack_search_paths": ["../.kpack/k_@GFXARCH@.kpack"], "kernel_name": NAME}
    files = {"k.hip": SOURCE, "conv.s": ASSEMBLY, "marker": msgpack.packb(marker), "odd": b"\xc1"}
    folder = write_tree(tmp_path_factory.mktemp("forms"), files)
    shell(
        f"""hip() {{ name=$1; register=$2; shift 2; $HIP -DKERNEL=$name -DREGISTER='"'$register'"' -c k.hip "$@"; }}
        hip fill v1 --offload-arch={CDNA} --offload-arch={RDNA} -o both.o
        hip fill v1 --offload-arch={CDNA} -o one.o
        hip fill v1 --offload-arch={CDNA} -fgpu-rdc -o rdc.o
        loose="--cuda-device-only --no-gpu-bundle-output"
        for gpu in {CDNA} {RDNA}; do for name in fill gemm; do
            hip $name v1 --offload-arch=$gpu $loose -o $name-$gpu
        done; done
        hip fill v99 --offload-arch={CDNA} $loose -o heavy
        for one in both one; do g++ -shared $one.o -o $one.so; done
        echo 'int more;' | $CXX -c - -o more.o; g++ -shared both.o more.o -o more.so
        objcopy --add-section .rocm_kpack_ref=marker both.so split.so
        objcopy --add-section .rocm_kpack_ref=odd both.so odd.so
        {assemble("gfx908:xnack-", "conv-gfx908")}; {assemble(CDNA, f"conv-{CDNA}")}""",
        folder,
    )
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def kpack(target, units, scheme="zstd-per-kernel"):
    """The layout that rocm_kpack's writer gives. `units` maps NAME#UNIT to a code object."""
    contents = {"format_version": 1, "gfx_arches": [target], "compression_scheme": scheme, "blobs": []}
    contents["toc"] = {
        key: {target: {"type": "hsaco", "ordinal": number, "original_size": len(code)}}
        for number, (key, code) in enumerate(units.items())
    }
    body = b"" if scheme == "none" else struct.pack("<I", len(units))
    for code in units.values():
        contents["blobs"].append({"offset": 64 + len(body), "size": len(code)})
        frame = zstd.compress(code)
        body += code if scheme == "none" else struct.pack("<I", len(frame)) + frame
    contents |= {"zstd_offset": 64, "zstd_size": len(body)}
    return struct.pack("<4sIQ48x", b"KPAK", 1, 64 + len(body)) + body + msgpack.packb(contents)


def packs(built, *targets, name=NAME, stem="k"):
    return {f".kpack/{stem}_{t}.kpack": kpack(t, {f"{name}#0": built[f"fill-{t}"]}) for t in targets}


def split(built, *targets, **options):
    return {"lib/libk.so": built["split.so"]} | packs(built, *targets, **options)


def between(tmp_path, old, new):
    return audit(write_tree(tmp_path / "old", old), write_tree(tmp_path / "new", new))


def gpu_findings(report):
    """Each with the libraries and folders that it names."""
    return sorted(
        " ".join([f.severity, f.subject, *f.details.get("libraries", ())])
        for f in report.findings
        if f.kind in ("gpu-target-removed", "kernel-resources")
    )


def is_complete(report):
    return not any(check.is_gap for check in report.checks)


def read(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    return read_binary(Blob(tmp_path / "file", 0, len(data)))


@pytest.mark.parametrize("scheme", ["none", "zstd-per-kernel"])
def test_a_library_has_the_kernels_of_its_packs(built, tmp_path, scheme):
    units = {f"{NAME}#0": built[f"gemm-{CDNA}"], f"{NAME}#1": built["heavy"]}
    tree = write_tree(tmp_path, split(built) | {f".kpack/k_{CDNA}.kpack": kpack(CDNA, units, scheme)})
    found = hipship_json("inspect", tree)
    assert found["gpu_targets"] == [CDNA]
    assert [(k["file"], k["name"], k["vgprs"]) for k in found["kernels"]] == [
        ("/lib/libk.so", "fill()", 100),
        ("/lib/libk.so", "gemm()", 2),
    ]


def test_moving_code_into_packs_and_back_loses_nothing(built, tmp_path):
    fat, packed = {"lib/libk.so": built["both.so"]}, split(built, CDNA, RDNA)
    for number, sides in enumerate([(fat, packed), (packed, fat), (packed, packed)]):
        report = between(tmp_path / str(number), *sides)
        assert (report.verdict, gpu_findings(report)) == ("pass", [])
        assert "Kernels: 1 in both releases, of which 0 cost more; 0 added, 0 removed." in report.notes


def test_what_a_split_library_loses(built, tmp_path):
    old, other = split(built, CDNA, RDNA), packs(built, RDNA, name="lib/libother.so")
    heavy = {f".kpack/k_{CDNA}.kpack": kpack(CDNA, {f"{NAME}#0": built["heavy"]})}
    unreached = [f"break {RDNA} lib/libk.so", f"break {CDNA} lib/libk.so"]
    for number, (new, expected) in enumerate(
        [
            (split(built, CDNA), [f"break {RDNA}"]),
            (split(built), [f"break {RDNA}", f"break {CDNA}"]),
            (old | other, [f"break {RDNA} lib/libk.so"]),
            (split(built, CDNA, RDNA, stem="renamed"), unreached),
            (split(built, CDNA, RDNA, name=f"{NAME}.0"), unreached),
            (old | heavy, ["warning fill()"]),
        ]
    ):
        report = between(tmp_path / str(number), old, new)
        assert gpu_findings(report) == expected and is_complete(report)


def test_a_library_without_its_packs_is_complete_and_says_so(built, tmp_path):
    report = between(tmp_path, split(built), split(built))
    assert report.verdict == "pass"
    assert any("keeps its GPU code in ../.kpack/k_@GFXARCH@.kpack" in note for note in report.notes)


def test_packs_without_their_libraries_are_compared_by_library(built, tmp_path):
    blas = packs(built, CDNA, RDNA, name="lib/libblas.so.1.0", stem="blas")
    old = blas | packs(built, CDNA, RDNA, name="lib/librand.so.1.0")
    new = blas | packs(built, CDNA, name="lib/librand.so.1.1")
    assert gpu_findings(between(tmp_path, old, new)) == [f"break {RDNA} librand.so.1.1"]


def test_a_pack_too_large_to_keep_as_data_is_read_from_an_archive(built, tmp_path, monkeypatch):
    monkeypatch.setattr("hipship.packages.intake._KEEP_UP_TO", 10)
    old, new = (
        make_tar(write_tree(tmp_path / name, split(built, *targets)), tmp_path / f"{name}.tar")
        for name, targets in (("old", (CDNA, RDNA)), ("new", (CDNA,)))
    )
    assert gpu_findings(audit(old, new)) == [f"break {RDNA}"]


def test_a_damaged_pack_is_an_error_and_never_a_crash(built, tmp_path):
    whole, noise = packs(built, CDNA)[f".kpack/k_{CDNA}.kpack"], random.Random(1)
    for cut in range(4, len(whole), 23):
        with pytest.raises(Corrupt):
            read(tmp_path, whole[:cut])
    refused = 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[noise.choice([noise.randrange(80), -noise.randrange(1, 250)])] = noise.randrange(256)
        try:
            read(tmp_path, damaged)
        except Corrupt:
            refused += 1
    assert refused
    old = split(built, CDNA, RDNA)
    report = between(tmp_path, old, old | {f".kpack/k_{CDNA}.kpack": whole[:-9]})
    assert (report.verdict, gpu_findings(report)) == ("incomplete", [])
    assert [f.subject for f in report.findings if f.kind == "binary-corrupt"] == [f".kpack/k_{CDNA}.kpack"]


def test_an_assembly_kernel_has_the_target_of_its_elf_header(built, tmp_path):
    binary = read(tmp_path, built["conv-gfx908"])
    assert binary.kernels["conv"]["gfx908:xnack-"].vgprs == 40 and not binary.unknown_targets


def test_every_gpu_of_the_compiler_has_its_number(tmp_path):
    gpus = [gpu for gpu in gpu_processors(find_toolchain().compiler) if gpu in KNOWN and "generic" not in gpu]
    targets = [*gpus, "gfx90a:sramecc+:xnack-", "gfx906:sramecc-", "gfx1010:xnack+"]
    (tmp_path / "empty.s").touch()
    shell("\n".join(assemble(target, f"{target}.o", "empty.s") for target in targets), tmp_path)
    assert len(gpus) > 30
    for target in targets:
        assert list(read(tmp_path, (tmp_path / f"{target}.o").read_bytes()).code_bytes) == [target]


@pytest.mark.parametrize(
    ("flags", "abi_version", "target"),
    [
        (0x12F, 1, "gfx906:sramecc-:xnack+"),
        (0x036, 1, "gfx1030"),
        (0x0100005B, 4, "gfx12-5-generic"),
        (0x27F, 4, "amdgcn-0x7f:xnack-"),
        (0, 0, None),
    ],
)
def test_headers_that_the_compiler_here_may_not_write(flags, abi_version, target):
    assert target_in_header(flags, abi_version) == target


def test_an_assembly_kernel_asks_nothing_of_the_libraries_and_hides_nothing(built, tmp_path):
    old = {"lib/libk.so": built["both.so"]}
    kernel = {"share/k/conv.co": built["conv-gfx908"]}
    report = between(tmp_path / "added", old, old | kernel)
    assert (report.verdict, gpu_findings(report)) == ("pass", [])
    report = between(tmp_path / "lost", old | kernel, {"lib/libk.so": built["one.so"]} | kernel)
    assert gpu_findings(report) == [f"break {RDNA}"] and is_complete(report)


def unreadable(built, library="both.so"):
    """Each is a file's name and content."""
    return {
        "container": ("lib/x.co", b"FUTURE"),
        "cut": ("lib/x.hsaco", built["heavy"][:99]),
        "empty": ("lib/x.hsaco", b""),
        "pack": (".kpack/x.kpack", b"KPAK\2" + bytes(20)),
        "bitcode": ("lib/x.o", built["rdc.o"]),
        "marker": ("lib/libx.so", built["odd.so"]),
        "section": ("lib/libx.so", built[library].replace(b"__CLANG_OFFLOAD", b"SOME_OTHER_FORM")),
        "bundle": ("lib/libx.so", built[library].replace(b"BUNDLE__\3\0\0", b"BUNDLE__\3\0\1")),
    }


@pytest.mark.parametrize(
    "form", ["container", "cut", "empty", "pack", "bitcode", "marker", "section", "bundle"]
)
def test_unreadable_code_is_a_gap_only_if_it_changed_and_hides_no_lost_target(built, tmp_path, form):
    name, content = unreadable(built)[form]
    library = {"lib/libk.so": built["both.so"], "include/k.h": "void k();"}
    # The host code around it may change.
    report = between(
        tmp_path / "same", library | {name: content}, library | dict([unreadable(built, "more.so")[form]])
    )
    assert report.verdict == "pass" and any(name in note for note in report.notes)
    assert between(tmp_path / "gone", library | {name: content}, library).verdict != "pass"
    report = between(tmp_path / "new", library, library | {"lib/libk.so": built["one.so"], name: content})
    assert [line.split()[:2] for line in gpu_findings(report)] == [["break", RDNA]] and not is_complete(
        report
    )


def test_inspect_refuses_a_library_whose_gpu_code_is_corrupt(built, tmp_path):
    done = hipship("inspect", write_tree(tmp_path, dict([unreadable(built)["bundle"]])))
    assert done.returncode == 2 and re.search("libx.so .* an offload bundle is not valid", done.stderr, re.S)


def folder(built, *targets, at="lib/k/library", kernel="gemm"):
    files = {f"{at}/Index_fallback.dat": "index"}
    for target in targets:
        place = at.format(target)
        files |= {f"{place}/Kernels-{target}.hsaco": built[f"{kernel}-{target}"]}
        files |= {f"{place}/Index_{target}.dat": "index"}
    return files


def folder_changes(built):
    both, one = ({"lib/libk.so": built[name]} for name in ("both.so", "one.so"))
    whole, half = folder(built, CDNA, RDNA), folder(built, CDNA)
    lost = [f"break {RDNA} lib/k/library/"]
    all_lost = [*lost, f"break {CDNA} lib/k/library/"]
    assembly = {"lib/k/conv.co": built[f"conv-{CDNA}"]}
    unindexed = {path: content for path, content in whole.items() if not path.endswith(f"{RDNA}.dat")}
    return {
        "only the fallback index is left": (both | whole, both | folder(built), all_lost),
        "the folder is gone": (both | whole, both, all_lost),
        "one index is gone": (both | whole, both | unindexed, lost),
        "the library gained a GPU": (one | half, both | half, lost),
        "both gained a GPU": (one | half, both | whole, []),
        "it lacked the GPU before": (both | half, both | half, [f"info {RDNA} lib/k/library/"]),
        "a new folder lacks a GPU": (both, both | half, [f"warning {RDNA} lib/k/library/"]),
        "assembly is for one GPU": (one | assembly, both | assembly, []),
        "a subfolder for each GPU": (
            both | whole,
            both | folder(built, CDNA, RDNA, at="lib/k/library/{}"),
            [],
        ),
        "renamed": (both | whole, both | folder(built, CDNA, RDNA, at="share/kernels"), []),
        "renamed, without a GPU": (both | whole, both | folder(built, CDNA, at="share/kernels"), lost),
        "a version in the path": (
            both | folder(built, CDNA, RDNA, at="lib/k/1.0/library"),
            both | folder(built, CDNA, at="lib/k/1.1/library", kernel="fill"),
            [f"break {RDNA} lib/k/1.1/library/"],
        ),
        "moved into the library": (folder(built, CDNA, RDNA, kernel="fill"), both | folder(built), []),
        "examples are gone": (both | folder(built, CDNA, at="share/k/examples"), both, []),
        "a stray file is gone": (both | {"lib/x.co": built[f"gemm-{CDNA}"]}, both, []),
    }


def test_kernel_folders(built, tmp_path):
    changes = folder_changes(built)
    found = {
        name: gpu_findings(between(tmp_path / name, old, new)) for name, (old, new, _) in changes.items()
    }
    assert found == {name: expected for name, (_, _, expected) in changes.items()}


@pytest.mark.parametrize(
    ("target", "by", "is_served"),
    [
        ("gfx1250", "gfx12-5-generic", True),
        ("gfx1250", "gfx12-generic", False),
        ("gfx1170", "gfx11-7-generic", True),
        ("gfx1170", "gfx11-generic", False),
        ("gfx1252", "gfx12-5-generic", True),
        ("gfx1400", "gfx14-generic", True),
        ("gfx1400", "gfx14-5-generic", False),
        ("gfx1400", "gfx1400", True),
        ("gfx1400", "gfx1401", False),
        ("gfx14-generic", "gfx14-generic", True),
        ("gfx940", "gfx9-4-generic", False),
    ],
)
def test_new_gpus_and_generic_targets(target, by, is_served):
    assert uncovered_gpus(target, [by]) == ([] if is_served else [target])
    assert share_a_gpu(target, by) == share_a_gpu(by, target) == is_served
