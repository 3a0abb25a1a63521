"""Make RPMs with rpmbuild, from a spec of hipship's own."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from worker.build.commands import Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import scratch_folder
from worker.build.packaging.contents import Contents
from worker.build.packaging.identity import Identity
from worker.build.packaging.rpm_relations import Relations, read_rpms, settle_relations
from worker.build.packaging.splitting import RUNTIME, Part, name_of
from worker.build.packaging.staging import StagedFile

# rpmbuild's usual clean-up strips libraries with the host's tools, which know nothing of GPU code.
# The rest keeps the time and the machine out of the package; rpm 4.20 renamed the clamp.
_MACROS = """\
%__os_install_post %{nil}
%debug_package %{nil}
%_build_id_links none
%_buildhost hipship
%use_source_date_epoch_as_buildtime 1
%clamp_mtime_to_source_date_epoch 1
%build_mtime_policy clamp_to_source_date_epoch
"""
_DEFINES = """\
%define _rpmdir %{getenv:OUT}
%define _rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%define _binary_payload w6.gzdio
%define _unpackaged_files_terminate_build 0
%define __spec_install_post %{nil}"""
# Links spare the copy of a library of gigabytes, where the file system allows them.
_INSTALL = """\
%install
mkdir -p "%{buildroot}"
cp -al "$STAGE/." "%{buildroot}" 2>/dev/null || cp -a --remove-destination "$STAGE/." "%{buildroot}"
"""
_SPECIAL = re.compile(r"""[%"'\\*?\[\]{}]""")
_SYSTEM_FOLDER = re.compile(
    r"/(?:opt|srv|run|boot|var(?:/(?:lib|log|cache|run|opt))?|usr(?:/local)?)"
    r"|(?:/usr(?:/local)?)?/(?:s?bin|libexec|src|include(?:/\w+-linux-\w+)?"
    r"|etc(?:/(?:opt|modulefiles|(?:ld\.so\.conf|profile|modprobe)\.d|udev(?:/rules\.d)?))?"
    r"|lib(?:32|64)?(?:/\w+-linux-\w+)?(?:/(?:cmake|pkgconfig|udev(?:/rules\.d)?|systemd(?:/system)?"
    r"|python[\d.]+(?:/(?:site|dist)-packages)?))?"
    r"|share(?:/(?:cmake|pkgconfig|doc|info|licenses|aclocal|applications|pixmaps|man(?:/man\w+)?"
    r"|bash-completion(?:/completions)?|locale(?:/[^/]+(?:/LC_MESSAGES)?)?))?)"
)


def is_system_folder(path: str) -> bool:
    """A package owns every other folder that it fills."""
    return bool(_SYSTEM_FOLDER.fullmatch(path))


def rpm_environment(plan: Plan, scratch: Path) -> dict[str, str]:
    """A home of its own gives rpmbuild hipship's macros, and nobody else's."""
    packager = f"%packager {spec_text(plan.recipe.maintainer)}\n" if plan.recipe.maintainer else ""
    (scratch / ".rpmmacros").write_text(_MACROS + packager, "utf-8")
    return {"HOME": str(scratch), "XDG_CONFIG_HOME": str(scratch), "SOURCE_DATE_EPOCH": str(plan.epoch)}


def spec_text(text: str) -> str:
    """A macro for exactly this text. No escape keeps %, braces and a last backslash as text in every place."""
    if re.fullmatch(r"[A-Za-z0-9 .+~_-]*", text):
        return text.strip()
    decode = "function(hex) return string.char(tonumber(hex, 16)) end"
    return f'%{{lua:print((string.gsub("{text.strip().encode().hex()}", "..", {decode})))}}'


def make_rpms(
    parts: Sequence[Part], identity: Identity, noarch: bool, plan: Plan, runner: Runner
) -> list[Contents]:
    files = list({file.path: file for part in parts for file in part.files}.values())
    rpmbuild(_spec(parts, identity, noarch, plan, None), files, plan.stage, plan, runner)
    ending = f"{identity.version}-{identity.release}.*.rpm"
    paths = [made for part in parts for made in plan.out.glob(f"{part.name(identity.name)}-{ending}")]
    rpms = read_rpms(paths, files, plan, runner)
    relations = settle_relations(rpms, identity.name, plan, runner)
    if relations.differ:
        rpmbuild(_spec(parts, identity, noarch, plan, relations), files, plan.stage, plan, runner)
    return [rpm.contents for rpm in rpms]


def rpmbuild(
    spec: Iterable[str], files: Iterable[StagedFile], stage: Path, plan: Plan, runner: Runner
) -> None:
    for file in files:
        os.utime(file.within(stage), (plan.epoch, plan.epoch), follow_symlinks=False)
    with scratch_folder(plan, runner) as scratch:
        (scratch / "package.spec").write_text("\n".join([_DEFINES, *spec, _INSTALL]), "utf-8")
        environment = {"SCRATCH": str(scratch), "STAGE": str(stage), "OUT": str(plan.out)}
        folders = ("--define", "_topdir %{getenv:SCRATCH}", "--define", "_tmppath %{getenv:SCRATCH}")
        runner.run(
            [plan.root.require("rpmbuild"), "-bb", "--quiet", "--nodeps", *folders, scratch / "package.spec"],
            env=rpm_environment(plan, scratch) | environment,
        )


def file_lines(files: Iterable[StagedFile]) -> Iterator[str]:
    yield "%defattr(-,root,root,-)"
    yield from (_file_line(file) for file in files if not is_system_folder(file.path) or file.is_link)


def _spec(
    parts: Sequence[Part], identity: Identity, noarch: bool, plan: Plan, settled: Relations | None
) -> Iterator[str]:
    summary, recipe = spec_text(identity.summary), plan.recipe
    yield settled.exclusion if settled else ""
    yield from (f"Name: {identity.name}", f"Version: {identity.version}", f"Release: {identity.release}")
    yield f"Summary: {summary}"
    tags = {"License": recipe.license or "unknown", "Vendor": recipe.vendor, "URL": identity.homepage}
    yield from (f"{tag}: {spec_text(text)}" for tag, text in tags.items() if text)
    if noarch:
        yield "BuildArch: noarch"
    if parts[0].kind != RUNTIME:
        yield "%description"  # With no %files, the main package is not made.
    for part in parts:
        name = part.name(identity.name)
        which = "" if part.kind == RUNTIME else f" -n {name}"
        if which:
            yield from (f"%package{which}", f"Summary: {summary} ({part.contents})")
        relations = settled.tags[name] if settled else _own_relations(part, identity)
        yield from (f"{tag}: {values}" for tag, values in relations.items() if values)
        yield from (f"%description{which}", f"The {part.contents} of {identity.name}.")
        yield from (f"%files{which}", *file_lines(part.files))


def _own_relations(part: Part, identity: Identity) -> Mapping[str, str]:
    exact = f"= {identity.version}-{identity.release}"
    return {
        "Requires": ", ".join(f"{name_of(kind, identity.name)}%{{?_isa}} {exact}" for kind in part.needs),
        "Provides": f"{identity.name} {exact}" if part.stands_alone else "",
    }


def _file_line(file: StagedFile) -> str:
    is_setting = file.path.startswith("/etc/") and not file.is_link
    mark = "%dir " if file.is_folder else "%config(noreplace) " if is_setting else ""
    if not _SPECIAL.search(file.path):
        return f'{mark}"{file.path}"'
    # Versions of rpm differ in how these are escaped, and agree on a wildcard.
    return mark + _SPECIAL.sub("?", file.path).replace(" ", "?")
