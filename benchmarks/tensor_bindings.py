"""Calls libck_tensor through ctypes, on PyTorch's tensors and its current stream."""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from dataclasses import dataclass

import torch

# In the order of the C enums.
TYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64, torch.complex128)
UNARY = (
    *("positive", "neg", "conj", "abs", "sqrt", "reciprocal", "relu"),
    *("sigmoid", "tanh", "exp", "log", "sin", "cos"),
)
BINARY = ("add", "mul", "minimum", "maximum")
_RUNS = {
    "contraction": "contract",
    "trinary_contraction": "contract_trinary",
    "permutation": "permute",
    "reduction": "reduce",
}


@dataclass(frozen=True)
class Operand:
    modes: str
    tensor: "torch.Tensor"
    unary: str = "positive"


@dataclass(frozen=True)
class Operation:
    kind: str  # What follows ck_tensor_create_.
    inputs: Sequence[Operand | None]  # None is an addend that is left out.
    output: Operand
    scalars: Sequence[complex] = (1, 0)
    binary: Sequence[str] = ()

    @property
    def sums(self) -> bool:
        return self.kind.endswith(("contraction", "reduction"))


class _Scalar(ctypes.Structure):
    _fields_ = (("real", c_double), ("imaginary", c_double))


class Library:
    """Objects are left to the end of the process."""

    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        self._handle = self._create("handle")

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, f"ck_tensor_{name}")(*arguments):
            raise RuntimeError(f"ck_tensor_{name} returned {status}")

    def plan(self, operation: Operation, *, timing: bool = False, candidate: int = -1) -> "Plan":
        preference = self._create("preference", int(timing))
        self.call("prefer_cache", preference, 0)
        self.call("prefer_candidate", preference, candidate)
        plan = self._create("plan", self._handle, self._operation(operation), preference, c_size_t(-1))
        return Plan(self, plan, operation)

    def candidates(self, operation: Operation) -> Iterator["Plan"]:
        count = c_int32()
        self.call("count_candidates", self._operation(operation), byref(count))
        return (self.plan(operation, candidate=index) for index in range(count.value))

    def _create(self, name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.call(f"create_{name}", *arguments, byref(made))
        return made

    def _descriptor(self, operand: Operand) -> c_void_p:
        tensor, rank = operand.tensor, len(operand.modes)
        modes = (c_int32 * rank)(*operand.modes.encode())
        lengths, strides = (c_int64 * rank)(*tensor.shape), (c_int64 * rank)(*tensor.stride())
        return self._create("descriptor", TYPES.index(tensor.dtype), rank, modes, lengths, strides)

    def _operation(self, operation: Operation) -> c_void_p:
        arguments: list[object] = []
        for each in operation.inputs:
            arguments += [self._descriptor(each), UNARY.index(each.unary)] if each else [None, 0]
        binary = map(BINARY.index, operation.binary)
        return self._create(operation.kind, *arguments, self._descriptor(operation.output), *binary)


class Plan:
    def __init__(self, library: Library, plan: c_void_p, operation: Operation) -> None:
        name, size = c_char_p(), c_size_t()
        library.call("get_plan_kernel", plan, byref(name))
        library.call("get_plan_workspace", plan, byref(size))
        self.kernel = (name.value or b"").decode()
        self._library, self._run = library, _RUNS.get(operation.kind, operation.kind)
        self._workspace = torch.empty(size.value, dtype=torch.uint8, device="cuda")
        contracts = operation.kind.endswith("contraction")
        scalars = [_Scalar(x.real, x.imag) if contracts else c_double(x.real) for x in operation.scalars]
        inputs = [c_void_p(each.tensor.data_ptr() if each else None) for each in operation.inputs]
        output = c_void_p(operation.output.tensor.data_ptr())
        self._arguments: list[object]
        if operation.sums:
            workspace = c_void_p(self._workspace.data_ptr())
            self._arguments = [
                plan,
                scalars[0],
                *inputs[:-1],
                scalars[1],
                inputs[-1],
                output,
                workspace,
                size,
            ]
        else:
            self._arguments = [
                plan,
                *(x for pair in zip(scalars, inputs, strict=False) for x in pair),
                output,
            ]

    def __call__(self) -> None:
        self._library.call(self._run, *self._arguments, c_void_p(torch.cuda.current_stream().cuda_stream))
