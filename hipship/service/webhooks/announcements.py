"""The messages about builds. Each is queued in the transaction of its cause, so neither exists without the other."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from sqlmodel import Session, col, select

from hipship.findings import Verdict
from hipship.gate.verdict import failing_causes
from hipship.service.audits.reports import find_report
from hipship.service.standing import Standings, State
from hipship.service.webhooks.bodies import Message, one_line
from hipship.service.webhooks.deliveries import list_subscribers, queue_delivery
from hipship.store.tables import Audit, Build, Origin, Status
from hipship.store.webhook_tables import WebhookEvent
from hipship.text import count

_BREAKS_NAMED = 10
_OUTCOMES = {Status.SUCCEEDED: "succeeded", Status.FAILED: "failed", Status.CANCELLED: "was cancelled"}


def announce_build_end(session: Session, build: Build) -> None:
    _announce(session, build, WebhookEvent.BUILD_FINISHED, partial(_build_finished, build))


def announce_release(session: Session, build: Build) -> None:
    _announce(session, build, WebhookEvent.BUILD_RELEASED, partial(_build_released, build))


@contextmanager
def announcing_verdicts(session: Session, audits: Iterable[Audit]) -> Iterator[None]:
    """Around what may change these audits' verdicts, and all that follows from them for their builds' standing."""
    earlier = [(audit, audit.verdict) for audit in audits if _decides(session, audit)]
    yield
    for audit, stored in earlier:
        if audit.verdict == stored:
            continue
        build = session.get_one(Build, audit.new_id)
        previous = stored or _verdict_of_replaced_gate(session, audit)
        if audit.verdict != previous:
            message = partial(_verdict_changed, session, build, audit, previous)
            _announce(session, build, WebhookEvent.VERDICT_CHANGED, message)
        # A waiver that ends brings back a break that is known, so only an audit that has just run finds one.
        if build.origin is Origin.WATCHED and stored is None and previous != Verdict.FAIL:
            _announce(session, build, WebhookEvent.WATCH_BREAK_FOUND, partial(_break_found, session, build))


def _decides(session: Session, audit: Audit) -> bool:
    """An audit beside a gate runs before it, and the gate's message tells of its first verdict."""
    if audit.gate_id is None:
        return audit.gates
    return audit.verdict is not None and session.get_one(Audit, audit.gate_id).gates


def _verdict_of_replaced_gate(session: Session, gate: Audit) -> str | None:
    query = select(Audit.verdict).where(Audit.new_id == gate.new_id, Audit.replaced)
    return session.exec(query.where(col(Audit.verdict).is_not(None)).order_by(col(Audit.id).desc())).first()


def _announce(
    session: Session, build: Build, event: WebhookEvent, write: Callable[[], Message | None]
) -> None:
    """The message is written only if somebody takes it, since that may mean reading a report."""
    if not (subscribers := list_subscribers(session, build.project_id, event)):
        return
    session.flush()
    session.refresh(build)  # Its gate and its packages may be of this transaction.
    if message := write():
        for webhook in subscribers:
            queue_delivery(session, webhook, message)


def _about(
    build: Build, event: WebhookEvent, news: str, details: Iterable[str], page: str, **data: object
) -> Message:
    return Message(
        event,
        f"{build.project.name} {build.label}: {news}",
        (f"Build {build.id}, in the line {build.line}.", *details),
        page,
        {"project": build.project.name, "build": build.id, "label": build.label, "line": build.line, **data},
    )


def _build_finished(build: Build) -> Message:
    error = build.error and one_line(build.error)
    return _about(
        build,
        WebhookEvent.BUILD_FINISHED,
        f"the build {_OUTCOMES[build.status]}"
        if build.origin is Origin.BUILT
        else "its packages have arrived",
        [error] if error else [],
        f"/builds/{build.id}",
        status=build.status,
        origin=build.origin,
        error=error,
    )


def _build_released(build: Build) -> Message:
    news = f"released by {build.released_by}"
    page = f"/builds/{build.id}"
    return _about(build, WebhookEvent.BUILD_RELEASED, news, [], page, released_by=build.released_by)


def _verdict_changed(session: Session, build: Build, audit: Audit, previous: str | None) -> Message:
    """With the build's standing, because a pass alone does not mean that it can ship."""
    standing = Standings(session).of(build)
    change = f"changed from {previous} to {audit.verdict}" if previous else f"is {audit.verdict}"
    lines, data = _describe_audit(session, audit)
    return _about(
        build,
        WebhookEvent.VERDICT_CHANGED,
        f"the verdict{_against(session, audit)} {change}",
        [f"It cannot be released. {standing.why}" if standing.obstacle else "It can be released.", *lines],
        f"/audits/{audit.id}",
        verdict=audit.verdict,
        previous_verdict=previous,
        standing=standing.state,
        **data,
    )


def _break_found(session: Session, build: Build) -> Message | None:
    standing = Standings(session).of(build)
    # The gate may have passed, and the comparison with a release that users have may have failed.
    audit = standing.audit if standing.state is State.FAIL else build.gate
    if audit is None or audit.verdict != Verdict.FAIL:
        return None
    lines, data = _describe_audit(session, audit)
    news = f"a watch found {count(audit.breaks or 0, 'break')}{_against(session, audit)}"
    return _about(build, WebhookEvent.WATCH_BREAK_FOUND, news, lines, f"/audits/{audit.id}", **data)


def _against(session: Session, audit: Audit) -> str:
    return f" against {session.get_one(Build, audit.old_id).label}" if audit.old_id else ""


def _describe_audit(session: Session, audit: Audit) -> tuple[list[str], dict[str, object]]:
    """Its first breaks, as lines for people and as data."""
    report = find_report(session, audit) if audit.breaks else None
    breaks = failing_causes(report.findings) if report else []
    named = breaks[:_BREAKS_NAMED]
    lines = [f"• {finding.subject}: {finding.message}" for finding in named]
    if rest := len(breaks) - len(named):
        lines.append(f"… and {count(rest, 'more break')}.")
    first = [{"id": each.id, "kind": each.kind, "subject": one_line(each.subject)} for each in named]
    return lines, {"audit": audit.id, "baseline": audit.old_id, "breaks": len(breaks), "first_breaks": first}
