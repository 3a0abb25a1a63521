"""Make all of a project's RPMs with one run of rpmbuild."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from worker.build.commands import Runner
from worker.build.model import Plan
from worker.build.packaging.identity import Identity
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
    (scratch / ".rpmmacros").write_text(_MACROS, "utf-8")
    return {"HOME": str(scratch), "XDG_CONFIG_HOME": str(scratch), "SOURCE_DATE_EPOCH": str(plan.epoch)}


def make_rpms(
    parts: Sequence[Part], identity: Identity, noarch: bool, plan: Plan, scratch: Path, runner: Runner
) -> list[Path]:
    for path in {file.path for part in parts for file in part.files}:
        os.utime(plan.stage / path[1:], (plan.epoch, plan.epoch), follow_symlinks=False)
    spec = scratch / "package.spec"
    spec.write_text("\n".join(_spec(parts, identity, noarch)) + "\n", "utf-8")
    environment = {"SCRATCH": str(scratch), "STAGE": str(plan.stage), "OUT": str(plan.out)}
    folders = ("--define", "_topdir %{getenv:SCRATCH}", "--define", "_tmppath %{getenv:SCRATCH}")
    runner.run(
        [plan.root.require("rpmbuild"), "-bb", "--quiet", "--nodeps", *folders, spec],
        env=rpm_environment(plan, scratch) | environment,
    )
    ending = f"{identity.version}-{identity.release}.*.rpm"
    return [made for part in parts for made in plan.out.glob(f"{part.name(identity.name)}-{ending}")]


def _spec(parts: Sequence[Part], identity: Identity, noarch: bool) -> Iterator[str]:
    summary, exact = _literal(identity.summary), f"= {identity.version}-{identity.release}"
    yield "%define _rpmdir %{getenv:OUT}"
    yield "%define _rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm"
    yield "%define _binary_payload w6.gzdio"
    yield "%define __spec_install_post %{nil}"
    yield from (f"Name: {identity.name}", f"Version: {identity.version}", f"Release: {identity.release}")
    yield from (f"Summary: {summary}", "License: unknown")
    if identity.homepage:
        yield f"URL: {_literal(identity.homepage)}"
    if noarch:
        yield "BuildArch: noarch"
    if parts[0].kind != RUNTIME:
        yield "%description"  # With no %files, the main package is not made.
    for part in parts:
        which = "" if part.kind == RUNTIME else f" -n {part.name(identity.name)}"
        if which:
            yield from (f"%package{which}", f"Summary: {summary} ({part.contents})")
        yield from (f"Requires: {name_of(kind, identity.name)}%{{?_isa}} {exact}" for kind in part.needs)
        if part.stands_alone:
            yield f"Provides: {identity.name} {exact}"
        yield from (f"%description{which}", f"The {part.contents} of {identity.name}.")
        yield from (f"%files{which}", "%defattr(-,root,root,-)")
        yield from (
            _file_line(file) for file in part.files if not is_system_folder(file.path) or file.is_link
        )
    # Links spare the copy of a library of gigabytes, where the file system allows them.
    yield from ("%install", 'mkdir -p "%{buildroot}"')
    yield 'cp -al "$STAGE/." "%{buildroot}" 2>/dev/null || cp -a --remove-destination "$STAGE/." "%{buildroot}"'


def _file_line(file: StagedFile) -> str:
    is_setting = file.path.startswith("/etc/") and not file.is_link
    mark = "%dir " if file.is_folder else "%config(noreplace) " if is_setting else ""
    if not _SPECIAL.search(file.path):
        return f'{mark}"{file.path}"'
    # Versions of rpm differ in how these are escaped, and agree on a wildcard.
    return mark + _SPECIAL.sub("?", file.path).replace(" ", "?")


def _literal(text: str) -> str:
    return text.replace("%", "%%")
