"""The forms that act on a build: cancel, retry, audit again, pin, withdraw, start afresh, release."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_MANAGER, CiForm, ManagerForm, acting_as, go_to
from app.dashboard.rendering import render
from app.web.access import ReaderDep, SessionDep, SettingsDep, StoreDep
from hipship.errors import InputError
from hipship.options import Release
from hipship.service import builds, releases
from hipship.service.audits.reports import find_catalogue
from hipship.service.builds import submissions
from hipship.service.builds.dependencies import list_dependents, why_dependency_is_unreleased
from hipship.service.builds.statements import read_changelog
from hipship.service.release_breaks import fingerprint, list_comparisons
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.signing import rpm_fingerprint
from hipship.settings import Settings
from hipship.store.errors import ConflictError
from hipship.store.tables import Build, Role

router = APIRouter()


@router.post("/builds/{build_id}/cancel")
def cancel_build(build_id: int, form: CiForm, store: StoreDep) -> Response:
    submissions.cancel_build(store, build_id, by=form.token.name)
    return form.go_back(f"/builds/{build_id}")


@router.post("/builds/{build_id}/retry")
def retry_build(build_id: int, form: CiForm, store: StoreDep) -> Response:
    build = submissions.retry_build(store, build_id, by=form.token.name, idempotency=form.idempotency)
    return go_to(f"/builds/{build.id}")


@router.post("/builds/{build_id}/audit")
def audit_again(build_id: int, form: CiForm, store: StoreDep, session: SessionDep) -> Response:
    if "release" not in form.fields:
        build = releases.audit_again(store, build_id, by=form.token.name)
        if build.gate and form.text("back").startswith("/audits/"):  # The audit on that page is replaced.
            return go_to(f"/audits/{build.gate.id}")
        return form.go_back(f"/builds/{build_id}")
    try:
        release, changelog = form.choice("release", Release), form.text("changelog").replace("\r\n", "\n")
        if not changelog:
            raise InputError("Give the changelog's text.", field="changelog")
        build = releases.audit_again(
            store, build_id, by=form.token.name, release=release, changelog=changelog
        )
    except InputError as error:
        return form.refuse(error, "attach.html", build=builds.get_build(session, build_id))
    return go_to(f"/builds/{build.id}")


@router.post("/builds/{build_id}/pin")
def pin_build(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    releases.pin_build(store, build_id, by=form.token.name)
    return form.go_back(f"/builds/{build_id}")


@router.post("/builds/{build_id}/unpin")
def unpin_build(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    releases.unpin_build(store, build_id, by=form.token.name)
    return form.go_back(f"/builds/{build_id}")


@router.get("/builds/{build_id}/withdraw", dependencies=FOR_MANAGER)
def confirm_withdrawal(build_id: int, request: Request, session: SessionDep) -> HTMLResponse:
    return render(request, "confirm.html", build=builds.get_build(session, build_id), decision="withdraw")


@router.post("/builds/{build_id}/withdraw")
def withdraw_build(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    releases.withdraw_build(store, build_id, by=form.token.name)
    return go_to(f"/builds/{build_id}")


@router.get("/builds/{build_id}/start-afresh", dependencies=FOR_MANAGER)
def confirm_fresh_start(build_id: int, request: Request, session: SessionDep) -> HTMLResponse:
    return render(request, "confirm.html", build=builds.get_build(session, build_id), decision="start-afresh")


@router.post("/builds/{build_id}/start-afresh")
def start_afresh(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    releases.start_afresh(store, build_id, by=form.token.name)
    return go_to(f"/builds/{build_id}")


def _signing(settings: Settings) -> dict[str, Any]:
    try:
        return {"rpm_key": rpm_fingerprint(settings)}
    except RepositoryError as error:
        return {"key_fault": str(error)}


@router.get("/builds/{build_id}/release")
def confirm_release(
    build_id: int, request: Request, reader: ReaderDep, session: SessionDep, settings: SettingsDep
) -> HTMLResponse:
    """Once the build is released, this is the record of what was signed, which any reader may see."""
    build = builds.get_build(session, build_id)
    if build.released_at is None:
        acting_as(Role.MANAGER)(request, reader)
    return render(request, "release.html", **_to_sign(session, build), **_signing(settings))


@router.post("/builds/{build_id}/release")
def release_build(
    build_id: int, form: ManagerForm, store: StoreDep, session: SessionDep, settings: SettingsDep
) -> Response:
    if not form.text("confirmed"):
        return go_to(f"/builds/{build_id}/release")
    try:
        releases.release_build(store, build_id, by=form.token.name, seen=form.text("seen"), signing=settings)
    except ConflictError as error:
        build = builds.get_build(session, build_id)
        return form.refuse(error, "release.html", **_to_sign(session, build), **_signing(settings))
    return go_to(f"/builds/{build_id}")


def _to_sign(session: Session, build: Build) -> dict[str, Any]:
    comparisons, catalogue = list_comparisons(session, build), find_catalogue(session, build.gate)
    return {
        "build": build,
        "comparisons": comparisons,
        "fingerprint": fingerprint(comparisons),
        "report": catalogue.report if catalogue else None,
        "changelog": read_changelog(session, build),
        "dependents": list_dependents(session, build),
        "needs_set": why_dependency_is_unreleased(session, build),
    }
