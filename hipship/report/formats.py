"""The output formats. Each is imported only when it is asked for, to keep the command's start quick."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hipship.findings import Report


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    HTML = "html"
    JUNIT = "junit"
    SARIF = "sarif"
    CHANGELOG = "changelog"


def write_report(
    report: "Report", output: Format, everything: bool = False, source: Path | None = None
) -> None:
    """To standard output. `everything` adds what a format would only count; `source` is NEW's repository."""
    if output is Format.TEXT:
        from hipship.report.terminal import print_report

        print_report(report, everything=everything)
        return
    document = render_report(report, output, everything, source)
    # A document is UTF-8, whatever the locale.
    sys.stdout.flush()
    sys.stdout.buffer.write(document.encode())


def render_report(
    report: "Report", output: Format, everything: bool = False, source: Path | None = None
) -> str:
    """Any format but text, which depends on the terminal."""
    match output:
        case Format.JSON:
            import json

            return json.dumps(report.to_json(), indent=2) + "\n"
        case Format.MARKDOWN:
            from hipship.report import markdown

            return markdown.render(report, everything)
        case Format.HTML:
            from hipship.report import html

            return html.render(report)
        case Format.JUNIT:
            from hipship.report import junit

            return junit.render(report, everything)
        case Format.SARIF:
            from hipship.report import sarif

            return sarif.render(report, everything, source)
        case Format.CHANGELOG:
            return _changelog(report)
    raise ValueError(f"The format {output} is no document.")


def _changelog(report: "Report") -> str:
    """The draft alone, ready to paste. What else its reader must know goes to standard error."""
    from hipship.report.view.wording import missed_checks, one_line
    from hipship.text import printable

    notes = [f"{report.verdict.upper()}  {report.reason}"]
    notes += [f"Not checked  {', '.join(each.ids)}: {each.reason}" for each in missed_checks(report)]
    notes += [] if report.changelog else ["There is nothing for the changelog."]
    print(*map(one_line, notes), sep="\n", file=sys.stderr)
    return printable(report.changelog).rstrip("\n") + "\n" if report.changelog else ""
