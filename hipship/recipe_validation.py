"""Refuses a recipe that could not be built, or whose text could become an option or a command."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe import Recipe

# No user or host may start with a dash, which ssh would take for an option.
_GIT_URL = re.compile(
    r"(https?|ssh|git)://(\w[^\s/@]*@)?[\w\[][^\s/@]*/\S*|file:///.+|\w[\w.-]*@\w[\w.-]*:[\w/~.]\S*"
)
# Narrower than git's own rule: no refspec, revision expression or option fits.
_REF = re.compile(r"\w[\w.+@/-]{0,254}")

_CMAKE_OPTION = re.compile(r"-D[\w.+-]+(:[A-Z]+)?=.*")
_TARGETS_OPTION = re.compile(r"-D(GPU_TARGETS|AMDGPU_TARGETS|GPU_ARCHS|CMAKE_HIP_ARCHITECTURES)[:=]")
_PREFIX = re.compile(r"(/\w[\w.+-]*)+/?")
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,99}")
_BUILD_TARGET = re.compile(r"\w[\w.+/-]{0,254}")


def check_recipe(recipe: Recipe) -> None:
    """Uses no network."""
    if recipe.source is not None:
        check_source(recipe.source, recipe.ref)
    for key, fault in _faults(recipe):
        raise InputError(fault, field=key)


def _faults(recipe: Recipe) -> Iterator[tuple[str, str]]:
    if recipe.source is None and (recipe.ref is not None or recipe.subfolder):
        yield "source", "A ref or a subfolder needs a source."
    if subfolder := recipe.subfolder:
        path = PurePosixPath(subfolder)
        if path.is_absolute() or ".." in path.parts or not subfolder.isprintable():
            yield "subfolder", f"The subfolder {subfolder!r} must be a path inside the source."
    if not _PREFIX.fullmatch(recipe.prefix):
        yield "prefix", f"The prefix {recipe.prefix!r} must be a plain absolute path, such as /opt/rocm."
    for option in recipe.cmake_options:
        if not (_CMAKE_OPTION.fullmatch(option) and option.isprintable()):
            yield "cmake_options", f"The CMake option {option!r} must have the form -DNAME=VALUE."
        if found := _TARGETS_OPTION.match(option):
            yield (
                "cmake_options",
                f"The CMake option {found[1]} would override a build's GPU targets: use gpu_targets or --targets.",
            )
    for folder in recipe.readable:
        if not folder.startswith("/") or ".." in PurePosixPath(folder).parts or not folder.isprintable():
            yield "readable", f"The readable folder {folder!r} must be an absolute path, such as /opt/deps."
    for pattern in recipe.refs:
        if not pattern or not pattern.isprintable():
            yield "refs", f"{pattern!r} is not a pattern for refs, such as release/*."
    for key, name in (("preset", recipe.preset), ("toolchain", recipe.toolchain)):
        if name is not None and not _NAME.fullmatch(name):
            yield key, f"{name!r} is not the name of a {key}: use letters, digits and . _ + -."
    for target in recipe.build_targets:
        if not _BUILD_TARGET.fullmatch(target):
            yield "build_targets", f"{target!r} is not the name of a CMake target."


def is_git_url(source: str) -> bool:
    return _GIT_URL.fullmatch(source) is not None


def check_source(source: str, ref: str | None) -> None:
    """Raise InputError unless this names a folder or a git URL, and a plain ref. Uses no network."""
    shown = hide_credentials(source)
    if not source.strip():
        raise InputError("The source is empty: give a folder or a git URL.", field="source")
    if not source.isprintable():
        raise InputError(f"The source {shown!r} has a control character in it.", field="source")
    if ref is not None and (not _REF.fullmatch(ref) or ".." in ref or ref.endswith(("/", ".", ".lock"))):
        raise InputError(f"{ref!r} is not the name of a branch, a tag or a commit.", field="ref")
    if is_git_url(source):
        return
    if not os.path.isdir(source):
        raise InputError(
            f"The source {shown!r} is neither a folder nor a git URL (https, ssh, git or file).",
            field="source",
        )
    if ref is not None and not (os.path.exists(Path(source, ".git")) or is_bare_repository(Path(source))):
        raise InputError(
            f"The ref {ref!r} needs a git repository, and {shown!r} is not the top of one.", field="ref"
        )


def is_bare_repository(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")
