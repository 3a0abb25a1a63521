"""What the outcome of a declaration's uses means for its finding."""

from dataclasses import replace

from hipship.checks.headers.declarations import DECLARATION_CHANGED, noun_of
from hipship.checks.side import AuditSide
from hipship.cxx.compare.compatibility import Aspect
from hipship.cxx.compare.interface import Difference
from hipship.cxx.compare.types import Fit
from hipship.cxx.compare.witnesses.meaning import has_other_defaults, is_reordered, speaks_for_all
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.parse.spelling import readable_name, signature
from hipship.evidence.trials import Trial
from hipship.evidence.witness_plan import Subject, is_for_users, untried
from hipship.findings import Excuse, Finding, Severity
from hipship.findings.code_evidence import DeclarationChange, Proof, Site, Witness

# Code compiles after these, and means something else.
_UNSEEN = (Aspect.DEFAULT, Aspect.VALUE, Aspect.MEANING, Aspect.TEMPLATE_PARAMETER)


def judged(old: AuditSide, subject: Subject, finding: Finding) -> Finding:
    trial = subject.trial
    if trial is None:
        return _unconfirmed(finding, f"{subject.after.header} could not be compiled alone")
    if trial.failure:
        if is_for_users(old, subject.before.header, subject.old):
            finding = replace(finding, severity=Severity.BREAK)
        return finding.adding(Proof("confirmed", _witness(trial, *trial.failure)))
    why = _why_it_stands(subject, trial)
    if trial.doubt:
        # Where all ordinary code compiles, a result or a parameter that converts is no more than a warning.
        converts = subject.difference and subject.difference.aspect in (Aspect.RESULT, Aspect.PARAMETER)
        if converts and not _why_it_stands(subject, trial, but_for_meaning=True):
            finding = replace(finding, severity=Severity.WARNING)
        if not trial.doubt.use.is_ordinary:
            return finding.adding(Proof("confirmed", _witness(trial, *trial.doubt)))
        why = f"a use fails, but only with template arguments that were made up ({trial.doubt.error})"
    if why or not trial.example:
        return _unconfirmed(finding, why or "no example of its use compiles alone")
    excuse = Excuse("refuted", "every use of the old declaration still compiles")
    return replace(finding.adding(Proof("refuted", _witness(trial, trial.example, None))), excuse=excuse)


def _why_it_stands(subject: Subject, trial: Trial, but_for_meaning: bool = False) -> str:
    """Though no use failed. Empty if the uses refute it."""
    old, difference = subject.old, subject.difference
    new = difference.new.declaration if difference and difference.new and not difference.removed else None
    if trial.obstacle:
        return trial.obstacle
    if not subject.written:
        return "no example of its use could be written"
    if not trial.accepted:
        return f"the example does not compile against the old release either ({trial.rejection})"
    if new and new.condition != old.condition and difference and difference.fit is Fit.DOUBTFUL:
        return "the example still compiles, but other compilers and macros were not tried"
    if subject.is_gone and not old.is_member and len(trial.after) > 1:
        return f"the name resolves, but {trial.after[0]} had to be included first, and may supply it"
    if _depends_on_macros(subject):
        return "the example still compiles, but may not with other macros defined"
    if difference and changes_meaning(difference):
        return "the example still compiles, which does not show that it means the same"
    called = {use.what for use in trial.accepted if use.needs_a_body and "protected" not in old.flags}
    for side in ("host", "device") if "device" in old.flags else ():
        if new and side in old.flags and side not in new.flags and f"called from {side} code" not in called:
            return f"no example could be written in which it is called from {side} code"
    optional = {use.what for use in subject.written if not use.is_ordinary and but_for_meaning}
    if missing := untried(subject) - optional:
        return f"no example could be written in which it is {min(missing)}"
    if trial.asks_more or not speaks_for_all(old, new, trial.accepted, subject.before, subject.after):
        return "the example still compiles, but other template arguments may not"
    return ""


def changes_meaning(difference: Difference) -> bool:
    """Whether code that still compiles may do something else."""
    old = difference.old
    new = difference.new.declaration if difference.new and not difference.removed else None
    if difference.aspect in _UNSEEN or (difference.removed and old.arguments is not None):
        return True
    return new is not None and (is_reordered(old, new) or has_other_defaults(old, new))


def _depends_on_macros(subject: Subject) -> bool:
    """The finding may be about an #if branch that the compiler did not take."""
    old, now = subject.old, subject.difference and subject.difference.new
    every = [old, *subject.namesakes(subject.before), *subject.namesakes(subject.after)]
    if now and not subject.is_gone:
        every.append(now.declaration)
        if now.header != subject.after.header and now.declaration.reads_as(old):
            return True  # only the way to it changed
    return len({one.condition for one in every}) > 1


def discovered(subject: Subject) -> Finding | None:
    """A break that the static comparison passed."""
    if not (subject.trial and (failure := subject.trial.failure)):
        return None
    old, scopes = subject.old, subject.before
    name, what = readable_name(old, scopes.index.names(scopes.header)), noun_of(old)
    overloads = subject.namesakes(subject.after)
    now = [one for one in overloads if one.parameters == old.parameters] or overloads
    is_different = len(now) == 1 and signature(now[0]) != signature(old)
    finding = DECLARATION_CHANGED.finding(
        Severity.BREAK,
        name,
        f"The {what} can no longer be {failure.use.what}.",
        Site(scopes.header, old.line if old in scopes.index.names(scopes.header).get(old.name, ()) else None),
        DeclarationChange(what, signature(old), signature(now[0]) if is_different else None),
        id=DECLARATION_CHANGED.id_of(name, " ".join(one.type for one in old.parameters or ())),
    )
    return finding.adding(Proof("confirmed", _witness(subject.trial, *failure)))


def _witness(trial: Trial, use: Use, error: str | None) -> Witness:
    notes = [f"with <{trial.after[-1]}>"] * (trial.after != trial.before)
    notes += [
        line.partition(" static_assert")[0] for line in use.context.after if line not in use.context.before
    ]
    lines = [*(f"// In the new release, {note}" for note in notes), trial.probe(use, is_new=False).text]
    return Witness("\n".join(lines), error)


def _unconfirmed(finding: Finding, why: str) -> Finding:
    return finding.adding(Proof("unconfirmed", note=why))
