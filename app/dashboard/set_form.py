"""The form that asks for a release set: choose the builds, read what they break, release."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_GLOBAL_MANAGER, Form, GlobalManagerForm, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, SettingsDep, StoreDep
from hipship.errors import InputError
from hipship.service import builds, projects
from hipship.service.builds.dependencies import list_dependencies
from hipship.service.release_breaks import fingerprint, list_comparisons
from hipship.service.release_sets import get_set
from hipship.service.release_sets.breaks import SetBreak, list_breaks
from hipship.service.release_sets.requesting import (
    MOST_BUILDS,
    NewSet,
    SetWaiver,
    list_candidates,
    plan_set,
    request_set,
)

router = APIRouter(prefix="/release-sets")

_DROP = "drop"
_CHOICES = ("project:", "waive:", "label", "line", "again")


@router.get("/new", dependencies=FOR_GLOBAL_MANAGER)
def ask_for_set(
    request: Request, session: SessionDep, build: int | None = None, again: int | None = None
) -> HTMLResponse:
    """It starts from a build, with the candidates that it was built against, or from a refused set."""
    chosen, typed = [], {}
    if build is not None:
        first = builds.get_build(session, build)
        chosen += [first, *(each for each in list_dependencies(session, first) if not each.released_at)]
    if again is not None:
        earlier = get_set(session, again)
        chosen += [each.build for each in earlier.libraries if not each.carried]
        typed = {"again": str(again), "line": earlier.line}
        typed |= {f"project:{name}": _DROP for name in earlier.dropped}
        typed |= {f"waive:{each['finding']}": each["reason"] for each in earlier.waivers}
    typed |= {f"project:{each.project.name}": str(each.id) for each in chosen}
    offered = _offered(session, _breaks_of(session, again))
    return render(request, "release_set_new.html", typed=typed, **offered)


@router.post("")
def create_set(
    form: GlobalManagerForm, store: StoreDep, session: SessionDep, settings: SettingsDep
) -> Response:
    breaks = _breaks_of(session, form.number("again"))
    if form.text("step") == "change":
        return render(form.request, "release_set_new.html", typed=form.fields, **_offered(session, breaks))
    try:
        asked = _read(form)
        if form.text("step") != "release" or asked.seen.keys() != set(asked.builds):
            return _review(form, session, asked, breaks)
        made = request_set(store, asked, by=form.token.name, signing=settings, idempotency=form.idempotency)
    except InputError as error:
        return form.refuse(error, "release_set_new.html", **_offered(session, breaks))
    return go_to(f"/release-sets/{made.id}")


def _read(form: Form) -> NewSet:
    def filled(prefix: str) -> dict[str, str]:
        names = (name for name in form.fields if name.startswith(prefix) and form.text(name))
        return {name.removeprefix(prefix): form.text(name) for name in names}

    choices = filled("project:")
    drop = [name for name, choice in choices.items() if choice == _DROP]
    ids = [number for name in choices if name not in drop and (number := form.number(f"project:{name}"))]
    if not 0 < len(ids) <= MOST_BUILDS:
        raise InputError(f"Choose from 1 to {MOST_BUILDS} builds.")
    return NewSet(
        builds=ids,
        label=form.text("label") or None,
        line=form.text("line") or None,
        drop=drop,
        waivers=[SetWaiver(finding=finding, reason=reason) for finding, reason in filled("waive:").items()],
        seen={build_id: seen for build_id in ids if (seen := form.text(f"seen:{build_id}"))},
    )


def _review(form: Form, session: Session, asked: NewSet, breaks: list[SetBreak]) -> HTMLResponse:
    plan = plan_set(session, asked)
    listed = [(build, list_comparisons(session, build)) for build in plan.members]
    return render(
        form.request,
        "release_set_review.html",
        asked=asked,
        plan=plan,
        members=[(build, comparisons, fingerprint(comparisons)) for build, comparisons in listed],
        carried=[build for build, _ in plan.libraries if build.id not in asked.builds],
        subjects={each.id: each.subject for each in breaks},
        choices={name: value for name, value in form.fields.items() if name.startswith(_CHOICES)},
    )


def _breaks_of(session: Session, set_id: int | None) -> list[SetBreak]:
    return [] if set_id is None else list_breaks(get_set(session, set_id))


def _offered(session: Session, breaks: list[SetBreak]) -> dict[str, Any]:
    found = {project.name: list_candidates(session, project) for project in projects.list_projects(session)}
    return {"candidates": {name: each for name, each in found.items() if each}, "breaks": breaks}
