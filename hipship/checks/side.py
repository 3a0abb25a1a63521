"""One side of an audit: a release's files, and the means to look into them."""

import posixpath
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

from hipship.binaries.release import Binaries, read_binaries
from hipship.cache import Cache, open_cache
from hipship.errors import ToolchainError
from hipship.options import AuditOptions
from hipship.packages import Inventory
from hipship.toolchain.unanswered import Unanswered

if TYPE_CHECKING:
    from hipship.cxx.parse.analysis import Analyser
    from hipship.cxx.parse.index import HeaderIndex
    from hipship.toolchain.compiler import Compiler

T = TypeVar("T")

ANY_NAME = "*"  # For `is_internal`: what a header declares, as against the header itself.


@dataclass
class Workspace:
    """What all sides of an audit share. Each part is opened, and its code imported, when a check first needs it."""

    options: AuditOptions
    resources: ExitStack  # closed when the audit ends
    caches: dict[str, Cache] = field(default_factory=dict)
    unanswered: Unanswered = field(default_factory=Unanswered)

    def cache(self, name: str) -> Cache:
        if name not in self.caches:
            self.caches[name] = self.resources.enter_context(open_cache(self.options.cache_dir, name))
        return self.caches[name]

    @cached_property
    def analyser(self) -> "Analyser":
        from hipship.cxx.parse.analysis import Analyser

        return Analyser(self.cache("headers"), self.options.jobs)

    @cached_property
    def compiler(self) -> "Compiler":
        from hipship.toolchain.compiler import open_compiler

        return self.resources.enter_context(open_compiler(self.options, self.unanswered))

    def sides(self, old: Inventory, new: Inventory) -> tuple["AuditSide", "AuditSide"]:
        results: dict[object, Any] = {}
        before, after = (
            AuditSide(
                **{each.name: getattr(side, each.name) for each in fields(Inventory)},
                _workspace=self,
                _results=results,
                # A git ref has no binaries, which does not make those of the other side new or lost.
                _reads_binaries=not (old.headers_only or new.headers_only),
            )
            for side in (old, new)
        )
        results[Workspace.sides] = before, after
        return before, after


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditSide(Inventory):
    """The old side of a first build has no packages."""

    _workspace: Workspace
    _results: dict[object, Any]  # shared with the side that it is compared with
    _reads_binaries: bool

    @property
    def options(self) -> AuditOptions:
        return self._workspace.options

    @property
    def compiler(self) -> "Compiler":
        """Raises ToolchainError where there is none, or a changed header would only exhaust it."""
        if reason := _endless_header(*self._results[Workspace.sides]):
            raise ToolchainError(reason)
        return self._workspace.compiler

    @property
    def unanswered(self) -> Unanswered:
        return self._workspace.unanswered

    def cache(self, name: str) -> Cache:
        return self._workspace.cache(name)

    def keep(self, resource: AbstractContextManager[T]) -> T:
        """Opens it until the audit ends."""
        return self._workspace.resources.enter_context(resource)

    @cached_property
    def index(self) -> "HeaderIndex":
        return self.index_with(self.options)

    def index_with(self, options: AuditOptions) -> "HeaderIndex":
        from hipship.cxx.parse.index import HeaderIndex

        return HeaderIndex(self, self._workspace.analyser, options)

    @cached_property
    def binaries(self) -> Binaries:
        return read_binaries(self, self.cache("binaries")) if self._reads_binaries else Binaries()

    def is_internal(self, header: str, name: str = "") -> bool:
        """Whether a header, or a qualified name in it, is marked as not for users."""
        # Users include only public headers, and get the names of every header that those include.
        if header and not self._is_public(header) and not (name and header in self._offered):
            return True
        if not any(word in name or word in header for word in self.options.internal_names):
            return False
        scopes = name.partition("<")[0].split("::")[:-1]
        endings = [scope.rpartition("_")[2] for scope in scopes]  # as in `memory_internal`
        parts = {*posixpath.splitext(header)[0].split("/"), *scopes, *endings}
        return not parts.isdisjoint(self.options.internal_names)

    def hides(self, name: str) -> bool:
        """Whether a library's qualified name is internal, or the policy offers no header that declares it."""
        if self.is_internal("", name):
            return True
        sites = self.index.lookup(name, name.rpartition("::")[2]) if self.options.public_paths else []
        return bool(sites) and self._offered.isdisjoint(site.header for site in sites)

    def _is_public(self, header: str) -> bool:
        return not self.options.public_paths or is_among(header, self.options.public_paths)

    @cached_property
    def _offered(self) -> set[str]:
        from hipship.cxx.parse.include_graph import reachable

        return reachable(filter(self._is_public, self.index.outlines), self.index.includes.__getitem__)

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """The same answer for this key, from either side of a comparison."""
        results = self._results
        if key not in results:
            results[key] = compute()
        result: T = results[key]
        return result


def is_among(header: str, patterns: Sequence[str]) -> bool:
    """By its include spelling, with or without `include/` before it. A folder stands for all that is below it."""
    return any(
        fnmatchcase(spelling, one.replace("**/", "*").rstrip("/") + below)
        for one in patterns
        for spelling in (header, f"include/{header}")
        for below in ("", "/*")
    )


def per_audit(function: Callable[[AuditSide, AuditSide], T]) -> Callable[[AuditSide, AuditSide], T]:
    """For what several checks need to know of (old, new): it is worked out once. Do not change the result."""

    @wraps(function)
    def cached(old: AuditSide, new: AuditSide) -> T:
        return new.once(function, lambda: function(old, new))

    return cached


@per_audit
def _endless_header(old: AuditSide, new: AuditSide) -> str:
    """Each step would wait on it until the compiler's limits, in every header that includes it."""
    from hipship.cxx.parse.endless_macros import endless_uses

    for side, other in ((new, old), (old, new)):
        for header, macro in endless_uses(side.index) if side.headers and side.has_contents else ():
            if any(
                one not in other.headers or other.headers[one].digest != side.headers[one].digest
                for one in side.index.closure(header)
            ):
                return f"{header} could not be read: its macro {macro} expands to too much for a compiler"
    return ""
