"""Polls watched repositories, and imports their new builds. Each is then audited like an upload."""

import logging
import tempfile
from pathlib import Path

from hipship.errors import HipshipError, InputError
from hipship.packages.remote.http import Stale, open_session
from hipship.packages.remote.published import Published, TooLarge, download, list_published
from hipship.packages.remote.repository import Repository
from hipship.service import watches
from hipship.service.builds import submissions
from hipship.service.idempotency import IdempotencyKey
from hipship.service.watches import check_repository, select_unseen
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.tables import Origin, Project
from hipship.store.transient_errors import is_disk_full, transient_fault
from hipship.store.watch_tables import Watch
from hipship.text import printable
from worker.scratch import scratch_folder

log = logging.getLogger("hipship.worker")


def poll_due_watches(settings: Settings, store: Store) -> None:
    while claimed := watches.claim_due_watch(store):
        watch, project = claimed
        error = None
        try:
            _poll(settings, store, watch, project)
        except (HipshipError, OSError) as failure:
            error = str(failure)
            log.warning("Watch %d of %s: %s", watch.id, project.name, error)
        except Exception as failure:  # Unrecorded, a watch that imports nothing would look healthy.
            error = transient_fault(failure) or "An internal error. The worker's output has the cause."
            log.exception("Watch %d of %s failed", watch.id, project.name)
        watches.record_poll(store, watch, error)


def _poll(settings: Settings, store: Store, watch: Watch, project: Project) -> None:
    spec = check_repository(watch.repository, settings.allowed_hosts)
    with (
        scratch_folder(store.work_dir, "watch-") as scratch,
        open_session(log.debug, settings.allowed_hosts) as http,
    ):
        repository = Repository(http, spec.url, scratch)
        http.bypass_caches = watch.error is not None
        new = select_unseen(store, watch, list_published(repository, spec))
        for published in new:
            build_id = error = None
            try:
                build_id = _import(settings, store, watch, project, repository, published)
            except _Unusable as failure:
                error = f"{published.version}: {failure}"
            except Stale as failure:
                # Later builds wait one poll, to keep their order, but not for ever.
                if str(failure) != watch.error or published is new[-1]:
                    raise
                error = f"{published.version}: {failure}"
            log.info("Watch %d of %s: %s", watch.id, project.name, error or f"imported build {build_id}")
            if not watches.record_seen(store, watch, [published.fingerprint], build_id=build_id, error=error):
                return


class _Unusable(Exception):
    """The packages are as the repository lists them, and cannot be taken."""


def _import(
    settings: Settings,
    store: Store,
    watch: Watch,
    project: Project,
    repository: Repository,
    published: Published,
) -> int:
    with tempfile.TemporaryDirectory(dir=repository.scratch) as folder:
        try:
            paths = download(repository, published, Path(folder), settings.max_upload_bytes)
        except TooLarge as error:
            raise _Unusable(str(error)) from error
        # With the key, a worker that dies before it records the build as seen does not import it twice.
        idempotency = IdempotencyKey(
            f"watch {watch.id} {watch.created_at.isoformat()}", published.fingerprint
        )
        label = printable(published.version)[:200]
        try:
            return submissions.add_upload(
                store,
                project.name,
                paths,
                label=label,
                line=watch.line,
                origin=Origin.WATCHED,
                idempotency=idempotency,
            ).id
        except InputError as error:
            if is_disk_full(error):  # A refusal is for ever, and the packages are not at fault.
                raise
            raise _Unusable(str(error)) from error
