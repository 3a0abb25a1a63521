"""Compiles the uses of declarations against both releases: many in one file, and a suspected failure alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hipship.cxx.compare.placeholders import in_namespace
from hipship.cxx.compare.witnesses.use import Context, Use
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.diagnostics import part_marker
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.passes import Setup
from hipship.toolchain.probes import Probe
from hipship.toolchain.screening import numbered

_ROUNDS = 7
_SUSPECTS = 6  # of one declaration in one round, once its first has come to nothing


class Shown(NamedTuple):
    """A use that was compiled alone against both releases."""

    use: Use
    error: str | None  # against the new one


@dataclass(eq=False)
class Trial:
    """The uses of one declaration, and what has been found of them."""

    before: tuple[str, ...]  # the headers to include
    after: tuple[str, ...]
    is_reported: bool  # so a witness is wanted, even one that still compiles
    is_break: bool = False  # so any failure confirms it
    is_header_gone: bool = False  # with nothing in its place, so every use fails
    asks_more: bool = False  # so a call may fail only because its made-up template arguments make no sense
    accepted: list[Use] = field(default_factory=list)  # by both releases
    example: Use | None = None  # one of those, which was compiled alone
    failure: Shown | None = None
    doubt: Shown | None = None  # a failure that does not make a break
    obstacle: str = ""  # why some use could not be judged
    is_unfinished: bool = False  # the compiler was killed, crashed or timed out on a use that may be valid
    rejection: str = ""  # why the old release refused the first

    def probe(self, use: Use, is_new: bool) -> Probe:
        return Probe(self.headers(use.context, is_new), use.text(is_new))

    def control(self, use: Use) -> Probe:
        return Probe() if self.is_header_gone else Probe(self.headers(use.context, True), use.control_text())

    def headers(self, context: Context, is_new: bool) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*(self.after if is_new else self.before), *context.includes)))

    def interrupted(self, outcome: Outcome, matters: bool) -> None:
        """A crash on template arguments that the old release never accepted does not matter to the verdict."""
        self.obstacle = self.obstacle or f"its uses could not be compiled ({outcome.error})"
        self.is_unfinished |= matters

    def failed(self, use: Use, error: str) -> None:
        is_in_the_use = error.startswith("error: ")  # an error in a header starts with its name
        is_sure = self.is_break or use.is_realistic or (is_in_the_use and not self.asks_more)
        if use.is_ordinary and is_sure:
            self.failure = self.failure or Shown(use, error)
        else:
            self.doubt = self.doubt or Shown(use, error)


_Items = list[tuple[Trial, Use]]


@dataclass
class _Rounds:
    compiler: Compiler
    trees: tuple[HeaderTree, HeaderTree]
    setup: Setup
    isolated: set[Trial] = field(default_factory=set)  # their file failed, and no line was blamed
    # Instances that the old release does not have, each after its headers.
    refused: set[tuple[tuple[str, ...], Context]] = field(default_factory=set)

    def run(self, uses: dict[Trial, list[Use]]) -> None:
        alone, together, later = _first_round(uses)
        for number in range(_ROUNDS):
            if not (alone or together):
                return
            blamed, together = self._round(alone, together)
            together += [(t, use) for t, use in later if (t.before, use.context) not in self.refused]
            alone, later = [], []
            suspects = defaultdict(list)
            for trial, use in blamed:
                suspects[trial].append(use)
            for trial, some in suspects.items():
                some.sort(key=lambda use: (not use.is_ordinary, not (use.is_realistic or trial.is_break)))
                limit = _SUSPECTS if number else 1
                alone += [(trial, use) for use in some[:limit]]
                together += [(trial, use) for use in some[limit:]]
            busy = {trial for trial, _ in (*alone, *together)}
            alone += [
                (trial, trial.accepted.pop(0))
                for trial in uses
                if trial.is_reported
                and trial.accepted
                and trial not in busy
                and not (trial.example or trial.doubt)
            ]
            alone, together = _open(alone), _open(together)
        for trial, _ in (*alone, *together):
            trial.obstacle = trial.obstacle or "its uses fail in ways that hide each other"

    def _round(self, alone: _Items, together: _Items) -> tuple[_Items, _Items]:
        """Gives the uses that the new release's errors point at, and those that such an error may have hidden."""
        files = self._files(together)
        blamed: _Items = []
        again: _Items = []
        before = self._check(False, [*(trial.probe(use, False) for trial, use in alone), *map(_file, files)])
        valid = []
        for trial, use in alone:
            if (outcome := before[trial.probe(use, False)]).passed:
                valid.append((trial, use))
            elif outcome.settled:
                trial.rejection = trial.rejection or outcome.error or ""
            else:
                trial.interrupted(outcome, matters=not use.arguments)
        together = []
        for items in files:
            outcome = before[_file(items)]
            if outcome.passed or outcome.parts:
                together += _sorted_out(items, outcome)[1] if 0 not in outcome.parts else []
                for trial, use in items if 0 in outcome.parts else ():
                    self.refused.add((trial.before, use.context))
                    trial.rejection = trial.rejection or outcome.error or ""
            else:
                self._isolate(items, outcome, False, blamed, again)
        files = self._files(together)
        probes = [probe for trial, use in valid for probe in (trial.probe(use, True), trial.control(use))]
        after = self._check(True, [*probes, *(_file(items, True) for items in files)])
        for trial, use in valid:
            outcome, control = after[trial.probe(use, True)], after[trial.control(use)]
            if outcome.passed:
                trial.accepted.append(use)
                trial.example = trial.example or use
            elif not (outcome.settled and control.settled):
                trial.interrupted(control if outcome.settled else outcome, matters=True)
            elif control.passed:
                trial.failed(use, outcome.error or "")
            else:
                trial.obstacle = trial.obstacle or f"the example fails for another reason ({outcome.error})"
        for items in files:
            outcome = after[_file(items, True)]
            if outcome.passed:
                for trial, use in items:
                    trial.accepted.append(use)
            elif items[0][0].is_header_gone:
                blamed += items
            elif 0 in outcome.parts:
                for trial, _ in items:
                    trial.obstacle = (
                        trial.obstacle or "the example fails for another reason (its class changed)"
                    )
            elif outcome.parts:
                failing, rest = _sorted_out(items, outcome)
                blamed, again = blamed + failing, again + rest
            else:
                self._isolate(items, outcome, True, blamed, again)
        return _open(blamed), again

    def _files(self, together: _Items) -> list[_Items]:
        files = defaultdict(list)
        for trial, use in together:
            files[trial.before, trial.after, use.context, trial in self.isolated and trial].append(
                (trial, use)
            )
        return list(files.values())

    def _isolate(self, items: _Items, outcome: Outcome, is_new: bool, blamed: _Items, again: _Items) -> None:
        """No line was blamed: the error lies deep in a template, or the compiler did not finish."""
        trial, *others = dict.fromkeys(trial for trial, _ in items)
        if others:
            self.isolated |= {trial, *others}
            again += items
        elif outcome.settled:
            blamed += items
        else:
            trial.interrupted(outcome, matters=is_new or not any(use.arguments for _, use in items))

    def _check(self, is_new: bool, probes: Sequence[Probe]) -> dict[Probe, Outcome]:
        activity = f"Compiling witnesses against the {'new' if is_new else 'old'} release"
        found = self.compiler.check(self.trees[is_new], list(dict.fromkeys(probes)), activity, [self.setup])
        return {probe: outcomes[0] for probe, outcomes in found.items()}


def _first_round(uses: dict[Trial, list[Use]]) -> tuple[_Items, _Items, _Items]:
    """Those to compile alone, together and later.

    What the static comparison reported will most likely fail, and then its best use in each instance is enough.
    """
    alone: _Items = []
    together: _Items = []
    later: _Items = []
    for trial, some in uses.items():
        seen: set[Context] = set()
        for use in some:
            if trial.is_reported and use.context in seen:
                later.append((trial, use))
            else:
                (alone if trial.is_reported and not seen else together).append((trial, use))
            seen.add(use.context)
    return alone, together, later


def _open(items: _Items) -> _Items:
    """Those that could still add to what is known."""
    return [
        (trial, use) for trial, use in items if not trial.failure and (use.is_ordinary or not trial.doubt)
    ]


def _file(items: _Items, is_new: bool = False) -> Probe:
    trial, context = items[0][0], items[0][1].context
    setup = context.after if is_new else context.before
    lines = [part_marker(0), *setup, *numbered([use.code for _, use in items])]
    return Probe(trial.headers(context, is_new), in_namespace(context.namespace, lines))


def _sorted_out(items: _Items, outcome: Outcome) -> tuple[_Items, _Items]:
    """Those that were blamed, and the rest."""
    parts = set(outcome.parts)
    return (
        [item for number, item in enumerate(items, 1) if number in parts],
        [item for number, item in enumerate(items, 1) if number not in parts],
    )


def try_uses(
    compiler: Compiler, trees: tuple[HeaderTree, HeaderTree], setup: Setup, uses: dict[Trial, list[Use]]
) -> None:
    """Records in each trial what is found. `trees` are the old and the new one."""
    with compiler.confinement.unanswered.expecting_limits():  # `Trial.interrupted` weighs them
        _Rounds(compiler, trees, setup).run(uses)
