"""What a caller can ask for: queue a build, retry it, cancel it, or upload packages as one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hipship.errors import InputError
from hipship.options import Release
from hipship.recipe import EmptyTargets, Recipe
from hipship.recipe.overrides import Overrides
from hipship.recipe.validation import check_recipe, check_source
from hipship.service import events
from hipship.service.builds import get_build, read_build
from hipship.service.builds.completion import complete_build, end_build
from hipship.service.builds.dependencies import choose_dependencies
from hipship.service.builds.packages import store_packages
from hipship.service.builds.statements import read_changelog, state_release
from hipship.service.idempotency import IdempotencyKey, is_known, recall, remember
from hipship.service.names import check_line, check_text
from hipship.service.projects import get_project
from hipship.store.blobs import sha256_of
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.tables import DEFAULT_LINE, Action, Build, Origin, Status


def queue_build(
    store: Store,
    project_name: str,
    *,
    label: str | None = None,
    line: str = DEFAULT_LINE,
    ref: str | None = None,
    gpu_targets: Sequence[str] | None = None,
    overrides: Overrides | None = None,
    depends_on: Sequence[int] = (),
    source: str | None = None,
    release: Release | None = None,
    changelog: str | None = None,
    by: str = events.SERVICE,
    idempotency: IdempotencyKey | None = None,
    retry_of: Build | None = None,
) -> Build:
    """Queue a build. What is not given comes from the project.

    A build runs the code in `source`, so only a caller with an admin's rights may pass one.
    `depends_on` has builds of other projects, to be used in place of their releases.
    A retry's ref was checked the first time, or came from the recipe.
    """
    check_line(line)
    if label is not None:
        check_text("label", label)
    with store.write() as session:
        if earlier := recall(session, idempotency):
            return get_build(session, earlier)
        project = get_project(session, project_name)
        recipe = project.recipe.model_copy(update={"source": source}) if source else project.recipe
        if not recipe.source:
            raise ConflictError(f"The project {project.name!r} has no source to build. Upload its packages.")
        if ref is not None and not retry_of:
            check_source(recipe.source, ref)
        if ref is not None and not recipe.allows(ref):
            allowed = ", ".join(dict.fromkeys(filter(None, (recipe.ref, *recipe.refs)))) or "none"
            raise InputError(
                f"The recipe of {project.name!r} does not allow the ref {ref!r}. It allows: {allowed}.",
                field="ref",
            )
        targets = recipe.gpu_targets if gpu_targets is None else tuple(gpu_targets)
        if targets == () and recipe.empty_targets is EmptyTargets.REFUSE:
            raise InputError(f"The recipe of {project.name!r} refuses an empty list of GPU targets.")
        chosen = overrides.model_dump(exclude_defaults=True) if overrides else {}
        build = Build(
            project_id=project.id,
            line=line,
            label="",
            origin=Origin.BUILT,
            recipe=_overridden(recipe, overrides) if overrides and chosen else recipe,
            overrides=chosen or None,
            ref=ref or recipe.ref,
            gpu_targets=None if targets is None else list(targets),
            retry_of_id=retry_of.id if retry_of else None,
        )
        state_release(session, build, by, release, changelog)
        if retry_of:
            build.release_stated_by = retry_of.release_stated_by
            build.changelog_given_by = retry_of.changelog_given_by
        session.add(build)
        store.jobs.enqueue(session, build)
        choose_dependencies(session, build, depends_on, retry_of)
        build.label = label or build.ref or f"build {build.id}"
        events.record(session, by, Action.BUILD_STARTED, build, f"Started {build.label} on the line {line}")
        remember(session, idempotency, build.id)
    return read_build(store, build.id)


def _overridden(recipe: Recipe, overrides: Overrides) -> Recipe:
    try:
        overrides.check_allowed_by(recipe)
        changed = overrides.applied_to(recipe)
        check_recipe(changed)
    except InputError as error:
        if error.field != "release":
            raise
        # In a request, `release` is the release type.
        raise InputError(f"package_{error}", field="package_release") from None
    return changed


def retry_build(store: Store, build_id: int, *, by: str, idempotency: IdempotencyKey | None = None) -> Build:
    """A new build with the same choices, and the project's recipe as it is now."""
    with store.read() as session:
        build = get_build(session, build_id)
        changelog = read_changelog(session, build)
    if build.status not in (Status.FAILED, Status.CANCELLED):
        raise ConflictError(
            f"Only a failed or cancelled build is retried, and build {build.id} is {build.status}."
        )
    return queue_build(
        store,
        build.project.name,
        label=None if build.label in (f"build {build.id}", build.ref) else build.label,
        line=build.line,
        ref=build.ref,
        gpu_targets=build.gpu_targets,
        overrides=Overrides.model_validate(build.overrides or {}),
        release=build.release,
        changelog=changelog,
        by=by,
        idempotency=idempotency,
        retry_of=build,
    )


def add_upload(
    store: Store,
    project_name: str,
    paths: Sequence[Path],
    *,
    label: str,
    line: str = DEFAULT_LINE,
    release: Release | None = None,
    changelog: str | None = None,
    origin: Origin = Origin.UPLOADED,
    by: str = events.SERVICE,
    idempotency: IdempotencyKey | None = None,
) -> Build:
    """Record packages that were built elsewhere. A bad one raises InputError before anything is stored."""
    check_line(line)
    check_text("label", label)
    with store.read() as session:
        project = get_project(session, project_name)
        repeated = is_known(session, idempotency)

    def key_for(contents: Iterable[tuple[str, str]]) -> IdempotencyKey | None:
        return idempotency and idempotency.for_request(
            project_name, label, line, release, changelog, sorted(contents)
        )

    if repeated:  # Before anything is stored, or a refusal would leave the files behind.
        again = key_for((path.name, sha256_of(path)) for path in paths)
        with store.read() as session:
            if earlier := recall(session, again):
                return get_build(session, earlier)
    packages = store_packages(store, paths)
    idempotency = key_for((package.file_name, package.sha256) for package in packages)
    with store.write() as session:
        if earlier := recall(session, idempotency):
            return get_build(session, earlier)
        build = Build(project_id=project.id, line=line, label=label, origin=origin)
        state_release(session, build, by, release, changelog)
        session.add(build)
        session.flush()
        complete_build(store, session, build, packages)
        verb = "Imported" if origin is Origin.WATCHED else "Uploaded"
        events.record(session, by, Action.BUILD_UPLOADED, build, f"{verb} {label} to the line {line}")
        remember(session, idempotency, build.id)
    return read_build(store, build.id)


def cancel_build(store: Store, build_id: int, *, by: str = events.SERVICE) -> Build:
    with store.write() as session:
        build = get_build(session, build_id)
        if build.status in (Status.SUCCEEDED, Status.FAILED):
            raise ConflictError(f"Build {build.id} has {build.status} already.")
        if build.status is not Status.CANCELLED:
            end_build(store, session, build, Status.CANCELLED)
            events.record(session, by, Action.BUILD_CANCELLED, build, f"Cancelled {build.label}")
    # The row decides. Should we die here, the job finds the row ended and publishes nothing.
    store.jobs.cancel(build)
    return build
