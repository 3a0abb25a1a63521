"""Makes a request that is sent twice take effect once.

The key is written in the transaction that makes the row, so no crash can leave one without the other.
"""

import hashlib
from dataclasses import dataclass, replace

from sqlmodel import Session

from hipship.errors import InputError
from hipship.store.tables import RequestKey


@dataclass(frozen=True)
class Once:
    scope: str  # Whose key it is. One caller's keys mean nothing to another.
    key: str
    fingerprint: str = ""

    def about(self, *request: object) -> "Once":
        """The same key, for a request that also consists of these values."""
        text = ascii((self.fingerprint, request))
        return replace(self, fingerprint=hashlib.sha256(text.encode()).hexdigest())


def is_known(session: Session, once: Once | None) -> bool:
    return once is not None and session.get(RequestKey, (once.scope, once.key)) is not None


def recall(session: Session, once: Once | None) -> int | None:
    """The id of the row that this request made the first time, if there was one."""
    earlier = session.get(RequestKey, (once.scope, once.key)) if once else None
    if once is None or earlier is None:
        return None
    if earlier.fingerprint != once.fingerprint:
        raise InputError(f"The idempotency key {once.key!r} was used for a different request.")
    return earlier.row_id


def remember(session: Session, once: Once | None, row_id: int) -> None:
    if once:
        session.add(RequestKey(scope=once.scope, key=once.key, fingerprint=once.fingerprint, row_id=row_id))
