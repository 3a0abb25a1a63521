"""Access tokens, for an admin of the whole service."""

from datetime import datetime
from typing import Any, Self

from fastapi import APIRouter, Response
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator

from app.api.json_route import JsonRoute
from app.api.paging import WindowDep
from app.web.access import GlobalAdminDep, SessionDep, StoreDep
from hipship.errors import InputError
from hipship.service import tokens
from hipship.store.tables import Role, Token

router = APIRouter(prefix="/tokens", tags=["tokens"], route_class=JsonRoute)


class NewToken(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(examples=["nightly"])
    role: Role
    project: str | None = Field(default=None, description="The one project that it may see and act on.")
    expires_at: AwareDatetime | None = None

    @field_validator("expires_at")
    @classmethod
    def _storable(cls, moment: datetime | None) -> datetime | None:
        try:
            if moment:
                tokens.check_expiry_year(moment)
        except InputError as error:  # So that the problem names the field.
            raise ValueError(str(error)) from error
        return moment


class TokenName(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str


class TokenOut(BaseModel):
    name: str
    role: Role
    project: str | None
    live: bool = Field(description="False once it has expired or was revoked.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @classmethod
    def of(cls, token: Token, **more: Any) -> Self:
        return cls(
            **token.model_dump(),
            project=token.project.name if token.project else None,
            live=token.live,
            **more,
        )


class CreatedToken(TokenOut):
    secret: str = Field(description="Shown this once: only its hash is stored.")


@router.get("")
def list_tokens(admin: GlobalAdminDep, session: SessionDep, window: WindowDep) -> list[TokenOut]:
    """Oldest first, with those that were revoked or have expired."""
    return [TokenOut.of(token) for token in window.cut(tokens.list_tokens(session))]


@router.post("", status_code=201)
def create_token(body: NewToken, admin: GlobalAdminDep, store: StoreDep, response: Response) -> CreatedToken:
    """A name has one live token at a time, so a repeated request makes no second one."""
    response.headers["Cache-Control"] = "no-store"
    with store.write() as session:
        secret = tokens.create_token(
            session, body.name, body.role, project=body.project, expires_at=body.expires_at, by=admin.name
        )
        token = tokens.find_token(session, secret)
        assert token is not None
        return CreatedToken.of(token, secret=secret)


@router.post("/revoke")
def revoke_token(body: TokenName, admin: GlobalAdminDep, store: StoreDep) -> TokenOut:
    """It is refused from the next request on, in the dashboard too."""
    with store.write() as session:
        return TokenOut.of(tokens.revoke_token(session, body.name, by=admin.name))
