"""Turns a template into a response, under a policy that lets only our own style and script run."""

import secrets
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import PackageLoader
from markupsafe import Markup

from app.dashboard.csrf import csrf_token
from app.dashboard.release_status import release_status
from app.web.access import get_settings, get_store
from app.web.addresses import PREFIX, api_url
from hipship.credentials import hide_credentials
from hipship.progress import read_position
from hipship.report.templates import allow_inline, create_environment, read_stylesheet
from hipship.service.audits.waiver_matches import describe_waiver
from hipship.service.repositories.instructions import installations
from hipship.store.tables import Audit, Build, Project, Role, Token
from hipship.version import __version__

# Both go inside each page, so that the sign-in page needs no further route that is open to strangers.
_ASSETS = sorted(
    (files("app.dashboard") / "assets").iterdir(), key=lambda a: (a.name[:9] != "dashboard", a.name)
)
_STYLE = read_stylesheet() + "".join(
    a.read_text(encoding="utf-8") for a in _ASSETS if a.name.endswith(".css")
)
_SCRIPT = "".join(
    a.read_text(encoding="utf-8") for a in _ASSETS if a.name.endswith(".js") and a.name != "theme.js"
)
# In the head, so that the chosen colours are there before anything is drawn.
_THEME_SCRIPT = (files("app.dashboard") / "assets" / "theme.js").read_text(encoding="utf-8")

_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {allow_inline(_STYLE)}; "
        f"script-src {allow_inline(_SCRIPT)} {allow_inline(_THEME_SCRIPT)}; "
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
    text = f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
    return text.removesuffix(" 0 s").removesuffix(" 0 min")


@dataclass(frozen=True)
class _RequestContext:
    """What macros need of the request. An imported macro sees only globals, so it is reached through one."""

    reader: Token | None
    project: Project | None
    here: str
    csrf: str
    form_key: str
    refusal: object
    wrong_field: object


_visit: ContextVar[_RequestContext] = ContextVar("visit")


def _can(role: str, project: Project | None = None, *, everywhere: bool = False) -> bool:
    """Whether the reader may act in this role, on the given project or else on the page's."""
    visit = _visit.get()
    reader, project = visit.reader, project or visit.project
    if reader is None or not reader.role.includes(Role(role)) or (everywhere and reader.project_id):
        return False
    return project is None or reader.project_id in (None, project.id)


def _project_of(context: Mapping[str, object]) -> Project | None:
    for value in map(context.get, ("project", "build", "audit")):
        if isinstance(value, Project):
            return value
        if isinstance(value, Build | Audit):
            return (value if isinstance(value, Build) else value.new).project
    return None


_ENVIRONMENT = create_environment(PackageLoader("app.dashboard"))
_ENVIRONMENT.globals.update(style=Markup(_STYLE), script=Markup(_SCRIPT), api=PREFIX, version=__version__)
_ENVIRONMENT.globals.update(
    theme_script=Markup(_THEME_SCRIPT), visit=_visit.get, can=_can, release_status=release_status
)
_ENVIRONMENT.globals.update(describe_waiver=describe_waiver, read_position=read_position)
_ENVIRONMENT.filters.update(duration=_duration, hide_credentials=hide_credentials)


def address_of(request: Request) -> str:
    """The page's path and query, to come back to. For a form that was sent, it is the page that it was on."""
    url = request.url.components
    if request.method == "POST":
        try:
            url = urlsplit(request.headers.get("referer", "/"))
        except ValueError:
            return "/"
    return f"/{url.path.lstrip('/')}?{url.query}".removesuffix("?")


def render(
    request: Request,
    template: str,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **context: object,
) -> HTMLResponse:
    """`live=True` makes the page refresh itself."""
    reader, here = getattr(request.state, "caller", None), address_of(request)
    common: dict[str, object] = {
        "reader": reader,
        "here": here,
        "path_here": request.url.path,
        "base_url": str(request.base_url).rstrip("/"),
        "installations": lambda build: installations(
            get_settings(request), get_store(request), api_url(request), build
        ),
        "live": False,
        "refusal": None,
        "typed": {},
    }
    _visit.set(
        _RequestContext(
            reader,
            _project_of(context),
            here,
            csrf_token(request),
            secrets.token_hex(16),
            context.get("refusal"),
            context.get("wrong_field"),
        )
    )
    page = _ENVIRONMENT.get_template(template).render(common | context)
    return HTMLResponse(page, status, {**(headers or {}), **_HEADERS})
