"""Which consumers take each #if branch of a release, and so which definition of a macro they get."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from hipship.cxx.parse.configurations import Configuration, Standing
from hipship.cxx.parse.include_graph import IncludeGraph, reachable
from hipship.cxx.parse.macros import Macro, macros_for, structural_macros
from hipship.cxx.parse.preprocessor import Preprocessor, Reading
from hipship.cxx.parse.programs import Programs
from hipship.cxx.parse.spelling import format_tokens, shorten
from hipship.cxx.parse.tokens import LESS_THAN, Conditional, Taken

_UNCONDITIONAL = Reading()
_ASKS_FOR_CXX = re.compile(r"defined (\( )?__cplusplus|^__cplusplus$")


def _test(group: Sequence[Conditional]) -> str:
    *earlier, last = group
    tokens = " && ".join([*(f"! ( {one.text} )" for one in earlier), *filter(None, [last.text])])
    return shorten(format_tokens(tokens.replace(" < ", f" {LESS_THAN} ")))


class Branches:
    def __init__(self, graph: IncludeGraph, configurations: Sequence[Configuration]) -> None:
        self.programs = Programs(graph)
        self.configurations = configurations
        self._outlines = graph.outlines
        self._preprocessors: dict[Configuration, Preprocessor] = {}
        self._taken: dict[str, dict[int, Taken]] = {}
        self._macros: dict[str, dict[str, Macro]] = {}

    @property
    def first(self) -> Configuration:
        return self.configurations[0]

    def configurations_for(self, header: str) -> list[Configuration]:
        outline = self._outlines[header]
        may_be_c = header.endswith(".h") and (
            outline.words.isdisjoint(("namespace", "template"))
            or any(_ASKS_FOR_CXX.search(one.text) for one in outline.conditionals)
        )
        return [one for one in self.configurations if may_be_c or not one.is_c]

    def reading(self, header: str, configuration: Configuration) -> Reading:
        if not self._outlines[header].conditionals:
            return _UNCONDITIONAL
        if configuration not in self._preprocessors:
            self._preprocessors[configuration] = Preprocessor(self.programs, configuration)
        return self._preprocessors[configuration].reading(header)

    def skips(self, header: str, line: int, configuration: Configuration | None = None) -> bool:
        """Whether the line is left out for this configuration, or without one, for every consumer."""
        if not (branch := self._outlines[header].branch_at(line)):
            return False
        if configuration is None:
            return self.taken(header).get(branch) is Taken.NEVER
        return branch in self.reading(header, configuration).skipped

    def skipped(self, header: str, configuration: Configuration | None) -> set[int]:
        """The branches that `skips` is true of."""
        if configuration is None:
            return {line for line, taken in self.taken(header).items() if taken is Taken.NEVER}
        return self.reading(header, configuration).skipped

    def surely_reads(self, header: str, line: int, configuration: Configuration) -> bool:
        branch, reading = self._outlines[header].branch_at(line), self.reading(header, configuration)
        return branch not in reading.skipped and branch not in reading.unsure

    def unmet_test(self, header: str, line: int, configuration: Configuration) -> str:
        """Of the branches around a line, what the outermost one that is skipped asks for."""
        skipped = self.reading(header, configuration).skipped
        return next((_test(group) for group in self._around(header, line) if group[-1].line in skipped), "")

    def test_of(self, header: str, line: int) -> str:
        """What the innermost branch around a line asks for."""
        return _test(self._around(header, line)[-1])

    def _around(self, header: str, line: int) -> list[list[Conditional]]:
        """Each #if that is open at a line, with its branches so far."""
        groups: list[list[Conditional]] = []
        for one in takewhile(lambda one: one.line < line, self._outlines[header].conditionals):
            if one.keyword == "if":
                groups.append([one])
            elif one.keyword == "elif" and groups:
                groups[-1].append(one)
            elif one.keyword == "endif":
                del groups[-1:]
        return groups

    def taken(self, header: str) -> dict[int, Taken]:
        """By line, the branches that the first configuration does not take."""
        if header not in self._taken:
            found = dict.fromkeys(sorted(self.reading(header, self.first).skipped), Taken.NEVER)
            for one in self.configurations_for(header)[1:]:
                open_ = [line for line, taken in found.items() if taken is Taken.NEVER]
                is_audited = one.standing is Standing.AUDITED
                skipped = self.reading(header, one).skipped if open_ else ()
                for line in open_:
                    if line not in skipped:
                        found[line] = Taken.IN_ANOTHER_PASS if is_audited else Taken.BY_CHOICE
            self._taken[header] = found
        return self._taken[header]

    def _taken_at(self, header: str, line: int) -> Taken:
        branch = self._outlines[header].branch_at(line)
        return self.taken(header).get(branch, Taken.FIRST) if branch else Taken.FIRST

    def macros(self, header: str) -> dict[str, Macro]:
        """Those to expand in it, each with the definition that a consumer gets."""
        if header not in self._macros:
            words = self._outlines[header].words
            macros = macros_for(words, self._structural)
            nearer = {name: self._nearest(name, header) for name in macros.keys() & self._rivals.keys()}
            self._macros[header] = macros_for(words, self._structural | nearer) if nearer else macros
        return self._macros[header]

    @cached_property
    def _active(self) -> dict[str, list[tuple[str, Macro]]]:
        """Of each macro's definitions, those that consumers are likeliest to get."""
        active = {}
        for name, definitions in self.programs.definitions.items():
            ranks = (
                [self._taken_at(header, one.line) for header, one in definitions] if definitions[1:] else [0]
            )
            best = min(ranks)
            active[name] = [one for one, rank in zip(definitions, ranks, strict=True) if rank == best]
        return active

    @cached_property
    def _structural(self) -> dict[str, Macro]:
        namespaces = {word for outline in self._outlines.values() for word in outline.namespaces}
        macros = [macro for definitions in self._active.values() for _, macro in definitions]
        return structural_macros([*self._given, *macros], namespaces)

    @property
    def _given(self) -> list[Macro]:
        """What the audit itself defines, such as the name of a wrapping namespace."""
        programs = self.programs
        return [
            one
            for name, one in self.first.macros.items()
            if name in programs.testers and programs.is_option(name)
        ]

    @cached_property
    def _rivals(self) -> dict[str, list[tuple[str, Macro]]]:
        """The macros that several headers define, and not alike."""
        return {
            name: found
            for name, found in self._active.items()
            if len({header for header, _ in found}) > 1 and len({one.body for _, one in found}) > 1
        }

    def _nearest(self, name: str, header: str) -> Macro:
        """The header's own definition, else one that it includes."""
        rivals, graph = self._rivals[name], self.programs.graph

        def included(source: str) -> list[str]:
            return [to for one, to in graph.targets[source] if not self.skips(source, one.line, self.first)]

        if own := [macro for source, macro in rivals if source == header]:
            return own[0]
        reach = reachable([header], included)
        return next((macro for source, macro in rivals if source in reach), self._structural[name])
