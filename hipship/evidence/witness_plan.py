"""Which declarations the compiler is asked about, with which headers, and in which passes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from hipship.checks.changes import changed_headers, compared_headers, new_tree, old_tree
from hipship.checks.headers.declarations import origin_of
from hipship.checks.side import AuditSide
from hipship.cxx.compare.exposure import Exposure
from hipship.cxx.compare.interface import Difference
from hipship.cxx.compare.witnesses.edits import edited, heirs
from hipship.cxx.compare.witnesses.instances import Instances
from hipship.cxx.compare.witnesses.meaning import asks_more
from hipship.cxx.compare.witnesses.places import Places
from hipship.cxx.compare.witnesses.scopes import Scopes
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.compare.witnesses.writer import Writer
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.evidence.preludes import find_preludes
from hipship.evidence.trials import Trial, try_uses
from hipship.findings import Finding, Severity
from hipship.toolchain.probes import Probe
from hipship.toolchain.screening import is_c, is_device, screening_setups


@dataclass(eq=False)
class Subject:
    """An old declaration: one that a finding is about, or one that was edited and passed the static comparison."""

    old: Declaration
    writer: Writer
    finding: Finding | None = None
    difference: Difference | None = None
    trial: Trial | None = None  # None where its header does not compile
    written: tuple[Use, ...] = ()

    @property
    def before(self) -> Scopes:
        return self.writer.places.old

    @property
    def after(self) -> Scopes:
        return self.writer.places.new

    @property
    def headers(self) -> tuple[str, str]:
        return self.before.header, self.after.header

    def namesakes(self, scopes: Scopes) -> list[Declaration]:
        is_there = scopes.header in scopes.index.outlines
        return scopes.index.names(scopes.header).get(self.old.name, []) if is_there else []

    @property
    def is_gone(self) -> bool:
        return bool(self.difference and self.difference.removed)

    @cached_property
    def uses(self) -> list[Use]:
        return self._uses(self.writer)

    def further_uses(self, trial: Trial) -> list[Use]:
        """With arguments from other headers, which cost another parse, for what no nearer instance settled."""
        if not trial.is_reported and any(map(self.old.reads_as, self.namesakes(self.after))):
            return []
        if not trial.is_reported and trial.accepted and not untried(self):
            return []
        uses = [use for use in self.uses if use.context.includes]
        if not any(use.arguments for use in trial.accepted) and any(use.arguments for use in self.uses):
            borrowing = replace(self.writer, places=replace(self.writer.places, borrows=True))
            tried = set(self.uses)
            uses += [use for use in self._uses(borrowing) if use not in tried]
        return uses

    def _uses(self, writer: Writer) -> list[Use]:
        if self.difference and self.difference.binds_subclasses:
            return writer.subclass_uses(self.old)
        uses = writer.uses(self.old, self.is_gone)
        uses += writer.member_uses(self.old) if self.is_gone else []
        # With arguments that make no sense, a body fails slowly, and can show only that a specifier changed.
        if self.is_gone or any(one.flags == self.old.flags for one in self.namesakes(self.after)):
            uses = [use for use in uses if use.is_realistic or not use.needs_a_body]
        return [use for use in uses if use.is_realistic or not self.reads_the_same]

    @cached_property
    def reads_the_same(self) -> bool:
        """Whether the edit lies in what the parser skips, such as a body."""
        before = [] if self.finding else _readings(self.old, self.before)
        return bool(before) and before == _readings(self.old, self.after)


def _readings(old: Declaration, scopes: Scopes) -> list[tuple[object, ...]]:
    """Of its overloads, or of a class and its members."""
    return [
        (one.word, *one.reading)
        for one in scopes.index.declarations(scopes.header)
        if (one.word == old.word and one.scope == old.scope) or one.scope == old.name
    ]


def subjects_of(old: AuditSide, new: AuditSide, findings: Iterable[Finding]) -> list[Subject]:
    instances = Instances(old.index, new.options.source)

    @cache
    def writer(header: str) -> Writer:
        # That the old header is gone says nothing of what became of a declaration in its replacement.
        now = compared_headers(old, new).get(header) or new.index.header(header) or header
        return Writer(Places(Scopes(old.index, header), Scopes(new.index, now), instances), old.is_internal)

    subjects = [
        Subject(origin.difference.old, writer(origin.header), finding, origin.difference)
        for finding in findings
        if (origin := origin_of(old, new, finding))
    ]
    reported = {(one.before.header, one.old.name, one.old.parameters) for one in subjects}
    for header in changed_headers(old, new):
        places = writer(header).places
        for one in edited(places.old, places.new):
            # Users reach a member of an internal class through the public classes that derive from it.
            sites = [(header, one)] if is_for_users(old, header, one) else heirs(one, places.old)
            subjects += [
                Subject(found, writer(home))
                for home, found in sites
                if (home, found.name, found.parameters) not in reported
                if found is one or (new.index.header(home) and not old.is_internal(home, found.name))
            ]
    return subjects


def is_for_users(old: AuditSide, header: str, declaration: Declaration) -> bool:
    """An internal class may have a public alias. Its members then count, though its own name does not."""
    may_be = declaration.is_member or not old.is_internal(header, declaration.name)
    return may_be and Exposure(old.index, old.is_internal).is_public(header, declaration)


def run_trials(old: AuditSide, new: AuditSide, subjects: Sequence[Subject]) -> None:
    """Gives each subject its trial, unless its header compiles in no way that could be found."""
    preludes = find_preludes(old, new, sorted({one.headers for one in subjects}))
    for one in subjects:
        if (prelude := preludes.get(one.headers)) is not None:
            one.trial = Trial(
                (*prelude, one.before.header),
                (*prelude, one.after.header),
                is_reported=one.finding is not None,
                is_break=one.finding is not None and one.finding.severity is Severity.BREAK,
                is_header_gone=one.after.header not in new.index.outlines,
                asks_more=asks_more(one.old, one.namesakes(one.before), one.namesakes(one.after)),
            )
    trials = {one.trial: one for one in subjects if one.trial}
    trees, in_c = (old_tree(old, new), new_tree(old, new)), _c_headers(old, new, trials.values())
    for setup in screening_setups(new.compiler, with_c=bool(in_c)):
        for write in (_c_uses,) if is_c(setup) else (_near_uses, Subject.further_uses):
            uses = {
                trial: write(subject, trial)
                for trial, subject in trials.items()
                if not trial.failure and (subject.headers in in_c or not is_c(setup))
                if not is_device(setup) or _differs_on_the_device(subject)
            }
            for trial, some in uses.items():
                trials[trial].written += tuple(some)
            try_uses(new.compiler, trees, setup, uses)


def _near_uses(subject: Subject, trial: Trial) -> list[Use]:
    return [use for use in subject.uses if not use.context.includes]


def _c_uses(subject: Subject, trial: Trial) -> list[Use]:
    return subject.writer.c_uses(subject.old, subject.is_gone)


def untried(subject: Subject) -> set[str]:
    """What the old declaration must have allowed, and no use that was written could show."""
    accepted = {use.what for use in subject.trial.accepted} if subject.trial else set()
    return {use.what for use in subject.written if use.is_essential} - accepted


def _differs_on_the_device(subject: Subject) -> bool:
    """A device pass takes other #if branches, and is the only one to refuse some calls from device code."""
    old, now = subject.old, subject.namesakes(subject.after)
    has_other_specifiers = old.kind is Kind.FUNCTION and all(one.flags != old.flags for one in now)
    return (has_other_specifiers and "device" in old.flags) or any(one.condition for one in (old, *now))


def _c_headers(old: AuditSide, new: AuditSide, subjects: Iterable[Subject]) -> set[tuple[str, str]]:
    """The pairs of headers that compile as C."""
    pairs = [pair for pair in sorted({one.headers for one in subjects}) if _looks_like_c(old, pair[0])]
    setups = [setup for setup in screening_setups(new.compiler, with_c=bool(pairs)) if is_c(setup)][:1]
    for side, tree in enumerate((old_tree(old, new), new_tree(old, new)) if setups else ()):
        probes = [Probe((pair[side],)) for pair in pairs]
        outcomes = new.compiler.answers(tree, probes, "Compiling headers as C", setups)
        pairs = [pair for pair, probe in zip(pairs, probes, strict=True) if outcomes[probe][0].passed]
    return set(pairs)


def _looks_like_c(old: AuditSide, header: str) -> bool:
    words = old.index.outlines[header].words
    return header.endswith(".h") and ("__cplusplus" in words or words.isdisjoint(("namespace", "template")))
