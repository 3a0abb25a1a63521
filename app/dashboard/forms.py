"""What every action has in common: who sent the form, whether they may, and how it is refused."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from app.dashboard.csrf import check_csrf_token, refuse_other_sites
from app.dashboard.rendering import render
from app.web.access import ReaderDep, authorize
from app.web.problems import status_of
from hipship.errors import InputError
from hipship.service.idempotency import IdempotencyKey
from hipship.store.tables import DEFAULT_LINE, Role, Token

Choice = TypeVar("Choice", bound=StrEnum)

_MAX_FORM_BYTES = 1 << 20  # Room for a pasted changelog.
# A browser reads //host and /\host as another site, and drops tabs and newlines before it looks.
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[^\x00-\x1f]*")


@dataclass(frozen=True)
class Form:
    """A form that its sender may send."""

    request: Request
    token: Token
    fields: Mapping[str, str]

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(self.text(name)) if self.text(name) else None
        except ValueError:
            raise InputError(
                f"{self.text(name)!r} is not a date of the form 2027-03-31.", field=name
            ) from None

    def number(self, name: str) -> int | None:
        try:
            return int(self.text(name)) if self.text(name) else None
        except ValueError:
            raise InputError(f"{self.text(name)!r} is not a whole number.", field=name) from None

    def choice(self, name: str, choices: type[Choice]) -> Choice | None:
        try:
            return choices(self.text(name)) if self.text(name) else None
        except ValueError:
            raise InputError(f"The {name} must be one of {', '.join(choices)}.", field=name) from None

    def line(self) -> str:
        """What the macro `line_choice` sends: a line that exists, or else the name of a new one."""
        line = self.text("known_line") or self.text("line")
        if not line and "known_line" in self.fields:
            raise InputError("Give the new line a name, or choose one that exists.", field="line")
        return line or DEFAULT_LINE

    @property
    def idempotency(self) -> IdempotencyKey | None:
        """Each page has a key of its own. With other values, the same page asks for something new.

        The field keeps its name, `once`, so that a page that was opened before an upgrade can be sent.
        """
        if not self.text("once"):
            return None
        sent = ascii((self.request.url.path, sorted(self.fields.items())))
        return IdempotencyKey(f"token {self.token.id}", hashlib.sha256(sent.encode()).hexdigest())

    def go_back(self, otherwise: str) -> RedirectResponse:
        return go_to(local_address(self.text("back"), otherwise))

    def refuse(self, error: InputError, template: str, **context: object) -> HTMLResponse:
        """The form's page again, with what was typed, and the reason at the field that the error names."""
        context |= {"refusal": str(error), "wrong_field": error.field, "typed": self.fields}
        return render(self.request, template, status=status_of(error), headers=None, **context)


def go_to(address: str) -> RedirectResponse:
    return RedirectResponse(address, 303)


def local_address(address: str, otherwise: str = "/") -> str:
    return address if _LOCAL_ADDRESS.fullmatch(address) else otherwise


async def read_fields(request: Request, max_bytes: int = _MAX_FORM_BYTES) -> dict[str, str]:
    """FastAPI's own form handling would store files of any size, before any check."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise HTTPException(413, f"This form may hold up to {max_bytes:,} bytes.")
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def acting_as(role: Role, *, everywhere: bool = False) -> Callable[..., Token]:
    """A dependency for an action's page. Strangers must sign in, on a public service too."""

    def check(request: Request, reader: ReaderDep) -> Token:
        if reader is None:
            raise HTTPException(401, "Sign in to do this.")
        return authorize(request, reader, role, everywhere=everywhere)

    return check


def _form_of(role: Role, *, everywhere: bool = False) -> Callable[..., object]:
    async def read(
        request: Request, token: Annotated[Token, Depends(acting_as(role, everywhere=everywhere))]
    ) -> Form:
        refuse_other_sites(request)
        fields = await read_fields(request)
        check_csrf_token(request, fields.get("csrf", ""))
        return Form(request, token, fields)

    return read


CiForm = Annotated[Form, Depends(_form_of(Role.CI))]
ManagerForm = Annotated[Form, Depends(_form_of(Role.MANAGER))]
GlobalManagerForm = Annotated[Form, Depends(_form_of(Role.MANAGER, everywhere=True))]
AdminForm = Annotated[Form, Depends(_form_of(Role.ADMIN))]
GlobalAdminForm = Annotated[Form, Depends(_form_of(Role.ADMIN, everywhere=True))]

FOR_CI = [Depends(acting_as(Role.CI))]
FOR_MANAGER = [Depends(acting_as(Role.MANAGER))]
FOR_GLOBAL_MANAGER = [Depends(acting_as(Role.MANAGER, everywhere=True))]
FOR_ADMIN = [Depends(acting_as(Role.ADMIN))]
FOR_GLOBAL_ADMIN = [Depends(acting_as(Role.ADMIN, everywhere=True))]
