"""What one build chooses of its recipe, where the recipe allows it to."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import BaseModel, ConfigDict, Field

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

    def check_allowed_by(self, recipe: Recipe) -> None:
        keys = [*self.model_dump(exclude_none=True, exclude={"env"}), *(f"env.{name}" for name in self.env)]
        for key in keys:
            if not any(fnmatchcase(key, pattern) for pattern in recipe.overridable):
                raise InputError(
                    f"The recipe does not let a build choose {key!r}. "
                    f"Its `overridable` lists: {', '.join(recipe.overridable) or 'nothing'}.",
                    field=key.partition(".")[0],
                )


def parse_variables(entries: Iterable[str]) -> dict[str, str]:
    """From NAME=VALUE, as a flag or a form has them."""
    variables = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        if not equals:
            raise InputError(f"env: {entry!r} must have the form NAME=VALUE.", field="env")
        variables[name.strip()] = value
    return variables
