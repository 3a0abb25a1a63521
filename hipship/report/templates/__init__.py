"""A report as HTML: `report.html` needs only a `report`, and `report.css` styles it."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hipship.findings import CompileStatus, HeaderResult, Role
from hipship.report.differences import mark_changes
from hipship.report.fixes import fix_of
from hipship.report.kinds import KINDS
from hipship.report.view.consumers import BRIEF_EDITS, consumer_sections, describe_migration, describe_place
from hipship.report.view.entries import abridge, entry_of
from hipship.report.view.sections import arrange, batches
from hipship.report.view.wording import (
    describe_kinds,
    describe_release,
    describe_side,
    describe_size,
    list_names,
    missed_checks,
)
from hipship.text import count, printable


@dataclass(frozen=True)
class HeaderRow:
    header: str
    cells: list[HeaderResult | None]  # one for each column; None where it was not compiled

    @property
    def errors(self) -> list[str]:
        """Each distinct error once: most headers fail the same way for every target."""
        return list(dict.fromkeys(cell.error for cell in self.cells if cell and cell.error))


@dataclass(frozen=True)
class HeaderMatrix:
    columns: list[tuple[str, str]]  # target and standard
    failing: list[HeaderRow]
    passing: list[HeaderRow]


def header_matrix(results: Sequence[HeaderResult]) -> HeaderMatrix:
    columns = list(dict.fromkeys((result.target, result.std) for result in results))
    by_header: defaultdict[str, dict[tuple[str, str], HeaderResult]] = defaultdict(dict)
    for result in results:
        by_header[result.header][result.target, result.std] = result
    matrix = HeaderMatrix(columns, [], [])
    for header, cells in sorted(by_header.items()):
        passes = all(cell.status is CompileStatus.PASS for cell in cells.values())
        row = HeaderRow(header, [cells.get(column) for column in columns])
        (matrix.passing if passes else matrix.failing).append(row)
    return matrix


def read_stylesheet() -> str:
    return files(__name__).joinpath("report.css").read_text(encoding="utf-8")


def allow_inline(text: str) -> str:
    """The source that lets this one style or script run under a Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _visible(value: object) -> object:
    """Escaping for HTML leaves alone the control characters that hide or reorder text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _breakable(path: str) -> Markup:
    """A path that wraps after a slash, and is copied unchanged."""
    return Markup("/<wbr>").join(printable(path).split("/"))


def create_environment(*loaders: BaseLoader) -> Environment:
    """`loaders` find the pages that include the report."""
    environment = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader(__name__, ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        {
            function.__name__: function
            for function in (
                arrange,
                batches,
                consumer_sections,
                entry_of,
                fix_of,
                missed_checks,
                list_names,
                mark_changes,
                abridge,
                header_matrix,
                describe_kinds,
                describe_migration,
                describe_place,
                describe_release,
                describe_side,
                describe_size,
            )
        }
    )
    environment.globals.update(KINDS=KINDS, Role=Role, BRIEF_EDITS=BRIEF_EDITS)
    environment.filters.update(counted=count, breakable=_breakable, number="{:,}".format)
    return environment
