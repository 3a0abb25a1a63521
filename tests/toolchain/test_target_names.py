import pytest

from hipship import AuditOptions, Depth, audit
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.toolchain.discovery import Toolchain, find_toolchain
from hipship.toolchain.targets import check_known, parse_targets
from tests.support.packaging import write_tree
from worker.build.targets import choose_targets


@pytest.mark.parametrize(
    "name", ["gfx1170", "gfx12-5-generic", "gfx1400:xnack-", "gfx14-generic", "gfx1250-strict", "amdgcnspirv"]
)
def test_a_new_gpu_needs_no_new_hipship(name):
    assert Recipe(gpu_targets=name).gpu_targets == (name,)


@pytest.mark.parametrize(
    ("names", "gpus"),
    [
        ("gfx94X-dcgpu", "gfx942"),
        ("gfx942;gfx94X-all,gfx950-dcgpu", "gfx942 gfx950"),
        ("gfx103X-dgpu", "gfx1030 gfx1031 gfx1032 gfx1034"),
        ("gfx110X-all", "gfx1100 gfx1101 gfx1102 gfx1103"),
        ("dcgpu-all", "gfx908 gfx90a gfx942 gfx950 gfx1250"),
        ("gfx90a-dcgpu:xnack-", "gfx90a:xnack-"),
    ],
)
def test_a_family_stands_for_its_gpus(names, gpus):
    assert parse_targets(names) == tuple(gpus.split())


@pytest.mark.parametrize(
    ("typo", "meant"),
    [
        ("gfx94x-dcgpu", "gfx94X-dcgpu"),
        ("GFX942", "gfx942"),
        ("gxf90a", "gfx90a"),
        ("amdgcn-spirv", "amdgcnspirv"),
    ],
)
def test_a_misspelt_name_is_refused_at_once(typo, meant):
    with pytest.raises(InputError, match=rf"unknown GPU target '{typo}'; did you mean {meant}\?"):
        parse_targets(typo)


def test_the_toolchain_tells_a_typo_from_a_new_gpu(tmp_path):
    refusal = r"unknown GPU target 'gfx924', which .*clang.* does not have; did you mean gfx942\?"
    with pytest.raises(InputError, match=refusal):
        choose_targets(("gfx924",), Recipe(), find_toolchain())
    tree = write_tree(tmp_path / "tree", {"include/k.h": ""})
    with pytest.raises(InputError, match=refusal):
        audit(tree, tree, AuditOptions(depth=Depth.COMPILE, targets=("gfx924",)))
    newer = tmp_path / "clang++"
    newer.write_text(f'#!/bin/sh\n{find_toolchain().compiler} "$@" && printf "\\tgfx1400\\n" >&2\n')
    newer.chmod(0o755)
    check_known(["gfx1400:xnack-"], Toolchain(newer, "clang version 99"))
