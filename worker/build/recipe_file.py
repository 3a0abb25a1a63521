"""Reads a recipe from a TOML file."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hipship.config_file import read_config
from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe.validation import is_git_url

# In TOML's words, by the type of pydantic's error.
_REASONS = {
    "tuple_type": "Input should be a list",
    "dict_type": "Input should be a table",
    "model_type": "Input should be a table",
    "string_type": "Input should be text, in quotes",
    "extra_forbidden": "A recipe has no such field",
}


def load_recipe(path: Path | None, flags: Mapping[str, Any], additions: Recipe) -> Recipe:
    """`flags` replace the file's fields, unless None. The options, patches and variables of `additions` follow its."""
    stated = _read(path).model_dump(exclude_unset=True) if path else {}
    stated |= {name: value for name, value in flags.items() if value is not None}
    stated["cmake_options"] = [*stated.get("cmake_options", ()), *additions.cmake_options]
    stated["patches"] = [*stated.get("patches", ()), *additions.patches]
    stated["env"] = stated.get("env", {}) | additions.env
    return _validate(stated, "")


def _read(path: Path) -> Recipe:
    stated = read_config(path)
    for key in sorted(stated.keys() - Recipe.model_fields.keys()):
        close = difflib.get_close_matches(key, Recipe.model_fields, n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"{path}: a recipe has no field {key!r}{hint}")
    variables = stated.get("env")
    for key in sorted(variables.keys() & Recipe.model_fields.keys()) if isinstance(variables, dict) else ():
        raise InputError(f"{path}: {key} is below [env], which makes it a variable. Move it above that line.")
    recipe = _validate(stated, f"{path}: ")

    # A recipe means the same from whichever folder it is used.
    def located(file: str) -> str:
        return file if "://" in file or not file else os.path.abspath(path.parent / os.path.expanduser(file))

    files: dict[str, Any] = {"patches": tuple(map(located, recipe.patches))}
    if recipe.build_root:
        files["build_root"] = located(recipe.build_root)
    if recipe.source and "://" not in recipe.source and not is_git_url(recipe.source):
        files["source"] = os.path.join(path.parent, os.path.expanduser(recipe.source))
    return recipe.model_copy(update=files)


def _validate(stated: Mapping[str, Any], where: str) -> Recipe:
    try:
        return Recipe.model_validate(stated)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(part for part in first["loc"] if isinstance(part, str))
        reason = _REASONS.get(first["type"], first["msg"])
        raise InputError(hide_credentials(f"{where}{key} = {first['input']!r}: {reason}")) from error
    except InputError as error:
        raise InputError(f"{where}gpu_targets: {error}") from error
