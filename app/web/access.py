"""What every route depends on: the store, a session, and who may read or write."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import TypeAdapter, ValidationError
from sqlmodel import Session

from hipship.service import audits, builds, projects
from hipship.service.audits.scheduling import update_verdicts
from hipship.service.tokens import find_token
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.errors import NotFoundError
from hipship.store.scope import limit_to_project
from hipship.store.tables import Role, Token

TOKEN_COOKIE = "hipship_token"
_ID = TypeAdapter(int)  # Reads an id exactly as the route will.

# Routes depend on this so that the OpenAPI document says how to send a token.
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def get_settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


def get_store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def _up_to_date_store(request: Request) -> Store:
    """A waiver expires with no request. Every route gets its store or session here, so none can forget that."""
    store = get_store(request)
    update_verdicts(store)
    return store


SettingsDep = Annotated[Settings, Depends(get_settings)]
StoreDep = Annotated[Store, Depends(_up_to_date_store)]


def get_session(request: Request, store: StoreDep, settings: SettingsDep) -> Iterator[Session]:
    """A session for reading, which sees only what the caller may.

    A route that writes opens `store.write()` for as short a time as it can.
    """
    token = None if settings.public else _caller(request)
    with store.read() as session:
        if token and token.project_id:
            limit_to_project(session, token.project_id)
        yield session


# Closed when the route returns, so that a long download holds no connection.
SessionDep = Annotated[Session, Depends(get_session, scope="function")]


def require_reader(request: Request, settings: SettingsDep, bearer: _Bearer) -> Token | None:
    """The caller's token; None for a stranger on a public service. Raises a 401 otherwise."""
    if "authorization" in request.headers:
        return token_from_header(request)
    token = _caller(request)
    if token is None and not settings.public:
        raise _unauthorized(request, "Send a token, as 'Authorization: Bearer TOKEN' or as a Basic password.")
    return token


ReaderDep = Annotated[Token | None, Depends(require_reader)]


def require_role(role: Role, *, everywhere: bool = False) -> Callable[..., Token]:
    """A dependency for the API's writes. It ignores the cookie, which another site could make a browser send."""

    def check(request: Request, bearer: _Bearer) -> Token:
        return authorize(request, token_from_header(request), role, everywhere=everywhere)

    return check


CiDep = Annotated[Token, Depends(require_role(Role.CI))]
ManagerDep = Annotated[Token, Depends(require_role(Role.MANAGER))]
AdminDep = Annotated[Token, Depends(require_role(Role.ADMIN))]
# For what reaches beyond one project.
GlobalAdminDep = Annotated[Token, Depends(require_role(Role.ADMIN, everywhere=True))]


def authorize(request: Request, token: Token, role: Role, *, everywhere: bool = False) -> Token:
    """Raises unless the token has the role, for the project that `name`, `build_id` or `audit_id` in the path is of."""
    if not token.role.includes(role):
        raise HTTPException(
            403, f"This needs the role {role}, and the token {token.name!r} has {token.role}."
        )
    if token.project is None:
        return token
    if everywhere:
        raise HTTPException(
            403, f"The token {token.name!r} is limited to the project {token.project.name!r}."
        )
    path = request.path_params
    with _own_project(request, token) as session:
        if "name" in path:
            projects.get_project(session, path["name"])
        for parameter, get in (("build_id", builds.get_build), ("audit_id", audits.get_audit)):
            if parameter in path:
                get(session, _ID.validate_python(path[parameter]))
    return token


def authorize_builds(request: Request, token: Token, *build_ids: int) -> None:
    """For ids in a request's body. Another project's build is not found."""
    with _own_project(request, token) as session:
        for build_id in build_ids:
            builds.get_build(session, build_id)


@contextmanager
def _own_project(request: Request, token: Token) -> Iterator[Session]:
    with get_store(request).read() as session:
        if token.project_id:
            limit_to_project(session, token.project_id)
        try:
            yield session
        except ValidationError as error:
            raise NotFoundError("An id is a whole number.") from error


def _caller(request: Request) -> Token | None:
    """The live token in the Authorization header or, where there is no such header, in the cookie."""
    if not hasattr(request.state, "caller"):
        header = request.headers.get("authorization")
        secret = request.cookies.get(TOKEN_COOKIE) if header is None else _secret(header)
        request.state.caller = _find(get_store(request), secret)
    token: Token | None = request.state.caller
    return token


def token_from_header(request: Request) -> Token:
    """The token in the Authorization header, whatever its role. Raises a 401 otherwise."""
    secret = _secret(request.headers.get("authorization", ""))
    if not secret:
        raise _unauthorized(request, "Send a token, as 'Authorization: Bearer TOKEN' or as a Basic password.")
    token = _caller(request)
    if token is None:
        raise _unauthorized(request, "The token is unknown, has expired or was revoked.")
    return token


def _find(store: Store, secret: str | None) -> Token | None:
    if not secret:
        return None
    with store.read() as session:
        return find_token(session, secret)


def _secret(header: str) -> str | None:
    scheme, _, encoded = header.partition(" ")
    if scheme.lower() == "bearer":
        return encoded.strip()
    if scheme.lower() != "basic":
        return None
    try:
        return base64.b64decode(encoded.strip(), validate=True).decode().partition(":")[2]
    except ValueError:
        return None


def _unauthorized(request: Request, reason: str) -> HTTPException:
    # dnf and wget send a password only when offered Basic. A browser is not offered it: it would
    # remember the password and send it with another site's form.
    from_browser = "sec-fetch-mode" in request.headers or "text/html" in request.headers.get("accept", "")
    challenge = 'Bearer realm="hipship"' if from_browser else 'Basic realm="hipship", Bearer realm="hipship"'
    return HTTPException(401, reason, headers={"WWW-Authenticate": challenge})
