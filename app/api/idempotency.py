"""The Idempotency-Key header, which lets a client repeat a request whose answer it never got."""

from typing import Annotated

from fastapi import Depends, Header, Request

from app.web.access import token_from_header
from hipship.service.idempotency import IdempotencyKey
from hipship.service.names import check_text

_Key = Annotated[
    str | None,
    Header(
        description="Any text of your own. The same request with the same key gives what the first one made.",
        examples=["pipeline-8841"],
    ),
]


def _read_key(request: Request, idempotency_key: _Key = None) -> IdempotencyKey | None:
    if idempotency_key is None:
        return None
    key = check_text("Idempotency-Key", idempotency_key)
    return IdempotencyKey(f"token {token_from_header(request).id}", key).for_request(request.url.path)


IdempotencyDep = Annotated[IdempotencyKey | None, Depends(_read_key)]
