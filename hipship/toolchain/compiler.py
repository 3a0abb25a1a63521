"""Answers "does this compile against that release?" for many small sources at once."""

import hashlib
import os
import shlex
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from hipship.cache import Cache, open_cache
from hipship.errors import ToolchainError
from hipship.findings import CompileStatus, HeaderResult
from hipship.options import AuditOptions
from hipship.packages import Inventory, open_inventory
from hipship.toolchain.diagnostics import missing_dependency, portable_error
from hipship.toolchain.discovery import Toolchain, find_toolchain
from hipship.toolchain.forking import Fragments, build_library, compile_together
from hipship.toolchain.header_tree import HeaderTree, write_header_tree
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.passes import (
    HOST,
    Pass,
    Setup,
    check_choices,
    chosen_setups,
    for_c,
    make_setup,
    named_folders,
)
from hipship.toolchain.probes import Probe, prepare
from hipship.toolchain.running import Confinement
from hipship.toolchain.sandbox import sandbox_problem
from hipship.toolchain.unanswered import Unanswered

# Controls: a toolchain must accept the one and reject the other.
_EMPTY, _WRONG = Probe(), Probe(code="#error control")
# Each further compiler process repeats the common beginning, which pays only with this many sources.
_SOURCES_A_PROCESS = 8
_C = "gnu17"  # what GCC and clang take a C file for, when nobody says


@dataclass(frozen=True)
class Compiler:
    toolchain: Toolchain
    options: AuditOptions
    confinement: Confinement
    cache: Cache
    dependencies: Sequence[Inventory]

    @cached_property
    def setups(self) -> list[Setup]:
        return [self.setup(target, std) for target, std in chosen_setups(self.toolchain, self.options)]

    def setup(self, target: str, std: str) -> Setup:
        return make_setup(self.toolchain, target, std, self.options.setup, self.confinement)

    @cached_property
    def c_setup(self) -> Setup:
        return make_setup(
            self.toolchain, HOST, _C, for_c(self.toolchain, self.options.setup), self.confinement
        )

    def reading(self, folders: Sequence[Path]) -> "Compiler":
        """The same compiler, with these folders in the sandbox's view too."""
        readable = (*self.confinement.readable, *folders)
        return replace(self, confinement=replace(self.confinement, readable=readable)) if folders else self

    def lay_out(
        self, inventory: Inventory, absent: Collection[str] = (), system_dirs: Sequence[Path] = ()
    ) -> HeaderTree:
        root = Path(tempfile.mkdtemp(prefix="tree-", dir=self.confinement.scratch), "root")
        return write_header_tree(
            inventory,
            root,
            (*system_dirs, *self.setups[0].passes[0].system_dirs),
            absent,
            self.dependencies,
            self.options.setup.prelude,
        )

    def check_headers(
        self, tree: HeaderTree, headers: Sequence[str], setups: Sequence[Setup] = ()
    ) -> list[HeaderResult]:
        """Each header alone, for each target and standard."""
        setups = setups or self.setups
        probes = [Probe((header,)) for header in headers]
        outcomes = self.check(tree, probes, f"Compiling the headers of {tree.label}", setups)
        return [
            HeaderResult(
                header,
                setup.target,
                setup.std,
                outcome.status,
                outcome.error,
                self.toolchain.description,
                shlex.join(setup.flags),
                missing_dependency(outcome.error, tree),
            )
            for header, probe in zip(headers, probes, strict=True)
            for setup, outcome in zip(setups, outcomes[probe], strict=True)
        ]

    def check(
        self, tree: HeaderTree, probes: Sequence[Probe], activity: str, setups: Sequence[Setup] = ()
    ) -> dict[Probe, list[Outcome]]:
        """For each probe, an outcome for each setup: that of the first pass to fail, else of one with no answer."""
        if not probes:
            return {}
        setups = setups or self.setups
        passes = list(dict.fromkeys(one for setup in setups for one in setup.passes))
        outcomes = self._outcomes(tree, [_EMPTY, _WRONG, *probes], passes, activity)
        for one in passes:
            if not (control := outcomes[one, _EMPTY]).passed:
                raise ToolchainError(f"{self.toolchain.compiler} fails on an empty file: {control.error}")
            if outcomes[one, _WRONG].passed:
                raise ToolchainError(f"{self.toolchain.compiler} accepts a file that holds an error")
        return {
            probe: [
                min((outcomes[one, probe] for one in setup.passes), key=lambda o: (o.passed, not o.settled))
                for setup in setups
            ]
            for probe in probes
        }

    def answers(
        self, tree: HeaderTree, probes: Sequence[Probe], activity: str, setups: Sequence[Setup] = ()
    ) -> dict[Probe, list[Outcome]]:
        """As `check`, for a caller that needs them all: raises ToolchainError if one is not settled."""
        found = self.check(tree, probes, activity, setups)
        for outcome in (one for outcomes in found.values() for one in outcomes if not one.settled):
            raise ToolchainError(f"{activity[0].lower()}{activity[1:]} did not finish: {outcome.error}")
        return found

    def _outcomes(
        self, tree: HeaderTree, probes: Sequence[Probe], passes: Sequence[Pass], activity: str
    ) -> dict[tuple[Pass, Probe], Outcome]:
        views: dict[tuple[tuple[Path, ...], bool], frozenset[str]] = {}
        for one in passes:
            view = one.system_dirs, one.is_hip
            views[view] = views.get(view, one.preread) & one.preread
        prepared = {view: prepare(tree, view[0], probes, view[1], preread) for view, preread in views.items()}
        keys, outcomes = {}, {}
        wanted: dict[Pass, dict[Fragments, set[str]]] = {one: {} for one in passes}
        for one in passes:
            for probe, source in prepared[one.system_dirs, one.is_hip].items():
                key = keys[one, probe] = hashlib.sha256(
                    f"{one.fingerprint}{source.digest}".encode()
                ).hexdigest()
                if stored := self.cache.get(key):
                    outcomes[key] = Outcome(CompileStatus(stored[0]), stored[1], parts=tuple(stored[2:]))
                else:
                    wanted[one].setdefault(source.fragments, set()).add(key)
        total, lock = len(set(keys.values())), threading.Lock()

        def record(one: Pass, fragments: Fragments, outcome: Outcome) -> None:
            outcome = replace(outcome, error=outcome.error and portable_error(outcome.error, tree))
            with lock:
                outcomes.update(dict.fromkeys(wanted[one][fragments], outcome))
                self.options.on_progress(f"{activity}: {len(outcomes)}/{total}")
            if outcome.settled:
                self.cache.put(
                    dict.fromkeys(wanted[one][fragments], (outcome.status, outcome.error, *outcome.parts))
                )

        self._compile(tree, {one: sorted(sources) for one, sources in wanted.items() if sources}, record)
        return {pair: outcomes[key] for pair, key in keys.items()}

    def _compile(
        self,
        tree: HeaderTree,
        wanted: dict[Pass, list[Fragments]],
        record: Callable[[Pass, Fragments, Outcome], None],
    ) -> None:
        if not wanted:
            return
        jobs = self.options.jobs or len(os.sched_getaffinity(0))
        includes = tree.flags
        library = self._forking_library

        def together(one: Pass, sources: list[Fragments]) -> list[Callable[[], None]]:
            left = set(sources)
            if library:
                for source, outcome in compile_together(
                    [*one.command, *includes], sources, library, self.confinement
                ):
                    if source in left:  # a branch can crash after some below it have answered
                        left.remove(source)
                        record(one, source, outcome)
            return [partial(alone, one, source) for source in sorted(left)]

        def alone(one: Pass, source: Fragments) -> None:
            # A file, since a compiler that makes two passes would find standard input empty in the second.
            unit = Path(tempfile.mkdtemp(dir=self.confinement.scratch), "source")
            unit.write_text("\n".join(source) + "\n", errors="replace")
            record(
                one, source, self.confinement.run([*one.command, *includes, str(unit)], unit.with_name("log"))
            )

        pool = ThreadPoolExecutor(jobs)
        try:
            batches = [
                pool.submit(together, one, batch)
                for one, sources in wanted.items()
                for batch in _split(sources, -(-jobs // len(wanted)))
            ]
            for single in [pool.submit(task) for batch in batches for task in batch.result()]:
                single.result()
        except BaseException:
            self.confinement.stop_all()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    @cached_property
    def _forking_library(self) -> Path | None:
        return build_library(self.toolchain, self.confinement) if self.toolchain.is_clang else None


def _split(sources: list[Fragments], parts: int) -> list[list[Fragments]]:
    """Sorted sources in runs, so that those which begin alike stay together."""
    size = max(_SOURCES_A_PROCESS, -(-len(sources) // parts))
    return [sources[start : start + size] for start in range(0, len(sources), size)]


@contextmanager
def open_compiler(options: AuditOptions, unanswered: Unanswered | None = None) -> Iterator[Compiler]:
    """Raises ToolchainError if no result would mean anything."""
    check_choices(options)
    toolchain = find_toolchain(options.compiler, hip=False)
    if problem := sandbox_problem():
        if options.require_sandbox:
            raise ToolchainError(f"{problem}; set allow_unsandboxed to compile packages without it")
        options.on_progress(f"{problem}; compiling without a sandbox")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hipship-"))).resolve()
        readable = (*toolchain.folders, *named_folders(options.setup.flags))
        confinement = Confinement(
            readable,
            scratch,
            options.compile_seconds,
            options.compile_memory_bytes,
            unanswered or Unanswered(),
            options.hidden_files,
        )
        dependencies = [
            stack.enter_context(open_inventory([given], contents=True, limits=options.limits))
            for given in options.setup.dependencies
        ]
        cache = stack.enter_context(open_cache(options.cache_dir, "compiles"))
        yield Compiler(toolchain, options, confinement, cache, dependencies)
