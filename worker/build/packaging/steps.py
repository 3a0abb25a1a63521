"""Install a finished build, check its GPU code, and package it in the recipe's formats."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worker.build import cmake
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.archives import clear_ar_stamps, write_tarball
from worker.build.packaging.build_output import make_empty
from worker.build.packaging.cpack import run_cpack, unpackaged_libraries
from worker.build.packaging.cpack_config import read_configs
from worker.build.packaging.cpack_identity import components
from worker.build.packaging.deb import make_debs
from worker.build.packaging.debug_packages import make_debug_debs, make_debug_rpms, make_debug_tarball
from worker.build.packaging.gpu_code import check_gpu_code
from worker.build.packaging.identity import Identity, identify
from worker.build.packaging.rpm import make_rpms
from worker.build.packaging.siblings import refuse_their_files
from worker.build.packaging.splitting import TESTS, Part, is_noarch, split
from worker.build.packaging.staging import StagedFile, install
from worker.build.packaging.stripping import strip_staged


def package(plan: Plan, runner: Runner, on_progress: Callable[[str], None]) -> tuple[Path, ...]:
    """The packages, in the order of the recipe's formats."""
    try:
        partial = " what was built. The log names what is left out" if plan.recipe.build_targets else ""
        on_progress(f"Installing{partial}")
        configs = read_configs(plan, runner)
        files = install(plan, runner, {name for own in configs.values() for name in components(own)})
        refuse_their_files(files, plan)
        check_gpu_code(files, plan.targets, runner.note, together=plan.recipe.mixed_targets)
        if left_out := unpackaged_libraries(configs, files):
            on_progress(
                f"Warning: the project's CPack settings leave out {', '.join(left_out)}. "
                "Many ROCm projects package their libraries only with -DBUILD_SHARED_LIBS=ON."
            )
        on_progress(f"Packaging {', '.join(dict.fromkeys(plan.recipe.formats))}")
        if plan.recipe.debug_packages:
            files = strip_staged(files, plan, runner)
        cache = cmake.read_cache(plan.build)
        make_empty(plan.out)
        if configs:
            runner.note("Packaging by the project's own CPack settings.")
            return tuple(run_cpack(configs, files, cache, plan, runner))
        return tuple(_package_parts(files, identify(cache, plan), plan, runner))
    except (PermissionError, FileNotFoundError, FileExistsError, NotADirectoryError) as error:
        raise CommandFailed(f"What the build left cannot be packaged: {error}") from error


def _package_parts(files: Sequence[StagedFile], identity: Identity, plan: Plan, runner: Runner) -> list[Path]:
    for file in files:
        if file.binary and file.binary.kind == "archive":
            clear_ar_stamps(file.within(plan.stage))
    parts = split(files, identity.name, plan.recipe.prefix)
    noarch = is_noarch(files, plan.stage)

    def rpms() -> list[Path]:
        made = make_rpms(parts, identity, noarch, plan, runner)
        return [*(one.path for one in made), *make_debug_rpms(made, plan, runner)]

    def debs() -> list[Path]:
        made = make_debs(parts, identity, noarch, plan, runner.note)
        return [*(one.path for one in made), *make_debug_debs(made, plan)]

    formats = dict.fromkeys(plan.recipe.formats)
    writers: dict[str, Callable[[], list[Path]]] = {
        "deb": debs,
        "tar": lambda: _tarballs(parts, identity, plan),
    }
    with ThreadPoolExecutor() as pool:
        started = {name: pool.submit(write) for name, write in writers.items() if name in formats}
        return [path for name in formats for path in (rpms() if name == "rpm" else started[name].result())]


def _tarballs(parts: Sequence[Part], identity: Identity, plan: Plan) -> list[Path]:
    wanted = [part for part in parts if part.kind != TESTS] or parts
    files = {file.path: file for part in wanted for file in part.files}
    stem = f"{identity.name}-{identity.archive_version}"
    path = plan.out / f"{stem}.tar.gz"
    write_tarball(path, (files[name] for name in sorted(files)), plan.stage, plan.epoch)
    return [path, *make_debug_tarball(stem, files.values(), plan)]
