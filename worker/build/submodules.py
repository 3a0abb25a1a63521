"""Check out submodules. Their addresses come from the source, so an admin has not seen them."""

import re
from collections.abc import Sequence
from pathlib import Path

import httpx

from hipship.errors import InputError
from hipship.packages.remote.hosts import check_host
from worker.build.commands import CommandFailed, Runner

_MAX_DEPTH = 8
_SCP_STYLE = re.compile(r"(?:[^/@:]+@)?([\w.-]+):(?!:|//).*")


def update_submodules(
    git: list[str], folder: Path, origin: str, hosts: Sequence[str] | None, runner: Runner, depth: int = 0
) -> None:
    """One level at a time. Unless `hosts` is None, each must be on one of them or on the host of `origin`."""
    if not (folder / ".gitmodules").is_file():
        return
    if depth == _MAX_DEPTH:
        raise CommandFailed(f"its submodules nest more than {_MAX_DEPTH} deep.")
    here = [*git, "-C", str(folder), "-c", "core.logAllRefUpdates=false"]
    runner.run([*here, "submodule", "--quiet", "init"])
    if hosts is not None:
        own = _as_url(origin)
        for line in runner.lines([*here, "config", "--local", "--list"], quiet=True):
            if re.match(r"submodule\..*\.url=", line):
                # A submodule's name may itself hold ".url=", so every reading of the line must pass.
                for mark in re.finditer(r"\.url=", line):
                    _check(line[mark.end() :], [*hosts, *([own.netloc.decode()] if own else [])])
    runner.run([*here, "submodule", "--quiet", "update"])
    for path in runner.lines(
        [*here, "submodule", "--quiet", "foreach", 'printf "%s\\n" "$sm_path"'], quiet=True
    ):
        update_submodules(git, folder / path, origin, hosts, runner, depth + 1)


def _check(address: str, hosts: Sequence[str]) -> None:
    if address.startswith(("/", "file://")):
        return  # Git itself refuses these in a submodule, unless its protocol.file.allow is set.
    url = _as_url(address)
    if url is None:
        raise CommandFailed(f"the host of the submodule at {address!r} cannot be determined.")
    try:
        check_host(url, hosts)
    except InputError as error:
        raise CommandFailed(f"it has a submodule on another host, and {error}.") from error


def _as_url(address: str) -> httpx.URL | None:
    scp = _SCP_STYLE.fullmatch(address)
    try:
        url = httpx.URL(f"ssh://{scp[1]}" if scp else address)
    except (httpx.InvalidURL, UnicodeError):
        return None
    plain = not re.search(r"[\\%#?\s]", address.partition("://")[2].partition("/")[0].rpartition("@")[2])
    return url if url.host and plain and url.scheme in ("http", "https", "ssh", "git") else None
