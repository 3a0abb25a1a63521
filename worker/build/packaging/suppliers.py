"""Ask the package database of the build's system which package a shared library belongs to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hipship.recipe.dependencies import Relation, Requirement, split_requirement
from worker.build.model import Plan
from worker.build.root import Root

# The two ways in which a SONAME holds a version: libfoo.so.1 and libfoo-1.so.
_SONAME = re.compile(r"(.+)\.so\.(.+)|(.+)-(\d.*)\.so")
_LOADER_FOLDER = re.compile(r"(?:/usr)?/lib(?:64|/\w+-linux-\w+)?")


@dataclass(frozen=True)
class Supplier:
    package: str
    path: str
    declared: tuple[Requirement, ...]
    """What the package says to require for this library. AMD's own say nothing."""


def shlibs_key(soname: str) -> str | None:
    """How a DEB's shlibs file starts the line of this library. It cannot name one with no version."""
    match = _SONAME.fullmatch(soname)
    return " ".join(filter(None, match.groups())) if match else None


def rpm_capability(soname: str, version: str = "") -> str:
    return f"{soname}({version})(64bit)"


def find_suppliers(
    libraries: Collection[str], package_format: str, architecture: str, plan: Plan
) -> dict[str, Supplier]:
    """A library is left out if no package holds it, or if several could be the one that was linked."""
    if not libraries:
        return {}
    root = plan.root
    holders = defaultdict(list)
    for one in (
        _ask_rpm(libraries, root) if package_format == "rpm" else _ask_dpkg(libraries, architecture, root)
    ):
        holders[posixpath.basename(one.path)].append(one)
    named = (plan.toolchain.rocm_path, *map(Path, plan.recipe.readable))
    prefixes = [root.locate(folder).resolve() for folder in named if folder and folder != Path("/usr")]
    chosen = {library: _choose(found, prefixes, root) for library, found in holders.items()}
    return {library: supplier for library, supplier in chosen.items() if supplier}


def _choose(holders: Sequence[Supplier], prefixes: Sequence[Path], root: Root) -> Supplier | None:
    """With ROCm beside the distribution's HIP, two packages hold libamdhip64. The build used its own prefix's."""

    def rank(holder: Supplier) -> tuple[bool, bool, bool]:
        folder = posixpath.dirname(holder.path)
        in_prefix = any(map(root.locate(folder).resolve().is_relative_to, prefixes))
        return in_prefix, bool(_LOADER_FOLDER.fullmatch(folder)), bool(holder.declared)

    best = max(sorted(holders, key=lambda holder: holder.package), key=rank)
    rivals = {holder.package for holder in holders if rank(holder) == rank(best)}
    return best if best.declared or len(rivals) == 1 else None


def _ask_dpkg(libraries: Collection[str], architecture: str, root: Root) -> Iterator[Supplier]:
    if not (query := root.find("dpkg-query")):
        return

    @cache
    def shlibs(package: str) -> dict[str, str]:
        lines = root.ask(query, "--control-show", package, "shlibs").stdout
        return {
            f"{name} {version}": rest
            for name, version, rest in re.findall(r"(\S+)[ \t]+(\S+)[ \t]+(.+)", lines)
        }

    found = root.ask(query, "--search", *(f"*/{library}" for library in sorted(libraries))).stdout
    for packages, path in re.findall(r"(?m)^(\S+(?:, \S+)*): (/.*)$", found):
        for package in packages.split(", "):
            name, _, its_architecture = package.partition(":")
            if its_architecture in ("", architecture):
                declared = shlibs(package).get(shlibs_key(posixpath.basename(path)) or "", "")
                yield Supplier(
                    name, path, tuple(split_requirement(one) for one in declared.split(",") if one)
                )


def _ask_rpm(libraries: Collection[str], root: Root) -> Iterator[Supplier]:
    listing = r"[%{=NAME} %{FILENAMES}\n][%{=NAME} %{PROVIDES}\n]"
    lines = set(root.ask(root.require("rpm"), "-qa", "--qf", listing).stdout.splitlines())
    for package, _, path in (line.partition(" ") for line in lines):
        if path.startswith("/") and (library := posixpath.basename(path)) in libraries:
            capability = rpm_capability(library)
            yield Supplier(
                package, path, ((Relation(capability),),) if f"{package} {capability}" in lines else ()
            )
