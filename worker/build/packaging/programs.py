"""The programs that packaging runs."""

from hipship.recipe import Recipe


def required_tools(recipe: Recipe) -> tuple[str, ...]:
    """What to look for before building, so that hours of compiling do not end in a missing program."""
    return ("cmake", "cpack", *(("rpmbuild",) if "rpm" in recipe.formats else ()))
