"""TheRock's artifacts, whose files lie under several staging folders that together make one prefix."""

from dataclasses import replace

from hipship.packages.entries import Entry, FileType
from hipship.packages.intake import THEROCK_MANIFEST, installed_path


def flatten(entries: list[Entry]) -> list[Entry]:
    """The entries as installed, if they are an artifact's. Otherwise they are given back as they are."""
    manifest = next((entry.blob for entry in entries if entry.path == THEROCK_MANIFEST), None)
    if manifest is None:
        return entries
    lines = manifest.text().split("\n")
    stages = {installed_path(line.strip()) for line in lines} - {"/"}
    flat: dict[str, Entry] = {}
    for entry in entries:
        stage = entry.path
        while stage and stage not in stages:
            stage = stage[: stage.rfind("/")]
        # What leads down to a stage is not installed, and neither is the manifest.
        if (
            stage != entry.path
            and entry.path != THEROCK_MANIFEST
            and (stage or entry.type is not FileType.DIR)
        ):
            flat[entry.path[len(stage) :]] = replace(entry, path=entry.path[len(stage) :])
    return list(flat.values())
