"""Compares what a release offered with what is offered today. Both are trees of plain JSON values.

Today's tree may have more keys, and must have each of the release's, with the same value. The exception is
under the key `LIMITS`: those restrict a caller, so today may drop or widen one, and may not add or narrow one.
"""

import json
import operator
import tomllib
from pathlib import Path

RELEASES = Path(__file__).parent / "releases"
LIMITS = "(limits)"

# Whether today's limit, the second value, lets through all that the release's did.
_IS_AS_WIDE = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), operator.ge),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), operator.le),
    "required": lambda released, today: set(today) <= set(released),
    "types": lambda released, today: set(today) <= set(released),
    "choices": lambda released, today: set(today) >= set(released),
}


def differences(released, today, path):
    """Yields the path of each thing that was removed or changed, and how."""
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            if key == LIMITS:
                yield from _narrowed(value, today.get(key, {}), path)
            elif key in today:
                yield from differences(value, today[key], f"{path} > {key}")
            else:
                yield f"{path} > {key}", "is gone"
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from differences(*pair, f"{path} > {index}")
    elif released != today or isinstance(released, bool) != isinstance(today, bool):
        yield path, f"was {json.dumps(released)}, is {json.dumps(today)}"


def _narrowed(released, today, path):
    for name, limit in today.items():
        if name not in released or not _IS_AS_WIDE.get(name, operator.eq)(released[name], limit):
            yield f"{path} > {name}", f"was {json.dumps(released.get(name))}, is {json.dumps(limit)}"


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def corrections(release):
    """The reason why each of these paths was wrong in the release."""
    return tomllib.loads((release / "corrections.toml").read_text())


def assert_holds(release, path, released, today):
    corrected = [each for each in corrections(release) if _is_within(each, path)]
    found = dict(differences(released, json.loads(json.dumps(today)), path))
    faults = [
        f"{where}: {how}"
        for where, how in found.items()
        if not any(_is_within(where, each) for each in corrected)
    ]
    faults += [
        f"{each}: is in corrections.toml, and has not changed"
        for each in corrected
        if not any(_is_within(where, each) for where in found)
    ]
    if faults:
        raise AssertionError("\n".join([f"Differences from the release {release.name}:", *faults]))


def _is_within(path, parent):
    return f"{path} > ".startswith(f"{parent} > ")
