"""The forms that grant and revoke waivers. Each shows what it would change before it saves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_MANAGER, ManagerForm, local_address
from app.dashboard.release_status import LOOKS
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from hipship.errors import InputError
from hipship.findings import Finding, Severity
from hipship.findings.causes import causes
from hipship.service import audits, builds, projects, waivers
from hipship.service.audits.reports import find_catalogue, get_catalogue
from hipship.service.waivers import lifecycle
from hipship.service.waivers.reach import Reach, ReachChangedError, fingerprint
from hipship.store.database import Store
from hipship.store.tables import Audit, Waiver

router = APIRouter()


@dataclass(frozen=True)
class ReachedAudit:
    audit: Audit
    findings: list[Finding]  # Those that no audit above it on the page has.
    breaks: int  # Without their consequences, and without those that an audit above it counts.


@router.get("/audits/{audit_id}/waive", dependencies=FOR_MANAGER)
def ask_for_waiver(
    audit_id: int, request: Request, session: SessionDep, finding: str = "", back: str = ""
) -> HTMLResponse:
    page = _form_page(session, audits.get_audit(session, audit_id), back)
    return render(request, "waive.html", typed={"finding": finding}, **page)


@router.post("/audits/{audit_id}/waive")
def waive(audit_id: int, form: ManagerForm, store: StoreDep, session: SessionDep) -> Response:
    """`step` is `edit` or `preview`. With none, the waiver is saved."""
    audit = audits.get_audit(session, audit_id)
    page, changed = _form_page(session, audit, form.text("back")), None
    if form.text("step") == "edit":
        return render(form.request, "waive.html", typed=form.fields, **page)
    try:
        reason = " ".join(form.text("reason").split())
        terms = lifecycle.Terms(form.text("finding"), reason, form.token.name, form.day("expires"))
        if not form.text("step"):
            try:
                lifecycle.waive_findings(
                    store, audit_id, terms, seen=form.text("seen"), idempotency=form.idempotency
                )
                return form.go_back(page["back"])
            except ReachChangedError as error:
                changed = error
        reach = lifecycle.preview_waiving(store, audit_id, terms)
    except InputError as error:
        return form.refuse(error, "waive.html", **page)
    page |= _reach_page(session, reach, first=audit_id) | {"terms": terms}
    if changed:
        return form.refuse(changed, "waive_preview.html", **page)
    return render(form.request, "waive_preview.html", **page)


@router.get("/projects/{name}/waivers/{waiver_id}/revoke", dependencies=FOR_MANAGER)
def confirm_revocation(
    name: str, waiver_id: int, request: Request, store: StoreDep, session: SessionDep, back: str = ""
) -> HTMLResponse:
    return render(request, "waiver_revoke.html", **_revocation_page(store, session, name, waiver_id, back))


@router.post("/projects/{name}/waivers/{waiver_id}/revoke")
def revoke_waiver(
    name: str, waiver_id: int, form: ManagerForm, store: StoreDep, session: SessionDep
) -> Response:
    try:
        lifecycle.revoke_waiver(store, name, waiver_id, by=form.token.name, seen=form.text("seen"))
    except ReachChangedError as error:
        page = _revocation_page(store, session, name, waiver_id, form.text("back"))
        return form.refuse(error, "waiver_revoke.html", **page)
    return form.go_back(f"/projects/{name}#waivers")


def _form_page(session: Session, audit: Audit, back: str) -> dict[str, Any]:
    catalogue = find_catalogue(session, audit)
    findings = catalogue.by_id if catalogue else {}
    return {
        "audit": audit,
        "obstacle": waivers.why_not_waivable(audit),
        "back": local_address(back, f"/audits/{audit.id}"),
        "subjects": {finding.id: finding.subject for finding in findings.values()},
        "open_kinds": Counter(each.kind for each in waivers.select_open(list(findings.values()))),
    }


def _revocation_page(store: Store, session: Session, name: str, waiver_id: int, back: str) -> dict[str, Any]:
    reach = lifecycle.preview_revocation(store, name, waiver_id)
    project = projects.get_project(session, name)
    return _reach_page(session, reach) | {
        "project": project,
        "waiver": waivers.get_waiver(session, project, waiver_id),
        "back": local_address(back, f"/projects/{name}#waivers"),
    }


def _reach_page(session: Session, reach: Reach, first: int | None = None) -> dict[str, Any]:
    return {
        "reach": reach,
        "reached": list(_list_reached(session, reach, first)),
        "replaced": [session.get_one(Waiver, waiver_id) for waiver_id in reach.replaces],
        "seen": fingerprint(reach.audits),
        "get_build": lambda build_id: builds.get_build(session, build_id),
        "looks": LOOKS,
    }


def _list_reached(session: Session, reach: Reach, first: int | None) -> Iterator[ReachedAudit]:
    """The audit that the manager came from, then the gates, then the rest."""
    found = [(audits.get_audit(session, change.audit_id), change) for change in reach.audits]
    listed: set[str] = set()
    counted: set[str] = set()  # One audit's consequence can be another's break.
    for audit, change in sorted(found, key=lambda each: (each[0].id != first, not each[0].decides)):
        breaks = [each for each in change.findings if each.severity is Severity.BREAK]
        roots = {root.id for root in causes(breaks, get_catalogue(session, audit).report.findings)}
        unlisted = [each for each in change.findings if each.id not in listed]
        yield ReachedAudit(audit, unlisted, len(roots - counted))
        counted |= roots
        listed.update(each.id for each in change.findings)
