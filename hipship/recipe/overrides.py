"""What one build chooses of its recipe, where the recipe allows it to."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe import Recipe, Text


class Overrides(BaseModel):
    """Values in place of the recipe's. Each must be among its `overridable`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    env: dict[str, Text] = Field(default_factory=dict, examples=[{"ROCM_LIBPATCH_VERSION": "60403"}])
    version: Text | None = None
    release: Text | None = Field(default=None, description="The packages' release number.")

    def applied_to(self, recipe: Recipe) -> Recipe:
        """The caller checks the result, as any recipe."""
        stated = self.model_dump(exclude_none=True)
        return recipe.model_copy(update=stated | {"env": recipe.env | self.env})

    def without_secrets(self) -> Self:
        """As any reader may see them."""
        return self.model_copy(update={"env": hide_in_variables(self.env)})

    def check_allowed_by(self, recipe: Recipe) -> None:
        keys = [*self.model_dump(exclude_none=True, exclude={"env"}), *(f"env.{name}" for name in self.env)]
        for key in keys:
            if not any(fnmatchcase(key, pattern) for pattern in recipe.overridable):
                field = key.partition(".")[0]
                raise InputError(
                    f"{field}: The recipe does not let a build choose {key!r}. "
                    f"Its `overridable` lists: {', '.join(recipe.overridable) or 'nothing'}.",
                    field=field,
                )


def hide_in_variables(variables: dict[str, str]) -> dict[str, str]:
    return {name: hide_credentials(value) for name, value in variables.items()}


def parse_variables(entries: Iterable[str], key: str = "env") -> dict[str, str]:
    """From NAME=VALUE, as a flag or a form has them. In `NAME = VALUE`, the spaces belong to neither."""
    variables = {}
    for entry in entries:
        name, *value = re.split(r"(?<=\s)=\s*|=", entry, maxsplit=1)
        if not value:
            raise InputError(f"{key}: {hide_credentials(entry)!r} must have the form NAME=VALUE.", field=key)
        variables[name.strip()] = value[0]
    return variables
