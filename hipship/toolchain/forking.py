"""Compiles many sources in one compiler that forks where they differ. fork_steps.c is the other half."""

import os
import shutil
import signal
import tempfile
import threading
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.outcomes import Outcome, read_outcome, timed_out
from hipship.toolchain.running import Confinement, stop
from hipship.toolchain.unanswered import Unanswered

Fragments = tuple[str, ...]  # one source, in pieces


@dataclass
class _Node:
    number: int
    children: dict[str, "_Node"] = field(default_factory=dict)  # by fragment; "" ends a source
    sources: list[Fragments] = field(default_factory=list)  # those that pass through it


def build_library(toolchain: Toolchain, confinement: Confinement) -> Path | None:
    """The library to preload, or None where it cannot be built."""
    source = Path(shutil.copy(Path(__file__).with_name("fork_steps.c"), confinement.scratch))
    library = source.with_suffix(".so")
    command = [str(toolchain.compiler), "-x", "c", "-w", "-shared", "-fPIC", "-nodefaultlibs", str(source)]
    optional = replace(confinement, unanswered=Unanswered())  # without it, compiling is only slower
    built = optional.run([*command, "-lc", "-o", str(library)], source.with_suffix(".log"))
    return library if built.passed else None


def compile_together(
    command: Sequence[str], sources: Sequence[Fragments], library: Path, confinement: Confinement
) -> Iterator[tuple[Fragments, Outcome]]:
    """Outcomes as they come. A source that gets none, as when its compiler is killed, is left out."""
    plan = Path(tempfile.mkdtemp(prefix="plan-", dir=confinement.scratch))
    nodes = _write_plan(plan, sources)
    environment = {
        "LD_PRELOAD": str(library),
        "HIPSHIP_PLAN": str(plan),
        "HIPSHIP_STEP_SECONDS": str(confinement.seconds),
    }
    with (
        (plan / "log/0").open("wb") as log,
        confinement.start([*command, str(plan / "main")], log, environment) as process,
    ):
        # The library times each step. This is for a compiler that hangs before the first.
        watchdog = threading.Timer(
            confinement.seconds, lambda: None if (plan / "log/1").exists() else stop(process)
        )
        watchdog.start()
        try:
            for line in process.stdout or ():
                number, status = map(int, line.split())
                exit_status = os.waitstatus_to_exitcode(status)
                if exit_status == -signal.SIGALRM:
                    outcome = timed_out(confinement.seconds)
                else:
                    outcome = read_outcome(exit_status, plan / f"log/{number}")
                if not outcome.was_killed:
                    confinement.recorded(outcome)
                    yield from ((source, outcome) for source in nodes[number].sources)
        finally:
            watchdog.cancel()
            stop(process)
    shutil.rmtree(plan, ignore_errors=True)  # a branch may outlive a killed parent, and still write


def _write_plan(plan: Path, sources: Sequence[Fragments]) -> list[_Node]:
    for folder in ("step", "node", "log"):
        (plan / folder).mkdir()
    nodes = [_Node(0)]
    for source in sources:
        node = nodes[0]
        for fragment in (*source, ""):
            if fragment not in node.children:
                node.children[fragment] = _Node(len(nodes))
                nodes.append(node.children[fragment])
                (plan / f"node/{nodes[-1].number}").write_text(fragment + "\n", errors="replace")
            node = node.children[fragment]
            node.sources.append(source)
    tree = array("i", [0, 0] * len(nodes))
    for node in nodes:
        slot = 2 * node.number
        for child in node.children.values():
            tree[slot] = child.number
            slot = 2 * child.number + 1
    (plan / "tree").write_bytes(tree.tobytes())
    steps = range(max(map(len, sources)) + 1)
    (plan / "main").write_text("".join(f'#include "{plan}/step/{step}"\n' for step in steps))
    return nodes
