"""Drafts the release's section of a ROCm-style changelog."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from hipship.changelog.short_names import plain_name
from hipship.findings import Finding, Heading, Kind, Kinds, Report, Severity, Side
from hipship.findings.causes import RepeatedEdit, causes
from hipship.findings.code_evidence import DeclarationChange, Site
from hipship.findings.deprecation_evidence import Deprecation, EarlierDeprecation
from hipship.findings.header_evidence import Fix, Successors
from hipship.findings.variant_evidence import OnlyIn
from hipship.packages.release_names import DOTTED, identify
from hipship.text import listed, printable

_MARKUP = re.compile(r"[\\`*\[\]<>&~|$@]|(?<!\w)_|_(?!\w)")
# A word of a finding's message that is a name, and not prose.
_CODE = re.compile(r"`([^`]+)`|((?:[\w~]+(?:::|/))+[\w.+-]*\w|\b[^\W_]+_\w*)")
_EXAMPLES = 3
_OPENING = re.compile(r"^(?:use|please|this|the|include|see|call|will|it)(?= )")
_CUT = "..."  # where a message leaves out part of a long type
_WAS_AND_IS = re.compile(r"was ([^`]+?) and is now ([^`]+?)(?=\.?$|; )")


def draft_changelog(report: Report, kinds: Kinds, with_fixes: bool = False, title: str = "") -> str:
    """Each deprecation and break, waived ones too, since users meet those all the same. Empty where there is none.

    `with_fixes` describes the release as it will be once its compatibility headers are in.
    """
    if report.old is None:
        return ""
    real = [
        finding
        for finding in report.findings
        if (finding.severity is Severity.BREAK or _is_public_deprecation(finding, kinds))
        and kinds[finding.kind].changelog
        and not (finding.excuse and finding.excuse.kind == "refuted")
    ]
    alike: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    consequences: defaultdict[str | None, list[Finding]] = defaultdict(list)
    for finding in real:
        alike[finding.kind, finding.subject].append(finding)
        consequences[finding.caused_by].append(finding)

    @cache  # the overloads of a name share one entry, which tells of them all
    def shared(kind: str, subject: str) -> tuple[Heading, str]:
        return _entry(kinds[kind], alike[kind, subject])

    def entry(finding: Finding) -> tuple[Heading, str]:
        kind = kinds[finding.kind]
        if kind.changelog is not Heading.REMOVED or kind.changelog_label:
            return shared(finding.kind, finding.subject)
        heading, text = _removal(kind, finding)
        earlier = finding.evidence(EarlierDeprecation)
        return heading, text + " It was already deprecated." * bool(earlier and earlier.was_deprecated)

    lines: dict[Heading, list[str]] = {heading: [] for heading in Heading}
    # Removed headers come first.
    for cause in sorted(
        causes(real, report.findings), key=lambda f: (not f.evidence(Successors), f.kind, f.subject)
    ):
        heading, text = entry(cause)
        if with_fixes and cause.evidence(Fix):
            heading, text = Heading.CHANGED, _forwarded(cause)
        text += _where(cause)
        if edit := cause.evidence(RepeatedEdit):
            text = _repeated(cause, edit, consequences[cause.id])
        # A class that is still there says nothing of which members changed, and its message names only a few.
        elif kinds[cause.kind].is_summary and not kinds[cause.kind].renames and consequences[cause.id]:
            told = dict.fromkeys((entry(each)[1], _where(each)) for each in consequences[cause.id])
            members = (f"  * {what}{where}" for what, where in told)
            text = "\n".join((f"Changed {_name(cause.subject)}:", *dict.fromkeys(members)))
        lines[heading].append(f"* {text}")
    parts = [
        f"### {heading}\n\n" + "\n".join(dict.fromkeys(entries))
        for heading, entries in lines.items()
        if entries
    ]
    return "\n\n".join([f"## {title or _title(report.old, report.new)}", *parts]) + "\n" if parts else ""


def _is_public_deprecation(finding: Finding, kinds: Kinds) -> bool:
    return finding.severity is Severity.WARNING and kinds[finding.kind].changelog is Heading.DEPRECATED


def _title(old: Side, new: Side) -> str:
    name = min((package["name"] for package in new.packages), key=len, default="")
    name = re.sub(r"-(?:devel|dev)\b.*", "", DOTTED.split(name)[0])
    name = (
        re.sub(r"[^A-Za-z0-9+]+", " ", re.sub(r"[-_ ](?:rocm[-_]?|v)$", "", name)).strip().replace(" ", "-")
    )
    release = identify(new)
    if not release or release == identify(old):
        return f"(Unreleased) {name}".strip()
    return f"{name} {release}".strip() if release.own or not name else f"{name} for {release}"


def _entry(kind: Kind, alike: Sequence[Finding]) -> tuple[Heading, str]:
    name, heading = _name(alike[0].subject), kind.changelog or Heading.KNOWN_ISSUES
    how = " ".join(dict.fromkeys(map(_what_changed, alike)))
    if kind.changelog_label:
        return heading, f"{kind.changelog_label} {name}: {how}"
    if heading is Heading.DEPRECATED:
        return heading, _deprecation(name, [each.expect(Deprecation) for each in alike])
    if heading is Heading.CHANGED:
        how = re.sub(r"^The [a-z ]+ changed: ", "", how)
        return heading, f"Changed {name}: {re.sub('^The ', 'the ', how)}"
    return heading, f"{name}: {how}"


def _what_changed(finding: Finding) -> str:
    change = finding.evidence(DeclarationChange)
    if _CUT in finding.message and change and change.old and change.new:
        return f"{_code(change.old)} is now {_code(change.new)}."
    return _prose(finding.message)


def _where(finding: Finding) -> str:
    place = finding.evidence(OnlyIn)
    return f" This applies only to {_prose(listed(place.only_in))}." if place else ""


def _removal(kind: Kind, finding: Finding) -> tuple[Heading, str]:
    what = _name(finding.subject)
    if site := finding.evidence(Site):
        what += f" from {_code(site.header)}"
    for evidence in kind.evidence_of(finding):
        if isinstance(evidence, Successors):
            return Heading.REMOVED, " ".join((f"Removed {what}.", *_replacements(evidence)))
        if isinstance(evidence, DeclarationChange) and evidence.renamed_to:
            return Heading.REMOVED, f"Removed {what}. Its nearest successor is {_name(evidence.renamed_to)}."
        if destination := evidence.destination():
            return Heading.CHANGED, f"Moved {what} to {_code(destination)}."
    return Heading.REMOVED, f"Removed {what}."


def _repeated(cause: Finding, edit: RepeatedEdit, places: Sequence[Finding]) -> str:
    """Where all its places have one name, a few stand for the rest."""
    names = list(dict.fromkeys(_name(place.subject) for place in places))
    if len({place.subject.rpartition("::")[2] for place in places}) == 1 and len(names) > _EXAMPLES + 1:
        names[_EXAMPLES:] = [f"{len(names) - _EXAMPLES:,} more"]
    lead = (
        f"{_code(edit.edit_names[-1])}: " if cause.subject.startswith("*::") or "`" not in names[-1] else ""
    )
    return f"{lead}{_prose(cause.message)} This breaks {listed(names)}.{_where(cause)}"


def _deprecation(name: str, marks: Sequence[Deprecation]) -> str:
    overloads = [_code(mark.overload) for mark in marks if mark.overload]
    sentences = [f"Deprecated {name}{f' as {listed(overloads)}' if overloads else ''}."]
    for notice in dict.fromkeys(mark.notice.strip(" .:!") for mark in marks):
        # A notice may as well begin with a name, which must keep its spelling.
        sentence = _OPENING.sub(lambda word: word[0].title(), notice)
        sentences += [f"{_prose(sentence)}."] if notice else []
    if target := marks[0].forwards_to:
        sentences.append(f"It now forwards to {_code(target)}.")
    return " ".join(sentences)


def _forwarded(finding: Finding) -> str:
    best = finding.expect(Successors).replacements[0]
    renames = ", ".join(f"{_name(old)} is now {_name(new)}" for old, new in (best.renames or {}).items())
    return (
        f"Deprecated {_code(finding.subject)}. Use {_code(best.header)} instead"
        f"{f', where {renames}' if renames else ''}. A compatibility header stays at the old path."
    )


def _replacements(successors: Successors) -> Iterator[str]:
    if not successors.replacements:
        if successors.fate == "gone":
            yield "It has no replacement."
        return
    best = successors.replacements[0]
    if successors.fate == "split":
        yield f"Use {' and '.join(_code(each.header) for each in successors.replacements)} instead."
    elif best.drop_in:
        yield f"Use {_code(best.header)} instead, which has the same interface."
    else:
        difference = best.differences[0] if best.differences else ""
        if _CUT in difference:
            name, colon, _ = difference.partition(": ")
            difference = f"`{name}` differs" if colon and _CUT not in name else ""
        how = f": {_prose(difference).rstrip('.')}" if difference else ""
        yield f"Use {_code(best.header)} instead, which is not a drop-in replacement{how}."


def _name(qualified: str) -> str:
    """Without the arguments of a partial specialisation, whose numbered parameters mean nothing to a user."""
    return _code(plain_name(qualified) if "$" in qualified else qualified)


def _code(text: str) -> str:
    text = printable(text).replace("\n", " ")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _prose(text: str) -> str:
    """A message as Markdown, with its names as code and nothing else as markup."""
    text = " ".join(printable(text).split())
    pieces = _CODE.split(_WAS_AND_IS.sub(r"was `\1` and is now `\2`", text))
    return "".join(
        _code(piece) if index % 3 else _MARKUP.sub(r"\\\g<0>", piece)
        for index, piece in enumerate(pieces)
        if piece
    )
