"""Build a CMake project with a HIP compiler and package it. Needs no server and no database."""

from worker.build.model import DEFAULT_GPU_TARGETS, BuildRequest, BuildResult, CTestResult, Provenance, Unit
from worker.build.pipeline import run_build
from worker.build.recipes import check_recipe
from worker.build.source import check_source

__all__ = [
    "DEFAULT_GPU_TARGETS",
    "BuildRequest",
    "BuildResult",
    "CTestResult",
    "Provenance",
    "Unit",
    "check_recipe",
    "check_source",
    "run_build",
]
