"""A report as JUnit XML, in which a case fails or errs exactly when the verdict is not `pass`."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hipship.findings import (
    CheckResult,
    CheckStatus,
    CompileStatus,
    Report,
    Verdict,
)
from hipship.findings.consumers import FileState
from hipship.report.view.consumers import (
    ConsumerSection,
    consumer_sections,
    describe_migration,
    describe_state,
)
from hipship.report.view.sections import Group, Section, arrange
from hipship.report.view.wording import explain, one_line

_OUTCOMES = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report, everything: bool = False) -> str:
    root = Element("testsuites", name="hipship")
    for consumer in consumer_sections(report):
        _add_consumer(root, consumer, report.verdict)
    for section in arrange(report.findings, report.consumers):
        if everything or section.standing != "info":
            suite = SubElement(root, "testsuite", name=f"{section.title} ({section.standing})")
            for group in section.groups:
                _add_finding(suite, section, group, report.verdict)
    if passed := [result for result in report.header_status if result.status is CompileStatus.PASS]:
        suite = SubElement(root, "testsuite", name="Headers that compile")
        for result in passed:
            _add_case(suite, "header-compiles", f"{result.header} [{result.target} {result.std}]")
    checks = SubElement(root, "testsuite", name="Checks")
    properties = SubElement(checks, "properties")
    for name, value in (("verdict", report.verdict), ("reason", report.reason), ("depth", report.depth)):
        SubElement(properties, "property", name=name, value=one_line(value))
    for check in report.checks:
        _add_check(checks, check, report.verdict)
    # The gate alone decides, and it may have a reason that is no finding and no check.
    outcome = {Verdict.FAIL: "failure", Verdict.INCOMPLETE: "error"}.get(report.verdict)
    if outcome and root.find(f".//{outcome}") is None:
        SubElement(_add_case(checks, "gate", "verdict"), outcome, message=one_line(report.reason))
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for total, tag in _OUTCOMES.items():
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_case(suite: Element, kind: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=f"hipship.{kind}", name=one_line(name), time="0")


def _add_finding(suite: Element, section: Section, group: Group, verdict: Verdict) -> None:
    finding = group.entry.finding
    # CI servers merge cases of one name, and several findings may share a subject.
    case = _add_case(suite, finding.kind, f"{finding.subject} [{finding.id}]")
    text = "\n\nWith it: ".join(explain(each.finding) for each in group.members)
    if section.standing == "break" and verdict is not Verdict.PASS:
        SubElement(case, "failure", message=one_line(finding.message), type=finding.kind).text = text
        return
    if excuse := group.entry.excuse:
        SubElement(case, "skipped", message=one_line(f"{excuse.label}: {excuse.note}"))
    SubElement(case, "system-out").text = text


def _add_consumer(root: Element, section: ConsumerSection, verdict: Verdict) -> None:
    name = section.result.name
    suite = SubElement(root, "testsuite", name=one_line(f"Consumer {name} ({section.result.checked_by})"))
    lines = [section.summary]
    if migration := section.migration:
        lines.append(describe_migration(migration))
        for edit in migration.manual:
            lines.append(f"{edit.file}:{edit.line}: {edit.reason}")
            lines += [f"  {label}: {text}" for label, text in (("Was", edit.old), ("Now", edit.new)) if text]
    summary = _add_case(suite, "consumer", f"{name} [{section.result.checked_by}]")
    SubElement(summary, "system-out").text = "\n".join(map(one_line, lines))
    for file in section.files:
        case, causes = _add_case(suite, "consumer", f"{name}: {file.path}"), section.causes(file)
        message = one_line(f"{file.reason} ({describe_state(file.state)})")
        is_excused = bool(causes) and not any(cause.fails_gate for cause in causes)
        fails = file.state is FileState.BROKEN and verdict is Verdict.FAIL and not is_excused
        lines = [
            file.location or file.path,
            *file.symbols,
            *(f"Cause: {each.subject} [{each.id}]: {each.message}" for each in causes),
        ]
        outcome = SubElement(case, "failure" if fails else "skipped", message=message)
        outcome.text = "\n".join(map(one_line, lines))


def _add_check(suite: Element, check: CheckResult, verdict: Verdict) -> None:
    case = _add_case(suite, "checks", check.id)
    if check.status is not CheckStatus.RAN:
        outcome = "error" if check.is_gap and verdict is not Verdict.PASS else "skipped"
        SubElement(case, outcome, message=one_line(f"Not checked: {check.reason}"))
