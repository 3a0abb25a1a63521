"""Package the debug files of stripped binaries: one debug package for each package that holds some."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from worker.build.commands import Runner
from worker.build.model import Plan
from worker.build.packaging.archives import write_tarball
from worker.build.packaging.build_output import walk
from worker.build.packaging.contents import Contents
from worker.build.packaging.deb import deb_file_name, write_deb
from worker.build.packaging.rpm import file_lines, rpmbuild, spec_text
from worker.build.packaging.splitting import with_folders
from worker.build.packaging.staging import StagedFile
from worker.build.packaging.stripping import debug_path, debug_stage


def make_debug_rpms(packages: Sequence[Contents], plan: Plan, runner: Runner) -> list[Path]:
    made: list[Path] = []
    for package, build_ids in _with_build_ids(packages):
        name, files = f"{package.name}-debuginfo", _debug_files(build_ids, plan)
        epoch, _, number = package.version.rpartition(":")
        version, _, release = number.rpartition("-")
        tags = {"Name": name, "Epoch": epoch, "Version": version, "Release": release, **package.credits}
        spec = [
            *(f"{tag}: {spec_text(text)}" for tag, text in tags.items() if text),
            f"Summary: Debug information for {spec_text(package.name)}",
            "AutoReqProv: no",
            *(f"Provides: debuginfo(build-id) = {build_id}" for build_id in build_ids),
            *("%description", "A debugger finds these files by build id."),
            *("%files", *file_lines(files)),
        ]
        rpmbuild(spec, files, debug_stage(plan), plan, runner)
        made += plan.out.glob(f"{name}-{number}.*.rpm")
    return made


def make_debug_debs(packages: Sequence[Contents], plan: Plan) -> list[Path]:
    made = []
    for package, build_ids in _with_build_ids(packages):
        name = f"{package.name}-dbgsym"
        made.append(plan.out / deb_file_name(name, package.version, package.architecture))
        fields = {
            "Depends": f"{package.name} (= {package.version})",
            "Section": "debug",
            "Priority": "optional",
            "Auto-Built-Package": "debug-symbols",
            "Build-Ids": " ".join(build_ids),
            "Description": f"Debug information for {package.name}\n A debugger finds these files by build id.",
        }
        contents = replace(package, path=made[-1], name=name, files=_debug_files(build_ids, plan))
        write_deb(contents, fields, debug_stage(plan), plan.epoch)
    return made


def make_debug_tarball(stem: str, files: Iterable[StagedFile], plan: Plan) -> list[Path]:
    if not (build_ids := [file.build_id for file in files if file.build_id]):
        return []
    path = plan.out / f"{stem}-debuginfo.tar.gz"
    write_tarball(path, _debug_files(build_ids, plan), debug_stage(plan), plan.epoch)
    return [path]


def _with_build_ids(packages: Sequence[Contents]) -> Iterator[tuple[Contents, list[str]]]:
    """A binary that is in two packages goes to the first: dpkg lets only one package have a file."""
    taken: set[str] = set()
    for package in packages:
        if build_ids := {file.build_id for file in package.files if file.build_id} - taken:
            taken |= build_ids
            yield package, sorted(build_ids)


def _debug_files(build_ids: Iterable[str], plan: Plan) -> tuple[StagedFile, ...]:
    """As they are now, since the project's install scripts have run again under CPack."""
    wanted = {path for build_id in build_ids for path in with_folders(debug_path(build_id))}
    found = {path: status for path, status in walk(debug_stage(plan)) if path in wanted}
    return tuple(
        StagedFile(path, "", found[path].st_mode, found[path].st_size, None) for path in sorted(found)
    )
