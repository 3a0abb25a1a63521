"""The colour of a verdict, a severity or a risk on the terminal."""

from hipship.report.lines import Part

COLOURS = {
    **dict.fromkeys(("fail", "break", "high"), "red"),
    **dict.fromkeys(("incomplete", "warning", "medium"), "yellow"),
    **dict.fromkeys(("pass", "low"), "green"),
}


def state_word(name: str) -> Part:
    return name.upper(), f"bold {COLOURS.get(name, 'blue')}"
