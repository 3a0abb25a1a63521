"""Idempotency keys: a request that is sent twice takes effect once.

The key is written in the transaction that makes the row, so no crash can leave one without the other.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pydantic import BaseModel
from sqlmodel import Session

from hipship.errors import InputError
from hipship.store.tables import RequestKey


class Repeatable(BaseModel):
    """A request's body, or a part of one, whose repr is stored, hashed, with its idempotency key.

    A field that was added later is in the repr only if it says something, so a key outlives an upgrade.
    """

    first_fields: ClassVar[str]

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if name in self.first_fields.split() or value != field.get_default(call_default_factory=True):
                yield name, value


@dataclass(frozen=True)
class IdempotencyKey:
    scope: str  # Whose key it is. One caller's keys mean nothing to another.
    text: str
    fingerprint: str = ""

    def for_request(self, *request: object) -> "IdempotencyKey":
        """The same key, for a request that also consists of these values."""
        text = ascii((self.fingerprint, request))
        return replace(self, fingerprint=hashlib.sha256(text.encode()).hexdigest())


def is_known(session: Session, key: IdempotencyKey | None) -> bool:
    return key is not None and session.get(RequestKey, (key.scope, key.text)) is not None


def recall(session: Session, key: IdempotencyKey | None) -> int | None:
    """The id of the row that this request made the first time, if there was one."""
    earlier = session.get(RequestKey, (key.scope, key.text)) if key else None
    if key is None or earlier is None:
        return None
    if earlier.fingerprint != key.fingerprint:
        raise InputError(f"The idempotency key {key.text!r} was used for a different request.")
    return earlier.row_id


def remember(session: Session, key: IdempotencyKey | None, row_id: int) -> None:
    if key:
        session.add(RequestKey(scope=key.scope, key=key.text, fingerprint=key.fingerprint, row_id=row_id))
