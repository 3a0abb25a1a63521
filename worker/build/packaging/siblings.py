"""What a build's packages need of the packages of its `depends_on`, and what they must leave to those."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hipship.packages import FileType, Package
from hipship.packages.architectures import normalise_architecture
from hipship.packages.inventory import merge
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.recipe.dependencies import Relation, Requirement
from worker.build.commands import CommandFailed
from worker.build.model import Plan
from worker.build.packaging.contents import LIBRARY_NAME, Contents
from worker.build.packaging.staging import StagedFile
from worker.build.packaging.suppliers import Supplier, rpm_capability
from worker.build.untrusted import read_plain

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
_FIND = re.compile(r"^[ \t]*find_(?:dependency|package)[ \t]*\(\s*([\w.+-]+)", re.MULTILINE | re.IGNORECASE)
_CONFIG = re.compile(r"/([^/]+?)(?:Config|-config)\.cmake$")
# A package can state anything, and this goes into a spec or a control file.
_VERSION = re.compile(r"(?:[0-9]+:)?[A-Za-z0-9][A-Za-z0-9_.+~^-]*")


class Siblings:
    """The dependencies' packages of one format."""

    def __init__(self, package_format: str, architecture: str, plan: Plan) -> None:
        self._format, self._stage = package_format, plan.stage
        self._libraries: dict[str, Package] = {}
        self._headers: dict[str, Package] = {}
        self._configs: dict[str, Package] = {}
        wanted = normalise_architecture(architecture)
        for package in plan.dependencies.packages.values() if plan.dependencies else ():
            fits = package.format == package_format and (not wanted or package.architecture in ("", wanted))
            if fits and LIBRARY_NAME.fullmatch(package.name) and _VERSION.fullmatch(package.version):
                self._headers |= dict.fromkeys(merge(package.name, [package]).includables, package)
                for path in (entry.path for entry in package.entries if entry.type is not FileType.DIR):
                    self._libraries[posixpath.basename(path)] = package
                    if config := _CONFIG.search(path):
                        self._configs[config[1].lower()] = package

    def supplier(self, library: str) -> Supplier | None:
        if not (package := self._libraries.get(library)):
            return None
        is_declared = self._format == "deb" or rpm_capability(library) in package.provides
        return Supplier(package.name, library, (_at_least(package),) if is_declared else ())

    def needed_to_compile(self, own: Contents) -> Iterator[Requirement]:
        """The packages with a header that its headers include, or a config that its CMake files look for."""
        for file in own.files if self._headers or self._configs else ():
            if file.path.endswith(HEADER_SUFFIXES):
                found = map(self._headers.get, _INCLUDE.findall(self._text(file)))
            elif file.path.endswith(".cmake"):
                found = map(self._configs.get, map(str.lower, _FIND.findall(self._text(file))))
            else:
                continue
            yield from map(_at_least, filter(None, found))

    def _text(self, file: StagedFile) -> str:
        return read_plain(file.within(self._stage), self._stage) or ""


def _at_least(package: Package) -> Requirement:
    """An older one may lack what was compiled against."""
    return (Relation(package.name, ">=", package.version),)


def refuse_their_files(files: Sequence[StagedFile], plan: Plan) -> None:
    """rpm and dpkg would refuse to install the two packages together."""
    theirs = plan.dependencies.paths if plan.dependencies else frozenset()
    top = plan.recipe.prefix.rstrip("/") + "/"
    for file in files:
        if not file.is_folder and file.path.removeprefix(top) in theirs:
            raise CommandFailed(f"The project installs {file.path}, which belongs to one of its depends_on.")
