"""Templates that are still there, and read a name from an argument that they did not read before."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from hipship.checks.changes import changed_headers
from hipship.checks.check import Check
from hipship.checks.headers.comparison_key import comparison_key
from hipship.checks.headers.repeated_edits import repeated_edits
from hipship.checks.side import AuditSide, per_audit
from hipship.cxx.parse.spelling import readable_name
from hipship.findings import Evidence, Fact, Finding, Heading, Kind, Severity, Subject
from hipship.findings.causes import RepeatedEdit
from hipship.findings.code_evidence import Site
from hipship.forks import forked
from hipship.options import Depth

_Rows = list[dict[str, Any]]


class NewReads(Evidence, frozen=True):
    """The names that a template now reads from its arguments, each after its template parameter."""

    reads: list[str]

    def explain(self) -> Iterator[Fact]:
        return (Fact("Now reads", name) for name in self.reads)


TEMPLATE_ASKS_MORE = Kind(
    id="template-asks-more",
    title="Templates that ask more of their arguments",
    noun="stricter template",
    remedy="Use a default where an argument lacks the name, or tell users what to add to their types.",
    changelog=Heading.CHANGED,
    subject=Subject.DECLARATION,
    evidence=(Site, NewReads),
)
TEMPLATES_ASK_MORE = Kind(
    id="templates-ask-more",
    title="Names that several templates now ask for",
    noun="new requirement",
    remedy=TEMPLATE_ASKS_MORE.remedy,
    changelog=Heading.CHANGED,
    evidence=(RepeatedEdit,),
    is_summary=True,
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    from hipship.cxx.compare.demands import some_of
    from hipship.cxx.compare.edits import Edit

    findings = {finding.id: finding for finding in map(Finding.from_json, begin(old, new)())}
    edits = {}
    for id, finding in findings.items():
        names = sorted({read.rpartition("::")[2] for read in finding.expect(NewReads).reads})
        text = f"An argument must now have {some_of(names)} in"
        edits[id] = [Edit(f"requirement {some_of(names)}", tuple(names), text, adds=True)]
    for cause, ids in list(repeated_edits(findings, edits, lambda edit: TEMPLATES_ASK_MORE)):
        yield cause
        findings |= {id: replace(findings[id], caused_by=cause.id) for id in ids}
    yield from findings.values()


@per_audit
def begin(old: AuditSide, new: AuditSide) -> Callable[[], _Rows]:
    """Starts a large comparison on another core. Gives what waits for the findings, as JSON."""
    cache, key = new.cache("templates"), comparison_key(old, new)
    if (stored := cache.get(key)) is not None:
        return lambda: stored

    def compare() -> _Rows:
        return [finding.to_json() for finding in _findings(old, new)]

    blobs = (new.headers[header].blob for header in changed_headers(old, new).values())
    fork = new.keep(forked(compare)) if new.index.analyser.processes_for(blobs) > 1 else lambda: None

    def finish() -> _Rows:
        if (rows := fork()) is None:
            rows = compare()
        cache.put({key: rows})
        return rows

    return finish


def _findings(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    from hipship.cxx.compare.demands import Demands

    demands = Demands(old.index, new.index)
    for header, now in changed_headers(old, new).items():
        for demand in demands.between(header, now, {}):
            if demand.reads:
                subject = readable_name(demand.old, old.index.names(header))
                evidence = Site(header, demand.old.line), NewReads(list(demand.reads))
                yield TEMPLATE_ASKS_MORE.finding(
                    Severity.WARNING, subject, f"The template {demand.text}.", *evidence
                )


CHECK = Check("template-arguments", Depth.STATIC, run, kinds=(TEMPLATES_ASK_MORE, TEMPLATE_ASKS_MORE))
