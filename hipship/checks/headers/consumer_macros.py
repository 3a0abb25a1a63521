"""What headers ask of the consumer's compile: macros that they no longer read, and conditions that they now refuse."""

from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.changes import changed_headers
from hipship.checks.check import Check
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Heading, Kind, Severity, Subject
from hipship.findings.code_evidence import Site
from hipship.options import Depth

_OF_EVERY_BUILD = ("NDEBUG", "DEBUG")  # they are not set for this library's sake

MACRO_IGNORED = Kind(
    id="macro-ignored",
    title="Macros that are no longer read",
    noun="ignored macro",
    remedy="Keep reading it, or raise an #error that names its replacement when it is defined.",
    changelog=Heading.REMOVED,
    evidence=(Site,),
)
CONFIGURATION_REFUSED = Kind(
    id="configuration-refused",
    title="Headers that now raise an #error",
    noun="header that raises an #error",
    plural="headers that raise an #error",
    remedy="Accept the old configuration again, or tell users what to define.",
    changelog=Heading.CHANGED,
    subject=Subject.HEADER,
    evidence=(Site,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    yield from _ignored(old, new)
    yield from _refused(old, new)


def _ignored(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    branches, after = old.index.branches, new.index.branches.programs
    before = branches.programs
    for name in sorted(before.testers.keys() - after.tested):
        if name in _OF_EVERY_BUILD or not before.is_option(name):
            continue
        is_defined = name in after.definitions
        # Code may read it as a value, with no #if. A default that went with it is told as a removed macro.
        if not is_defined and (new.index.mentioning(name) or _had_a_value(old, name)):
            continue
        sites = [
            Site(header, line)
            for header, line in before.testers[name]
            if new.index.header(header) and not branches.skips(header, line)
        ]
        if sites:
            message = "No #if reads it now, so code that defines it " + (
                "no longer overrides the package's own definition."
                if after.is_fixed(name)
                else "is compiled as if it did not."
            )
            yield MACRO_IGNORED.finding(Severity.WARNING, name, message, sites[0])


def _had_a_value(old: AuditSide, name: str) -> bool:
    """For every compiler, so that no consumer had to define it."""
    branches = old.index.branches
    definitions = branches.programs.definitions.get(name, ())
    return all(
        any(
            not (one.undefined or branches.skips(header, one.line, configuration))
            for header, one in definitions
        )
        for configuration in branches.configurations
        if not configuration.is_c
    )


def _refused(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    from hipship.cxx.parse.configurations import Standing

    before, after = old.index.branches, new.index.branches
    for header, now in changed_headers(old, new).items():
        if not any(one.keyword == "error" for one in new.index.outlines[now].conditionals):
            continue
        for configuration in before.configurations_for(header):
            alone = replace(configuration, borrows=False)
            line = after.reading(now, alone).error
            # A stub, and a header that is no longer C, have their own checks.
            if configuration.is_c or not new.index.outlines[now].branch_at(line):
                continue
            view = old.index.seen_by(alone)
            if any(before.reading(one, alone).error for one in view.closure(header)):
                continue
            is_audited = configuration.standing is Standing.AUDITED
            if not (is_audited and new.options.depth.reaches(Depth.COMPILE)):  # then it was compiled
                test = after.test_of(now, line)
                is_break = is_audited and not old.is_internal(header)
                yield CONFIGURATION_REFUSED.finding(
                    Severity.BREAK if is_break else Severity.WARNING,
                    header,
                    f"Now raises an #error if {test}, which holds for {configuration.name}.",
                    Site(now, line),
                )
            break


CHECK = Check("consumer-macros", Depth.STATIC, run, kinds=(MACRO_IGNORED, CONFIGURATION_REFUSED))
