"""Installs a build's packages into an empty root, with the real rpm and dpkg. Nothing found here fails a build."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from hipship.packages import Package
from worker.build.commands import Runner, TimedOut
from worker.build.installing.deb import install_debs
from worker.build.installing.rpm import install_rpms
from worker.build.installing.trial import CannotInstall, Findings, Trial
from worker.build.installing.wording import describe_install
from worker.build.model import InstallCheck
from worker.build.root import Root

_Install = Callable[[Sequence[Path], Trial], Findings]
_Format = Literal["rpm", "deb"]

_FORMATS: tuple[tuple[_Format, tuple[str, ...], _Install], ...] = (
    ("rpm", (".rpm",), install_rpms),
    ("deb", (".deb", ".ddeb"), install_debs),
)
_MOST_LINES = 20


def check_installs(
    packages: Sequence[Path],
    root: Root,
    runner: Runner,
    on_progress: Callable[[str], None],
    dependencies: Mapping[Path, Package] | None = None,
) -> tuple[InstallCheck, ...]:
    """The packages of the build's `dependencies` count as providers."""
    checks = []
    for name, suffixes, install in _FORMATS:
        if chosen := [package for package in packages if package.suffix in suffixes]:
            on_progress(f"Installing the {name.upper()}s into an empty root")
            providers = {file: each for file, each in (dependencies or {}).items() if each.format == name}
            checks.append(_check(name, chosen, install, root, runner, providers))
            for line in describe_install(checks[-1]):
                runner.note(line)
    return tuple(checks)


def _check(
    name: _Format,
    packages: Sequence[Path],
    install: _Install,
    root: Root,
    runner: Runner,
    dependencies: Mapping[Path, Package],
) -> InstallCheck:
    if runner.sandbox is None:
        # Neither tool is in a chroot, so a link in one package could lead another's files onto this machine.
        return InstallCheck(name, "skipped", "The build has no sandbox.")
    try:
        with tempfile.TemporaryDirectory(
            prefix="install-", dir=runner.workdir, ignore_cleanup_errors=True
        ) as folder:
            found = install(packages, Trial(Path(folder), root, runner, dependencies))
    except (CannotInstall, OSError) as error:
        return InstallCheck(name, "skipped", str(error))
    except TimedOut:
        return InstallCheck(name, "skipped", "The build's time ran out.")
    lines = list(dict.fromkeys([*found.refusals, *map(_alternatives, sorted(map(sorted, found.conflicts)))]))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"And {len(lines) - _MOST_LINES:,} more."]
    is_resolved = all(each.provider for each in found.requirements)
    return InstallCheck(
        name,
        "fail" if found.refusals else "pass" if is_resolved else "unresolved",
        "\n".join(lines) or None,
        tuple(
            sorted(set(found.requirements), key=lambda each: (bool(each.provider), each.package, each.needs))
        ),
    )


def _alternatives(pair: Sequence[str]) -> str:
    return f"{' and '.join(pair)} declare a conflict, so a system can have only one of them."
