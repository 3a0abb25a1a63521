"""Settle which GPUs a build is for, before anything is built."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence

from hipship.errors import InputError
from hipship.recipe import EmptyTargets, Recipe
from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.targets import check_known, parse_targets
from worker.build.model import DEFAULT_GPU_TARGETS, Plan
from worker.build.untrusted import read_plain

_COMPRESS = "--offload-compress"


def choose_targets(asked: tuple[str, ...] | None, recipe: Recipe, toolchain: Toolchain) -> tuple[str, ...]:
    """None is unset. The answer is empty only for a host-only stub."""
    asked = recipe.gpu_targets if asked is None else asked
    targets = DEFAULT_GPU_TARGETS if asked is None else parse_targets(asked)
    if targets:
        check_supported(targets, toolchain)
        return targets
    if recipe.empty_targets is EmptyTargets.STUB:
        return ()
    if recipe.empty_targets is EmptyTargets.REFUSE:
        raise InputError("The list of GPU targets is empty, and the recipe refuses an empty list.")
    candidates = recipe.gpu_targets or DEFAULT_GPU_TARGETS
    for target in candidates:
        if _driver_error([target], toolchain) is None:
            return (target,)
    raise InputError(
        f"The list of GPU targets is empty, and {toolchain.description} can build for none of "
        f"{', '.join(candidates)}."
    )


def target_entries(plan: Plan) -> dict[str, str]:
    """The cache entries that tell a project its targets. An empty entry keeps the project's default out."""
    listed = ";".join(plan.targets)
    names = ["GPU_TARGETS", "AMDGPU_TARGETS"]
    # To Composable Kernel, which reads both, a list in GPU_ARCHS also means "no tests and no examples".
    listing = read_plain(plan.project / "CMakeLists.txt", plan.project) or ""
    if not (listed and re.search(r"\bGPU_TARGETS\b", listing) and "GPU_ARCHS" in listing):
        names.append("GPU_ARCHS")
    # CMake cannot enable HIP with an empty list. OFF is its word for none, and is false in an if() too.
    return {"CMAKE_HIP_ARCHITECTURES": listed or "OFF", **dict.fromkeys(names, listed)}


def target_flags(plan: Plan) -> list[str]:
    """What every HIP compile needs beyond the toolchain's own flags."""
    return (
        [_COMPRESS] if plan.targets and _driver_error(plan.targets, plan.toolchain, _COMPRESS) is None else []
    )


def check_supported(targets: tuple[str, ...], toolchain: Toolchain) -> None:
    """Left to CMake, a GPU that is newer than the compiler is reported as a broken compiler."""
    if (together := _driver_error(targets, toolchain)) is None:
        return
    check_known(targets, toolchain)
    reasons = [f"{target}: {reason}" for target in targets if (reason := _driver_error([target], toolchain))]
    said = "; nor for ".join(reasons) or f"{', '.join(targets)} together: {together}"
    raise InputError(f"gpu_targets: {toolchain.description} cannot build for {said}.")


def _driver_error(targets: Sequence[str], toolchain: Toolchain, *flags: str) -> str | None:
    # With -###, the driver checks the flags, the targets and their device libraries, and runs nothing.
    command = [*toolchain.launch, str(toolchain.compiler), "-###", "-x", "hip"]
    command += [
        *(f"--offload-arch={one}" for one in targets),
        *toolchain.codegen_flags,
        *flags,
        "-c",
        os.devnull,
    ]
    # Even so it makes a temporary folder for each target, and leaves it.
    with tempfile.TemporaryDirectory(prefix="hipship-targets-") as scratch:
        env = {**os.environ, "TMPDIR": scratch}
        said = subprocess.run(command, capture_output=True, errors="replace", env=env, check=False).stderr
    # Some versions exit 0 even so.
    return said.partition(": error: ")[2].partition("\n")[0].partition(";")[0] or None
