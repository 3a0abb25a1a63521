"""Run a project's own CPack or rocm-cmake packaging."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import scratch_folder, walk
from worker.build.packaging.cpack_config import Variables, config_text, in_build_folder, is_on, quote
from worker.build.packaging.cpack_deb import complete_debs
from worker.build.packaging.cpack_identity import (
    archive_names,
    components,
    identity_variables,
    package_names,
    package_number,
)
from worker.build.packaging.debug_packages import make_debug_debs, make_debug_rpms, make_debug_tarball
from worker.build.packaging.rpm import is_system_folder, rpm_environment, spec_text
from worker.build.packaging.rpm_relations import Relations, read_rpms, settle_relations
from worker.build.packaging.staging import StagedFile
from worker.build.packaging.stripping import strip_arguments
from worker.build.untrusted import is_plain_file, read_plain

_MORE_DEFINES = "CPACK_RPM_SPEC_MORE_DEFINE"
_SUFFIXES = {"RPM": ".rpm", "DEB": ".deb", "TGZ": ".tar.gz"}

# rpmbuild only lowers times that are later than the epoch, and a source folder may hold earlier ones.
_SET_TIMES = """\
execute_process(COMMAND find "${CPACK_TEMPORARY_DIRECTORY}" -exec touch -h -d "@$ENV{SOURCE_DATE_EPOCH}" {} +)
"""


def run_cpack(
    configs: Mapping[str, Variables],
    files: Sequence[StagedFile],
    cache: Variables,
    plan: Plan,
    runner: Runner,
) -> list[Path]:
    is_rocm = cache.get("ROCM_PACKAGE_CREATED") == "TRUE"
    defaults = {
        "CPACK_PACKAGING_INSTALL_PREFIX": plan.recipe.prefix.rstrip("/") or "/",
        "CPACK_PACKAGE_CONTACT": "hipship",
    }
    packages = []
    # One after the other: each runs the project's install scripts, which may write to the build folder.
    for generator, own in configs.items():
        variables = {name: value for name, value in defaults.items() if name not in own}
        if plan.recipe.debug_packages:
            variables |= {name: "" for name in own if re.search(r"_DEBUGINFO(_SINGLE)?_PACKAGE$", name)}
        if generator == "RPM":
            variables |= identity_variables("RPM", own, is_rocm, plan)
            packages += _rpms(own, variables, files, plan, runner)
        elif generator == "DEB":
            variables |= identity_variables("DEBIAN", own, is_rocm, plan)
            version, project = (
                str(package_number("DEBIAN", own, is_rocm, plan)),
                variables["CPACK_DEBIAN_PACKAGE_NAME"],
            )
            debs = complete_debs(
                _run("DEB", variables, files, plan, runner), version, project, files, plan, runner.note
            )
            packages += [*(deb.path for deb in debs), *make_debug_debs(debs, plan)]
        else:
            variables |= archive_names(own, plan)
            packages += _run(generator, variables, files, plan, runner)
            packages += make_debug_tarball(variables.get("CPACK_PACKAGE_FILE_NAME", "project"), files, plan)
    return packages


def unpackaged_libraries(configs: Mapping[str, Variables], files: Sequence[StagedFile]) -> list[str]:
    """The SONAMEs of components that the project installs, and does not list for CPack."""
    return sorted(
        {
            file.binary.soname
            for generator, own in configs.items()
            if is_on(own, f"CPACK_{generator.replace('TGZ', 'ARCHIVE')}_COMPONENT_INSTALL")
            and not is_on(own, "CPACK_MONOLITHIC_INSTALL")
            and (listed := components(own))
            for file in files
            if file.binary and file.binary.soname and file.component not in listed
        }
    )


def _rpms(
    own: Variables, variables: Variables, files: Sequence[StagedFile], plan: Plan, runner: Runner
) -> list[Path]:
    """The first run only shows what each package holds and requires, so it does not compress."""
    credits = {
        "CPACK_RPM_PACKAGE_LICENSE": plan.recipe.license,
        "CPACK_RPM_PACKAGE_VENDOR": plan.recipe.vendor,
    }
    variables = {**variables, **{name: spec_text(text) for name, text in credits.items() if text}}
    quick = {"CPACK_RPM_COMPRESSION_TYPE": "", **_with_define("%define _binary_payload w0.ufdio", own)}
    drafts = read_rpms(_run("RPM", variables | quick, files, plan, runner), files, plan, runner)
    relations = settle_relations(drafts, variables["CPACK_RPM_PACKAGE_NAME"], plan, runner)
    for draft in drafts:
        draft.contents.path.unlink()
    if any(name.endswith("_USER_BINARY_SPECFILE") and value for name, value in own.items()):
        runner.note(
            "The project has a spec file of its own. What that states itself, the recipe cannot change."
        )
    variables |= _relation_variables(relations, {**own, **variables}) | _with_define(relations.exclusion, own)
    made = _run("RPM", variables, files, plan, runner)
    return [*made, *make_debug_rpms([draft.contents for draft in drafts], plan, runner)]


def _with_define(line: str, own: Variables) -> dict[str, str]:
    return {_MORE_DEFINES: "\n".join([own.get(_MORE_DEFINES, ""), line])}


def _relation_variables(relations: Relations, current: Variables) -> dict[str, str]:
    """A component's unset variable falls back on the general one, so that is set only where no component is."""
    variables = {
        name: "" for name in current if re.fullmatch(r"CPACK_RPM(_.+)?_PACKAGE_(REQUIRES\w*|PROVIDES)", name)
    }
    names = package_names("RPM", current)
    if len(relations.tags) == 1:
        # A spec file of the project's own may give it any name.
        names = dict.fromkeys(names, *relations.tags)
    by_component = len(relations.tags.keys() & names.values()) > 1
    for prefix, name in names.items():
        if prefix != "CPACK_RPM" or not by_component:
            for tag, values in relations.tags.get(name, {}).items():
                variables[f"{prefix}_PACKAGE_{tag.upper().replace('(', '_').rstrip(')')}"] = values
    return variables


def _run(
    generator: str, variables: Variables, files: Sequence[StagedFile], plan: Plan, runner: Runner
) -> list[Path]:
    with scratch_folder(plan, runner) as scratch:
        config, prepare = scratch / "config.cmake", scratch / "prepare.cmake"
        prepare.write_text(_strip_command(files, plan) + _SET_TIMES, "utf-8")
        system_folders = [file.path for file in files if file.is_folder and is_system_folder(file.path)]
        lines = [
            f"list(APPEND CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION {' '.join(map(quote, system_folders))})",
            f"list(APPEND CPACK_PRE_BUILD_SCRIPTS {quote(runner.inside(prepare))})",
            f"set(CPACK_OUTPUT_FILE_PREFIX {quote(runner.inside(plan.out))})",
        ]
        config.write_text(config_text(generator, variables, plan, runner) + "\n".join(lines) + "\n", "utf-8")
        try:
            runner.run(
                in_build_folder("cpack", ["--config", config, "-G", generator, "-B", scratch / "work"], plan),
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


def _strip_command(files: Sequence[StagedFile], plan: Plan) -> str:
    if not any(file.build_id for file in files):
        return ""
    arguments = " ".join(map(quote, strip_arguments(files, plan)))
    return f'execute_process(COMMAND find "${{CPACK_TEMPORARY_DIRECTORY}}" {arguments} COMMAND_ERROR_IS_FATAL ANY)\n'
