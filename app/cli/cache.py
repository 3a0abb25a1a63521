"""`hipship cache`, and the pruning that other commands end with."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.options import Config
from hipship.text import printable

if TYPE_CHECKING:
    from hipship.settings import Settings


def cache(
    action: Annotated[
        Literal["show", "prune", "clear"],
        typer.Argument(help="prune: down to max_cache_bytes. clear: all that is not in use."),
    ] = "show",
    config: Config = None,
) -> None:
    """Show the cache's size, or drop what was least recently used."""
    from rich.filesize import decimal

    from hipship.cache.eviction import measure, prune
    from hipship.settings import load_settings

    settings = load_settings(config)
    folder, limit = settings.cache_dir, settings.max_cache_bytes
    if action != "show":
        prune(folder, limit if action == "prune" else 0, _warn)
    parts: Counter[str] = Counter()
    for path, size in measure(folder).items():
        parts[path.relative_to(folder).parts[0]] += size
    print(printable(f"{folder} holds {decimal(parts.total())}, and its limit is {decimal(limit)}."))
    for name, size in parts.most_common():
        print(printable(f"{decimal(size):>10}  {name}"))


def keep_cache_in_limit(settings: "Settings") -> None:
    from hipship.cache.eviction import prune_if_due

    prune_if_due(settings.cache_dir, settings.max_cache_bytes, _warn)


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr)
