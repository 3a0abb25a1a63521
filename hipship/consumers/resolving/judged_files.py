"""The verdicts on a file that many units include. A reference is judged again only where a unit differs for it."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from hipship.consumers.resolving.journal import Question
from hipship.consumers.resolving.judging import Judge, Verdict
from hipship.consumers.resolving.syntax import Reference, Scan


@dataclass(eq=False)
class JudgedFile:
    scans: Sequence[Scan]
    _words: set[str] = field(default_factory=set)
    _answers: dict[Question, object] = field(default_factory=dict)  # those that the verdicts rest on
    _askers: defaultdict[Question, set[Reference]] = field(default_factory=lambda: defaultdict(set))
    _stale: set[Reference] = field(default_factory=set)
    _verdicts: dict[Reference, list[Verdict]] = field(default_factory=dict)

    def verdicts(self, judge: Judge, differing: Sequence[Set[str]]) -> list[tuple[Reference, Verdict]]:
        """In the judge's unit, in the order of the text. Only the words in `differing` are looked up."""
        journal = judge.old.names.journal
        words = {word for scan in self.scans for some in differing for word in scan.by_word.keys() & some}
        for word in words ^ self._words:
            self._stale.update(one for scan in self.scans for one in scan.by_word.get(word, ()))
        self._words = words
        for question in [one for one, was in self._answers.items() if journal.answer(one) != was]:
            del self._answers[question]
            self._stale |= self._askers.pop(question)
        for reference in sorted(self._stale, key=_position):
            asked: dict[Question, object] = {}
            journal.asked = asked
            found = list(judge.judge(reference, words))
            journal.asked = None
            self._answers |= asked
            for question in asked:
                self._askers[question].add(reference)
            if found:
                self._verdicts[reference] = found
            else:
                self._verdicts.pop(reference, None)
        self._stale.clear()
        return [(one, each) for one in sorted(self._verdicts, key=_position) for each in self._verdicts[one]]


def _position(reference: Reference) -> tuple[int, int]:
    token = reference.source.code.tokens[reference.path.start]
    return token.line, token.column
