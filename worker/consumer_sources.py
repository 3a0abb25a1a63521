"""Checks out the source of a project's consumer, for an audit to read."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from hipship.cache.folders import in_use
from hipship.errors import InputError
from hipship.service.project_consumers import ProjectConsumer
from worker.build.commands import Runner, TimedOut, build_environment
from worker.build.source import Commit, check_out

_SECONDS = 3600


@dataclass(frozen=True)
class CheckoutLimits:
    """All that a checkout needs of the settings. The rest has secrets, and a job's work is written to a file."""

    mirrors: Path
    private: tuple[Path, ...]
    allowed_hosts: tuple[str, ...]


def check_out_consumer(
    consumer: ProjectConsumer, folder: Path, limits: CheckoutLimits
) -> tuple[Path, Commit | None]:
    """Its top, inside the new `folder`, and its commit if it is exactly one."""
    assert consumer.source is not None
    (folder / "tmp").mkdir(parents=True)
    source = folder.resolve() / "source"
    with open(os.devnull, "w", encoding="utf-8", errors="replace") as log, in_use(limits.mirrors):
        runner = Runner(log, folder, build_environment({}), deadline=time.monotonic() + _SECONDS)
        private = [path.resolve() for path in limits.private]
        try:
            commit = check_out(
                consumer.source, consumer.ref, source, runner, private, limits.allowed_hosts, limits.mirrors
            )
        except TimedOut:
            raise InputError(f"The checkout took over {_SECONDS:,} seconds.") from None
    _remove_links_out_of(source)
    top = source / (consumer.subfolder or "")
    if not top.is_dir():
        raise InputError(f"subfolder: The source has no folder {consumer.subfolder!r}.")
    return top, commit


def _remove_links_out_of(source: Path) -> None:
    """A report quotes a consumer's lines, which must never be those of the worker's own files."""
    links = [
        path
        for parent, folders, files in os.walk(source)
        for name in (*folders, *files)
        if (path := Path(parent, name)).is_symlink()
    ]
    for link in [each for each in links if not Path(os.path.realpath(each)).is_relative_to(source)]:
        link.unlink()
