"""The two releases under audit, and what several checks need to know of them, worked out once."""

import posixpath
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from hipship.binaries.release import Binaries, pair_binaries, read_binaries
from hipship.cache import Cache, open_cache
from hipship.findings import Finding, HeaderResult, Kernels, Risk
from hipship.options import AuditOptions
from hipship.packages import Entry, Inventory
from hipship.packages.pairing import Pairing, pair_files

if TYPE_CHECKING:
    from hipship.cxx.compare.interface import Difference
    from hipship.cxx.compare.successors import Replacement
    from hipship.cxx.parse.analysis import Analyser
    from hipship.cxx.parse.declarations import Declaration
    from hipship.cxx.parse.index import HeaderIndex
    from hipship.toolchain.compiler import Compiler
    from hipship.toolchain.header_tree import HeaderTree


@dataclass
class Comparison:
    old: Inventory  # empty for a first build
    new: Inventory
    options: AuditOptions
    resources: ExitStack  # closed when the audit ends
    # By id. A check that yields a finding again adds to what is known of it.
    findings: dict[str, Finding] = field(default_factory=dict)
    # For each finding about a declaration, its old header and what became of it.
    declarations: dict[str, tuple[str, "Difference"]] = field(default_factory=dict)
    # Functions with no definition in the new libraries, by qualified name, each with its header.
    undefined: dict[str, tuple[str, "Declaration"]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    risk: Risk | None = None
    kernels: Kernels | None = None
    header_status: list[HeaderResult] = field(default_factory=list)

    @cached_property
    def removed_headers(self) -> dict[str, Entry]:
        """Headers and links that no longer answer to their spelling, with their old entries."""
        return {
            spelling: entry for spelling, entry in self.old.includables.items() if self._lost(spelling, entry)
        }

    @cached_property
    def added_headers(self) -> list[str]:
        return [spelling for spelling in self.new.headers if not self.old.find_header(spelling)]

    @cached_property
    def other_files(self) -> Pairing:
        return pair_files(self.old, self.new)

    def is_internal(self, header: str, name: str = "") -> bool:
        """Whether a header, or a qualified name in it, is marked as not for users."""
        parts = {*posixpath.splitext(header)[0].split("/"), *name.partition("<")[0].split("::")[:-1]}
        return not parts.isdisjoint(self.options.internal_names)

    @cached_property
    def _analyser(self) -> "Analyser":
        from hipship.cxx.parse.analysis import Analyser

        return Analyser(
            self.resources.enter_context(open_cache(self.options.cache_dir, "headers")), self.options.jobs
        )

    @cached_property
    def old_index(self) -> "HeaderIndex":
        from hipship.cxx.parse.index import HeaderIndex

        return HeaderIndex(self.old, self._analyser)

    @cached_property
    def new_index(self) -> "HeaderIndex":
        from hipship.cxx.parse.index import HeaderIndex

        return HeaderIndex(self.new, self._analyser)

    @cached_property
    def changed_headers(self) -> dict[str, str]:
        """Surviving headers with other content, each with the new header that its spelling reaches. All are parsed."""
        old, new = self.old_index, self.new_index
        # What a template would have generated is not known well enough to be compared.
        unknown = {
            path for side in (self.old, self.new) for package in side.packages for path in package.stand_ins
        }
        changed = {}
        for header in old.outlines:
            if now := new.header(header):
                before, after = self.old.headers[header], self.new.headers[now]
                if (
                    before.digest != after.digest or old.expansions(header) != new.expansions(now)
                ) and unknown.isdisjoint((before.path, after.path)):
                    changed[header] = now
        old.load([*changed, *(self.removed_headers.keys() & old.outlines.keys())])
        new.load(changed.values())
        return changed

    @cached_property
    def replacements(self) -> dict[str, list["Replacement"]]:
        """For each removed header that was a file, what took its place, best first."""
        from hipship.cxx.compare.successors import find_replacements

        removed = [
            h
            for h, entry in self.removed_headers.items()
            if entry.link is None and h in self.old_index.outlines
        ]
        return find_replacements(
            self.old_index,
            self.new_index,
            removed,
            self.changed_headers,
            self.options.replacements,
            self.is_internal,
        )

    @cached_property
    def compared_headers(self) -> dict[str, str | None]:
        """Each changed or removed header, with the one that its users would include now."""
        best = {header: found[0].header if found else None for header, found in self.replacements.items()}
        return {**self.changed_headers, **best}

    @cached_property
    def differences(self) -> list[tuple[str, "Difference"]]:
        from hipship.cxx.compare.interface import HeaderDiff

        return [
            (header, difference)
            for header, successor in self.compared_headers.items()
            for difference in HeaderDiff(self.old_index, self.new_index, header, successor).differences()
        ]

    @cached_property
    def _binary_cache(self) -> Cache:
        return self.resources.enter_context(open_cache(self.options.cache_dir, "binaries"))

    @cached_property
    def old_binaries(self) -> Binaries:
        # A git ref has no binaries, which does not make those of the other side new or lost.
        return Binaries() if self.new.headers_only else read_binaries(self.old, self._binary_cache)

    @cached_property
    def new_binaries(self) -> Binaries:
        return Binaries() if self.old.headers_only else read_binaries(self.new, self._binary_cache)

    @cached_property
    def binary_pairs(self) -> list[tuple[str, str]]:
        """The old and the new path of each binary that both releases have."""
        return pair_binaries(
            self.old_binaries, self.new_binaries, self.other_files.kept + self.other_files.moved
        )

    @cached_property
    def compiler(self) -> "Compiler":
        from hipship.toolchain.compiler import open_compiler

        return self.resources.enter_context(open_compiler(self.options))

    @cached_property
    def old_tree(self) -> "HeaderTree":
        return self.compiler.lay_out(self.old, absent=self.added_headers)

    @cached_property
    def new_tree(self) -> "HeaderTree":
        return self.compiler.lay_out(self.new, absent=self.removed_headers)

    def _lost(self, spelling: str, entry: Entry) -> bool:
        before = self.old.follow(entry)
        now = self.new.find_header(spelling)
        if before is None:
            # A link into some other package: only its own absence can be seen from here.
            return now is None and spelling not in self.new.includables
        return now is None or (before.path in self.old.folders) != (now in self.new.folders)
