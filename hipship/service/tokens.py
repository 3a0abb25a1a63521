"""Access tokens. Only a token's hash is stored."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlmodel import Session, col, select

from hipship.errors import InputError, in_field
from hipship.service import events
from hipship.service.names import check_text
from hipship.service.projects import get_project
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.rows import MAX_ID
from hipship.store.tables import Action, Role, Token, now

# The last day of the year 9999 does not exist in every time zone, the database's included.
LATEST_EXPIRY = datetime(9998, 12, 31, 23, 59, 59, tzinfo=UTC)


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a salt or a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _find_live(session: Session, name: str) -> Token | None:
    check_text("token's name", name)
    return next(
        (token for token in session.exec(select(Token).where(Token.name == name)) if token.live), None
    )


def check_expiry_year(moment: datetime) -> None:
    if not 1970 <= moment.year <= LATEST_EXPIRY.year:
        raise InputError(f"the year must be from 1970 to {LATEST_EXPIRY.year}")


def create_token(
    session: Session,
    name: str,
    role: Role,
    *,
    project: str | None = None,
    expires_at: datetime | None = None,
    by: str = events.COMMAND_LINE,
) -> str:
    """Return the secret, which cannot be read again."""
    with in_field("name"):
        if _find_live(session, name):
            raise ConflictError(f"A token named {name!r} exists. Revoke it first, or choose another name.")
        if name.startswith("("):
            raise InputError(
                "A token's name cannot start with a bracket, which in the log marks the service itself."
            )
    with in_field("expires_at"):
        if expires_at and expires_at <= now():
            raise InputError(f"The expiry {expires_at:%Y-%m-%d %H:%M} is in the past.")
        if expires_at:
            check_expiry_year(expires_at)
    with in_field("project"):
        only = None if project is None else get_project(session, project)
    secret = f"hipship_{secrets.token_urlsafe(32)}"
    session.add(
        Token(
            name=name,
            role=role,
            sha256=_digest(secret),
            project_id=only.id if only else None,
            expires_at=expires_at,
        )
    )
    events.record(session, by, Action.TOKEN_CREATED, only, f"Created the {role} token {name}")
    return secret


def find_token(session: Session, secret: str) -> Token | None:
    """The token with this secret, unless it has expired or was revoked."""
    token = session.exec(select(Token).where(Token.sha256 == _digest(secret))).first()
    return token if token and token.live else None


def list_tokens(session: Session) -> Sequence[Token]:
    return session.exec(select(Token).order_by(col(Token.id))).all()


def revoke_token(session: Session, name: str, *, by: str = events.COMMAND_LINE) -> Token:
    token = _find_live(session, name)
    if token is None:
        raise NotFoundError(f"There is no live token named {name!r}.")
    return revoke_token_by_id(session, token.id, by=by)


def revoke_token_by_id(session: Session, token_id: int, *, by: str) -> Token:
    """For a token chosen from a list: its name may be another's by now. One that has ended is left as it is."""
    token = session.get(Token, token_id) if 0 < token_id <= MAX_ID else None
    if token is None:
        raise NotFoundError(f"There is no token {token_id}.")
    if token.live:
        token.revoked_at = now()
        events.record(session, by, Action.TOKEN_REVOKED, token.project, f"Revoked the token {token.name}")
    return token
