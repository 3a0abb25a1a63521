"""Notes what a judgement asked about its unit, so that it stands for any unit that answers the same."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])
Question = tuple[
    Callable[..., Any], int, tuple[Hashable, ...]
]  # a method, the place of its object, its arguments


@dataclass(eq=False)
class Journal:
    """Of one unit in one configuration."""

    sources: list[object] = field(default_factory=list)  # what may be asked, in the same order for every unit
    asked: dict[Question, object] | None = None  # None while nothing is being noted
    _answers: dict[Question, object] = field(default_factory=dict)

    def answer(self, question: Question) -> object:
        """What this unit says to what another was asked."""
        if question not in self._answers:
            method, place, arguments = question
            self._answers[question] = method(self.sources[place], *arguments)
        return self._answers[question]


def noted(method: Method) -> Method:
    """For each method whose answer depends on the unit. Its object has a `journal`, and is one of its sources."""

    @wraps(method)
    def ask(source: Any, *arguments: Hashable) -> Any:
        journal = source.journal
        # What it asks in turn matters only through its own answer.
        asked, journal.asked = journal.asked, None
        try:
            answer = method(source, *arguments)
        finally:
            journal.asked = asked
        if asked is not None:
            asked[method, journal.sources.index(source), arguments] = answer
        return answer

    return cast(Method, ask)
