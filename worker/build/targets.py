"""Settle which GPUs a build is for, before anything is built."""

import os
import subprocess

from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.targets import parse_targets
from worker.build.model import DEFAULT_GPU_TARGETS, Plan


def choose_targets(asked: tuple[str, ...] | None, recipe: Recipe, toolchain: Toolchain) -> tuple[str, ...]:
    asked = recipe.gpu_targets if asked is None else asked
    targets = DEFAULT_GPU_TARGETS if asked is None else parse_targets(asked)
    if not targets:
        raise InputError("The list of GPU targets is empty.")
    check_supported(targets, toolchain)
    return targets


def target_entries(plan: Plan) -> dict[str, str]:
    """The cache entries that tell a project its targets."""
    return dict.fromkeys(("CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"), ";".join(plan.targets))


def target_flags(plan: Plan) -> list[str]:
    """What every HIP compile needs beyond the toolchain's own flags."""
    return []


def check_supported(targets: tuple[str, ...], toolchain: Toolchain) -> None:
    """Left to CMake, a GPU that is newer than the compiler is reported as a broken compiler."""
    for target in targets:
        # With -###, the driver checks the target and its device libraries, and runs nothing.
        command = [str(toolchain.compiler), "-###", "-x", "hip", f"--offload-arch={target}"]
        command += [*toolchain.codegen_flags, "-c", os.devnull]
        said = subprocess.run(command, capture_output=True, errors="replace", check=False).stderr
        # Some versions exit 0 even so.
        if reason := said.partition(": error: ")[2].partition("\n")[0].partition(";")[0]:
            raise InputError(f"{toolchain.description} cannot build for {target}: {reason}.")
