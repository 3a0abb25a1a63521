"""Declarations that were removed, moved away or changed so that callers or subclasses break."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.spelling import readable_name, signature
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.compare.interface import Difference

_MANY = 3  # so many findings about one namespace, class or enum are told under one cause


def run(comparison: Comparison) -> Iterator[Finding]:
    findings: dict[str, Finding] = {}
    classes: dict[str, Finding] = {}
    moves: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    families: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for header, difference in comparison.differences:
        old, new = difference.old, difference.new
        cause = finding_id("header-removed", header) if header in comparison.removed_headers else None
        stand_in = new.declaration if new and difference.removed else None
        if cause and stand_in and stand_in.name == old.name:
            continue  # it is alive in another header, which the finding for the header tells
        finding = _finding(comparison, header, difference)
        family = _family(old, comparison.old_index.names(header))
        owner = classes.get(old.scope) or classes.get(family or "")
        if not cause and owner and owner.severity.rank <= finding.severity.rank:
            cause = owner.id
        finding = replace(finding, caused_by=cause)
        if old.kind in (Kind.CLASS, Kind.ENUM):
            classes[old.name] = finding
        if finding.id in findings and finding.severity.rank >= findings[finding.id].severity.rank:
            continue
        findings[finding.id] = finding
        comparison.declarations[finding.id] = header, difference
        if not cause and family:
            families[family][finding.id] = None
        elif not cause and stand_in and stand_in.word == old.word and stand_in.scope != old.scope:
            moves[old.scope, stand_in.scope][finding.id] = None
    causes = [
        *((partial(_namespace_changed, *scopes), ids) for scopes, ids in moves.items()),
        *((partial(_members_changed, family), ids) for family, ids in families.items()),
    ]
    for describe, ids in causes:
        if len(ids) >= _MANY:
            root = describe([findings[one] for one in ids])
            findings |= {one: replace(findings[one], caused_by=root.id) for one in ids}
            yield root
    yield from findings.values()
    yield from _unreadable(comparison)


def _family(old: Declaration, declared: Mapping[str, Sequence[Declaration]]) -> str | None:
    """The outermost class or the enum that it belongs to, or the template that it specialises."""
    if old.kind is Kind.ENUMERATOR and old.shape and not old.is_member:
        return old.scope if old.scope.rpartition("::")[2] == old.shape else old._replace(word=old.shape).name
    if not old.is_member and old.arguments is None:
        return None
    while old.is_member and old.scope in declared:
        old = declared[old.scope][-1]
    return old._replace(arguments=None).name


def _what(old: Declaration) -> str:
    from hipship.cxx.compare.lookup import is_constructor

    if old.arguments is not None:
        return "specialisation"
    if is_constructor(old):
        return "constructor"
    is_member = old.is_member and old.kind in (Kind.FUNCTION, Kind.VARIABLE, Kind.ALIAS)
    return f"member {old.kind}" if is_member else old.kind.value


def _finding(comparison: Comparison, header: str, difference: "Difference") -> Finding:
    old, new = difference.old, difference.new
    declared = comparison.old_index.names(header)
    subject, what = readable_name(old, declared), _what(old)
    details: dict[str, object] = {"header": header, "line": old.line, "what": what, "old": signature(old)}
    kind, overload = "declaration-removed", ""
    if new is None:
        message, remedy = f"The {what} was removed.", "Restore it, or deprecate it first."
    elif not difference.removed:
        kind, overload = "declaration-changed", " ".join(one.type for one in old.parameters or ())
        joint = " changed:" if difference.text.startswith(("template ", "parameter ", "the ")) else ""
        message = f"The {what}{joint} {difference.text}."
        remedy = "Keep the old form beside the new one, or tell users how to move."
        details["new"] = signature(new.declaration)
        if "pure" in old.flags and old._replace(scope=new.declaration.scope) == new.declaration:
            details |= {"header": new.header, "old": None}
            remedy = "Give it a default body, or tell users to define it."
    elif new.declaration.name == old.name:
        message = f"The {what} moved to {new.header}, which {header} does not include."
        remedy = "Include its new header from the old one."
        details["moved_to"] = new.header
    else:
        now = new.declaration.word if new.declaration.scope == old.scope else new.declaration.name
        message = f"The {what} was removed; it seems to be {now} now."
        remedy = "Keep the old name as a deprecated alias, if the two mean the same."
        details |= {"renamed_to": new.declaration.name, "new": signature(new.declaration)}
    sure = difference.fit is Fit.BROKEN and _was_read(comparison, header, difference)
    severity = Severity.BREAK if sure and not comparison.is_internal(header, old.name) else Severity.WARNING
    return Finding(
        kind, severity, subject, message, remedy, details=details, id=finding_id(kind, subject, overload)
    )


def _was_read(comparison: Comparison, header: str, difference: "Difference") -> bool:
    """After a problem, what follows in the header may have been given the wrong scope, or the wrong form."""
    sites = [(comparison.old_index, header, difference.old)]
    if difference.new:
        sites.append((comparison.new_index, *difference.new))
    if not any(index.parsed[name].problems for index, name, _ in sites):
        return True
    # A word that the new release nowhere mentions is gone, however the headers were read.
    word = difference.old.word
    gone = difference.removed and not comparison.new_index.mentioning(word)
    return gone and word in comparison.old_index.outlines[header].words


def _worst(findings: list[Finding]) -> Severity:
    return min((finding.severity for finding in findings), key=lambda severity: severity.rank)


def _namespace_changed(before: str, after: str, moved: list[Finding]) -> Finding:
    was, now = (scope or "the global namespace" for scope in (before, after))
    return Finding(
        "namespace-changed",
        _worst(moved),
        before or "::",
        f"{count(len(moved), 'declaration')} moved from {was} to {now}.",
        remedy="Make the new namespace inline, or add using-declarations to the old one.",
        id=finding_id("namespace-changed", before, after),
    )


def _members_changed(family: str, changed: list[Finding]) -> Finding:
    kinds = {finding.details["what"] for finding in changed}
    noun = min(kinds) if kinds in ({"enumerator"}, {"specialisation"}) else "member"
    fates = sorted({finding.kind.removeprefix("declaration-") for finding in changed}, reverse=True)
    names = list(dict.fromkeys(finding.subject.rpartition("::")[2] for finding in changed))
    listed = ", ".join(names[:_MANY]) + (f" and {len(names) - _MANY:,} more" if names[_MANY:] else "")
    return Finding(
        "members-changed",
        _worst(changed),
        family,
        f"{len(changed):,} of its {noun}s were {' or '.join(fates)}"
        + ("." if "specialisation" in kinds else f": {listed}."),
        remedy="Restore them, or tell users how to move.",
        details={"header": changed[0].details["header"]},
    )


def _unreadable(comparison: Comparison) -> Iterator[Finding]:
    compared = {*comparison.compared_headers, *comparison.compared_headers.values()}
    for side, index in (("old", comparison.old_index), ("new", comparison.new_index)):
        for header, parsed in index.parsed.items():
            if parsed.problems and header in compared:
                message = (
                    f"Not read fully in the {side} release ({parsed.problems[0]}). "
                    "Changes in it may be missed, or shown as warnings."
                )
                details = {"problems": list(parsed.problems)}
                yield Finding("header-unreadable", Severity.INFO, header, message, details=details)


CHECK = Check("declarations", Depth.STATIC, "Declarations that were removed, moved or changed", run)
