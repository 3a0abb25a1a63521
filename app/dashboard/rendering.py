"""Turns a template into a response, under a policy that lets only our own style and script run."""

from collections.abc import Mapping
from importlib.resources import files

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import PackageLoader
from markupsafe import Markup

from app.api.schemas import PREFIX
from hipship.report.templates import allow_inline, create_environment, read_stylesheet
from hipship.version import __version__
from worker.build.commands import hide_credentials

# Both go inside each page, so that the sign-in page needs no further route that is open to strangers.
_ASSETS = sorted(
    (files("app.dashboard") / "assets").iterdir(), key=lambda a: (a.name[:9] != "dashboard", a.name)
)
_STYLE = read_stylesheet() + "".join(
    a.read_text(encoding="utf-8") for a in _ASSETS if a.name.endswith(".css")
)
_SCRIPT = "".join(a.read_text(encoding="utf-8") for a in _ASSETS if a.name.endswith(".js"))

_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {allow_inline(_STYLE)}; script-src {allow_inline(_SCRIPT)}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # Back must not show a page after sign-out.
}


def _duration(seconds: float) -> str:
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


_ENVIRONMENT = create_environment(PackageLoader("app.dashboard"))
_ENVIRONMENT.globals.update(style=Markup(_STYLE), script=Markup(_SCRIPT), api=PREFIX, version=__version__)
_ENVIRONMENT.filters.update(duration=_duration, hide_credentials=hide_credentials)


def address_of(request: Request) -> str:
    """The page's path and query, to come back to after signing in."""
    return f"{request.url.path}?{request.url.query}".removesuffix("?")


def render(
    request: Request,
    template: str,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **context: object,
) -> HTMLResponse:
    """`live=True` makes the page refresh itself."""
    common = {
        "reader": getattr(request.state, "reader", None),
        "here": address_of(request),
        "base_url": str(request.base_url).rstrip("/"),
        "live": False,
    }
    page = _ENVIRONMENT.get_template(template).render(common | context)
    return HTMLResponse(page, status, {**(headers or {}), **_HEADERS})
