"""Verifies ck_tensor against PyTorch on an NVIDIA GPU, then times it beside torch.einsum and a copy, with TF32 off.

Give it a libck_tensor.so that was built with CK_TENSOR_FULL_SET, on a ck_kernels for NVIDIA. It needs PyTorch
and 32 GB on the GPU, and nothing of hipship. The exit status is 1 if a result is wrong or a goal is missed.
"""

import argparse
import itertools
import random
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import torch

from benchmarks.kernels_on_nvidia import time_library
from benchmarks.tensor_bindings import BINARY, TYPES, UNARY, Library, Operand, Operation, Plan

GOAL = 0.7
F16, BF16, F32, F64, C32, C64 = TYPES
# For the error's norm over the result's. The reference is in double precision.
TOLERANCES = {F16: 2e-3, BF16: 1.6e-2, F32: 2e-5, F64: 1e-13, C32: 2e-5, C64: 1e-13}

# An equation, and the lengths in the order in which its letters first appear.
Shape = tuple[str, Sequence[int]]
_POINTWISE: Sequence[Shape] = (
    ("ij,ji,j>ji", (37, 52)),
    ("i,i,i>i", (100003,)),
    ("ij,ij,ij>ij", (512, 264)),
    ("ijk,kji,ik>jki", (64, 33, 136)),
    ("ijkl,lkji,jl>klij", (16, 24, 9, 32)),
    ("ijklm,mijkl,lmijk>jmlik", (4, 13, 8, 6, 15)),
    ("ijklmn,nmlkji,kimjnl>mjnkil", (8, 3, 12, 5, 7, 16)),
)
VERIFIED: dict[str, Sequence[Shape]] = {
    "contraction": (
        ("mk,kn>mn", (37, 52, 29)),
        ("mk,kn>mn", (512, 256, 384)),
        ("bmk,bnk>bnm", (5, 257, 131, 190)),
        ("aebf,dfce>abcd", (12, 16, 20, 9, 8, 24)),
        ("acd,dbc>ab", (40, 96, 128, 24)),
        (
            "aubvcwdxeyfzq,zgyhxiwjvkulq>agbhcidjekflq",
            (2, 3, 2, 2, 3, 2, 2, 2, 4, 2, 2, 3, 2, 2, 3, 2, 2, 2, 4),
        ),
    ),
    "trinary_contraction": (
        ("ij,jk,kl>il", (17, 20, 9, 33)),
        ("ij,jk,kl>il", (300, 256, 129, 8)),
        ("ijk,jr,kr>ri", (130, 48, 36, 24)),
    ),
    "permutation": _POINTWISE,
    "elementwise_binary": _POINTWISE,
    "elementwise_trinary": _POINTWISE,
    "reduction": (
        ("ij>i", (370, 5)),
        ("ij>i", (1031, 512)),
        ("ij>j", (70001, 24)),
        ("ijk>j", (64, 33, 1000)),
        ("aubvcwdxeyfz>fdbeca", (2, 3, 4, 2, 3, 2, 2, 3, 5, 2, 4, 8)),
    ),
}

CONTRACTIONS: Sequence[Shape] = (
    ("mk,kn>mn", (4096, 4096, 4096)),
    ("bmk,bkn>bmn", (64, 512, 512, 512)),
    ("bqhd,bkhd>bhqk", (16, 512, 16, 64, 512)),
    ("abc,bd>adc", (256, 512, 256, 512)),
    ("aebf,dfce>abcd", (64, 64, 64, 64, 64, 64)),
    ("gdab,efgc>abcdef", (24, 24, 24, 16, 16, 16, 16)),
    ("acd,dbc>ab", (1024, 128, 128, 1024)),
    ("akb,ck>cba", (61, 1023, 67, 2047)),
)
PERMUTATIONS: Sequence[tuple[Shape, "torch.dtype"]] = (
    (("ij>ji", (16384, 16384)), F32),
    (("ij>ji", (16383, 16385)), F32),
    (("ijk>kji", (512, 1024, 512)), F32),
    (("nchw>nhwc", (256, 256, 56, 56)), F32),
    (("bshd>bhsd", (64, 2048, 32, 64)), F32),
    (("abcdef>fedcba", (24, 24, 24, 24, 24, 24)), F32),
    (("abcd>dbac", (96, 112, 80, 200)), F32),
    (("abc>bac", (8192, 8192, 4)), F32),
    (("abcdef>fedcba", (23, 25, 27, 21, 29, 19)), F32),
    (("ij>ji", (16384, 32768)), F16),
    (("ij>ji", (16383, 16385)), F16),
    (("nchw>nhwc", (1024, 3, 224, 224)), F16),
    (("abcdef>dbeacf", (24, 20, 28, 24, 32, 16)), F16),
    (("ij>ji", (16384, 8192)), F64),
)
REDUCTIONS: Sequence[tuple[Shape, "torch.dtype", str]] = (
    (("i>", (1 << 28,)), F32, "add"),
    (("ij>i", (16384, 16384)), F32, "add"),
    (("ij>j", (16384, 16384)), F32, "add"),
    (("ij>i", (16383, 16385)), F32, "maximum"),
    (("nchw>c", (256, 256, 56, 56)), F32, "add"),
    (("ijk>ki", (512, 1024, 512)), F32, "minimum"),
    (("ij>i", (1 << 25, 8)), F32, "add"),
    (("ij>j", (1 << 26, 3)), F32, "add"),
    (("ij>i", (16384, 32768)), F16, "add"),
    (("ij>j", (16383, 16385)), F16, "add"),
    (("ij>i", (1 << 25, 8)), F16, "add"),
    (("abcdef>ace", (24, 24, 24, 24, 24, 24)), F16, "add"),
    (("ij>j", (16384, 8192)), F64, "add"),
)


def operation_of(kind: str, shape: Shape, dtype: "torch.dtype", *binary: str) -> Operation:
    """With packed tensors of normally distributed values, and no addend."""
    equation, lengths = shape
    length = dict(zip(dict.fromkeys(filter(str.isalpha, equation)), lengths, strict=True))
    count = {"permutation": 1, "elementwise_binary": 2}.get(kind)
    inputs, output = equation.split(">")
    operands = [
        Operand(modes, torch.randn([length[mode] for mode in modes], dtype=dtype, device="cuda"))
        for modes in (*inputs.split(",")[:count], output)
    ]
    operation = Operation(kind, operands[:-1], operands[-1], binary=binary)
    return replace(operation, inputs=(*operation.inputs, None)) if operation.sums else operation


def scattered(operand: Operand) -> Operand:
    """The same values, with the modes in a random order in memory, and a gap after the fastest."""
    order = random.sample(range(len(operand.modes)), len(operand.modes))
    *outer, inner = (operand.tensor.shape[mode] for mode in order)
    memory = operand.tensor.new_full([*outer, inner + 1], torch.nan)[..., 1:]
    return replace(
        operand, tensor=memory.permute([*map(order.index, range(len(order)))]).copy_(operand.tensor)
    )


def with_everything(operation: Operation) -> Operation:
    """With scalars, an addend and scattered tensors."""
    addend = replace(operation.output, tensor=torch.randn_like(operation.output.tensor))
    turn = 1j if operation.output.tensor.is_complex() else 0
    inputs = [scattered(each or addend) for each in operation.inputs]
    return replace(
        operation, inputs=inputs, output=scattered(operation.output), scalars=(1.5 + turn, -0.75 - turn, 2)
    )


def cases(kind: str, dtype: "torch.dtype") -> Iterator[Operation]:
    count = {"elementwise_binary": 1, "elementwise_trinary": 2, "reduction": 1}.get(kind, 0)
    for shape, binary in itertools.product(VERIFIED[kind], itertools.product(BINARY, repeat=count)):
        plain = operation_of(kind, shape, dtype, *binary)
        if kind == "reduction" and binary == ("mul",) and (factors := plain.inputs[0]):
            factors.tensor.copy_(torch.where(factors.tensor < 0, -1, 1))  # Any other long product underflows.
        yield plain if plain.sums else replace(plain, scalars=(1, 1, 1))
        yield with_everything(plain)
    for unary in UNARY[1:3] if dtype.is_complex else UNARY[1:]:
        full = with_everything(operation_of(kind, VERIFIED[kind][0], dtype, *["add"] * count))
        operands = [each for each in full.inputs if each]
        for each in operands if unary in ("sqrt", "log", "reciprocal") else ():
            each.tensor.abs_().add_(0.5)
        yield replace(full, inputs=[replace(each, unary=unary) for each in operands])


def reference(operation: Operation) -> "torch.Tensor":
    output = operation.output.modes
    wide = C64 if operation.output.tensor.is_complex() else F64
    operands = [each for each in operation.inputs if each]
    values = [getattr(torch, each.unary)(each.tensor.to(wide)) for each in operands]

    def aligned(index: int, modes: str) -> "torch.Tensor":
        own = operands[index].modes
        ordered = values[index].permute([own.index(mode) for mode in modes if mode in own])
        return ordered[tuple(slice(None) if mode in own else None for mode in modes)]

    if not operation.sums:
        result = operation.scalars[0] * aligned(0, output)
        for index, binary in enumerate(operation.binary, 1):
            result = getattr(torch, binary)(result, operation.scalars[index] * aligned(index, output))
        return result
    factors = len(operation.inputs) - 1
    if operation.kind == "reduction":
        reduced = "".join(mode for mode in operands[0].modes if mode not in output)
        reduce = (torch.sum, torch.prod, torch.amin, torch.amax)[BINARY.index(operation.binary[0])]
        result = reduce(aligned(0, output + reduced).flatten(len(output)), -1)
    else:
        result = torch.einsum(
            ",".join(each.modes for each in operands[:factors]) + "->" + output, *values[:factors]
        )
    addend = operation.scalars[1] * aligned(factors, output) if operation.inputs[-1] else 0
    return operation.scalars[0] * result + addend


def error_of(plan: Plan, operation: Operation, expected: "torch.Tensor") -> float:
    """A wrong result ends the benchmark."""
    result = operation.output.tensor.fill_(torch.nan)
    plan()
    error = float((result - expected).norm() / expected.norm())
    if not error <= TOLERANCES[result.dtype]:
        operands = [(each.modes, each.tensor.stride(), each.unary) for each in operation.inputs if each]
        sys.exit(f"{plan.kernel} is off by {error:.3g} in {result.dtype}: {operands} {operation.binary}")
    return error


def verify(library: Library) -> None:
    for dtype in TYPES:
        errors = []
        for kind in (kind for kind in VERIFIED if kind.endswith("contraction") or not dtype.is_complex):
            for operation in cases(kind, dtype):
                expected = reference(operation)
                errors += [error_of(plan, operation, expected) for plan in library.candidates(operation)]
        print(f"{dtype}: {len(errors)} runs pass, with errors up to {max(errors):.1e}")


def verify_large(library: Library) -> None:
    """Offsets past 2^32 elements. The values are small whole numbers, so every result is exact."""
    side = 65600
    matrix = torch.empty(side, side, dtype=F16, device="cuda").random_(-1, 2)
    narrow = torch.empty(side, 8, dtype=F16, device="cuda").random_(-1, 2)
    a, runs = Operand("ij", matrix), 0

    def check(kind: str, inputs: Sequence[Operand | None], modes: str, expected: "torch.Tensor") -> int:
        output = Operand(modes, torch.empty(expected.shape, dtype=F16, device="cuda"))
        operation = Operation(kind, inputs, output, binary=["add"] * (kind == "reduction"))
        plans = list(library.candidates(operation))
        for plan in plans:
            output.tensor.fill_(torch.nan)
            plan()
            if not torch.equal(output.tensor, expected):
                sys.exit(f"{plan.kernel} is wrong past 2^32 elements")
        return len(plans)

    runs += check("permutation", [a], "ji", matrix.T)
    runs += check("reduction", [a, None], "i", matrix.sum(1))
    runs += check("reduction", [a, None], "j", matrix.sum(0))
    product = torch.cat([rows.float() @ narrow.float() for rows in matrix.split(4096)]).half()
    runs += check("contraction", [a, Operand("jn", narrow), None], "in", product)
    outer = torch.cat([rows @ narrow.T for rows in narrow.split(4096)], out=matrix)
    runs += check("contraction", [Operand("in", narrow), Operand("jn", narrow), None], "ij", outer)
    print(f"{matrix.numel():,} elements: {runs} runs are exact")


def times_of(library: Library, operation: Operation) -> tuple[float, float, str]:
    """Milliseconds for the plan by timing and for the plan by the rule, and the first one's kernel."""
    timed, by_rule = library.plan(operation, timing=True), library.plan(operation)
    expected = reference(operation)
    for plan in (timed, by_rule):
        error_of(plan, operation, expected)
    return time_library(timed), time_library(by_rule), timed.kernel


def row(shape: Shape, *cells: str) -> None:
    equation, lengths = shape
    print("", f"`{equation.replace('>', '->')}`", ", ".join(map(str, lengths)), *cells, "", sep=" | ")


def compare_contractions(library: Library, dtype: "torch.dtype") -> float:
    print(f"\n{dtype}: equation, lengths, ck_tensor, torch.einsum, share, share by the rule, kernel")
    shares = []
    for shape in CONTRACTIONS:
        operation = operation_of("contraction", shape, dtype)
        ours, by_rule, kernel = times_of(library, operation)
        tensors = [each.tensor for each in operation.inputs if each]
        theirs = time_library(partial(torch.einsum, shape[0].replace(">", "->"), *tensors))
        shares.append((theirs / ours, theirs / by_rule))
        row(shape, f"{ours:.3f} ms", f"{theirs:.3f} ms", *(f"{share:.0%}" for share in shares[-1]), kernel)
    timed, ruled = map(statistics.geometric_mean, zip(*shares, strict=True))
    print(f"geometric mean: {timed:.0%} by timing, {ruled:.0%} by the rule")
    return timed


def compare_with_copy(library: Library) -> bool:
    source = torch.randn(1 << 28, device="cuda")
    copy = 2 * source.nbytes / time_library(partial(torch.empty_like(source).copy_, source))
    print(f"\nA copy of 1 GiB reads and writes {copy / 1e6:.0f} GB/s")
    print(f"equation, lengths, type, ck_tensor, share (at least {GOAL:.0%}), share by the rule, kernel")
    shares = []
    for kind, problems in (("permutation", PERMUTATIONS), ("reduction", REDUCTIONS)):
        for shape, dtype, *binary in problems:
            operation = operation_of(kind, shape, dtype, *map(str, binary))
            ours, by_rule, kernel = times_of(library, operation)
            moved = sum(each.tensor.nbytes for each in (*operation.inputs, operation.output) if each)
            shares.append(moved / ours / copy)
            name = " ".join(map(str, (dtype, *binary)))
            row(
                shape,
                name,
                f"{moved / ours / 1e6:.0f} GB/s",
                f"{shares[-1]:.0%}",
                f"{moved / by_rule / copy:.0%}",
                kernel,
            )
    return all(share >= GOAL for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    library = Library(parser.parse_args().library)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.manual_seed(0)
    random.seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}")
    # This stream does not wait for the default one, so a kernel that ignored it would race with its inputs.
    with torch.cuda.stream(torch.cuda.Stream()):
        verify(library)
        verify_large(library)
    torch.cuda.empty_cache()
    met = [compare_contractions(library, F32) >= GOAL, compare_with_copy(library)]
    # These have no goal: PyTorch runs them on matrix cores.
    for dtype in (F16, F64):
        compare_contractions(library, dtype)
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
