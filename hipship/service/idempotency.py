"""Idempotency keys: a request that is sent twice takes effect once.

The key is written in the transaction that makes the row, so no crash can leave one without the other.
"""

import hashlib
from dataclasses import dataclass, replace

from sqlmodel import Session

from hipship.errors import InputError
from hipship.store.tables import RequestKey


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
