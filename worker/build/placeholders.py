"""Finds the values of the placeholders that a recipe uses. None depends on how the commit was named."""

import re
import time
from contextlib import suppress
from pathlib import Path

from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe.placeholders import placeholders_in, valid_version
from worker.build.commands import CommandFailed, Runner
from worker.build.tools import require_tool

_FROM_TAG = {"tag", "tag_number", "distance"}


def find_placeholders(
    recipe: Recipe, source: Path, commit: str | None, epoch: int, number: int | None, runner: Runner
) -> dict[str, str]:
    """Call before any of the project's code has run."""
    templates = {"version": recipe.version, "release": recipe.release}
    templates |= {f"env.{name}": value for name, value in recipe.env.items()}
    users = {name: key for key, template in templates.items() for name in placeholders_in(template or "")}
    users.pop("version", None)
    values = {
        "commit": commit and commit[:7],
        "date": time.strftime("%Y%m%d", time.gmtime(epoch)),
        "time": time.strftime("%H%M%S", time.gmtime(epoch)),
        "build_date": time.strftime("%Y%m%d", time.gmtime()),
        "build": None if number is None else str(number),
        **(_from_tag(recipe.version_tags, source, runner) if _FROM_TAG & users.keys() else {}),
    }
    reasons = {
        "commit": "the source is not exactly a git commit",
        "build": "this build has no number. Give one with --build-number",
        **dict.fromkeys(_FROM_TAG, f"no tag in the source's history matches {recipe.version_tags!r}"),
    }
    for name, key in users.items():
        if not values.get(name):
            raise InputError(f"{key}: It uses {{{name}}}, and {reasons[name]}.", field=key)
    used = {name: value for name, value in values.items() if value and name in users}
    for name, value in used.items():
        runner.note(f"{{{name}}} is {value}")
    return used


def _from_tag(pattern: str, source: Path, runner: Runner) -> dict[str, str]:
    """Of the nearest commit's tags, the highest: ROCm tags one commit again for each release that ships it."""
    git = [str(require_tool("git")), f"--git-dir={source / '.git'}"]
    with suppress(CommandFailed):
        described = runner.lines([*git, "describe", "--tags", "--long", f"--match={pattern}", "HEAD"])[-1]
        nearest, distance, _ = described.rsplit("-", 2)
        tags = runner.lines([*git, "tag", f"--points-at=refs/tags/{nearest}^{{commit}}", "--list", pattern])
        version = max(map(_version_in, tags or [nearest]), key=_order)
        major, minor, patch, *_ = *map(int, re.findall(r"[0-9]+", version.partition("~")[0])), 0, 0
        return {"tag": version, "tag_number": f"{major}{minor:02}{patch:02}", "distance": distance}
    return {}


def _version_in(tag: str) -> str:
    """6.4.3 in rocm-6.4.3, and 2.1 in hip4-v2.1."""
    dotted = re.search(r"[0-9]+\.[0-9].*", tag)
    return valid_version(dotted[0] if dotted else tag)


def _order(version: str) -> tuple[bool, list[int], bool, list[int]]:
    """A date is no version, and a release comes after its candidates."""
    final, _, candidate = version.partition("~")
    numbers, candidate_numbers = ([*map(int, re.findall(r"[0-9]+", part))] for part in (final, candidate))
    return len(numbers) > 1, numbers, not candidate, candidate_numbers
