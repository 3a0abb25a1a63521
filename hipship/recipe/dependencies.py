"""The requirements that a recipe adds to its packages, drops and renames."""

from collections.abc import Iterator

from hipship.recipe import Dependencies


def dependency_faults(dependencies: Dependencies) -> Iterator[tuple[str, str]]:
    """Each with the key at fault."""
    for name, rules in dependencies:
        for key, entries in (
            ("add", rules.add),
            ("drop", rules.drop),
            ("rename", [*sum(rules.rename.items(), ())]),
        ):
            for entry in entries:
                if not entry.strip() or not entry.isprintable():
                    yield f"dependencies.{name}.{key}", f"{entry!r} is not a requirement."
