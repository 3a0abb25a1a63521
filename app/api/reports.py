"""An audit's report in each format, its fixes and its consumers' patches, as files to download."""

import io
import json
import posixpath
import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field
from rich.console import Console

from app.api.json_route import JsonRoute
from app.web.access import SessionDep, require_reader
from hipship.consumers.migration.patch import patch_bytes
from hipship.findings import Report
from hipship.report import html, junit, markdown, sarif
from hipship.report.catalogue import Catalogue
from hipship.report.fixes import collect_fixes, fix_of
from hipship.report.terminal import print_report
from hipship.service import audits
from hipship.service.audits.reports import get_catalogue, get_finding_of
from hipship.store.errors import ConflictError, NotFoundError
from hipship.text import listed

router = APIRouter(
    prefix="/audits/{audit_id}",
    tags=["audits"],
    route_class=JsonRoute,
    dependencies=[Depends(require_reader)],
)

ReportFormat = Literal["json", "text", "markdown", "html", "junit", "sarif"]
_FILES: dict[ReportFormat, tuple[str, str]] = {
    "json": ("json", "application/json"),
    "text": ("txt", "text/plain"),
    "markdown": ("md", "text/markdown"),
    "html": ("html", "text/html"),
    "junit": ("xml", "application/xml"),
    "sarif": ("sarif", "application/sarif+json"),
}
_ANY_FORMAT: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for _, media in _FILES.values()}}}


def _catalogue(audit_id: int, session: SessionDep) -> Catalogue:
    return get_catalogue(session, audits.get_audit(session, audit_id))


CatalogueDep = Annotated[Catalogue, Depends(_catalogue, scope="function")]


class CompatibilityHeader(BaseModel):
    finding: str = Field(examples=["6577c9f3f918"])
    header: str = Field(description="The removed header's include spelling.", examples=["lib/old.h"])
    content: str = Field(examples=["#pragma once\n#include <lib/new.h>\n"])
    verified: list[str] = Field(description="What it was compiled for.")


class FixesOut(BaseModel):
    headers: list[CompatibilityHeader]
    patch: str = Field(description="Adds each of `headers` under include/. Empty if there are none.")
    changelog: str = Field(description="A draft of the release's section.", examples=["## lib 2.0\n"])
    changelog_with_fixes: str = Field(description="The draft for a release that has the patch.")


@router.get("/report", response_class=Response, responses=_ANY_FORMAT)
def download_report(
    audit_id: int,
    catalogue: CatalogueDep,
    output: Annotated[ReportFormat, Query(alias="format")] = "json",
    everything: Annotated[
        bool, Query(alias="all", description="List what a format would only count.")
    ] = False,
) -> Response:
    """As `hipship audit --format` writes it, under today's waivers. 409 while the audit has no report."""
    extension, media_type = _FILES[output]
    return _download(
        _render(catalogue.report, output, everything), f"audit-{audit_id}.{extension}", media_type
    )


@router.get("/fixes")
def get_fixes(catalogue: CatalogueDep) -> FixesOut:
    """The compatibility headers, which only depth `compile` makes, and the changelog's text."""
    fixes = collect_fixes(catalogue.report)
    headers = [
        CompatibilityHeader(finding=each.id, header=each.subject, content=fix.content, verified=fix.verified)
        for each in fixes.headers
        if (fix := fix_of(each))
    ]
    return FixesOut.model_validate(vars(fixes) | {"headers": headers})


@router.get("/fixes/headers/{finding_id}", response_class=PlainTextResponse)
def download_header(finding_id: str, catalogue: CatalogueDep) -> Response:
    """The compatibility header for one removed header."""
    finding = get_finding_of(catalogue, finding_id)
    if not (fix := fix_of(finding)):
        raise NotFoundError(f"The finding {finding.id} has no compatibility header.")
    return _download(fix.content, posixpath.basename(finding.subject))


@router.get("/fixes/patch", response_class=PlainTextResponse)
def download_patch(catalogue: CatalogueDep) -> Response:
    """For `git apply`: adds every compatibility header under include/."""
    patch = collect_fixes(catalogue.report).patch
    if not patch:
        raise NotFoundError("The audit made no compatibility header, so there is no patch.")
    return _download(patch, "fixes.patch")


@router.get("/fixes/changelog", response_class=PlainTextResponse)
def download_changelog(
    catalogue: CatalogueDep,
    with_fixes: Annotated[bool, Query(description="For a release that has the patch.")] = False,
) -> Response:
    """A draft of the release's section, in Markdown."""
    fixes = collect_fixes(catalogue.report)
    text = (with_fixes and fixes.changelog_with_fixes) or fixes.changelog
    if not text:
        raise NotFoundError("The audit found nothing for the changelog.")
    return _download(text, "changelog-section.md")


@router.get("/migration", response_class=PlainTextResponse)
def download_migration(
    catalogue: CatalogueDep,
    consumer: Annotated[str | None, Query(description="Its name. Needed where there are several.")] = None,
) -> Response:
    """For `git apply`, from the top of a consumer. The report's `migrations` list what needs a person."""
    found = [each for each in catalogue.report.migrations if consumer in (None, each.consumer)]
    if not found:
        raise NotFoundError(f"The audit has no migration{'' if consumer is None else f' for {consumer!r}'}.")
    if found[1:]:
        names = listed([each.consumer for each in found])
        raise ConflictError(f"The audit has migrations for {names}. Name one with ?consumer=.")
    if not found[0].patch:
        raise NotFoundError(f"Nothing in {found[0].consumer} can be rewritten, so there is no patch.")
    return _download(patch_bytes(found[0].patch), f"migration-{found[0].consumer}.patch")


def _render(report: Report, output: ReportFormat, everything: bool) -> str:
    match output:
        case "json":
            return json.dumps(report.to_json(), indent=2) + "\n"
        case "text":
            text = io.StringIO()
            print_report(report, Console(file=text, force_terminal=False), everything)
            return text.getvalue()
        case "markdown":
            return markdown.render(report, everything)
        case "html":
            return html.render(report)
        case "junit":
            return junit.render(report, everything)
        case "sarif":
            return sarif.render(report, everything)


def _download(text: str | bytes, name: str, media_type: str = "text/plain") -> Response:
    """It holds what a package's author chose, so a browser saves it, or else opens it in no origin."""
    plain = re.sub(r"[^A-Za-z0-9._+-]", "_", name)
    headers = {
        "Content-Disposition": f'attachment; filename="{plain}"',
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(text, headers=headers, media_type=media_type)
