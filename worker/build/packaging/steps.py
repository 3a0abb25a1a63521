"""Install a finished build, check its GPU code, and package it in the recipe's formats."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worker.build import cmake
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.archives import add_staged, clear_ar_stamps, tar_gz
from worker.build.packaging.build_output import make_empty, scratch_folder
from worker.build.packaging.cpack import run_cpack
from worker.build.packaging.cpack_config import has_own_config
from worker.build.packaging.deb import make_debs
from worker.build.packaging.gpu_code import check_gpu_code
from worker.build.packaging.identity import Identity, identify
from worker.build.packaging.rpm import make_rpms
from worker.build.packaging.splitting import TESTS, Part, is_noarch, split
from worker.build.packaging.staging import StagedFile, install


def package(plan: Plan, runner: Runner, on_progress: Callable[[str], None]) -> tuple[Path, ...]:
    """The packages, in the order of the recipe's formats."""
    try:
        partial = " what was built. The log names what is left out" if plan.recipe.build_targets else ""
        on_progress(f"Installing{partial}")
        files = install(plan, runner)
        check_gpu_code(files, plan.targets, runner.note, together=plan.recipe.mixed_targets)
        on_progress(f"Packaging {', '.join(dict.fromkeys(plan.recipe.formats))}")
        return tuple(_package(files, plan, runner))
    except (PermissionError, FileNotFoundError, NotADirectoryError) as error:
        raise CommandFailed(f"What the build left cannot be packaged: {error}") from error


def _package(files: Sequence[StagedFile], plan: Plan, runner: Runner) -> list[Path]:
    cache = cmake.read_cache(plan.build)
    make_empty(plan.out)
    if has_own_config(plan):
        runner.note("Packaging by the project's own CPack settings.")
        return run_cpack(files, cache, plan, runner)
    with scratch_folder(plan, runner) as scratch:
        return _package_parts(files, identify(cache, plan), plan, scratch, runner)


def _package_parts(
    files: Sequence[StagedFile], identity: Identity, plan: Plan, scratch: Path, runner: Runner
) -> list[Path]:
    for file in files:
        if file.binary and file.binary.kind == "archive":
            clear_ar_stamps(file.within(plan.stage))
    parts = split(files, identity.name, plan.recipe.prefix)
    noarch = is_noarch(files, plan.stage)
    formats = dict.fromkeys(plan.recipe.formats)
    writers: dict[str, Callable[[], list[Path]]] = {
        "deb": lambda: make_debs(parts, identity, noarch, plan, runner.note),
        "tar": lambda: [_make_tar(parts, identity, plan)],
    }
    with ThreadPoolExecutor() as pool:
        started = {name: pool.submit(write) for name, write in writers.items() if name in formats}
        rpms = make_rpms(parts, identity, noarch, plan, scratch, runner) if "rpm" in formats else []
        return [path for name in formats for path in (rpms if name == "rpm" else started[name].result())]


def _make_tar(parts: Sequence[Part], identity: Identity, plan: Plan) -> Path:
    wanted = [part for part in parts if part.kind != TESTS] or parts
    files = {file.path: file for part in wanted for file in part.files}
    path = plan.out / f"{identity.name}-{identity.archive_version}.tar.gz"
    with path.open("xb") as stream, tar_gz(stream) as archive:
        add_staged(archive, (files[name] for name in sorted(files)), plan.stage, plan.epoch)
    return path
