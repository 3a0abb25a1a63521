"""Records what the installed hipship offers, as a new folder in releases/. README.md says how to run it."""

import json
import sys
import tempfile
from pathlib import Path

from tests.compatibility import audits, stores, surface
from tests.compatibility.comparison import RELEASES
from tests.compatibility.running import published_openapi
from tests.support.cluster import running_postgres

_CORRECTIONS = """\
# Results of this release that were wrong and have been corrected. Each line has the path that the failing test
# prints, or the start of it, and the reason:
#
# "audits > CASE static > findings > KIND SUBJECT ID" = "Code that uses it still compiles, so it is no break."
"""
_LINE_WIDTH = 200


def _dumps(value, indent=""):
    """JSON with each small value on one line."""
    line = json.dumps(value)
    if len(line) <= _LINE_WIDTH or not isinstance(value, dict | list):
        return line
    inner = f"{indent} "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _dumps(each, inner) for each in value) + f"\n{indent}]"
    members = (f"{inner}{json.dumps(key)}: {_dumps(each, inner)}" for key, each in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def _without_documentation(value):
    if isinstance(value, list):
        return [_without_documentation(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_documentation(each)
        for key, each in value.items()
        if isinstance(each, dict) or key not in ("description", "summary", "title", "examples", "tags")
    }


def record(release, scratch):
    def save(name, value):
        (release / f"{name}.json").write_text(_dumps(value) + "\n")

    release.mkdir(parents=True)
    (release / "corrections.toml").write_text(_CORRECTIONS)
    for name, describe in surface.DESCRIBED.items():
        save(name, describe())
    save("openapi", _without_documentation(published_openapi(scratch / "empty")))
    cases = audits.collect_cases(surface.ROOT / "tests/cases")
    folder = audits.write_cases(cases, scratch / "cases")
    save("cases", cases)
    save("audits", {name: audits.run_audit(folder, name).to_json() for name in audits.audit_names(cases)})
    save("runs", audits.run_command_lines(folder, audits.COMMAND_LINES))
    stores.write_source(scratch)
    with running_postgres() as postgres:
        for database, server in {"sqlite": None, "postgresql": postgres}.items():
            settings = {"database_url": server.new_database()} if server else {}
            (release / database).mkdir()
            save(f"{database}/service", stores.fill(scratch / database, **settings))
            stores.save(scratch / database, release / database, server, **settings)


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    with tempfile.TemporaryDirectory() as temporary:
        record(RELEASES / name, Path(temporary))
