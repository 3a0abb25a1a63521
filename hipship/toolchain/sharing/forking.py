"""Compiles many sources in one compiler that forks where they differ. fork_steps.c is the other half."""

import os
import re
import shutil
import signal
import tempfile
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.outcomes import Outcome, read_outcome, timed_out
from hipship.toolchain.running import Confinement, stop
from hipship.toolchain.unanswered import Unanswered

Fragments = tuple[str, ...]  # one source, in pieces
_RESULT = re.compile(r"branch (\d+) (\d+)$")


@dataclass
class _Node:
    number: int
    parent: "_Node | None" = None
    children: dict[str, "_Node"] = field(default_factory=dict)  # by fragment; "" ends a source
    source: Fragments | None = None  # the one that ends here

    def sources(self) -> Iterator[Fragments]:
        pending = [self]
        while pending:
            pending += (node := pending.pop()).children.values()
            if node.source is not None:
                yield node.source

    def branches(self) -> list[int]:
        """The nodes at which a process started, on the way from the root to this one."""
        found, node = [], self
        while node.parent:
            if len(node.parent.children) > 1 or not node.parent.number:
                found.append(node.number)
            node = node.parent
        return found[::-1]


class Answer(NamedTuple):
    source: Fragments
    outcome: Outcome
    output: list[Path]  # if it was asked for: its pieces, less a beginning that the compiler reads by itself


def build_library(toolchain: Toolchain, confinement: Confinement) -> Path | None:
    """The library to preload, or None where it cannot be built."""
    source = Path(shutil.copy(Path(__file__).with_name("fork_steps.c"), confinement.scratch))
    library = source.with_suffix(".so")
    command = [str(toolchain.compiler), "-x", "c", "-w", "-shared", "-fPIC", "-nodefaultlibs", str(source)]
    optional = replace(confinement, unanswered=Unanswered())  # without it, compiling is only slower
    built = optional.run([*command, "-lc", "-o", str(library)], source.with_suffix(".log"))
    return library if built.passed else None


@dataclass(frozen=True)
class Forking:
    library: Path
    confinement: Confinement
    spare: Path  # the FIFO of idle cores

    def run(
        self, command: Sequence[str], sources: Iterable[Fragments], with_output: bool = False
    ) -> Iterator[Answer]:
        """Answers as they come, one for a source at most. One whose compiler is killed gets none."""
        plan = Path(tempfile.mkdtemp(prefix="plan-", dir=self.confinement.scratch))
        for folder in ("step", "fragment", "log", *["out"] * with_output):
            (plan / folder).mkdir()
        left = set(sources)
        nodes = _write_plan(plan, sorted(left))
        for number, outcome in self._outcomes(command, plan):
            output = [plan / f"out/{branch}" for branch in nodes[number].branches()] if with_output else []
            # A branch can crash after some below it have answered.
            for source in left.intersection(nodes[number].sources()):
                left.remove(source)
                yield Answer(source, outcome, output)
        shutil.rmtree(plan, ignore_errors=True)  # a branch may outlive a killed parent, and still write

    def _outcomes(self, command: Sequence[str], plan: Path) -> Iterator[tuple[int, Outcome]]:
        seconds = self.confinement.seconds
        environment = {
            "LD_PRELOAD": str(self.library),
            "HIPSHIP_PLAN": str(plan),
            "HIPSHIP_SPARE": str(self.spare),
            "HIPSHIP_STEP_SECONDS": str(seconds),
        }
        with (
            (plan / "log/0").open("wb") as log,
            self.confinement.start([*command, str(plan / "main")], log, environment) as process,
        ):
            # The library times each step. This is for a compiler that hangs before the first.
            watchdog = threading.Timer(seconds, lambda: None if (plan / "log/1").exists() else stop(process))
            watchdog.start()
            try:
                for result in filter(None, map(_RESULT.match, process.stdout or ())):
                    exit_status = os.waitstatus_to_exitcode(int(result[2]))
                    if exit_status == -signal.SIGALRM:
                        outcome = timed_out(seconds)
                    else:
                        outcome = read_outcome(exit_status, plan / f"log/{result[1]}")
                    if not outcome.was_killed:
                        yield int(result[1]), outcome
            finally:
                watchdog.cancel()
                stop(process)


def _write_plan(plan: Path, sources: Sequence[Fragments]) -> list[_Node]:
    nodes, fragments, tree = [_Node(0)], dict[str, int](), array("i", [0, 0, 0])
    for source in sources:
        node = nodes[0]
        for fragment in (*source, ""):
            if fragment not in node.children:
                node.children[fragment] = _Node(len(nodes), node)
                nodes.append(node.children[fragment])
                tree.extend((0, 0, fragments.setdefault(fragment, len(fragments))))
            node = node.children[fragment]
        node.source = source
    for node in nodes:
        slot = 3 * node.number
        for child in node.children.values():
            tree[slot] = child.number
            slot = 3 * child.number + 1
    for fragment, number in fragments.items():
        (plan / f"fragment/{number}").write_text(fragment + "\n", errors="surrogateescape")
    (plan / "tree").write_bytes(tree.tobytes())
    steps = range(max(map(len, sources), default=0) + 1)
    (plan / "main").write_text("".join(f'#include "{plan}/step/{step}"\n' for step in steps))
    return nodes
