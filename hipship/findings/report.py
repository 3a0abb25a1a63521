"""What an audit found, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import msgspec

from hipship.findings.consumers import ConsumerResult, Migration
from hipship.findings.finding import Finding
from hipship.options import Depth, Release

SCHEMA = 1
NO_ANSWER = "the compiler "  # how each error begins that is not the compiler's word on the code


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"

    @property
    def exit_status(self) -> int:
        return list(Verdict).index(self)


class CheckStatus(StrEnum):
    RAN = "ran"
    SKIPPED = "skipped"
    ERROR = "error"


class CompileStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class CheckResult:
    id: str
    status: CheckStatus
    reason: str | None = None
    required: bool = True  # False for a check beyond the depth, or one that does not apply

    @property
    def is_gap(self) -> bool:
        """Whether this check keeps the verdict from being `pass`."""
        return self.required and self.status is not CheckStatus.RAN

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "status": self.status.value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "CheckResult":
        return cls(**{**data, "status": CheckStatus(data["status"])})


@dataclass(frozen=True)
class HeaderResult:
    """One header compiled alone, for one target and standard."""

    header: str
    target: str
    std: str
    status: CompileStatus
    error: str | None = None
    compiler: str = ""
    flags: str = ""
    missing: str | None = None  # the missing outside header, if that is why it was not checked

    @property
    def settled(self) -> bool:
        """False where the compiler crashed, was killed or ran into a limit, which says nothing of the header."""
        return not (self.error or "").startswith(NO_ANSWER)

    @property
    def is_unchecked(self) -> bool:
        return bool(self.missing) or not self.settled

    @property
    def fails(self) -> bool:
        return self.status is not CompileStatus.PASS and not self.is_unchecked

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "status": self.status.value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "HeaderResult":
        return cls(**{**data, "status": CompileStatus(data["status"])})


@dataclass(frozen=True)
class Side:
    """What was read as the old or the new release."""

    label: str
    packages: list[dict[str, str]]  # name and version
    prefix: str
    include_roots: list[str]
    files: int
    headers: int


@dataclass(frozen=True)
class Risk:
    """How far the changed headers reach."""

    level: Literal["low", "medium", "high"]
    reasons: list[str]


@dataclass(frozen=True)
class KernelPair:
    """What one kernel takes on one target, in each release."""

    kernel: str
    target: str
    old: dict[str, int | None]
    new: dict[str, int | None]


@dataclass(frozen=True)
class Kernels:
    """The kernels that both releases have."""

    targets: dict[str, tuple[int, int]]  # how many were compared, and how many of those changed
    pairs: tuple[KernelPair, ...]  # biggest change first; of a large library, only the first


@dataclass(frozen=True, kw_only=True)
class Report:
    verdict: Verdict
    reason: str  # why, in one sentence
    depth: Depth
    old: Side | None  # None for a first build, which has nothing to be compared with
    new: Side
    checks: tuple[CheckResult, ...]
    findings: tuple[Finding, ...]  # worst first
    header_status: tuple[HeaderResult, ...] = ()  # of the new side, at depth compile
    not_compiled: tuple[str, ...] = ()  # the headers that were left out of it, since no change can reach them
    notes: tuple[str, ...] = ()
    release: Release = Release.PATCH
    release_reason: str = ""  # how the release type is known, as "given with --release"
    risk: Risk | None = None
    changelog: str = ""  # a draft of the release's section, in Markdown
    consumers: tuple[ConsumerResult, ...] = ()
    migrations: tuple[Migration, ...] = ()
    # For the service, which stores them apart: in the JSON they would outweigh the findings.
    kernels: Kernels | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "verdict": self.verdict.value,
            "reason": self.reason,
            "depth": self.depth.value,
            "old": vars(self.old).copy() if self.old else None,
            "new": vars(self.new).copy(),
            "release": self.release.value,
            "release_reason": self.release_reason,
            "risk": vars(self.risk).copy() if self.risk else None,
            "changelog": self.changelog,
            "notes": list(self.notes),
            "checks": [check.to_json() for check in self.checks],
            "findings": [finding.to_json() for finding in self.findings],
            "header_status": [result.to_json() for result in self.header_status],
            "not_compiled": list(self.not_compiled),
            "consumers": msgspec.to_builtins(list(self.consumers)),
            "migrations": msgspec.to_builtins(list(self.migrations)),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Report":
        return cls(
            verdict=Verdict(data["verdict"]),
            reason=data["reason"],
            depth=Depth(data["depth"]),
            old=Side(**data["old"]) if data["old"] else None,
            new=Side(**data["new"]),
            release=Release(data["release"]),
            release_reason=data["release_reason"],
            risk=Risk(**data["risk"]) if data["risk"] else None,
            changelog=data["changelog"],
            notes=tuple(data["notes"]),
            checks=tuple(map(CheckResult.from_json, data["checks"])),
            findings=tuple(map(Finding.from_json, data["findings"])),
            header_status=tuple(map(HeaderResult.from_json, data["header_status"])),
            not_compiled=tuple(data.get("not_compiled", ())),
            consumers=msgspec.convert(data.get("consumers", ()), tuple[ConsumerResult, ...]),
            migrations=msgspec.convert(data.get("migrations", ()), tuple[Migration, ...]),
        )
