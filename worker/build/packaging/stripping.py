"""Move the debug information of shared libraries and programs into files named by build id."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hipship.binaries import elf
from hipship.binaries.window import Window
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import make_empty
from worker.build.packaging.staging import StagedFile, describe

_NT_GNU_BUILD_ID = 3
# By way of a copy, since the file may be read-only.
_STRIP_EACH = """\
objcopy=$1 && shift
for file do
  "$objcopy" --strip-unneeded "$file" "$file.stripped"
  chmod --reference="$file" "$file.stripped"
  mv -f "$file.stripped" "$file"
done"""


def debug_stage(plan: Plan) -> Path:
    return plan.stage.with_name("debug")


def debug_path(build_id: str) -> str:
    """Where gdb looks, whatever the prefix."""
    return f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def strip_staged(files: Sequence[StagedFile], plan: Plan, runner: Runner) -> list[StagedFile]:
    """Static libraries and GPU code objects stay whole: what links or loads them needs their symbols."""
    make_empty(debug_stage(plan))
    marked = []
    for file in files:
        build_id = None
        if file.binary and file.binary.kind in ("shared", "executable"):
            build_id = _keep_debug_file(file, plan, runner)
        marked.append(replace(file, build_id=build_id, unstripped_size=file.size) if build_id else file)
    if not any(file.build_id for file in marked):
        runner.note("There are no debug packages: no shared library or program has debug information.")
        return marked
    runner.run(["find", plan.stage, *strip_arguments(marked, plan)])
    return [_stripped(file, plan) if file.build_id else file for file in marked]


def strip_arguments(files: Sequence[StagedFile], plan: Plan) -> list[str]:
    """For `find FOLDER`, to strip every copy of these files. CPack installs its own, in folders of its own."""
    tests = []
    for file in files:
        if file.build_id:
            name = re.sub(r"[\\*?\[\]]", "?", file.path.rpartition("/")[2])
            tests += ["-name", name, "-size", f"{file.unstripped_size}c", "-o"]
    strip = ["sh", "-ec", _STRIP_EACH, "sh", str(plan.root.require("objcopy"))]
    return ["-type", "f", "(", *tests, "-false", ")", "-exec", *strip, "{}", "+"]


def _keep_debug_file(file: StagedFile, plan: Plan, runner: Runner) -> str | None:
    """Returns the build id, if there is anything to keep under it."""
    with file.within(plan.stage).open("rb") as stream:
        found = elf.read_elf(Window(stream.fileno(), 0, file.size))
        has_dwarf = bool(found.names) and any(found.name(one) == ".debug_info" for one in found.sections)
        notes = [data for owner, kind, data in found.notes() if (owner, kind) == (b"GNU", _NT_GNU_BUILD_ID)]
    if not (has_dwarf and notes and 1 < len(notes[0]) <= 64):
        lack = "build id" if has_dwarf else "debug information"
        runner.note(
            f"{file.path} has no {lack}, so it is packaged as it is. The project may strip it itself."
        )
        return None
    kept = debug_stage(plan) / debug_path(notes[0].hex())[1:]
    kept.parent.mkdir(parents=True, exist_ok=True)
    runner.run([plan.root.require("objcopy"), "--only-keep-debug", file.within(plan.stage), kept])
    # Whatever the worker's umask.
    for path in (kept, *kept.parents[:5]):
        path.chmod(0o644 if path == kept else 0o755)
    return notes[0].hex()


def _stripped(file: StagedFile, plan: Plan) -> StagedFile:
    now = describe(file.path, file.component, file.within(plan.stage).lstat(), plan.stage)
    if not (now.binary and file.binary and now.binary.code_bytes == file.binary.code_bytes):
        raise CommandFailed(f"Stripping {file.path} changed its GPU code. Turn debug_packages off.")
    return replace(file, size=now.size)
