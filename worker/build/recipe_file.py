"""Reads a recipe from a TOML file."""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hipship.config_file import read_config
from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe_validation import is_git_url

_EXPECTED_LIST = "tuple_type"


def load_recipe(path: Path | None, flags: Mapping[str, Any], cmake_options: Sequence[str]) -> Recipe:
    """`flags` replace the file's fields, unless None. `cmake_options` follow the file's, and so win."""
    stated = _read(path).model_dump(exclude_unset=True) if path else {}
    stated |= {name: value for name, value in flags.items() if value is not None}
    stated["cmake_options"] = [*stated.get("cmake_options", ()), *cmake_options]
    return _validate(stated, "")


def _read(path: Path) -> Recipe:
    stated = read_config(path)
    for key in sorted(stated.keys() - Recipe.model_fields.keys()):
        close = difflib.get_close_matches(key, Recipe.model_fields, n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"{path}: a recipe has no field {key!r}{hint}")
    recipe = _validate(stated, f"{path}: ")
    if not recipe.source or "://" in recipe.source or is_git_url(recipe.source):
        return recipe
    # A recipe means the same from whichever folder it is used.
    return recipe.model_copy(update={"source": os.path.join(path.parent, recipe.source)})


def _validate(stated: Mapping[str, Any], where: str) -> Recipe:
    try:
        return Recipe.model_validate(stated)
    except ValidationError as error:
        first = error.errors()[0]
        reason = "Input should be a list" if first["type"] == _EXPECTED_LIST else first["msg"]
        raise InputError(
            hide_credentials(f"{where}{first['loc'][0]} = {first['input']!r}: {reason}")
        ) from error
    except InputError as error:
        raise InputError(f"{where}{error}") from error
