"""Waits for a build and its gate, and gives the outcome as a report."""

from dataclasses import replace
from typing import NamedTuple

from app.client.connection import Connection, Json, RefusedError
from hipship.errors import HipshipError
from hipship.findings import SCHEMA, CheckResult, CheckStatus, Finding, Report, Severity, Side, Verdict
from hipship.options import Depth

_UNFINISHED = ("queued", "running")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 3.0
_LONGEST_LINE = 1 << 16


class Outcome(NamedTuple):
    build: Json
    report: Report
    audit: int | None = None  # The one that the report is of.
    obstacle: str | None = None  # Why the build cannot be released, though its gate passed.


def wait_for_gate(connection: Connection, build_id: int, *, show_log: bool) -> Outcome:
    """The finished build, and the report that decides on it or says why it has none."""
    log = _Log(connection, build_id) if show_log else None
    said, pause = None, _FIRST_PAUSE
    while True:
        build = connection.get(f"/builds/{build_id}")
        if log:
            log.show_more(build)
        if build["status"] == "failed":
            return Outcome(build, _failure(build))
        if build["status"] == "cancelled":
            return Outcome(
                build, without_verdict(build["label"], "build", f"Build {build_id} was cancelled.")
            )
        if build["status"] in _UNFINISHED:
            state = _state(f"Build {build_id}", build)
        elif build["audit"] is None:
            return Outcome(build, without_verdict(build["label"], "audit", f"Build {build_id} has no audit."))
        else:
            audit = connection.get(f"/audits/{build['audit']}")
            # It may have been replaced as the gate since the build was read.
            if audit["status"] not in _UNFINISHED and audit["gates"]:
                return _outcome(connection, build, audit)
            state = _state(f"Audit {audit['id']}", audit)
        if state != said:
            connection.say(said := state)
        connection.pause(pause)
        pause = min(pause * 1.3, _LONGEST_PAUSE)


def _outcome(connection: Connection, build: Json, gate: Json) -> Outcome:
    """A passing gate is not enough where the build breaks another release that users have."""
    if gate["verdict"] != Verdict.PASS:
        return Outcome(build, _report(build, gate), gate["id"])
    state = connection.get(f"/builds/{build['id']}/release")
    standing, obstacle = state.get("standing"), state["obstacle"]  # An older service gives no standing.
    if standing == "outdated":
        return Outcome(build, without_verdict(build["label"], "audit", obstacle))
    audit = connection.get(f"/audits/{state['audit']}") if standing in ("fail", "incomplete") else gate
    report = _report(build, audit)
    if standing == "incomplete":  # Its breaks may be accepted under a pin, and its gaps are not.
        report = replace(report, verdict=Verdict.INCOMPLETE, reason=obstacle)
    return Outcome(build, report, audit["id"], obstacle)


def without_verdict(label: str, step: str, reason: str) -> Report:
    """For a submission that got no verdict. Not checked is never passed."""
    return _bare(Verdict.INCOMPLETE, label, reason, CheckResult(step, CheckStatus.ERROR, reason))


def _state(name: str, job: Json) -> str:
    if job["blocked"]:
        return f"{name} is blocked. {job['blocked']}"
    if job.get("waiting"):
        return f"{name} waits for the earlier builds of its line, or for an audit against what users have"
    return f"{name}: {job['progress']}" if job["progress"] else f"{name} is {job['status']}"


def _report(build: Json, audit: Json) -> Report:
    if audit["report"] is None:
        cause = audit["error"] or f"it was {audit['status']}"
        return without_verdict(build["label"], "audit", f"Audit {audit['id']} did not finish: {cause}")
    try:
        if audit["report"]["schema"] == SCHEMA:
            return Report.from_json(audit["report"])
    except (KeyError, TypeError, ValueError):
        pass
    raise HipshipError(
        f"The verdict is {audit['verdict']}, but this hipship cannot read the report. Use the service's version."
    )


def _failure(build: Json) -> Report:
    finding = Finding(
        "build-failed",
        Severity.BREAK,
        build["label"],
        build["error"] or "The build failed.",
        remedy=f"Read the log: hipship submit {build['project']} --build {build['id']} --log",
    )
    reason = f"Build {build['id']} failed, so nothing was audited."
    return _bare(Verdict.FAIL, build["label"], reason, CheckResult("build", CheckStatus.RAN), finding)


def _bare(verdict: Verdict, label: str, reason: str, check: CheckResult, *findings: Finding) -> Report:
    return Report(
        verdict=verdict,
        reason=reason,
        depth=Depth.FILES,
        old=None,
        new=Side(label, [], "", [], 0, 0),
        checks=(check,),
        findings=findings,
    )


class _Log:
    """Shows each line of a build's log once, however often the connection breaks."""

    def __init__(self, connection: Connection, build_id: int) -> None:
        self._connection, self._path = connection, f"/builds/{build_id}/log"
        self._started_at: str | None = None
        self._offset, self._partial, self._complete = 0, b"", False

    def show_more(self, build: Json) -> None:
        if self._complete or build["started_at"] is None:
            return
        if build["started_at"] != self._started_at:  # Another worker has taken over, with a new log.
            self._started_at, self._offset, self._partial = build["started_at"], 0, b""
        self._complete = build["status"] not in _UNFINISHED
        try:
            self._connection.retrying(self._read)
        except RefusedError as error:  # The verdict does not depend on the log.
            self._connection.say(f"There is no log to show. {error}")
            self._complete = True
        if self._complete and self._partial:
            self._show(self._partial)

    def _read(self) -> None:
        request = self._connection.prepare("GET", self._path, params={"offset": self._offset})
        with self._connection.stream(request) as response:
            for chunk in response.iter_bytes():
                self._offset += len(chunk)
                *lines, self._partial = (self._partial + chunk).split(b"\n")
                if len(self._partial) > _LONGEST_LINE:
                    lines, self._partial = [*lines, self._partial], b""
                for line in lines:
                    self._show(line)
                self._connection.check_time()

    def _show(self, line: bytes) -> None:
        # The bar tells the build's lines from ours.
        self._connection.show(f"| {line.decode(errors='backslashreplace').rstrip()}")
