"""A report as one HTML file, which loads nothing and runs no script."""

from markupsafe import Markup

from hipship.findings import Report
from hipship.report.templates import allow_inline, create_environment, read_stylesheet
from hipship.version import __version__


def render(report: Report) -> str:
    style = read_stylesheet()
    page = create_environment().get_template("standalone.html")
    return page.render(report=report, style=Markup(style), allowed=allow_inline(style), version=__version__)
