"""The programs that packaging runs."""

from hipship.recipe import Recipe


def required_tools(recipe: Recipe) -> tuple[str, ...]:
    """What to look for before building, so that hours of compiling do not end in a missing program."""
    rpm = ("rpmbuild", "rpm") if "rpm" in recipe.formats else ()
    return ("cmake", "cpack", *rpm, *(("objcopy",) if recipe.debug_packages else ()))
