"""Answers "does this compile against that release?" for many small sources at once."""

import hashlib
import shlex
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

from hipship.cache import Cache, open_cache
from hipship.errors import ToolchainError
from hipship.findings import CompileStatus, HeaderResult
from hipship.options import AuditOptions
from hipship.packages import Inventory, open_inventory
from hipship.progress import Countdown
from hipship.toolchain.diagnostics import missing_dependency, portable_error
from hipship.toolchain.discovery import Toolchain, find_toolchain
from hipship.toolchain.header_tree import HeaderTree, write_header_tree
from hipship.toolchain.outcomes import Outcome, worst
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
from hipship.toolchain.probes import Probe
from hipship.toolchain.running import Confinement
from hipship.toolchain.sandbox import sandbox_problem
from hipship.toolchain.sharing import Record, Run, SharedParsing
from hipship.toolchain.unanswered import Unanswered
from hipship.toolchain.views import Views

# Controls: a toolchain must accept the one and reject the other.
_EMPTY, _WRONG = Probe(), Probe(code="#error control")
_C = "gnu17"  # what GCC and clang take a C file for, when nobody says


@dataclass(frozen=True)
class Batch:
    """Probes that are compiled alike."""

    tree: HeaderTree
    probes: Sequence[Probe]
    setups: Sequence[Setup]

    @property
    def passes(self) -> list[Pass]:
        return list(dict.fromkeys(one for setup in self.setups for one in setup.passes))


@dataclass(frozen=True)
class Compiler:
    toolchain: Toolchain
    options: AuditOptions
    confinement: Confinement
    cache: Cache
    dependencies: Sequence[Inventory]
    views: Views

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
        return self.check_all([Batch(tree, probes, setups or self.setups)], activity)[0] if probes else {}

    def check_all(self, batches: Sequence[Batch], activity: str) -> list[dict[Probe, list[Outcome]]]:
        """As `check` for each batch, side by side."""
        found = []
        for batch, outcomes in zip(batches, self._outcomes(batches, activity), strict=True):
            for one in batch.passes:
                if not (control := outcomes[one, _EMPTY]).passed:
                    raise ToolchainError(f"{self.toolchain.compiler} fails on an empty file: {control.error}")
                if outcomes[one, _WRONG].passed:
                    raise ToolchainError(f"{self.toolchain.compiler} accepts a file that holds an error")
            found.append(
                {
                    probe: [worst(outcomes[one, probe] for one in setup.passes) for setup in batch.setups]
                    for probe in batch.probes
                }
            )
        return found

    def answers(
        self, tree: HeaderTree, probes: Sequence[Probe], activity: str, setups: Sequence[Setup] = ()
    ) -> dict[Probe, list[Outcome]]:
        """As `check`, for a caller that needs them all: raises ToolchainError if one is not settled."""
        found = self.check(tree, probes, activity, setups)
        for outcome in (one for outcomes in found.values() for one in outcomes if not one.settled):
            raise ToolchainError(f"{activity[0].lower()}{activity[1:]} did not finish: {outcome.error}")
        return found

    def key(self, tree: HeaderTree, one: Pass, probe: Probe, question: str = "") -> str:
        """For the cache. `question` tells other results from the outcome of a syntax check."""
        digest = self.views.of(tree, one).digest(probe)
        return hashlib.sha256(f"{question}{one.fingerprint}{digest}".encode()).hexdigest()

    def _outcomes(self, batches: Sequence[Batch], activity: str) -> list[dict[tuple[Pass, Probe], Outcome]]:
        keys: list[dict[tuple[Pass, Probe], str]] = [{} for _ in batches]
        outcomes, seen = {}, set()
        wanted: dict[tuple[HeaderTree, Pass], dict[Probe, str]] = {}
        for batch, own in zip(batches, keys, strict=True):
            for one, probe in product(batch.passes, [_EMPTY, _WRONG, *batch.probes]):
                key = own[one, probe] = self.key(batch.tree, one, probe)
                if stored := self.cache.get(key):
                    outcomes[key] = Outcome(CompileStatus(stored[0]), stored[1], parts=tuple(stored[2:]))
                elif key not in seen:
                    wanted.setdefault((batch.tree, one), {})[probe] = key
                seen.add(key)
        lock, countdown = (
            threading.Lock(),
            Countdown(self.options.on_progress, activity, len(seen), len(outcomes)),
        )

        def record(run: Run, probe: Probe, outcome: Outcome) -> None:
            outcome = replace(outcome, error=outcome.error and portable_error(outcome.error, run.tree))
            key = wanted[run.tree, run.one][probe]
            with lock:
                outcomes[key] = outcome
                countdown.reach(len(outcomes))
            if outcome.settled:
                self.cache.put({key: (outcome.status, outcome.error, *outcome.parts)})

        runs = {Run(*pair, tuple(probes)): probes for pair, probes in wanted.items()}
        if spread := self.options.spread:
            spread(self, runs, record)
        else:
            self.compile(list(runs), record)
        return [{pair: outcomes[key] for pair, key in own.items()} for own in keys]

    def compile(self, runs: Sequence[Run], record: Record) -> None:
        """On this machine, and without the cache. An exception from `record` stops it."""
        self._shared.compile(runs, record)

    @cached_property
    def _shared(self) -> SharedParsing:
        return SharedParsing(self.toolchain, self.options.jobs, self.confinement, self.views)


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
        yield Compiler(toolchain, options, confinement, cache, dependencies, Views(cache))
