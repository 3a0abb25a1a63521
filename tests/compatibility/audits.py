"""Runs audits and commands on a release's own copy of the cases, and strips the wording from their JSON."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path

from hipship import AuditOptions, Depth, audit
from hipship.options import Changelog, Release, Waiver
from tests.compatibility.running import run

# Text for people to read, or that depends on the machine's compiler. Only its being there is held.
_PROSE = {
    *("message", "remedy", "reason", "reasons", "release_reason", "changelog", "notes", "obstacle"),
    *("evidence", "differences", "misleading", "problems", "proof_note", "no_fix"),
    *("error", "compiler", "flags", "code", "content"),
}
_ALSO_COMPILED = ("header-removed", "pure-rename", "enums", "header-stops-compiling")

# Each runs in the folder of the case header-removed. The words in capitals are HIPSHIP_* variables.
COMMAND_LINES = (
    "--version",
    "audit old old --format json",
    "audit old new --format json --release minor --depth files",
    "audit --old old --new new --format sarif",
    "MAX_FILES=1 audit old new",
    "audit old absent",
    "audit old new --no-such-flag",
    "audit old old --depth compile --compiler ./absent --format json",
    "inspect old --format json",
    "compile-check old --target host --format json",
    "compile-check ../header-stops-compiling/new --target host --format json",
)


def collect_cases(folder):
    """The cases that need no build, as text, so that a later edit of one changes nothing here."""
    return {
        case.name: {
            str(path.relative_to(case)): f"-> {path.readlink()}" if path.is_symlink() else path.read_text()
            for side in ("old", "new")
            for path in sorted((case / side).rglob("*"))
            if path.is_symlink() or path.is_file()
        }
        for case in sorted(path.parent for path in folder.glob("*/case.toml"))
    }


def write_cases(cases, folder):
    for case, files in cases.items():
        for name, content in files.items():
            path = folder / case / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(content[3:]) if content.startswith("-> ") else path.write_text(content)
    return folder


def audit_names(cases):
    others = [f"header-removed {variant}" for variant in ("files", "first", "waived", "documented")]
    return [f"{case} static" for case in cases] + [f"{case} compile" for case in _ALSO_COMPILED] + others


def run_audit(folder, name):
    case, variant = name.split()
    options = {
        "compile": {"depth": Depth.COMPILE, "targets": ("host",)},
        "files": {"depth": Depth.FILES},
        "waived": {"waivers": (Waiver("header-removed:*", "old", "Nobody includes them.", "manager"),)},
        "documented": {
            "release": Release.MINOR,
            "changelog": Changelog("CHANGELOG.md", _changelog(folder / case)),
        },
    }
    with chdir(folder / case):
        return audit(None if variant == "first" else "old", "new", AuditOptions(**options.get(variant, {})))


def _changelog(case):
    names = {
        side: {path.relative_to(case / side / "include") for path in (case / side).glob("include/**/*.hpp")}
        for side in ("old", "new")
    }
    return "## Unreleased\n\n" + "".join(
        f"* Removed `{name}`.\n" for name in sorted(names["old"] - names["new"])
    )


def run_command_lines(folder, lines):
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(lines, pool.map(partial(_run_command_line, folder), lines), strict=True))


def _run_command_line(folder, line):
    words = line.split()
    settings = dict(word.split("=") for word in words if "=" in word)
    arguments = [word for word in words if "=" not in word]
    done = run(Path(folder, "home"), *arguments, cwd=folder / "header-removed", **settings)
    printed = without_wording(json.loads(done.stdout)) if "json" in words else bool(done.stdout)
    return {"exit status": done.returncode, "output": printed}


def without_wording(value, key=None):
    """Also turns a report's lists into mappings, so that one may gain a member."""
    if key in _PROSE and isinstance(value, list):
        return "(texts)"
    if key in _PROSE and isinstance(value, str):
        return "(text)" if value else ""
    if isinstance(value, dict):
        return {name: without_wording(each, name) for name, each in value.items()}
    if not isinstance(value, list):
        return value
    members = [without_wording(each) for each in value]
    if key == "findings":
        return {f"{each['kind']} {each['subject']} {each['id']}": each for each in members}
    return {each["id"]: each for each in members} if key == "checks" else members
