"""Run a project's own CPack or rocm-cmake packaging."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import scratch_folder, walk
from worker.build.packaging.cpack_config import GENERATORS, config_text, quote, read_variables
from worker.build.packaging.cpack_identity import identity_variables
from worker.build.packaging.rpm import is_system_folder, rpm_environment
from worker.build.packaging.staging import StagedFile
from worker.build.untrusted import is_plain_file, read_plain

_SUFFIXES = {"RPM": ".rpm", "DEB": ".deb", "TGZ": ".tar.gz"}

# rpmbuild only lowers times that are later than the epoch, and a source folder may hold earlier ones.
_SET_TIMES = """\
execute_process(COMMAND find "${CPACK_TEMPORARY_DIRECTORY}" -exec touch -h -d "@$ENV{SOURCE_DATE_EPOCH}" {} +)
"""


def run_cpack(
    files: Sequence[StagedFile], cache: Mapping[str, str], plan: Plan, runner: Runner
) -> list[Path]:
    is_rocm = cache.get("ROCM_PACKAGE_CREATED") == "TRUE"
    packages = []
    # One after the other: each runs the project's install scripts, which may write to the build folder.
    for generator in (GENERATORS[name] for name in dict.fromkeys(plan.recipe.formats)):
        own = read_variables(generator, plan, runner)
        defaults = {
            "CPACK_PACKAGING_INSTALL_PREFIX": plan.recipe.prefix.rstrip("/") or "/",
            "CPACK_PACKAGE_CONTACT": "hipship",
        }
        variables = {name: value for name, value in defaults.items() if name not in own}
        variables |= identity_variables(generator, own, is_rocm, plan)
        packages += _run(generator, variables, files, plan, runner)
    return packages


def _run(
    generator: str, variables: Mapping[str, str], files: Sequence[StagedFile], plan: Plan, runner: Runner
) -> list[Path]:
    with scratch_folder(plan, runner) as scratch:
        config, prepare = scratch / "config.cmake", scratch / "prepare.cmake"
        prepare.write_text(_SET_TIMES, "utf-8")
        system_folders = [file.path for file in files if file.is_folder and is_system_folder(file.path)]
        lines = [
            f"list(APPEND CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION {' '.join(map(quote, system_folders))})",
            f"list(APPEND CPACK_PRE_BUILD_SCRIPTS {quote(runner.inside(prepare))})",
            f"set(CPACK_OUTPUT_FILE_PREFIX {quote(runner.inside(plan.out))})",
        ]
        config.write_text(config_text(generator, variables, plan, runner) + "\n".join(lines) + "\n", "utf-8")
        try:
            runner.run(
                [plan.root.require("cpack"), "--config", config, "-G", generator, "-B", scratch / "work"],
                env=rpm_environment(plan, scratch),
            )
        except CommandFailed:
            # CPack only says where rpmbuild's complaint is, and that folder is about to go.
            for path, _ in walk(scratch):
                if re.search(r"/rpmbuild[^/]*\.err$", path):
                    runner.note(read_plain(scratch / path[1:], scratch) or "")
            raise
    suffix = _SUFFIXES[generator]
    left = sorted(plan.out / path[1:] for path, _ in walk(plan.out) if path.count("/") == 1)
    made = [path for path in left if path.name.endswith(suffix) and is_plain_file(path, plan.out)]
    if not made:
        raise CommandFailed(f"CPack made no {suffix} package")
    return made
