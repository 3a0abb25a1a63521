"""The results of `compile-check` for the terminal, by cause."""

from collections.abc import Sequence

from hipship.findings import HeaderResult
from hipship.report.colours import COLOURS, state_word
from hipship.report.lines import line, print_lines
from hipship.report.view.wording import summarise_compiles


def print_compile_results(results: Sequence[HeaderResult]) -> None:
    causes: dict[tuple[str, str], list[HeaderResult]] = {}
    for result in results:
        if result.missing:
            cause = f"Not checked: {result.missing} is missing. Give its package with --dependency."
            causes.setdefault(("incomplete", cause), []).append(result)
        elif not result.settled:
            causes.setdefault(("incomplete", f"Not checked: {result.error}"), []).append(result)
        elif result.fails:
            causes.setdefault(("fail", result.error or ""), []).append(result)
    ordered = sorted(causes, key=lambda key: (key[0] != "fail", -len(causes[key])))
    lines = [line(0, state_word(ordered[0][0] if ordered else "pass"), f"  {summarise_compiles(results)}")]
    for state, cause in ordered:
        lines += [line(0), *(line(0, (row, COLOURS[state])) for row in cause.split("\n"))]
        lines += [
            line(2, (each.header, "cyan"), (f"  {each.target} {each.std}", "dim"))
            for each in causes[state, cause]
        ]
    print_lines(lines)
