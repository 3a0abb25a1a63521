"""The shell lines that add a repository, and that install a build from it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from hipship.service.repositories import channels
from hipship.service.repositories.channels import CANDIDATES_IN_LINE, Channel, Manager, Repository
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.publishing import KEY_FILE
from hipship.service.repositories.signing import rpm_fingerprint
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.set_tables import ReleaseSet, SetState
from hipship.store.tables import Artifact, Build

_TOKEN = "${HIPSHIP_TOKEN:?}"
# Quoting stops the shell. This also stops dnf and apt from reading an option, a pattern or a path.
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+~^:-]*")
_EXTRA = re.compile(r"-(tests?|debuginfo|debugsource|dbgsym|dbg)$")
_ARCHITECTURE = re.compile(r"[._]([a-z][a-z0-9]*(?:_64)?)\.(?:rpm|deb)$")


@dataclass(frozen=True)
class Installation:
    """Either the lines that install a build, or why there are none."""

    channel: Channel
    manager: Manager
    signed: bool
    needs_token: bool
    setup: str | None = None
    install: str | None = None
    obstacle: str | None = None
    packages_signed: bool = False


def address(api_url: str, repository: Repository) -> str:
    """It needs no quoting in a here-document, though `api_url` comes from a request's Host header."""
    base = quote(api_url, safe=":/[]%")
    return f"{base}/{repository.path}"


def are_packages_signed(settings: Settings, repository: Repository, served: Sequence[Artifact]) -> bool:
    """Whether each has a signature by the present key. With gpgcheck=1, dnf refuses any other."""
    if repository.channel is not Channel.RELEASED or repository.manager is not Manager.DNF:
        return False
    keys = {package.signed_by for package in served}
    try:
        fingerprint = rpm_fingerprint(settings)
        return fingerprint is not None and keys <= {fingerprint}
    except RepositoryError:  # The repository's answer names the fault. It must not turn a check off.
        return None not in keys


def setup_lines(settings: Settings, api_url: str, repository: Repository, *, packages_signed: bool) -> str:
    # Neither dnf nor apt takes a + in this name.
    name = f"hipship-{repository.name.replace('+', '_plus_')}-{repository.channel}"
    url, signed = address(api_url, repository), settings.signing_key is not None
    if repository.manager is Manager.APT:
        return "\n".join(_apt_lines(name, url, signed=signed, public=settings.public))
    return "\n".join(_dnf_lines(name, url, signed=signed, gpgcheck=packages_signed, public=settings.public))


def _dnf_lines(name: str, url: str, *, signed: bool, gpgcheck: bool, public: bool) -> list[str]:
    options = [
        f"[{name}]",
        f"name={name}",
        f"mirrorlist={url}/mirrorlist",
        "metadata_expire=5m",
        f"gpgcheck={gpgcheck:d}",
    ]
    options += ["repo_gpgcheck=1", f"gpgkey={url}/{KEY_FILE}"] if signed else ["repo_gpgcheck=0"]
    options += [] if public else ["username=token", f"password={_TOKEN}"]
    return _write(f"/etc/yum.repos.d/{name}.repo", options, secret=not public)


def _apt_lines(name: str, url: str, *, signed: bool, public: bool) -> list[str]:
    lines = []
    if not public:
        login = f"machine {url}/ login token password {_TOKEN}"
        lines += _write(f"/etc/apt/auth.conf.d/{name}.conf", [login], secret=True)
    trust = "trusted=yes"
    if signed:
        keyring = f"/etc/apt/keyrings/{name}.asc"
        user = "" if public else f' -u "token:{_TOKEN}"'
        lines += [
            f"curl -fsS{user} {shlex.quote(f'{url}/{KEY_FILE}')} |",
            f"  sudo install -D -m 644 /dev/stdin {keyring}",
        ]
        trust = f"signed-by={keyring}"
    return lines + _write(f"/etc/apt/sources.list.d/{name}.list", [f"deb [{trust}] {url}/ ./"], secret=False)


def _write(path: str, lines: Sequence[str], *, secret: bool) -> list[str]:
    return [f"sudo install -D -m {600 if secret else 644} /dev/stdin {path} <<EOF", *lines, "EOF"]


def installations(settings: Settings, store: Store, api_url: str, build: Build) -> list[Installation]:
    """One for each of dnf and apt that the build has packages for."""
    channel = Channel.RELEASED if build.released_at else Channel.CANDIDATES
    repositories = [Repository(build.project, channel, manager) for manager in Manager]
    artifacts = [] if build.pruned_at or build.withdrawn_at else build.artifacts
    return _installations(settings, store, api_url, repositories, artifacts)


def set_installations(
    settings: Settings, store: Store, api_url: str, release_set: ReleaseSet
) -> list[Installation]:
    """The same for all of a set's libraries, once it is released."""
    if release_set.state is not SetState.RELEASED:
        return []
    repositories = [Repository.of_set(release_set, manager) for manager in Manager]
    artifacts = [artifact for library in release_set.libraries for artifact in library.build.artifacts]
    return _installations(settings, store, api_url, repositories, artifacts)


def _installations(
    settings: Settings,
    store: Store,
    api_url: str,
    repositories: Sequence[Repository],
    artifacts: Sequence[Artifact],
) -> list[Installation]:
    found = []
    for repository in repositories:
        manager = repository.manager
        own = [artifact for artifact in artifacts if artifact.name.endswith(manager.suffix)]
        if not own:
            continue
        wanted = [artifact for artifact in own if not _EXTRA.search(artifact.package or "")] or own
        with store.read() as session:
            served = channels.list_packages(session, repository)
        obstacle = _obstacle(wanted, served)
        packages_signed = are_packages_signed(settings, repository, served)
        setup = setup_lines(settings, api_url, repository, packages_signed=packages_signed)
        found.append(
            Installation(
                repository.channel,
                manager,
                signed=settings.signing_key is not None,
                needs_token=not settings.public,
                setup=None if obstacle else setup,
                install=None if obstacle else _install_line(manager, wanted),
                obstacle=obstacle,
                packages_signed=packages_signed,
            )
        )
    return found


def _obstacle(wanted: Sequence[Artifact], served: Sequence[Artifact]) -> str | None:
    for package in wanted:
        if not all(_PLAIN.fullmatch(text or "") for text in (package.package, package.version)):
            return f"{package.name} has a name or a version that is not safe on a command line."
        if not any(other.sha256 == package.sha256 for other in served):
            return f"The repository holds only the newest {CANDIDATES_IN_LINE} candidates of each line."
        winner = next(
            other
            for other in served
            if _identity(other) == _identity(package) or other.sha256 == package.sha256
        )
        if winner.sha256 != package.sha256:
            return (
                f"Build {winner.build_id} has {package.package} {package.version} too, with other contents, "
                "and the repository serves that one."
            )
    return None


def _identity(package: Artifact) -> tuple[str | None, ...]:
    """The architecture comes from the file's name, so that a page never waits for a package to be read."""
    architecture = _ARCHITECTURE.search(package.name)
    return package.package, package.version, architecture[1] if architecture else None


def _install_line(manager: Manager, packages: Sequence[Artifact]) -> str:
    joint = "-" if manager is Manager.DNF else "="
    exact = shlex.join(sorted({f"{package.package}{joint}{package.version}" for package in packages}))
    if manager is Manager.DNF:
        return f"sudo dnf install --refresh {exact}"
    return f"sudo apt-get update && sudo apt-get install {exact}"
