import hashlib
import random
import re
import struct
import zlib

import pytest

from hipship import AuditOptions, audit
from hipship.binaries import reading
from hipship.binaries.coverage import uncovered_gpus
from hipship.binaries.model import Corrupt
from hipship.binaries.names import plain_name
from hipship.packages import Blob
from hipship.packages.compression import zstd
from hipship.toolchain.discovery import find_toolchain
from tests.support.compiling import shell
from tests.support.packaging import hipship, hipship_json, write_tree

TARGETS = ("gfx908", "gfx90a", "gfx1030")
KERNELS = """#include "hip_stub.h"
extern "C" {
__global__ void light(int* out) { *out = 1; }
__global__ void vgprs(int* out) { asm volatile("" ::: "v99"); }
__global__ void sgprs(int* out) { asm volatile("" ::: "s95"); }
__global__ void stack(int* out, long at) { volatile int a[99]; a[at] = 1; *out = a[*out]; }
__attribute__((amdgpu_flat_work_group_size(1, 256))) __global__ void tiled(int* out) {
    __attribute__((shared)) volatile int lds[4096];
    lds[*out] = 1;
}
}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = write_tree(
        tmp_path_factory.mktemp("built"),
        {"a.hip": KERNELS, "b.hip": '#include "hip_stub.h"\n__global__ void other() {}\n'},
    )
    shell(
        f"""$HIP {" ".join(f"--offload-arch={target}" for target in TARGETS)} -c a.hip b.hip --save-temps
        g++ -shared a.o b.o -o libk.so; ar rc libk.a a.o b.o
        objcopy -O binary -j .hip_fatbin a.o a.bundle; objcopy -O binary -j .hip_fatbin b.o b.bundle
        $HIP --offload-arch=gfx90a -fgpu-rdc -c b.hip -o rdc.o""",
        folder,
    )
    return folder


def read(path, data=None):
    if data is not None:
        path.write_bytes(data)
    return reading.read_binary(Blob(path, 0, path.stat().st_size))


@pytest.mark.parametrize("name", ["libk.so", "libk.a"])
def test_every_bundle_of_a_library_is_read(built, name):
    binary = read(built / name)
    assert set(binary.kernels) == {"light", "vgprs", "sgprs", "stack", "tiled", "_Z5otherv"}
    assert all(set(costs) == set(TARGETS) for costs in binary.kernels.values())


@pytest.mark.parametrize("target", TARGETS)
def test_costs_agree_with_llvm_readelf_and_the_compiler(built, target):
    code = built / f"a-hip-amdgcn-amd-amdhsa-{target}.out"
    notes = shell(f"{find_toolchain().compiler.resolve().with_name('llvm-readelf')} --notes {code}", built)
    assembly = code.with_suffix(".s").read_text()
    kernels = read(code).kernels
    stated = [
        dict(re.findall(r"^ {2}[ -] \.(\w+): +(\S+)", block, re.M))
        for block in re.split(r"\n(?=  - \.)", notes)[1:]
    ]
    assert len(stated) == 5
    keys = "vgpr_count agpr_count sgpr_count vgpr_spill_count sgpr_spill_count group_segment_fixed_size"
    for kernel in stated:
        numbers = [
            int(kernel.get(key, 0))
            for key in (*keys.split(), "private_segment_fixed_size", "kernarg_segment_size")
        ]
        cost = kernels[kernel["name"]][target]
        assert list(cost[:-1]) == numbers
        # LLVM 15 counts LDS against one SIMD, not the four that share it.
        if not cost.lds:
            assert cost.occupancy == int(
                re.search(rf"^{kernel['name']}:.*?; Occupancy: (\d+)", assembly, re.S | re.M)[1]
            )
    # Four workgroups of four waves in 64 KiB, or eight of eight in a workgroup processor's 128 KiB.
    assert kernels["tiled"][target].occupancy == (16 if target == "gfx1030" else 4)


def compressed(bundle, version, method):
    """The container of --offload-compress, which the oldest supported clang cannot write."""
    data = zstd.compress(bundle) if method else zlib.compress(bundle)
    layout = {1: "<I", 2: "<II", 3: "<QQ"}[version]
    sizes = (16 + struct.calcsize(layout) + len(data), len(bundle))[version == 1 :]
    return (
        b"CCOB"
        + struct.pack("<HH", version, method)
        + struct.pack(layout, *sizes)
        + hashlib.md5(bundle).digest()[:8]
        + data
    )


@pytest.mark.parametrize(("version", "method"), [(1, 0), (1, 1), (2, 1), (3, 0), (3, 1)])
def test_compressed_bundles(built, tmp_path, version, method):
    first, second = (compressed((built / f"{name}.bundle").read_bytes(), version, method) for name in "ab")
    assert read(tmp_path / "k.co", first + bytes(100) + second).kernels == read(built / "libk.so").kernels
    with pytest.raises(Corrupt):
        read(tmp_path / "k.co", first[:-20])


@pytest.mark.parametrize("name", ["libk.so", "libk.a", "a.bundle"])
def test_damage_is_an_error_and_never_a_crash_or_an_empty_library(built, tmp_path, name):
    whole, noise = (built / name).read_bytes(), random.Random(1)
    member_ends = [match.start() for match in re.finditer(rb"b\.o/ ", whole)]
    for cut in [*(noise.randrange(30, len(whole.rstrip(b"\0")) - 100) for _ in range(40)), *member_ends]:
        with pytest.raises(Corrupt):
            read(tmp_path / "cut", whole[:cut])
    refused = 0
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[noise.choice([noise.randrange(24, 3000), -noise.randrange(1, 3000)])] = noise.randrange(
                256
            )
        try:
            read(tmp_path / "damaged", damaged)
        except Corrupt:
            refused += 1
    assert refused


def test_gpu_code_that_cannot_be_read_is_not_checked(built, tmp_path):
    library = (built / "libk.so").read_bytes()
    old = write_tree(tmp_path / "old", {"lib/libk.so": library})
    new = write_tree(
        tmp_path / "new",
        {"lib/libk.so": library.replace(b"__CLANG_OFFLOAD_BUNDLE__", b"SOME_FUTURE_CONTAINER___")},
    )
    report = audit(old, new)
    assert report.verdict == "incomplete" and not [f for f in report.findings if f.severity != "info"]
    assert {check.id for check in report.checks if check.is_gap} == {"gpu-targets", "kernel-cost"}
    relocatable = read(built / "rdc.o")
    assert list(relocatable.code_bytes) == ["gfx90a"] and relocatable.unknown_kernels


def test_an_unchanged_file_is_analysed_once(built, tmp_path, monkeypatch):
    calls, real = [], reading.read_binary
    monkeypatch.setattr(reading, "read_binary", lambda blob: calls.append(blob) or real(blob))
    tree = write_tree(tmp_path / "tree", {"lib/libk.a": (built / "libk.a").read_bytes()})
    first, second = (audit(tree, tree, AuditOptions(cache_dir=tmp_path / "cache")) for _ in range(2))
    assert len(calls) == 1 and first == second and "6 in both" in " ".join(second.notes)


def test_inspect_shows_targets_and_kernels_and_names_a_corrupt_file(built, tmp_path):
    library = (built / "libk.so").read_bytes()
    found = hipship_json("inspect", write_tree(tmp_path, {"lib/libk.so": library}))
    assert found["gpu_targets"] == sorted(TARGETS)
    assert {kernel["lds"] for kernel in found["kernels"] if kernel["name"] == "tiled"} == {16384}
    assert "other()" in hipship("inspect", tmp_path).stdout
    done = hipship("inspect", write_tree(tmp_path, {"lib/libk.so": library[:9000]}))
    assert done.returncode == 2 and "/lib/libk.so" in done.stderr


@pytest.mark.parametrize(
    ("target", "by", "lost"),
    [
        ("gfx90a:xnack-", ["gfx90a"], []),
        ("gfx90a", ["gfx90a:xnack+", "gfx90a:xnack-"], []),
        ("gfx90a:sramecc+", ["gfx90a:xnack-"], ["gfx90a:sramecc+:xnack+"]),
        ("gfx1101", ["gfx11-generic"], []),
        ("gfx90a", ["gfx9-generic"], ["gfx90a"]),
        ("gfx12-generic", ["gfx1200"], ["gfx1201"]),
    ],
)
def test_targets_are_served_as_the_runtime_serves_them(target, by, lost):
    assert uncovered_gpus(target, by) == lost


@pytest.mark.parametrize(
    ("symbol", "parts"),
    [
        ("c_function", ("c_function",)),
        ("_Z3run4Plan", ("run",)),
        ("_ZNK1k2v14Plan4nameB5cxx11Ev", ("k", "v1", "Plan", "name")),
        ("_ZN1k4PlanD2Ev", ("k", "Plan", "~Plan")),
        ("_ZN1k5twiceIiEET_S1_", None),
        ("_ZTVN1k4PlanE", None),
        ("_ZNSt6vectorIiSaIiEE5clearEv", None),
    ],
)
def test_plain_names(symbol, parts):
    assert plain_name(symbol) == parts
