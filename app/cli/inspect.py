"""`hipship inspect`."""

from enum import StrEnum
from typing import Annotated

import typer

from app.cli.cache import keep_cache_in_limit
from app.cli.options import Config, IncludeRoots, Prefix
from app.cli.output import print_json, progress
from hipship.options import Paths


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def inspect(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="A release: packages or a tree.")],
    include_root: IncludeRoots = None,
    prefix: Prefix = None,
    output: Annotated[Format, typer.Option("--format")] = Format.TEXT,
    everything: Annotated[bool, typer.Option("--all", help="List every kernel.")] = False,
    config: Config = None,
) -> None:
    """Show what a release holds: its packages, layout, GPU targets, kernels and files."""
    from hipship.inspection import inspection_json, inspection_text
    from hipship.packages import open_inventory
    from hipship.settings import load_settings

    settings, paths = load_settings(config), Paths(prefix, tuple(include_root or ()))
    with (
        progress() as on_progress,
        open_inventory(
            inputs, contents=True, limits=settings.limits, paths=paths, on_progress=on_progress
        ) as inventory,
    ):
        data = inspection_json(inventory, settings.cache_dir)
    if output is Format.JSON:
        print_json(data)
    else:
        print(inspection_text(data, everything))
    keep_cache_in_limit(settings)
