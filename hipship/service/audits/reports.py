"""Stored reports, parsed once for the pages and routes that read them again and again."""

import hashlib
import json
import threading
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import Text, cast
from sqlmodel import Session, col, select

from hipship.findings import Finding, Report
from hipship.report.catalogue import Catalogue
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.tables import Audit, AuditReport, Status

_KEPT_CHARACTERS = 24 << 20  # Of JSON. Parsed, it takes several times as much memory.


def find_catalogue(session: Session, audit: Audit | None) -> Catalogue | None:
    """The audit's report, once its job has succeeded. It is shared between requests: do not change it.

    A waiver rewrites the stored report, perhaps in another process, so the key is the stored text itself.
    """
    if audit is None or audit.status is not Status.SUCCEEDED:
        return None
    query = select(cast(col(AuditReport.document), Text)).where(AuditReport.audit_id == audit.id)
    text = session.exec(query).first()
    return None if text is None else _parse(text).catalogue


class _Parsed(NamedTuple):
    catalogue: Catalogue
    characters: int


@cached(
    # A report that is larger than the whole cache is kept alone.
    LRUCache(_KEPT_CHARACTERS, getsizeof=lambda parsed: min(parsed.characters, _KEPT_CHARACTERS)),
    key=lambda text: hashlib.sha256(text.encode()).digest(),
    condition=threading.Condition(),  # Many readers of a new report wait for one to parse it.
)
def _parse(text: str) -> _Parsed:
    return _Parsed(Catalogue(Report.from_json(json.loads(text))), len(text))


def get_catalogue(session: Session, audit: Audit) -> Catalogue:
    catalogue = find_catalogue(session, audit)
    if catalogue is None:
        raise ConflictError(f"Audit {audit.id} has no report: its status is {audit.status}.")
    return catalogue


def find_report_json(session: Session, audit: Audit) -> dict[str, Any] | None:
    """The audit's JSON, once its job has succeeded."""
    stored = session.get(AuditReport, audit.id) if audit.status is Status.SUCCEEDED else None
    return stored.document if stored else None


def find_report(session: Session, audit: Audit | None) -> Report | None:
    """The audit's report, once its job has succeeded. `build.gate` may be passed as it is."""
    document = find_report_json(session, audit) if audit else None
    return None if document is None else Report.from_json(document)


def get_finding_of(catalogue: Catalogue, finding_id: str) -> Finding:
    if finding_id not in catalogue.by_id:
        raise NotFoundError(f"The audit has no finding {finding_id!r}.")
    return catalogue.by_id[finding_id]
