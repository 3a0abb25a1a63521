"""Each project's and each release set's dnf and apt repositories, and the lines that add them to a machine."""

import hashlib
import logging
import re
from collections.abc import Callable
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from app.api.downloads import BYTES, FILE_RESPONSES, NO_SNIFF, is_not_modified, send_artifact
from app.web.access import SessionDep, SettingsDep, StoreDep, require_reader
from app.web.addresses import api_url
from hipship.service import builds, projects, release_sets
from hipship.service.repositories import channels, versions
from hipship.service.repositories.channels import Channel, Manager, Repository
from hipship.service.repositories.instructions import (
    Installation,
    address,
    are_packages_signed,
    installations,
    set_installations,
    setup_lines,
)
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.publishing import KEY_FILE
from hipship.settings import Settings
from hipship.store.database import Store

log = logging.getLogger("hipship.repositories")
router = APIRouter(tags=["repositories"], dependencies=[Depends(require_reader)])

_ROOT = "/projects/{name}/repos/{channel}/{manager}"
_SET_ROOT = "/release-sets/{set_id}/repos/{manager}"
_PACKAGE = re.compile(r"pool/([0-9a-f]{64})/[^/]+")
# apt asks for ./InRelease. dnf is sent to at/MOMENT/ by the mirror list.
_PATH = re.compile(r"(?:\./)?(?:at/([0-9]{1,18})/)?(.*)", re.S)
_HEADERS = {"Cache-Control": "private, no-cache", **NO_SNIFF}
# Threads of their own, so that clients who wait for a large package to be read hold up no other route.
_THREADS = CapacityLimiter(40)


class RepositoryOut(BaseModel):
    channel: Channel
    manager: Manager
    url: str = Field(examples=["https://hipship.example/api/v1/projects/ck/repos/released/dnf"])
    key_url: str | None = Field(description="The public key. Null if the repository is not signed.")
    packages_signed: bool = Field(
        description="Each RPM has that key's signature, so `setup` has `gpgcheck=1`."
    )
    setup: str = Field(description="Shell lines that add it to a machine. They read `HIPSHIP_TOKEN`.")


@router.get("/projects/{name}/repos")
def list_repositories(
    name: str, request: Request, session: SessionDep, settings: SettingsDep
) -> list[RepositoryOut]:
    """A dnf and an apt repository for the released builds, and the same for the candidates."""
    project, api = projects.get_project(session, name), api_url(request)

    def describe(each: Repository) -> RepositoryOut:
        packages_signed = are_packages_signed(settings, each, channels.list_packages(session, each))
        return RepositoryOut(
            channel=each.channel,
            manager=each.manager,
            url=address(api, each),
            key_url=f"{address(api, each)}/{KEY_FILE}" if settings.signing_key else None,
            packages_signed=packages_signed,
            setup=setup_lines(settings, api, each, packages_signed=packages_signed),
        )

    return [describe(Repository(project, channel, manager)) for channel in Channel for manager in Manager]


@router.get("/builds/{build_id}/install")
def get_installation(
    build_id: int, request: Request, session: SessionDep, store: StoreDep, settings: SettingsDep
) -> list[Installation]:
    """The shell lines that install exactly this build with dnf and with apt, or why there are none."""
    return installations(settings, store, api_url(request), builds.get_build(session, build_id))


def _repository(name: str, channel: Channel, manager: Manager, session: SessionDep) -> Repository:
    repository = Repository(projects.get_project(session, name), channel, manager)
    session.close()  # The route may wait long, and must not hold a connection meanwhile.
    return repository


@router.get("/release-sets/{set_id}/install")
def get_set_installation(
    set_id: int, request: Request, session: SessionDep, store: StoreDep, settings: SettingsDep
) -> list[Installation]:
    """The shell lines that add a released set's repository and install all of it, with dnf and with apt."""
    return set_installations(settings, store, api_url(request), release_sets.get_set(session, set_id))


def _set_repository(set_id: int, manager: Manager, session: SessionDep) -> Repository:
    repository = Repository.of_set(release_sets.get_set(session, set_id), manager)
    session.close()
    return repository


def _serve_files(root: str, find: Callable[..., Repository], name: str, description: str) -> None:
    """Adds the routes of one sort of repository. `find` reads the parameters in `root`."""

    @router.head(root + "/{path:path}", name=name, include_in_schema=False)
    @router.get(
        root + "/{path:path}",
        name=name,
        description=description,
        response_class=Response,
        responses=FILE_RESPONSES,
    )
    async def get_file(
        repository: Annotated[Repository, Depends(find)],
        path: Annotated[str, Path(examples=["repodata/repomd.xml", "InRelease", KEY_FILE])],
        request: Request,
        store: StoreDep,
        settings: SettingsDep,
    ) -> Response:
        try:
            return await to_thread.run_sync(
                _answer, request, settings, store, repository, path, limiter=_THREADS
            )
        except RepositoryError as error:
            log.error("A repository cannot be made: %s", error)
            raise HTTPException(503, str(error)) from error


_serve_files(
    _ROOT,
    _repository,
    "get_repository_file",
    "What dnf and apt ask for: metadata, signatures, the public key and packages.",
)
_serve_files(
    _SET_ROOT,
    _set_repository,
    "get_set_repository_file",
    "The same files for a released set. They never change.",
)


def _answer(
    request: Request, settings: Settings, store: Store, repository: Repository, path: str
) -> Response:
    parts = _PATH.fullmatch(path)
    assert parts is not None
    stamp, path = parts.groups()
    if package := _PACKAGE.fullmatch(path):
        with store.read() as session:
            artifact = channels.find_package(session, repository, package[1])
            builds.check_not_pruned(builds.get_build(session, artifact.build_id))
        return send_artifact(request, store.blobs, repository.file_of(artifact))
    if path == "mirrorlist" and repository.manager is Manager.DNF:
        # repomd.xml and its signature are two requests. At this address no release can come between them.
        mirror = f"{address(api_url(request), repository)}/at/{versions.latest_stamp(store, repository)}/\n"
        return PlainTextResponse(mirror, headers=_HEADERS)
    content = versions.read_file(settings, store, repository, path, stamp)
    headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"', **_HEADERS}
    if is_not_modified(request, headers["ETag"]):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=BYTES)
