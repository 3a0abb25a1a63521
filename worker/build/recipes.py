"""Refuses a recipe that could not be built, or whose text could become an option or a command."""

import re
from pathlib import PurePosixPath

from hipship.errors import InputError
from hipship.recipe import Recipe
from worker.build.source import check_source

_CMAKE_OPTION = re.compile(r"-D[\w.+-]+(:[A-Z]+)?=.*")
_TARGETS_OPTION = re.compile(r"-D(GPU_TARGETS|AMDGPU_TARGETS|GPU_ARCHS|CMAKE_HIP_ARCHITECTURES)[:=]")
_PREFIX = re.compile(r"(/\w[\w.+-]*)+/?")
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,99}")
_BUILD_TARGET = re.compile(r"\w[\w.+/-]{0,254}")


def check_recipe(recipe: Recipe) -> None:
    """Uses no network."""
    if recipe.source is not None:
        check_source(recipe.source, recipe.ref)
    elif recipe.ref is not None or recipe.subfolder:
        raise InputError("A ref or a subfolder needs a source.")
    if subfolder := recipe.subfolder:
        path = PurePosixPath(subfolder)
        if path.is_absolute() or ".." in path.parts or not subfolder.isprintable():
            raise InputError(f"The subfolder {subfolder!r} must be a path inside the source.")
    if not _PREFIX.fullmatch(recipe.prefix):
        raise InputError(f"The prefix {recipe.prefix!r} must be a plain absolute path, such as /opt/rocm.")
    for option in recipe.cmake_options:
        if not (_CMAKE_OPTION.fullmatch(option) and option.isprintable()):
            raise InputError(f"The CMake option {option!r} must have the form -DNAME=VALUE.")
        if found := _TARGETS_OPTION.match(option):
            raise InputError(
                f"The CMake option {found[1]} would override a build's GPU targets: use gpu_targets or --targets."
            )
    for folder in recipe.readable:
        if not folder.startswith("/") or ".." in PurePosixPath(folder).parts or not folder.isprintable():
            raise InputError(f"The readable folder {folder!r} must be an absolute path, such as /opt/deps.")
    for pattern in recipe.refs:
        if not pattern or not pattern.isprintable():
            raise InputError(f"{pattern!r} is not a pattern for refs, such as release/*.")
    for what, name in (("preset", recipe.preset), ("toolchain", recipe.toolchain)):
        if name is not None and not _NAME.fullmatch(name):
            raise InputError(f"{name!r} is not the name of a {what}: use letters, digits and . _ + -.")
    for target in recipe.build_targets:
        if not _BUILD_TARGET.fullmatch(target):
            raise InputError(f"{target!r} is not the name of a CMake target.")
