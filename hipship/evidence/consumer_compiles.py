"""Has the compiler say which of a consumer's files the new release breaks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.checks.check import NotApplicable, Output
from hipship.checks.headers.c_language import HEADER_NOT_C
from hipship.checks.headers.compiles import HEADER_BROKEN
from hipship.checks.headers.consumer_macros import CONFIGURATION_REFUSED
from hipship.checks.headers.declarations import (
    DECLARATION_CHANGED,
    DECLARATION_REMOVED,
    NAMESPACE_CHANGED,
    origin_of,
)
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED
from hipship.checks.headers.includes import INCLUDE_UNRESOLVED
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.headers.template_arguments import TEMPLATE_ASKS_MORE
from hipship.checks.side import AuditSide
from hipship.consumers.used_kinds import USED_KINDS
from hipship.evidence.stage import Findings, Stage
from hipship.evidence.uses import tally
from hipship.findings import Finding, Kind, Severity
from hipship.findings.code_evidence import CompileError, Proof, Site, Use, Uses, Witness
from hipship.findings.consumers import ConsumerFile, ConsumerResult, FileState
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.consumers.blame import Blame
    from hipship.consumers.model import Consumer
    from hipship.consumers.verdicts import Reach

CONSUMER_BROKEN = Kind(
    id="consumer-broken",
    title="Other errors in consumers",
    noun="other error in a consumer",
    plural="other errors in consumers",
    remedy="No other check explains it. Compare what the consumer's line uses in the two releases.",
    changelog=None,
    evidence=(CompileError,),
)

# A file that compiles is not touched by these.
_COMPILE_ERRORS = (
    HEADER_REMOVED,
    HEADER_BROKEN,
    HEADER_NOT_C,
    CONFIGURATION_REFUSED,
    INCLUDE_DROPPED,
    DECLARATION_REMOVED,
    DECLARATION_CHANGED,
)
_INCIDENTAL = re.compile(r"; did you mean.*| at [^()]+:\d+:\d+(?=\))")
_MAX_SUBJECT = 160


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if not new.options.consumers:
        raise NotApplicable("no consumer's source was given (--consumer)")
    from hipship.consumers.blame import Blamer
    from hipship.consumers.compiling import staged_on
    from hipship.consumers.opening import open_consumers
    from hipship.consumers.verdicts import compile_consumer

    given = open_consumers(old, new)
    changed = dict(findings)
    for consumer in (each for each in given if each.units):
        prefix = f"{consumer.name}/" if len(given) > 1 else ""
        verdicts = compile_consumer(old, new, consumer)
        working = {prefix + path for path in verdicts.working}
        changed = {id: _without_uses(old, new, finding, working) for id, finding in changed.items()}
        files, blamer = list(verdicts.others), Blamer(old, new, consumer, findings)
        for failure in verdicts.failures:
            reach, error = verdicts.reach[failure.unit.path], staged_on(new, consumer).named(failure.error)
            blame = blamer.blame(failure, reach)
            path, line = blame.place or (failure.unit.path, 0)
            use = Use(prefix + path, line, consumer.files[path].line(line)) if line else None
            cause = changed[blame.cause.id] if blame.cause else _unexplained(consumer, error, blame)
            cause = changed.get(cause.id, cause)
            is_own_choice = failure.is_from_warning or _reaches_inside(old, consumer, reach, error, blame)
            if not cause.fails_gate and not is_own_choice:
                cause = _confirmed(cause, use, error)
            changed[cause.id] = _with_uses(cause, [*_uses(cause), *filter(None, [use])])
            location = f"{path}:{line}" if line else None
            files.append(ConsumerFile(failure.unit.path, FileState.BROKEN, error, location, [cause.id]))
        total = len(consumer.units) + len(consumer.unread)
        yield ConsumerResult(consumer.name, "compiler", total, sorted(files, key=lambda file: file.path))
    yield from (finding for id, finding in changed.items() if finding != findings.get(id))
    yield tally(given, (use for finding in changed.values() for use in _uses(finding)))


def _unexplained(consumer: "Consumer", error: str, blame: "Blame") -> Finding:
    """One for each distinct error, whichever file or line has it. `_confirmed` makes it a break."""
    from hipship.consumers.blame import names_in
    from hipship.toolchain.diagnostics import placed

    file, _, message = placed(error)
    what = _INCIDENTAL.sub("", message)
    if file in consumer.library.spellings and file not in consumer.files:
        what = f"{file}: {what}"
    elif blame.names and not names_in(message):  # as "too few arguments to function call"
        what = f"{blame.names[0]}: {what}"
    return CONSUMER_BROKEN.finding(
        Severity.WARNING,
        what if len(what) <= _MAX_SUBJECT else f"{what[:_MAX_SUBJECT]}...",
        "A consumer's file compiled with the old release, and fails with this error.",
        CompileError(error),
        id=CONSUMER_BROKEN.id_of(what),
    )


def _reaches_inside(old: AuditSide, consumer: "Consumer", reach: "Reach", error: str, blame: "Blame") -> bool:
    """Whether it asked by name for what the library marks as internal."""
    from hipship.consumers.blame import declared_names
    from hipship.toolchain.diagnostics import placed

    names, header = blame.names[:1], placed(error)[0]
    if cause := blame.cause:
        site = cause.evidence(Site)
        names, header = list(declared_names(cause)), site.header if site else cause.subject
    included = {include.name for includes in reach.own.values() for include, _ in includes}
    if header in included and old.find_header(header) and old.is_internal(header):
        return True
    scopes = {
        scope for name in names for scope in name.split("::")[:-1] if old.is_internal("", f"{scope}::x")
    }
    return any(
        re.search(rf"\b{re.escape(scope)}\b", consumer.files[path].code)
        for scope in scopes
        for path in reach.own
    )


def _confirmed(finding: Finding, use: Use | None, error: str) -> Finding:
    """A warning, or a break that hipship's own examples refuted, is a break if real code fails."""
    finding = replace(finding, severity=Severity.BREAK, excuse=None)
    if CONSUMER_BROKEN.matches(finding):
        return finding
    code = f"// {use.file}:{use.line}\n{use.text}" if use else "// A consumer's file"
    return finding.adding(Proof("confirmed", Witness(code, error)))


def _without_uses(old: AuditSide, new: AuditSide, finding: Finding, working: set[str]) -> Finding:
    """Without the uses that the text suggested, in files that compile."""
    from hipship.consumers.verdicts import is_condition
    from hipship.evidence.witness_verdicts import changes_meaning

    uses = _uses(finding)
    if not any(use.file in working for use in uses) or not any(
        kind.matches(finding) for kind in _COMPILE_ERRORS
    ):
        return finding
    origin = origin_of(old, new, finding)
    if origin and changes_meaning(origin.difference):
        return finding
    return _with_uses(finding, [use for use in uses if use.file not in working or is_condition(use.text)])


def _uses(finding: Finding) -> list[Use]:
    found = finding.evidence(Uses)
    return found.uses if found else []


def _with_uses(finding: Finding, uses: Sequence[Use]) -> Finding:
    if uses:
        return finding.adding(Uses(list(dict.fromkeys(uses))))
    keys = Uses.__struct_encode_fields__
    return replace(finding, details={key: value for key, value in finding.details.items() if key not in keys})


STAGE = Stage(
    "consumers-compile",
    Depth.COMPILE,
    run,
    kinds=(CONSUMER_BROKEN,),
    needs=(*USED_KINDS, INCLUDE_UNRESOLVED, NAMESPACE_CHANGED, TEMPLATE_ASKS_MORE),
)
