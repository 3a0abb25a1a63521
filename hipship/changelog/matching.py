"""Which breaks a changelog documents."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from hipship.changelog.mentions import Role, mentions_in
from hipship.changelog.proposed import ProposedChangelog, proposed_mentions
from hipship.changelog.repeated_edits import RepeatedEdits
from hipship.changelog.sections import Entry, choose_sections, read_sections
from hipship.changelog.short_names import plain_name, short_names
from hipship.findings import Excuse, Finding, Kinds, Severity, Side
from hipship.findings.causes import RepeatedEdit, cause_ids
from hipship.options import Changelog
from hipship.packages.release_names import identify
from hipship.text import count, printable

_QUOTED = 1000  # characters of the entry that an excuse keeps


def find_documented(
    findings: Sequence[Finding],
    kinds: Kinds,
    changelog: Changelog,
    old: Side,
    new: Side,
    namesakes: Callable[[Finding], Iterable[str]],
) -> tuple[dict[str, Excuse], str]:
    """Excuses by finding id, and a note on the section. `namesakes` gives the rivals for a short name."""
    if isinstance(changelog, ProposedChangelog):
        counted, note = proposed_mentions(changelog)
    else:
        release = identify(new)
        sections, why = choose_sections(read_sections(changelog.text), identify(old), release)
        if not sections:
            wanted = f"{release} or an unreleased version" if release else "the new release"
            return {}, f"No section of {changelog.name} is for {wanted}, so it documents nothing."
        counted = mentions_in(sections)
        used = f'the section "{sections[0].title}"' if sections[0].title else "all"
        note = f"Used {used} of {changelog.name}, since {why}."
    causes = cause_ids(findings)
    open_findings = [
        finding
        for finding in findings
        if (finding.severity is Severity.BREAK or finding.id in causes) and kinds[finding.kind].changelog
    ]
    said: dict[str, tuple[Role, Entry]] = {}
    for mention, entry in counted:
        # A path in the source tree or the package ends in the include spelling.
        for written in (mention.name, re.sub(r"^(?:.*/)?include/", "", mention.name)):
            if written not in said or said[written][0] < mention.role:
                said[written] = mention.role, entry
    edits = RepeatedEdits(open_findings, said)
    meanings = defaultdict(set)  # of each short name
    for finding in open_findings:
        for short in short_names(finding.subject):
            meanings[short].add(plain_name(finding.subject))
    excuses, vague = {}, {}
    for finding in open_findings:
        subject = finding.subject
        spellings = (subject, printable(subject).replace("\n", " "), *short_names(subject))
        needed = Role.SUBJECT if kinds[finding.kind].subject_is_gone else Role.ALTERED
        name = next((name for name in spellings if name in said and said[name][0] >= needed), None)
        if is_edit := finding.evidence(RepeatedEdit):
            name = edits.announcing_name(finding, needed)
        if name is None:
            continue
        if name in spellings[3:] and not is_edit:
            others = (plain_name(other) for other in namesakes(finding) if name in short_names(other))
            if len(meanings[name]) > 1 or any(other != plain_name(subject) for other in others):
                if finding.caused_by not in excuses:
                    vague[finding.id] = name
                continue
        text = said[name][1].text
        excuses[finding.id] = Excuse("documented", text[:_QUOTED] + "..." * (len(text) > _QUOTED))
    named = count(len({f.subject for f in open_findings if f.id in excuses}), "broken name")
    note += f" It documents {named}."
    if vague:
        note += f" These could mean several things, so give them in full: {', '.join(sorted(set(vague.values())))}."
    return excuses, note
