"""Compiles a consumer's files against a release, each with its own flags."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

from hipship.checks.side import AuditSide
from hipship.consumers.model import Consumer, Unit
from hipship.consumers.staging import Staged, stage
from hipship.consumers.unit_setups import unit_setups
from hipship.errors import ToolchainError
from hipship.findings import CompileStatus
from hipship.toolchain.compiler import Batch, Compiler
from hipship.toolchain.outcomes import Outcome, worst
from hipship.toolchain.passes import Setup
from hipship.toolchain.probes import Probe


@dataclass(frozen=True)
class Build:
    """How the units that have the same flags are compiled."""

    setups: list[Setup]  # one for each pass
    problem: str | None = None  # why they cannot be


def compile_units(
    side: AuditSide,
    consumer: Consumer,
    units: Iterable[Unit],
    edited: Mapping[str, bytes] = MappingProxyType({}),
) -> dict[str, Outcome]:
    """By path, the outcome of the first pass to fail. `edited` gives other contents for some of its files."""
    staged = stage(side.compiler, side, consumer, edited) if edited else staged_on(side, consumer)
    try:
        passes = compile_passes(side, staged, units)
    finally:
        if edited:
            shutil.rmtree(staged.tree.root)
    first = {path: worst(each) for path, each in passes.items()}
    return {path: replace(one, error=one.error and staged.named(one.error)) for path, one in first.items()}


def staged_on(side: AuditSide, consumer: Consumer) -> Staged:
    return side.once((stage, id(side), consumer), lambda: stage(side.compiler, side, consumer, {}))


def compile_passes(side: AuditSide, staged: Staged, units: Iterable[Unit]) -> dict[str, list[Outcome]]:
    """By path, an outcome for each pass."""
    alike: defaultdict[Unit, list[str]] = defaultdict(list)
    for unit in units:
        alike[replace(unit, path="")].append(unit.path)
    outcomes: dict[str, list[Outcome]] = {}
    batches = []
    for unit, paths in alike.items():
        build = build_of(side, staged.consumer, unit)
        if build.problem:
            side.unanswered.record(build.problem, was_killed=True)
            outcomes |= {path: [Outcome(CompileStatus.FAIL, build.problem, settled=False)] for path in paths}
        else:
            probes = [Probe((staged.spelling(path),)) for path in paths]
            batches.append((paths, Batch(staged.tree_for(unit), probes, build.setups)))
    activity = f"Compiling {staged.consumer.name} against {side.label}"
    answers = compiler_for(side, staged.consumer).check_all([batch for _, batch in batches], activity)
    for (paths, batch), found in zip(batches, answers, strict=True):
        outcomes |= {path: found[probe] for path, probe in zip(paths, batch.probes, strict=True)}
    return outcomes


def compiler_for(side: AuditSide, consumer: Consumer) -> Compiler:
    return side.once((compiler_for, consumer), lambda: side.compiler.reading(consumer.system_dirs))


def build_of(side: AuditSide, consumer: Consumer, unit: Unit) -> Build:
    compiler = compiler_for(side, consumer)

    def describe() -> Build:
        try:
            return Build(unit_setups(compiler, unit, consumer.library.folders))
        except ToolchainError as error:
            return Build([], str(error))

    return side.once((Build, unit.flags, unit.language, unit.targets, unit.system_dirs), describe)
