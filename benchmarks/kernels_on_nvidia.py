"""Times ck_kernels beside cuBLAS and cuDNN on an NVIDIA GPU, in fp32 with TF32 off.

Give it a ck_profiler that was built with CK_KERNELS_NVIDIA and CK_KERNELS_FULL_SET. It needs PyTorch, which
calls the two libraries, and nothing of hipship. The exit status is 1 if a goal is missed.
"""

import argparse
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

import torch

ROUNDS, REPEAT = 3, 20
GEMM_SIDE, GEMM_GOAL = 4096, 0.8
LARGE_GOAL = 1.15
STRIDED_GOAL = 1.5
BATCH = 128
_LINE = re.compile(r"(\S+)/(32|64)-bit +([\d.]+) +[\d.]+ +pass:")


@dataclass(frozen=True)
class Layer:
    name: str
    side: int
    c: int
    k: int
    window: int
    stride: int = 1

    @property
    def shape(self) -> str:
        image = f"--batch {BATCH} --input {self.side}x{self.side} --c {self.c} --k {self.k}"
        return f"{image} --filter {self.window} --pad {self.window // 2} --stride {self.stride}"


# Three layers of ResNet-50, all with a stride of 1.
LAYERS = (
    Layer("conv2 3x3", 56, 64, 64, 3),
    Layer("conv3 1x1", 28, 512, 128, 1),
    Layer("conv4 3x3", 14, 256, 256, 3),
)
# Its layers with a stride of 2, as torchvision has them. The first is left out: the image needs no gradient.
STRIDED_LAYERS = (
    Layer("conv3 3x3", 56, 128, 128, 3, 2),
    Layer("conv4 3x3", 28, 256, 256, 3, 2),
    Layer("conv5 3x3", 14, 512, 512, 3, 2),
    Layer("conv3 shortcut", 56, 256, 512, 1, 2),
    Layer("conv4 shortcut", 28, 512, 1024, 1, 2),
    Layer("conv5 shortcut", 14, 1024, 2048, 1, 2),
)


def time_instances(profiler: str, problem: str) -> dict[tuple[str, int], float]:
    """Median milliseconds by instance and index width. A wrong result ends the benchmark."""
    command = [profiler, *problem.split(), "--large-tensors", "--verify", "2", "--repeat", str(REPEAT)]
    times: dict[tuple[str, int], list[float]] = {}
    for _ in range(ROUNDS):
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        for name, bits, milliseconds in _LINE.findall(output):
            times.setdefault((name, int(bits)), []).append(float(milliseconds))
    return {instance: statistics.median(each) for instance, each in times.items()}


def time_library(call: Callable[[], object]) -> float:
    def once() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        call()
        start.record()
        for _ in range(REPEAT):
            call()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / REPEAT

    return statistics.median(once() for _ in range(ROUNDS))


def uniform(*shape: int) -> "torch.Tensor":
    return torch.rand(*shape, device="cuda") * 2 - 1


def compare_gemm(profiler: str) -> bool:
    n = GEMM_SIDE
    times = time_instances(profiler, f"gemm --m {n} --n {n} --k {n}")
    ours, name = min((time, name) for (name, bits), time in times.items() if bits == 32)
    a, b = uniform(n, n), uniform(n, n)
    theirs = time_library(lambda: a @ b)
    work = 2 * n**3 / 1e9
    print(f"GEMM {n}^3: {name} {ours:.3f} ms, {work / ours:.1f} TFLOP/s; ", end="")
    print(
        f"cuBLAS {theirs:.3f} ms, {work / theirs:.1f} TFLOP/s; {theirs / ours:.0%} (at least {GEMM_GOAL:.0%})"
    )
    return theirs / ours >= GEMM_GOAL


def compare_layer(profiler: str, layer: Layer) -> bool:
    pad = layer.window // 2
    x = uniform(BATCH, layer.c, layer.side, layer.side).to(memory_format=torch.channels_last)
    w = uniform(layer.k, layer.c, layer.window, layer.window).to(memory_format=torch.channels_last)
    theirs = time_library(lambda: torch.nn.functional.conv2d(x, w, padding=pad))
    work = 2 * BATCH * layer.side**2 * w.numel() / 1e9
    print(f"{layer.name}: cuDNN forward {theirs:.3f} ms, {work / theirs:.1f} TFLOP/s")
    met = True
    for direction in ("forward", "backward-data", "backward-weight --split-k 128"):
        times = time_instances(profiler, f"conv-{direction} {layer.shape}")
        small, large = (min(time for (_, bits), time in times.items() if bits == width) for width in (32, 64))
        worst = max(time / times[name, 32] for (name, bits), time in times.items() if bits == 64)
        beside = f", {theirs / small:.0%} of cuDNN" if direction == "forward" else ""
        print(f"  {direction}: 32-bit {small:.3f} ms, {work / small:.1f} TFLOP/s{beside}; ", end="")
        print(f"64-bit {large:.3f} ms, {large / small:.2f}x (at most {LARGE_GOAL}x); worst tile {worst:.2f}x")
        met &= large / small <= LARGE_GOAL
    return met


def compare_strided(profiler: str, layer: Layer) -> bool:
    forward, backward = (
        min(time_instances(profiler, f"conv-{direction} {layer.shape}").values())
        for direction in ("forward", "backward-data")
    )
    print(f"{layer.name}, stride {layer.stride}: forward {forward:.3f} ms; ", end="")
    print(f"backward data {backward:.3f} ms, {backward / forward:.2f}x (at most {STRIDED_GOAL}x)")
    return backward / forward <= STRIDED_GOAL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiler")
    profiler = parser.parse_args().profiler
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True  # cuDNN picks its fastest algorithm, as the profiler does.
    versions = (
        f"PyTorch {torch.__version__}, CUDA {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}"
    )
    print(f"{torch.cuda.get_device_name()}, {versions}")
    results = [compare_gemm(profiler), *(compare_layer(profiler, layer) for layer in LAYERS)]
    results += [compare_strided(profiler, layer) for layer in STRIDED_LAYERS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
