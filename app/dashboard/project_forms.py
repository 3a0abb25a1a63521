"""The forms that create a project, change its settings, and keep its watches."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_GLOBAL_ADMIN, CiForm, GlobalAdminForm, go_to
from app.dashboard.project_fields import fields_of, list_settings, read_changes
from app.dashboard.rendering import render
from app.web.access import SessionDep, SettingsDep, StoreDep
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.service import projects, watches
from hipship.service.projects import ProjectSettings
from hipship.settings import Settings
from hipship.store.tables import Project

router = APIRouter()


def _settings_page(project: Project | None) -> dict[str, Any]:
    return {"project": project, "settings": [*list_settings()], "defaults": fields_of(None)}


@router.get("/new-project", dependencies=FOR_GLOBAL_ADMIN)  # Under /projects, it would be a project's name.
def ask_for_project(request: Request) -> HTMLResponse:
    return render(request, "settings.html", typed=fields_of(None), **_settings_page(None))


@router.post("/new-project")
def create_project(form: GlobalAdminForm, store: StoreDep) -> Response:
    try:
        chosen = ProjectSettings(**read_changes(form.fields, None))
        project = projects.create_project(
            store,
            form.text("name"),
            Recipe(**chosen.model_dump(include=set(Recipe.model_fields))),
            depth=chosen.depth,
            compile_settings=chosen.compile,
            policy=chosen.policy,
            consumers=chosen.consumers,
            by=form.token.name,
            idempotency=form.idempotency,
        )
    except InputError as error:
        return form.refuse(error, "settings.html", **_settings_page(None))
    return go_to(f"/projects/{project.name}")


@router.get("/projects/{name}/settings", dependencies=FOR_GLOBAL_ADMIN)
def ask_for_changes(name: str, request: Request, session: SessionDep) -> HTMLResponse:
    project = projects.get_project(session, name)
    return render(request, "settings.html", typed=fields_of(project), **_settings_page(project))


@router.post("/projects/{name}/settings")
def change_project(name: str, form: GlobalAdminForm, store: StoreDep) -> Response:
    project = projects.read_project(store, name)
    try:
        if changes := read_changes(form.fields, project):
            chosen = {key: value for key, value in ProjectSettings(**changes) if key in changes}
            projects.change_project(
                store,
                name,
                {key: value for key, value in chosen.items() if key in Recipe.model_fields},
                depth=chosen.get("depth"),
                compile_settings=chosen.get("compile"),
                policy=chosen.get("policy"),
                consumers=chosen.get("consumers"),
                by=form.token.name,
            )
    except InputError as error:
        return form.refuse(error, "settings.html", **_settings_page(project))
    return go_to(f"/projects/{name}")


def _watch_page(session: Session, settings: Settings, name: str) -> dict[str, object]:
    project = projects.get_project(session, name)
    return {
        "project": project,
        "lines": projects.list_lines(session, project),
        "allowed_hosts": settings.allowed_hosts,
        "default_interval": watches.DEFAULT_INTERVAL_SECONDS,
    }


@router.get("/projects/{name}/watch", dependencies=FOR_GLOBAL_ADMIN)
def ask_for_watch(name: str, request: Request, session: SessionDep, settings: SettingsDep) -> HTMLResponse:
    return render(request, "watch.html", status=200, headers=None, **_watch_page(session, settings, name))


@router.post("/projects/{name}/watch")
def create_watch(name: str, form: GlobalAdminForm, store: StoreDep, settings: SettingsDep) -> Response:
    try:
        interval = form.number("interval_seconds")
        watches.create_watch(
            store,
            name,
            form.text("repository"),
            line=form.line(),
            interval_seconds=watches.DEFAULT_INTERVAL_SECONDS if interval is None else interval,
            allowed_hosts=settings.allowed_hosts,
            by=form.token.name,
            idempotency=form.idempotency,
        )
    except InputError as error:
        with store.read() as session:
            return form.refuse(error, "watch.html", **_watch_page(session, settings, name))
    return go_to(f"/projects/{name}#watches")


@router.post("/projects/{name}/watches/{watch_id}/poll")
def poll_watch(name: str, watch_id: int, form: CiForm, store: StoreDep) -> Response:
    watches.make_due(store, name, watch_id)
    return form.go_back(f"/projects/{name}#watches")


@router.post("/projects/{name}/watches/{watch_id}/delete")
def delete_watch(name: str, watch_id: int, form: GlobalAdminForm, store: StoreDep) -> Response:
    watches.delete_watch(store, name, watch_id, by=form.token.name, idempotency=form.idempotency)
    return form.go_back(f"/projects/{name}#watches")
