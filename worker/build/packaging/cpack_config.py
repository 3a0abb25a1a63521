"""Read the variables of a project's CPack configuration, and write one that sets others over them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from worker.build.commands import Runner
from worker.build.model import Plan
from worker.build.packaging.build_output import scratch_folder
from worker.build.untrusted import is_plain_file, read_plain

Variables = Mapping[str, str]

_GENERATORS = {"rpm": "RPM", "deb": "DEB", "tar": "TGZ"}

_DUMP = """\
get_cmake_property(names VARIABLES)
list(FILTER names INCLUDE REGEX "^CPACK_")
foreach(name IN LISTS names)
  string(HEX "${name}=${${name}}" entry)
  file(APPEND "${CMAKE_CURRENT_LIST_DIR}/variables" "${entry}\\n")
endforeach()
"""


def read_configs(plan: Plan, runner: Runner) -> dict[str, Variables]:
    """By CPack's generator, for the recipe's formats. Empty for a project with no packaging of its own."""
    if not is_plain_file(plan.build / "CPackConfig.cmake", plan.build):
        return {}
    return {_GENERATORS[name]: _read(_GENERATORS[name], plan, runner) for name in plan.recipe.formats}


def _read(generator: str, plan: Plan, runner: Runner) -> Variables:
    """The configuration is a script, so CMake has to say what it sets."""
    with scratch_folder(plan, runner) as scratch:
        script = scratch / "read.cmake"
        script.write_text(config_text(generator, {}, plan, runner) + _DUMP, "utf-8")
        runner.run(in_build_folder("cmake", ["-P", script], plan))
        entries = re.findall(
            r"(?m)^(?:[0-9a-f]{2})+$", read_plain(scratch / "variables", scratch.parent) or ""
        )
    pairs = (bytes.fromhex(entry).decode("utf-8", "replace").partition("=") for entry in entries)
    return {name: value for name, _, value in pairs}


def is_on(variables: Variables, name: str) -> bool:
    return variables.get(name, "").upper() in ("1", "ON", "YES", "TRUE", "Y")


def in_build_folder(program: str, arguments: Sequence[str | Path], plan: Plan) -> list[str | Path]:
    """A configuration may name files from there. CPack leaves out an install script that it cannot find."""
    return [plan.root.require("cmake"), "-E", "chdir", plan.build, plan.root.require(program), *arguments]


def config_text(generator: str, variables: Variables, plan: Plan, runner: Runner) -> str:
    """An empty value unsets its variable."""

    def lines() -> Iterator[str]:
        yield f"include({quote(runner.inside(plan.build / 'CPackConfig.cmake'))})"
        yield f"set(CPACK_GENERATOR {generator})"
        # CPack would read this later, and so let it undo what follows.
        yield from ("if(CPACK_PROJECT_CONFIG_FILE)", '  include("${CPACK_PROJECT_CONFIG_FILE}")', "endif()")
        yield "unset(CPACK_PROJECT_CONFIG_FILE)"
        for name, value in variables.items():
            yield f"set({quote(name)} {quote(value)})" if value else f"unset({quote(name)})"

    return "\n".join(lines()) + "\n"


def quote(value: str | Path) -> str:
    """Under its old rules, which a configuration gets, CMake expands @NAME@ too."""
    return '"' + re.sub(r'[\\"$@]', r"\\\g<0>", str(value)) + '"'
