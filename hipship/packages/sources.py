"""Source archives, which are published beside the packages and say nothing of what is installed."""

import re
from collections.abc import Sequence

from hipship.packages.entries import FileType, Package

SOURCE_PACKAGE = re.compile(r"\.(?:(?:no)?src\.rpm|(?:orig(?:-[\w-]+)?|debian)\.tar\.\w+)$")
_SAYS_SOURCE = re.compile(r"[-_.](?:src|sources?)(?:[-_]v?[\d.]+)?\.(?:tar(?:\.\w+)?|t\w+|zip)$", re.I)
_BUILD_SCRIPT = re.compile(
    r"(?:/[^/]+)?/(?:CMakeLists\.txt|configure(?:\.ac)?|meson\.build|Makefile|setup\.py|pyproject\.toml)"
)
# What only a build or an install makes, where an install puts it.
_BUILT = re.compile(r"/lib(?:64)?/(?:[\w-]+/)?lib[^/]+\.(?:a|so[.\d]*)$|/(?:lib|lib64|share)/cmake/")


def without_sources(packages: Sequence[Package]) -> tuple[list[Package], list[str]]:
    """The rest, and a note for each that was left out. Sources that stand alone are kept."""
    built, notes = [], []
    for package in packages:
        if len(packages) > 1 and _is_source(package):
            notes.append(f"{package.origin} is a source archive, and was left out.")
        else:
            built.append(package)
    return (built, notes) if built else (list(packages), [])


def _is_source(package: Package) -> bool:
    if package.format not in ("tar", "zip"):
        return False
    if SOURCE_PACKAGE.search(package.origin) or _SAYS_SOURCE.search(package.origin):
        return True
    paths = [entry.path for entry in package.entries if entry.type is not FileType.DIR]
    # The script lies at the top, which may be one folder that holds everything.
    tops = (script.rpartition("/")[0] + "/" for script in paths if _BUILD_SCRIPT.fullmatch(script))
    has_script = any(all(path.startswith(top) for path in paths) for top in tops)
    return has_script and not any(map(_BUILT.search, paths))
