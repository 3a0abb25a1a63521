"""Build a CMake project with a HIP compiler and package it. Needs no server and no database."""

from worker.build.model import DEFAULT_GPU_TARGETS, BuildRequest, BuildResult, CTestResult, Provenance, Unit
from worker.build.pipeline import run_build

__all__ = [
    "DEFAULT_GPU_TARGETS",
    "BuildRequest",
    "BuildResult",
    "CTestResult",
    "Provenance",
    "Unit",
    "run_build",
]
