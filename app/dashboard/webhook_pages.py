"""A project's webhooks and their deliveries, for admins."""

from contextlib import suppress
from datetime import timedelta

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_ADMIN, AdminForm, GlobalAdminForm, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, SettingsDep, StoreDep
from hipship.errors import InputError
from hipship.service import projects, webhooks
from hipship.service.webhooks import lifecycle
from hipship.service.webhooks.addresses import shown_address
from hipship.settings import Settings
from hipship.store.errors import NotFoundError
from hipship.store.tables import now
from hipship.store.webhook_tables import BodyFormat, WebhookEvent

router = APIRouter(prefix="/projects/{name}/webhooks")

_DELIVERIES_IN_PAGE = 25
_SOON = timedelta(minutes=1)


def _context(session: Session, settings: Settings, name: str, before: int | None = None) -> dict[str, object]:
    project = projects.get_project(session, name)
    found = webhooks.list_deliveries(session, project, before=before, limit=_DELIVERIES_IN_PAGE + 1)
    return {
        "project": project,
        "webhooks": [(each, shown_address(each.url)) for each in webhooks.list_webhooks(session, project)],
        "deliveries": found[:_DELIVERIES_IN_PAGE],
        "older": found[-2].id if len(found) > _DELIVERIES_IN_PAGE else None,
        "turned": before is not None,
        "sending": any(each.due_at and each.due_at < now() + _SOON for each in found),
        "events": list(WebhookEvent),
        "every_event": {f"events:{event}": "on" for event in WebhookEvent},
        "formats": list(BodyFormat),
        "allowed_hosts": settings.allowed_hosts,
    }


@router.get("", dependencies=FOR_ADMIN)
def show_webhooks(
    request: Request, name: str, session: SessionDep, settings: SettingsDep, before: int | None = None
) -> HTMLResponse:
    context = _context(session, settings, name, before)
    return render(request, "webhooks.html", status=200, headers=None, live=context["sending"], **context)


@router.post("")
def create_webhook(name: str, form: GlobalAdminForm, store: StoreDep, settings: SettingsDep) -> Response:
    """The secret is in this answer only, and so in no address, history or log."""
    try:
        created = lifecycle.create_webhook(
            store,
            name,
            form.text("name"),
            form.text("url"),
            body_format=form.choice("format", BodyFormat) or BodyFormat.STANDARD,
            subscribed=[event for event in WebhookEvent if form.text(f"events:{event}")],
            dashboard_url=str(form.request.base_url),
            allowed_hosts=settings.allowed_hosts,
            by=form.token.name,
        )
    except InputError as error:
        with store.read() as session:
            return form.refuse(error, "webhooks.html", **_context(session, settings, name))
    with store.read() as session:
        context = _context(session, settings, name)
        return render(form.request, "webhooks.html", status=201, headers=None, created=created, **context)


@router.post("/{webhook_id}/delete")
def delete_webhook(name: str, webhook_id: int, form: GlobalAdminForm, store: StoreDep) -> Response:
    with suppress(NotFoundError):  # A second click is no error.
        lifecycle.delete_webhook(store, name, webhook_id, by=form.token.name)
    return go_to(f"/projects/{name}/webhooks")


@router.post("/{webhook_id}/test")
def test_webhook(name: str, webhook_id: int, form: AdminForm, store: StoreDep) -> Response:
    delivery = lifecycle.queue_test(store, name, webhook_id, by=form.token.name)
    return go_to(f"/projects/{name}/webhooks#delivery-{delivery.id}")


@router.post("/{webhook_id}/deliveries/{delivery_id}/retry")
def retry_delivery(
    name: str, webhook_id: int, delivery_id: int, form: AdminForm, store: StoreDep
) -> Response:
    lifecycle.retry_delivery(store, name, webhook_id, delivery_id, by=form.token.name)
    return form.go_back(f"/projects/{name}/webhooks")
