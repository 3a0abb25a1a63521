"""Run a project's own CPack or rocm-cmake packaging."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import walk
from worker.build.packaging.identity import release_of
from worker.build.packaging.rpm import is_system_folder, rpm_environment
from worker.build.packaging.staging import StagedFile
from worker.build.untrusted import is_plain_file

_GENERATORS = {"rpm": ("RPM", ".rpm"), "deb": ("DEB", ".deb"), "tar": ("TGZ", ".tar.gz")}
_EXACT_DEPENDENCY = re.compile(r"^set\(CPACK_\w+_(?:(?:PRE)?DEPENDS|REQUIRES\w*) .*[^<>]=", re.MULTILINE)

# rpmbuild only lowers times that are later than the epoch, and a source folder may hold earlier ones.
_SET_TIMES = """\
execute_process(COMMAND find "${CPACK_TEMPORARY_DIRECTORY}" -exec touch -h -d "@$ENV{SOURCE_DATE_EPOCH}" {} +)
"""


def own_config(plan: Plan) -> Path | None:
    config = plan.build / "CPackConfig.cmake"
    return config if is_plain_file(config, plan.build) else None


def run_cpack(
    own: Path,
    files: Sequence[StagedFile],
    cache: Mapping[str, str],
    plan: Plan,
    scratch: Path,
    runner: Runner,
) -> list[Path]:
    config, set_times = scratch / "config.cmake", scratch / "set-times.cmake"
    set_times.write_text(_SET_TIMES, "utf-8")
    system_folders = [file.path for file in files if file.is_folder and is_system_folder(file.path)]
    lines = [f"include({_quote(runner.inside(own))})"]
    for name, value in {
        "CPACK_PACKAGING_INSTALL_PREFIX": plan.recipe.prefix.rstrip("/") or "/",
        "CPACK_PACKAGE_CONTACT": "hipship",
        "CPACK_RPM_FILE_NAME": "RPM-DEFAULT",
        "CPACK_DEBIAN_FILE_NAME": "DEB-DEFAULT",
    }.items():
        lines += [f"if(NOT DEFINED {name})", f"  set({name} {_quote(value)})", "endif()"]
    lines += _release_lines(own.read_text("utf-8", "replace"), cache, plan, runner)
    lines += [
        f"list(APPEND CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION {' '.join(map(_quote, system_folders))})",
        f"list(APPEND CPACK_PRE_BUILD_SCRIPTS {_quote(runner.inside(set_times))})",
        f"set(CPACK_OUTPUT_FILE_PREFIX {_quote(runner.inside(plan.out))})",
    ]
    config.write_text("\n".join(lines) + "\n", "utf-8")
    formats = [_GENERATORS[name] for name in dict.fromkeys(plan.recipe.formats)]
    # One after the other: each runs the project's install scripts, which may write to the build folder.
    generators = ";".join(generator for generator, _ in formats)
    try:
        runner.run(
            [plan.root.require("cpack"), "--config", config, "-G", generators, "-B", scratch / "work"],
            env=rpm_environment(plan, scratch),
        )
    except CommandFailed:
        # CPack only says where rpmbuild's complaint is, and that folder is about to go.
        for path, _ in walk(scratch):
            if re.search(r"/rpmbuild[^/]*\.err$", path) and is_plain_file(scratch / path[1:], scratch):
                runner.note((scratch / path[1:]).read_text("utf-8", "replace"))
        raise
    left = sorted(plan.out / path[1:] for path, _ in walk(plan.out) if path.count("/") == 1)
    packages = []
    for _, suffix in formats:
        made = [path for path in left if path.name.endswith(suffix) and is_plain_file(path, plan.out)]
        if not made:
            raise CommandFailed(f"CPack made no {suffix} package")
        packages += made
    return packages


def _release_lines(config: str, cache: Mapping[str, str], plan: Plan, runner: Runner) -> list[str]:
    """rocm-cmake leaves the release to whoever builds, and falls back on a hash, which has no order."""
    if plan.commit is None:
        return []
    if _EXACT_DEPENDENCY.search(config):
        runner.note("The project's packages depend on exact versions, so their release is left as it is.")
        return []
    is_rocm = cache.get("ROCM_PACKAGE_CREATED") == "TRUE"
    lines = ['set(CPACK_DEBIAN_RUNTIME_FILE_NAME "DEB-DEFAULT")'] if is_rocm else []
    for name in ("CPACK_RPM_PACKAGE_RELEASE", "CPACK_DEBIAN_PACKAGE_RELEASE"):
        theirs = re.search(rf'^set\({name} "(.+)"\)', config, re.MULTILINE)
        if is_rocm or not theirs:
            distribution = "%{?dist}" if theirs and "%{?dist}" in theirs[1] else ""
            lines.append(f"set({name} {_quote(release_of(plan) + distribution)})")
    return lines


def _quote(value: str | Path) -> str:
    return '"' + re.sub(r'[\\"$]', r"\\\g<0>", str(value)) + '"'
