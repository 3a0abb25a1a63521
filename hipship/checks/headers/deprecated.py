"""What became deprecated: declarations, macros and whole headers. And headers that print a new warning."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.checks.changes import changed_headers, deprecations
from hipship.checks.check import Check
from hipship.checks.headers.affected import edited_headers
from hipship.checks.side import AuditSide, per_audit
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.declarations import Kind as DeclarationKind
from hipship.cxx.parse.spelling import readable_name, signature
from hipship.findings import Finding, Heading, Kind, Severity, Subject
from hipship.findings.code_evidence import Site
from hipship.findings.deprecation_evidence import Deprecation
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.parse.index import Site as Declared

_MARK = re.compile("deprecated", re.I)

DECLARATION_DEPRECATED = Kind(
    id="declaration-deprecated",
    title="Deprecated declarations",
    noun="deprecated declaration",
    remedy="Name it in the changelog, with what to use instead. Builds with -Werror stop at its uses.",
    changelog=Heading.DEPRECATED,
    subject=Subject.DECLARATION,
    evidence=(Site, Deprecation),
)
HEADER_DEPRECATED = Kind(
    id="header-deprecated",
    title="Deprecated headers",
    noun="deprecated header",
    remedy="Name it in the changelog, with what to include instead.",
    changelog=Heading.DEPRECATED,
    subject=Subject.HEADER,
    evidence=(Site, Deprecation),
)
HEADER_WARNS = Kind(
    id="header-warns",
    title="Headers that print a warning",
    noun="header that prints a warning",
    plural="headers that print a warning",
    remedy="Take the warning out, or make it a #pragma message, which -Werror lets through.",
    subject=Subject.HEADER,
    evidence=(Site,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    for header, now in changed_headers(old, new).items():
        yield from _of_header(old, new, header, now)
    yield from (finding for finding, _ in _declarations(old, new).values())


def deprecated_by(old: AuditSide, new: AuditSide, finding: Finding) -> "Declared":
    """The new release's declaration that a `declaration-deprecated` finding is about."""
    return _declarations(old, new)[finding.id][1]


def _severity(old: AuditSide, header: str, name: str = "") -> Severity:
    return Severity.INFO if old.is_internal(header, name) else Severity.WARNING


def _of_header(old: AuditSide, new: AuditSide, header: str, now: str) -> Iterator[Finding]:
    from hipship.cxx.compare.inclusion import always_including
    from hipship.cxx.parse.notices import Level

    before, after = deprecations(old), deprecations(new)
    if not (printed := [one for one in after.printed(now) if one.level is not Level.ERROR]):
        return
    warnings = [one for one in printed if one.level is Level.WARNING]
    had = before.printed(header)
    warns_anew = bool(warnings) and all(one.level is Level.MESSAGE for one in had)
    first = (warnings or printed)[0]
    # An internal header's warning reaches those who include a public one.
    includers = [one for one in always_including(new.index, [now]) - {now} if one in old.headers]
    includers = [] if after.can_be_silenced(now) else includers
    public = [one for one in includers if not (old.is_internal(one) or after.of_header(one) is not None)]
    severity = Severity.WARNING if public else _severity(old, header)
    effect = " Builds with -Werror stop at it." * warns_anew
    if public:
        effect += f" It is still included by {count(len(public), 'header')}, such as {min(public)}."
    site = Site(now, first.line or None)
    if (notice := after.of_header(now)) is not None and before.of_header(header) is None:
        targets = sorted(new.index.includes[now]) if after.is_stub(now) else []
        targets = [one for one in targets if new.index.outlines[one].includes or not after.is_stub(one)]
        target = targets[0] if len(targets) == 1 else None
        message = f"Deprecated by {first.written}{f', and forwards to {target}' if target else ''}.{effect}"
        yield HEADER_DEPRECATED.finding(severity, header, message, site, Deprecation(notice, target))
    elif warns_anew:
        yield HEADER_WARNS.finding(severity, header, f'Now prints the warning "{first.text}".{effect}', site)


@per_audit
def _declarations(old: AuditSide, new: AuditSide) -> dict[str, tuple[Finding, "Declared"]]:
    from hipship.cxx.compare.lookup import is_interface
    from hipship.cxx.parse.index import Site as Declared

    found: dict[str, tuple[Finding, Declared]] = {}
    after = deprecations(new)
    headers = after.marking(edited_headers(old, new))
    new.index.load(headers)
    for header in headers:
        declared = new.index.declarations(header)
        marked = [one for one in declared if "deprecated" in one.flags or one.kind is DeclarationKind.MACRO]
        for one in marked:
            is_offered = is_interface(one) or one.kind is DeclarationKind.NAMESPACE
            notice = after.of_declaration(header, one) if is_offered else None
            if notice is not None and _was_current(old, new, header, one):
                finding = _finding(old, new, header, one, notice)
                found.setdefault(finding.id, (finding, Declared(header, one)))
        for name, said in after.settings(header).items():
            if not any(name in deprecations(old).settings(one) for one in old.index.mentioning(name)):
                message = "The macro is now deprecated: code that defines it gets a notice."
                evidence = Site(header, said.line), Deprecation(said.text)
                finding = DECLARATION_DEPRECATED.finding(Severity.WARNING, name, message, *evidence)
                macro = Declaration(DeclarationKind.MACRO, "", name, said.line)
                found.setdefault(finding.id, (finding, Declared(header, macro)))
    return found


def _was_current(old: AuditSide, new: AuditSide, header: str, one: Declaration) -> bool:
    """Whether the old release offered it with no mark."""
    from hipship.cxx.compare.deprecation import same_overloads

    same = same_overloads(old.index, one)
    if one.kind is DeclarationKind.MACRO:
        # One that stood for nothing and now prints is how others are marked.
        same = [site for site in same if site.declaration.type or not _MARK.search(one.word)]
    elif not same and one.kind is DeclarationKind.FUNCTION:
        # Its parameters may be spelled anew. It is a new overload only if the old ones are all still there.
        gone = new.index.once(
            (_was_current, old.index, one.name),
            lambda: [
                site
                for site in old.index.lookup(one.name, one.word)
                if not same_overloads(new.index, site[1])
            ],
        )
        same = [site for site in gone if _accepts_as_many(one, site.declaration)]
    return bool(same) and all(deprecations(old).of_declaration(*site) is None for site in same)


def _accepts_as_many(new: Declaration, old: Declaration) -> bool:
    parameters = new.parameters or ()
    return sum(not one.is_optional for one in parameters) <= len(old.parameters or ()) <= len(parameters)


def _finding(old: AuditSide, new: AuditSide, header: str, one: Declaration, notice: str) -> Finding:
    names, marks = new.index.names(header), deprecations(new)
    subject = readable_name(one, names)
    others = (each for each in names[one.name] if each.kind is DeclarationKind.FUNCTION)
    is_partial = new.index.once(
        (_finding, header, one.name),
        lambda: any(marks.of_declaration(header, each) is None for each in others),
    )
    message = f"{'One overload of it' if is_partial else f'The {one.kind}'} is now deprecated."
    overload = " ".join(parameter.type for parameter in one.parameters or ()) if is_partial else ""
    return DECLARATION_DEPRECATED.finding(
        _severity(old, header, one.name),
        subject,
        message,
        Site(header, one.line),
        Deprecation(notice, overload=signature(one) if is_partial else None),
        id=DECLARATION_DEPRECATED.id_of(subject, overload),
    )


CHECK = Check(
    "deprecations", Depth.STATIC, run, kinds=(DECLARATION_DEPRECATED, HEADER_DEPRECATED, HEADER_WARNS)
)
