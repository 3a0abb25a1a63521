"""What a run of the compiler, the linker or CMake came to: its word on the code, or no answer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hipship.findings import CompileStatus
from hipship.findings.report import NO_ANSWER
from hipship.toolchain.diagnostics import blamed_parts

_MAX_ERROR = 500
_ERROR = re.compile(r"error:(?: |$)|undefined reference|^CMake Error|^FAILED: ")
_OUT_OF_MEMORY = re.compile(
    r"(?:LLVM ERROR|cc1\w*): out of memory|\S+(?: memory exhausted|: .*: memory exhausted)|virtual memory exhausted"
    r"|(?:\S+ )?terminat\w+ .*(?:instance of '|exception of type )std::bad_alloc"
)
_CRASHED = re.compile(
    r"PLEASE submit a bug report|Stack dump:|\S+ internal compiler error: (?!Killed|Terminated)"
)
# A driver says these, with the status of an ordinary error, when a program that it started is killed or missing.
_GAVE_UP = re.compile(
    r"[\w+.-]+: (?:fatal )?error: (?:.* terminated (?:program|with signal)|cannot execute|unable to execute"
    r"|.*failed due to signal|.*failed with exit code (?:1[2-9]\d|254))"
    r"|.*(?:error writing|error closing|IO failure|final link failed).*No space left on device"
    r"|FAILED: \[code=(?!1\])|ninja: build stopped: interrupted"
)


@dataclass(frozen=True)
class Outcome:
    status: CompileStatus
    error: str | None = None
    settled: bool = True  # False for no answer, which says nothing of the code and is never cached
    parts: tuple[int, ...] = ()  # those that it blames, of a source with marked parts
    # No answer, and not for a limit or a crash, which the same source would meet again.
    was_killed: bool = False

    @property
    def passed(self) -> bool:
        return self.status is CompileStatus.PASS


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    """The first failure, else one with no answer."""
    return min(outcomes, key=lambda outcome: (outcome.passed, not outcome.settled))


def timed_out(seconds: int) -> Outcome:
    return Outcome(CompileStatus.TIMEOUT, f"{NO_ANSWER}timed out after {seconds} s", settled=False)


def read_outcome(exit_status: int, log: Path) -> Outcome:
    if exit_status == 0:
        return Outcome(CompileStatus.PASS)
    if any(map(_OUT_OF_MEMORY.match, _lines(log))):
        return Outcome(
            CompileStatus.FAIL, f"{NO_ANSWER}ran out of the memory that it is allowed", settled=False
        )
    error = next(filter(_ERROR.search, _lines(log)), None)
    gave_up = next(filter(_GAVE_UP.match, _lines(log)), None)
    has_crashed = any(map(_CRASHED.match, _lines(log)))
    if exit_status == 1 and error and not (gave_up or has_crashed):
        return Outcome(
            CompileStatus.FAIL, error.replace("fatal error:", "error:"), parts=blamed_parts(_lines(log))
        )
    said = gave_up or error or next(filter(None, _lines(log)), "no message")
    return Outcome(
        CompileStatus.FAIL,
        f"{NO_ANSWER}ended with status {exit_status}: {said}",
        settled=False,
        was_killed=not has_crashed,
    )


def _lines(log: Path) -> Iterator[str]:
    """All of them, since a compiler may die after thousands of errors."""
    with log.open(errors="replace") as stream:
        yield from (line[:_MAX_ERROR].strip() for line in stream)
