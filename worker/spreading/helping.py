"""A helper's process. It compiles the parts that it is sent, and keeps its trees and preambles between them."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from hipship.errors import ToolchainError
from hipship.options import AuditOptions
from hipship.toolchain.compiler import Compiler, open_compiler
from hipship.toolchain.diagnostics import portable_error
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.passes import Pass, make_pass
from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing import Run
from worker.spreading.messages import BEAT_SECONDS, NO_PART, POLL_SECONDS, Mailbox, SentRun, Status, as_json
from worker.spreading.stopping import StoppableCompile

_KEPT_TREES = 8


def help_with_audit(options: AuditOptions, mailbox: Mailbox) -> None:
    """Runs until it is killed. The sandbox shows what `options` name, whatever a part asks for."""
    # Each tree comes with its dependencies, and the leader keeps the results.
    options = replace(options, setup=replace(options.setup, dependencies=()), cache_dir=None)
    with open_compiler(options) as compiler:
        _Helper(compiler, mailbox).serve()


class _Helper:
    def __init__(self, compiler: Compiler, mailbox: Mailbox) -> None:
        self._compiler, self._mailbox = compiler, mailbox
        self._roots: dict[str, Path] = {}  # By digest, the least recently used first.
        self._passes: dict[tuple[str, ...], Pass] = {
            one.made_from: one for setup in compiler.setups for one in setup.passes
        }
        self._complain = cache(lambda problem: print(problem, file=sys.stderr, flush=True))
        self._changed = threading.Condition()  # For all that follows.
        self._ordered = self._part = NO_PART
        self._has_ended = False
        self._outcomes: dict[str, list[Any]] = {}
        self._compile: StoppableCompile | None = None

    def serve(self) -> None:
        threading.Thread(target=self._correspond, daemon=True).start()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._ordered != self._part)
                self._part, self._has_ended, self._outcomes = self._ordered, False, {}
            if self._part != NO_PART:
                try:
                    self._work()
                except OSError as error:  # The leader compiles what is left.
                    self._complain(f"A part was given up: {error}")
            with self._changed:
                self._has_ended, self._compile = True, None

    def _work(self) -> None:
        sent = self._mailbox.read_part(self._part)
        self._drop_trees(but={each.tree for each in sent})
        found = [pair for each in sent for pair in self._rebuilt(each)]
        keys = {id(run): own for run, own in found}

        def record(run: Run, probe: Probe, outcome: Outcome) -> None:
            if outcome.settled:  # Otherwise it may be this machine's fault, so the leader tries too.
                error = outcome.error and portable_error(outcome.error, run.tree)
                with self._changed:
                    self._outcomes[keys[id(run)][probe]] = as_json(replace(outcome, error=error))

        self._compile = StoppableCompile(self._compiler, [run for run, _ in found])
        if self._ordered == self._part:
            self._compile.run(record)

    def _rebuilt(self, sent: SentRun) -> Iterator[tuple[Run, dict[Probe, str]]]:
        """With only the probes whose key is the same here. That covers the compiler and each file it may read."""
        own = self._own_pass(tuple(sent.made_from))
        # A pass that is derived from another adds its further flags to the fingerprint.
        if own is None or not f"{sent.fingerprint} ".startswith(f"{own.fingerprint} "):
            self._complain("The audit's worker has another build of the compiler, or other include folders.")
            return
        one = replace(own, fingerprint=sent.fingerprint, command=(own.command[0], *sent.arguments))
        tree = sent.tree_at(self._root(sent.tree))
        probes = {Probe(tuple(headers), code): key for key, (headers, code) in sent.probes.items()}
        keys = {probe: key for probe, key in probes.items() if self._compiler.key(tree, one, probe) == key}
        if len(keys) < len(probes):
            self._complain("The audit's worker has other system headers.")
        if keys:
            yield Run(tree, one, tuple(keys)), keys

    def _own_pass(self, flags: tuple[str, ...]) -> Pass | None:
        if flags not in self._passes:
            with suppress(ToolchainError):
                self._passes[flags] = make_pass(self._compiler.toolchain, flags, self._compiler.confinement)
        return self._passes.get(flags)

    def _root(self, digest: str) -> Path:
        if (root := self._roots.pop(digest, None)) is None:
            root = Path(tempfile.mkdtemp(prefix="tree-", dir=self._compiler.confinement.scratch), "root")
            self._mailbox.fetch_tree(digest, root)
        self._roots[digest] = root
        return root

    def _drop_trees(self, but: set[str]) -> None:
        for digest in set(list(self._roots)[:-_KEPT_TREES]) - but:
            shutil.rmtree(self._roots.pop(digest).parent)

    def _correspond(self) -> None:
        cores = self._compiler.options.jobs or len(os.sched_getaffinity(0))
        told = None
        while True:
            with suppress(OSError):  # The leader takes the part back if this lasts.
                ordered = self._mailbox.read_order()
                with self._changed:
                    self._ordered = ordered
                    self._changed.notify()
                    if self._compile and ordered != self._part:
                        self._compile.stop()
                    beat = int(time.monotonic() / BEAT_SECONDS)
                    status = Status(beat, cores, self._part, self._has_ended, dict(self._outcomes))
                if status != told:
                    self._mailbox.send_status(status)
                    told = status
            time.sleep(POLL_SECONDS)
