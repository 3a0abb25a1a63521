"""Refuses a recipe that could not be built, or whose text could become an option or a command."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe.dependencies import dependency_faults
from hipship.recipe.placeholders import EXAMPLES, RELEASE, VERSION, fill, placeholders_in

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
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# hipship's own: they place the build's files, keep its caches right, or keep its output readable.
_RESERVED_VARIABLE = re.compile(
    r"HOME|TMPDIR|DESTDIR|LC_ALL|SOURCE_DATE_EPOCH|NINJA_STATUS|OBJC_INCLUDE_PATH|CCACHE_\w+"
)
_OVERRIDABLE = re.compile(r"version|release|env\.[A-Za-z0-9_*]+")
_LONGEST_VALUE = 4096


def check_recipe(recipe: Recipe) -> None:
    """Uses no network. The message starts with the key at fault."""
    try:
        if recipe.source is not None:
            check_source(recipe.source, recipe.ref)
    except InputError as error:
        raise InputError(f"{error.field}: {error}", field=error.field) from None
    for faults in (_faults, _file_faults, _variable_faults, _version_faults, _package_faults):
        for key, fault in faults(recipe):
            raise InputError(f"{key}: {fault}", field=key)


def _file_faults(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """The files are on the workers, which look for them when a build starts."""
    roots = () if recipe.build_root is None else (recipe.build_root,)
    for key, paths in (("patches", recipe.patches), ("build_root", roots)):
        for path in paths:
            if not path.startswith("/") or not path.isprintable():
                yield key, f"{hide_credentials(path)!r} must be an absolute path on the machine that builds."


def _variable_faults(recipe: Recipe) -> Iterator[tuple[str, str]]:
    for name, value in recipe.env.items():
        if not _VARIABLE.fullmatch(name):
            yield "env", f"{name!r} is not the name of a variable: use letters, digits and _."
        if _RESERVED_VARIABLE.fullmatch(name):
            yield "env", f"{name} is set by hipship, and a recipe cannot change it."
        if not value.isprintable() or len(value) > _LONGEST_VALUE:
            yield "env", f"The value of {name} must be one line of at most {_LONGEST_VALUE:,} characters."
        if "version" in placeholders_in(value):
            yield "env", f"{name} cannot use {{version}}, which is known only after configuring."
    for key in recipe.overridable:
        if not _OVERRIDABLE.fullmatch(key):
            yield "overridable", f"{key!r} is none of version, release and env.NAME."


def _version_faults(recipe: Recipe) -> Iterator[tuple[str, str]]:
    for key, template, form, start in (
        ("version", recipe.version, VERSION, "a digit"),
        ("release", recipe.release, RELEASE, "a letter or a digit"),
    ):
        if template is None:
            continue
        example = fill(template, EXAMPLES)
        if unknown := re.search(r"\{[^{}]*\}", example):
            known = ", ".join(f"{{{name}}}" for name in EXAMPLES)
            yield key, f"There is no placeholder {unknown[0]!r}. There are: {known}."
        if not form.fullmatch(example) or ".." in example or not example[-1].isalnum() or len(example) > 100:
            yield (
                key,
                f"{template!r} is not valid for rpm and dpkg. Start with {start}, and join letters and digits "
                "with . + or ~, in at most 100 characters.",
            )
    if not re.fullmatch(r"[^\s-]\S*", recipe.version_tags) or not recipe.version_tags.isprintable():
        yield "version_tags", f"{recipe.version_tags!r} is not a pattern for tags, such as rocm-*."


def _package_faults(recipe: Recipe) -> Iterator[tuple[str, str]]:
    for key, text in (
        ("license", recipe.license),
        ("vendor", recipe.vendor),
        ("maintainer", recipe.maintainer),
    ):
        if text is not None and not (text.strip() and text.isprintable() and len(text) <= 200):
            yield key, f"{text!r} must be one line of 1 to 200 characters."
    yield from dependency_faults(recipe.dependencies)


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
    for project in recipe.depends_on:
        if not _NAME.fullmatch(project):
            yield "depends_on", f"{project!r} is not the name of a project."
        if recipe.depends_on.count(project) > 1:
            yield "depends_on", f"{project!r} is listed twice."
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
