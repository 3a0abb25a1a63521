"""Declarations that were removed, moved away or changed so that callers or subclasses break."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hipship.checks.changes import compared_headers, removed_headers
from hipship.checks.check import Check
from hipship.checks.headers import template_arguments
from hipship.checks.headers.comparison_key import comparison_key
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.headers.repeated_edits import MANY, repeated_edits
from hipship.checks.side import AuditSide, per_audit
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.declarations import Kind as DeclarationKind
from hipship.cxx.parse.spelling import readable_name, signature
from hipship.findings import Finding, Heading, Kind, Severity, Subject, worst
from hipship.findings.causes import EditPlace, RepeatedEdit
from hipship.findings.code_evidence import DeclarationChange, Site
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.compare.exposure import Exposure
    from hipship.cxx.compare.interface import Difference

NAMESPACE_CHANGED = Kind(
    id="namespace-changed",
    title="Changed namespaces",
    noun="changed namespace",
    remedy="Make the new namespace inline, or add using-declarations to the old one.",
    changelog=Heading.CHANGED,
    renames=True,
    is_summary=True,
)
REMOVAL_REPEATED = Kind(
    id="removal-repeated",
    title="Repeated removals and renames",
    noun="repeated removal",
    remedy="Keep the old names, or tell users how to move. One changelog entry or waiver covers them all.",
    changelog=Heading.REMOVED,
    evidence=(RepeatedEdit,),
    is_summary=True,
)
CHANGE_REPEATED = Kind(
    id="change-repeated",
    title="Repeated changes",
    noun="repeated change",
    remedy="Keep the old forms, or tell users how to move. One changelog entry or waiver covers them all.",
    changelog=Heading.CHANGED,
    evidence=(RepeatedEdit,),
    is_summary=True,
)
DECLARATION_REMOVED = Kind(
    id="declaration-removed",
    title="Removed declarations",
    noun="removed declaration",
    remedy="Restore it, or deprecate it first.",
    changelog=Heading.REMOVED,
    subject=Subject.DECLARATION,
    evidence=(Site, DeclarationChange),
    optional_evidence=(EditPlace,),
)
DECLARATION_CHANGED = Kind(
    id="declaration-changed",
    title="Changed declarations",
    noun="changed declaration",
    remedy="Keep the old form beside the new one, or tell users how to move.",
    changelog=Heading.CHANGED,
    subject=Subject.DECLARATION,
    evidence=(Site, DeclarationChange),
    optional_evidence=(EditPlace,),
)
MEMBERS_CHANGED = Kind(
    id="members-changed",
    title="Changed classes",
    noun="changed class",
    remedy="Restore them, or tell users how to move.",
    changelog=Heading.CHANGED,
    evidence=(Site,),
    is_summary=True,
)
KINDS = (
    NAMESPACE_CHANGED,
    REMOVAL_REPEATED,
    CHANGE_REPEATED,
    DECLARATION_REMOVED,
    DECLARATION_CHANGED,
    MEMBERS_CHANGED,
)


class Origin(NamedTuple):
    """What a finding about one declaration was made from."""

    header: str  # the old one
    difference: "Difference"


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    template_arguments.begin(old, new)  # it takes as long as this check, and needs the same headers
    yield from _compare(old, new)[0]


def origin_of(old: AuditSide, new: AuditSide, finding: Finding) -> Origin | None:
    is_declaration = DECLARATION_REMOVED.matches(finding) or DECLARATION_CHANGED.matches(finding)
    return _compare(old, new)[1].get(finding.id) if is_declaration else None  # None if the compiler found it


@per_audit
def _exposure(old: AuditSide, new: AuditSide) -> "Exposure":
    from hipship.cxx.compare.exposure import Exposure

    return Exposure(old.index, old.is_internal)


def _cached_differences(old: AuditSide, new: AuditSide) -> list[Origin]:
    from hipship.cxx.compare.interface import Difference

    cache, key = new.cache("declarations"), comparison_key(old, new)
    if stored := cache.get(key):
        # A name that a macro writes is found only in headers that were read, so later steps need the same ones.
        for side, headers in zip((old, new), stored["read"], strict=True):
            side.index.load(headers)
        return [Origin(header, Difference.from_json(row)) for header, row in stored["differences"]]
    found = _differences(old, new)
    rows = [(header, difference.to_json()) for header, difference in found]
    cache.put({key: {"differences": rows, "read": [list(side.index.parsed) for side in (old, new)]}})
    return found


def _differences(old: AuditSide, new: AuditSide) -> list[Origin]:
    from hipship.cxx.compare import conditional
    from hipship.cxx.compare.types import Fit

    def compare(headers: Mapping[str, str | None]) -> list[Origin]:
        return [
            Origin(header, difference)
            for header, successor in headers.items()
            for difference in conditional.differences(
                old.index, new.index, header, successor, old.is_internal
            )
        ]

    compared = compared_headers(old, new)
    found = compare(compared)
    # A public class loses what its internal base lost, with no change to its own header.
    internal = [
        (header, one.old)
        for header, one in found
        if one.fit is Fit.BROKEN and old.is_internal(header, one.old.name)
    ]
    heirs = _exposure(old, new).headers_of_heirs(internal) - compared.keys()
    return found + compare({header: now for header in sorted(heirs) if (now := new.index.header(header))})


@per_audit
def _compare(old: AuditSide, new: AuditSide) -> tuple[list[Finding], dict[str, Origin]]:
    """The findings, those that sum up others first, and by id what the rest were made from."""
    findings: dict[str, Finding] = {}
    origins: dict[str, Origin] = {}
    classes: dict[str, Finding] = {}
    for origin in _cached_differences(old, new):
        header, difference = origin
        was, now = difference.old, difference.new
        cause = HEADER_REMOVED.id_of(header) if header in removed_headers(old, new) else None
        stand_in = now.declaration if now and difference.removed else None
        if cause and stand_in and stand_in.name == was.name:
            continue  # it is alive in another header, which the finding for the header tells
        finding = _finding(old, new, header, difference)
        family = _family(was, old, header)
        owner = classes.get(was.scope) or classes.get(family or "")
        if not cause and owner and owner.severity.rank <= finding.severity.rank:
            cause = owner.id
        finding = replace(finding, caused_by=cause)
        if was.kind in (DeclarationKind.CLASS, DeclarationKind.ENUM):
            classes[was.name] = finding
        if finding.id in findings and finding.severity.rank >= findings[finding.id].severity.rank:
            continue
        findings[finding.id], origins[finding.id] = finding, origin
    return _with_causes(old, findings, origins), origins


def _with_causes(
    old: AuditSide, found: Mapping[str, Finding], origins: Mapping[str, Origin]
) -> list[Finding]:
    """Gives a cause to the findings that share a namespace, an edit or a class, in that order."""
    from hipship.cxx.compare.edits import edits_of

    findings = dict(found)
    summaries = []

    def gather(summary: Finding, ids: Sequence[str]) -> None:
        summaries.append(summary)
        findings.update({id: replace(findings[id], caused_by=summary.id) for id in ids})

    moves: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    families: defaultdict[str, list[str]] = defaultdict(list)
    for id, (header, difference) in origins.items():
        was, now = difference.old, difference.new.declaration if difference.new else None
        if findings[id].caused_by:
            continue
        if family := _family(was, old, header):
            families[family].append(id)
        elif difference.removed and now and now.word == was.word and now.scope != was.scope:
            moves[was.scope, now.scope].append(id)
    for scopes, ids in moves.items():
        if len(ids) >= MANY:
            gather(_namespace_changed(*scopes, [findings[id] for id in ids]), ids)
    family_of = {id: family for family, ids in families.items() for id in ids}
    edits = {id: list(edits_of(*origin)) for id, origin in origins.items() if not findings[id].caused_by}
    for cause, ids in repeated_edits(
        found, edits, lambda one: REMOVAL_REPEATED if one.removes else CHANGE_REPEATED
    ):
        if len({family_of.get(id, id) for id in ids}) > 1:  # or their class says it
            gather(cause, ids)
            findings |= {id: findings[id].adding(EditPlace(None)) for id in ids}
    for family, ids in families.items():
        if len(ids) < MANY:
            continue
        own = [id for id in ids if not findings[id].caused_by]
        summary = _members_changed(family, origins, [findings[id] for id in own or ids])
        # With nothing left to say, it stays for the waivers and changelog entries that name the class.
        gather(summary if own else replace(summary, severity=Severity.INFO, remedy=""), own)
        findings |= {id: findings[id].adding(EditPlace(summary.id)) for id in {*ids} - {*own}}
    return [*summaries, *findings.values()]


def _family(was: Declaration, old: AuditSide, header: str) -> str | None:
    """The outermost class or the enum that it belongs to, or the template that it specialises."""
    if was.kind is DeclarationKind.ENUMERATOR and was.shape and not was.is_member:
        return was.scope if was.scope.rpartition("::")[2] == was.shape else was._replace(word=was.shape).name
    if not was.is_member and was.arguments is None:
        return None
    if was.is_member and (owners := old.index.names(header).get(was.scope)):
        was = owners[-1]
        if was.is_member:
            return old.index.once((_family, header, was.name), partial(_family, was, old, header))
    return was._replace(arguments=None).name


def noun_of(was: Declaration) -> str:
    from hipship.cxx.compare.lookup import is_constructor

    if was.arguments is not None:
        return "specialisation"
    if is_constructor(was):
        return "constructor"
    if was.kind is DeclarationKind.USING:
        return "using-declaration"
    members = (DeclarationKind.FUNCTION, DeclarationKind.VARIABLE, DeclarationKind.ALIAS)
    return f"member {was.kind}" if was.is_member and was.kind in members else was.kind.value


def _finding(old: AuditSide, new: AuditSide, header: str, difference: "Difference") -> Finding:
    from hipship.cxx.compare.compatibility import Aspect
    from hipship.cxx.compare.conditional import condition_hiding
    from hipship.cxx.compare.types import Fit

    was, now = difference.old, difference.new
    subject, what, before = readable_name(was, old.index.names(header)), noun_of(was), signature(was)
    kind, site, overload, remedy = DECLARATION_REMOVED, Site(header, was.line), "", None
    if now is None:
        message, change = f"The {what} was removed.", DeclarationChange(what, before)
        if test := condition_hiding(old.index, new.index, header, was):
            message = f"The {what} is now there only if {test}, which holds for no consumer."
    elif not difference.removed:
        kind, overload = DECLARATION_CHANGED, " ".join(one.type for one in was.parameters or ())
        is_about_a_part = difference.aspect in (Aspect.PARAMETER, Aspect.TEMPLATE_PARAMETER, Aspect.DEFAULT)
        message = f"The {what}{' changed:' if is_about_a_part else ''} {difference.text}."
        change = DeclarationChange(what, before, signature(now.declaration))
        if difference.aspect is Aspect.NEW_PURE:
            site, change = Site(now.header, was.line), DeclarationChange(what, None, change.new)
            remedy = "Give it a default body, or tell users to define it."
    elif now.declaration.name == was.name:
        message = f"The {what} moved to {now.header}, which {header} does not include."
        remedy = "Include its new header from the old one."
        change = DeclarationChange(what, before, new_header=now.header)
    else:
        name = now.declaration.word if now.declaration.scope == was.scope else now.declaration.name
        message = f"The {what} was removed; it seems to be {name} now."
        remedy = "Keep the old name as a deprecated alias, if the two mean the same."
        change = DeclarationChange(what, before, signature(now.declaration), renamed_to=now.declaration.name)
    sure = difference.fit is Fit.BROKEN and _was_read(old, new, header, difference)
    is_break = sure and _exposure(old, new).is_public(header, was)
    severity = Severity.BREAK if is_break else Severity.WARNING
    return kind.finding(
        severity, subject, message, site, change, remedy=remedy, id=kind.id_of(subject, overload)
    )


def _was_read(old: AuditSide, new: AuditSide, header: str, difference: "Difference") -> bool:
    """After a problem, what follows in the header may have been given the wrong scope, or the wrong form."""
    sites = [(old.index, header)]
    if difference.new:
        sites.append((new.index, difference.new.header))
    if not any(index.parsed[name].problems for index, name in sites):
        return True
    # A word that the new release nowhere mentions is gone, however the headers were read.
    word = difference.old.word
    gone = difference.removed and not new.index.mentioning(word)
    return gone and word in old.index.outlines[header].words


def _namespace_changed(before: str, after: str, moved: list[Finding]) -> Finding:
    was, now = (scope or "the global namespace" for scope in (before, after))
    message = f"{count(len(moved), 'declaration')} moved from {was} to {now}."
    return NAMESPACE_CHANGED.finding(
        worst(moved), before or "::", message, id=NAMESPACE_CHANGED.id_of(before, after)
    )


def _members_changed(family: str, origins: Mapping[str, Origin], changed: list[Finding]) -> Finding:
    differences = [origins[finding.id].difference for finding in changed]
    nouns = {noun_of(each.old) for each in differences}
    noun = min(nouns) if nouns in ({"enumerator"}, {"specialisation"}) else "member"
    fates = sorted({"removed" if each.removed else "changed" for each in differences}, reverse=True)
    names = list(dict.fromkeys(finding.subject.rpartition("::")[2] for finding in changed))
    listed = ", ".join(names[:MANY]) + (f" and {len(names) - MANY:,} more" if names[MANY:] else "")
    # The name of a specialisation says nothing without its arguments.
    ending = "." if any(each.old.arguments is not None for each in differences) else f": {listed}."
    verb = "were" if changed[1:] else "was"
    message = f"{len(changed):,} of its {noun}s {verb} {' or '.join(fates)}{ending}"
    return MEMBERS_CHANGED.finding(worst(changed), family, message, Site(changed[0].expect(Site).header))


CHECK = Check("declarations", Depth.STATIC, run, kinds=KINDS)
