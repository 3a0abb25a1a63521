"""What a leader and its helper leave for each other in artifact storage.

Each file has one writer, and states all that its reader needs, so a read or a write that fails is just repeated.
Nothing is pickled, since storage must not be able to run code outside the sandbox.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hipship.findings import CompileStatus
from hipship.store.exchange import Exchange
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing import Run
from worker.spreading.trees import pack_tree, unpack_tree

POLL_SECONDS = 0.04
BEAT_SECONDS = 1
NO_PART = 0


@dataclass(frozen=True)
class Status:
    """A helper's."""

    beat: int  # It changes at least every BEAT_SECONDS, since two machines' clocks cannot be compared.
    cores: int
    part: int = NO_PART
    has_ended: bool = False
    outcomes: Mapping[str, list[Any]] = field(default_factory=dict)  # The part's so far, by key.


@dataclass(frozen=True)
class SentRun:
    """A `Run`, without the paths that are the leader's own."""

    tree: str  # The digest of its archive.
    include_dirs: list[str]
    first_dirs: list[str]
    preludes: list[str]
    made_from: list[str]
    arguments: list[str]
    fingerprint: str
    probes: dict[str, tuple[list[str], str]]  # By the leader's key.

    @classmethod
    def of(cls, run: Run, digest: str, probes: Mapping[str, Probe]) -> "SentRun":
        tree, one = run.tree, run.one
        return cls(
            digest,
            [os.path.relpath(folder, tree.root) for folder in tree.include_dirs],
            [os.path.relpath(folder, tree.root) for folder in tree.first_dirs],
            list(tree.preludes),
            list(one.made_from),
            list(one.command[1:]),
            one.fingerprint,
            {key: (list(probe.headers), probe.code) for key, probe in probes.items()},
        )

    def tree_at(self, root: Path) -> HeaderTree:
        include_dirs, first_dirs = (
            tuple(root / folder for folder in each) for each in (self.include_dirs, self.first_dirs)
        )
        return HeaderTree("", root, include_dirs, preludes=tuple(self.preludes), first_dirs=first_dirs)


def as_json(outcome: Outcome) -> list[Any]:
    return [outcome.status, outcome.error, *outcome.parts]


def as_outcome(fields: list[Any]) -> Outcome:
    return Outcome(CompileStatus(fields[0]), fields[1], parts=tuple(fields[2:]))


def encode(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":"), default=vars).encode()


@dataclass(frozen=True)
class Mailbox:
    """One helper's. The trees and parts are shared with the other helpers of the attempt."""

    exchange: Exchange
    helper: str  # Its job's id.

    @property
    def attempt(self) -> str:
        return self.helper.rpartition(".")[0]

    def send_tree(self, root: Path) -> str:
        packed = pack_tree(root)
        digest = hashlib.sha256(packed).hexdigest()
        self.exchange.put(f"{self.attempt}.tree-{digest}", packed)
        return digest

    def fetch_tree(self, digest: str, root: Path) -> None:
        packed = self._needed(f"{self.attempt}.tree-{digest}")
        if hashlib.sha256(packed).hexdigest() != digest:
            raise OSError(f"the stored copy of a tree is damaged: its SHA-256 is no longer {digest}")
        unpack_tree(packed, root)

    def send_part(self, number: int, runs: list[SentRun]) -> None:
        self.exchange.put(f"{self.attempt}.part-{number}", encode(runs))

    def read_part(self, number: int) -> list[SentRun]:
        return [SentRun(**run) for run in json.loads(self._needed(f"{self.attempt}.part-{number}"))]

    def send_order(self, part: int) -> None:
        """The helper drops whatever other part it has."""
        self.exchange.put(f"{self.helper}.order", encode(part))

    def read_order(self) -> int:
        return int(self.exchange.get(f"{self.helper}.order") or NO_PART)

    def send_status(self, status: Status) -> None:
        self.exchange.put(f"{self.helper}.status", encode(status))

    def read_status(self) -> bytes | None:
        """Not decoded, since it is mostly the same as the last time."""
        return self.exchange.get(f"{self.helper}.status")

    def sign_off(self) -> None:
        self.exchange.delete(f"{self.helper}.status")

    def _needed(self, name: str) -> bytes:
        if (data := self.exchange.get(name)) is None:
            raise FileNotFoundError(f"artifact storage has lost {name}")
        return data
