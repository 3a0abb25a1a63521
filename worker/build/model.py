"""What a build is asked for, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hipship.options import Limits
from hipship.recipe import Recipe
from hipship.recipe.placeholders import fill, valid_version
from hipship.toolchain.discovery import Toolchain
from worker.build.root import Root

if TYPE_CHECKING:
    from hipship.packages import Package

DEFAULT_GPU_TARGETS = ("gfx90a", "gfx1030")

# In a build's folder while it runs: a JSON list of the units that have finished, replaced atomically.
UNITS_NAME = "units.json"


@dataclass(frozen=True)
class Dependency:
    """The packages of a project that the recipe depends on."""

    project: str
    files: tuple[Path, ...]
    build: int | None = None
    """Its number in the service."""


@dataclass(frozen=True)
class DependencyPackage:
    file_name: str
    sha256: str
    name: str | None
    version: str | None


@dataclass(frozen=True)
class DependencyRecord:
    project: str
    build: int | None
    packages: tuple[DependencyPackage, ...]


@dataclass(frozen=True)
class Prefix:
    """The dependencies' packages, unpacked into one folder."""

    folder: Path
    records: tuple[DependencyRecord, ...]
    packages: Mapping[Path, "Package"]
    """The RPMs and DEBs, by file, without their contents."""
    paths: frozenset[str]
    """Of the files and links, below the folder."""


@dataclass(frozen=True)
class BuildRequest:
    """A recipe, one build's choices, and what the machine offers."""

    recipe: Recipe
    ref: str | None = None
    """None means the recipe's. With a ref, a folder is read as a git repository."""
    gpu_targets: tuple[str, ...] | None = None
    """None means the recipe's, else DEFAULT_GPU_TARGETS. Empty follows `recipe.empty_targets`."""
    jobs: int | None = None
    """At most this many compiles at once. Memory may allow fewer."""
    compiler: str | None = None
    require_sandbox: bool = False
    """Refuse to build where bubblewrap cannot run, instead of building without it."""
    earlier_peaks: Mapping[str, int] = field(default_factory=dict)
    """Peak memory in bytes by unit name, from the project's earlier builds."""
    allowed_hosts: tuple[str, ...] | None = None
    """Where submodules may be, beside the source's own host. None: anywhere, and redirects are followed."""
    private: tuple[Path, ...] = ()
    """What no build may see, beyond HIPSHIP_HOME and hipship.toml: a home that a flag or the file names."""
    number: int | None = None
    """For {build} in the recipe."""
    roots_dir: Path | None = None
    """Where build roots are kept once unpacked. None: in the build's own folder."""
    built_against: tuple[Dependency, ...] = ()
    """Each of the recipe's `depends_on`, and what those depend on."""
    limits: Limits = field(default_factory=Limits)
    """For the dependencies' packages."""


@dataclass(frozen=True)
class Plan:
    """A request once it is settled and checked out: what each step works from."""

    recipe: Recipe
    targets: tuple[str, ...]
    """Empty for a host-only stub."""
    toolchain: Toolchain
    commit: str | None
    epoch: int
    """SOURCE_DATE_EPOCH: the commit's time, else that of the newest source file."""
    project: Path
    build: Path
    stage: Path
    out: Path
    root: Root
    placeholders: Mapping[str, str]
    """The values of those that the recipe uses, but for {version}."""
    dependencies: Prefix | None = None

    @property
    def env(self) -> dict[str, str]:
        """The recipe's variables."""
        return {name: fill(value, self.placeholders) for name, value in self.recipe.env.items()}

    def version(self, own: str) -> str:
        """The packages' version, given the one that the project states."""
        return self._filled(self.recipe.version or "{version}", own)

    def release(self, own_version: str) -> str | None:
        """The packages' release number, if the recipe states one."""
        return self.recipe.release and self._filled(self.recipe.release, own_version)

    def _filled(self, template: str, own_version: str) -> str:
        return fill(template, {**self.placeholders, "version": valid_version(own_version)})


@dataclass(frozen=True)
class Unit:
    """The compile of one source file."""

    name: str
    """The source's path, relative to the project."""
    status: Literal["pass", "fail", "skipped"]
    """A unit is skipped when something that it needs failed first."""
    seconds: float | None
    error: str | None = None
    peak_bytes: int | None = None
    cached: bool = False
    """ccache had the result, so the time and the peak say nothing of the compile."""


@dataclass(frozen=True)
class CTestResult:
    name: str
    status: Literal["pass", "fail", "skipped"]
    seconds: float
    labels: tuple[str, ...] = ()
    detail: str | None = None
    """Why it was skipped, or the end of what a failed test printed."""


@dataclass(frozen=True)
class Patch:
    name: str
    sha256: str


@dataclass(frozen=True)
class InstalledPackage:
    format: Literal["rpm", "deb"]
    name: str
    version: str
    architecture: str


@dataclass(frozen=True)
class RootRecord:
    """The build root that a recipe named."""

    path: str
    sha256: str
    """An archive's own. A folder's is over the paths, modes and contents of its files."""
    system: str | None
    """PRETTY_NAME from its os-release."""
    distribution: str | None
    """ID from its os-release, such as debian."""
    packages: tuple[InstalledPackage, ...]


@dataclass(frozen=True)
class Provenance:
    """What a build was made from. The checksums of what it made are on its artifacts."""

    source: str
    """Without credentials."""
    commit: str | None
    source_sha256: str
    """Over the paths, modes and contents of the checked-out files."""
    source_date_epoch: int
    toolchain: str
    compiler_sha256: str
    tools: Mapping[str, str]
    """Versions of hipship, CMake, Ninja and the rest, by name."""
    options: tuple[str, ...]
    """Every argument that CMake was configured with."""
    gpu_targets: tuple[str, ...]
    sandboxed: bool
    environment: Mapping[str, str] = field(default_factory=dict)
    """Every variable that the build's commands started with."""
    patches: tuple[Patch, ...] = ()
    """In the order in which they were applied. `source_sha256` is of the files before them."""
    build_root: RootRecord | None = None
    dependencies: tuple[DependencyRecord, ...] = ()


@dataclass(frozen=True)
class Requirement:
    package: str
    needs: str
    """As the package states it."""
    provider: str | None
    """What satisfies it. None: it cannot be resolved."""


@dataclass(frozen=True)
class InstallCheck:
    """What happened when one format's packages were installed into an empty root."""

    format: Literal["rpm", "deb"]
    status: Literal["pass", "unresolved", "fail", "skipped"]
    detail: str | None = None
    """Why the tool refused the packages, or why it was not run."""
    requirements: tuple[Requirement, ...] = ()


@dataclass(frozen=True)
class BuildResult:
    succeeded: bool
    error: str | None
    """The first real error, in one line."""
    packages: tuple[Path, ...]
    """In the order of the recipe's formats. Empty unless the build succeeded."""
    log: Path
    gpu_targets: tuple[str, ...]
    commit: str | None
    """None for a folder that is not exactly a commit."""
    toolchain: str
    seconds: float
    units: tuple[Unit, ...] = ()
    tests: tuple[CTestResult, ...] = ()
    provenance: Provenance | None = None
    installs: tuple[InstallCheck, ...] = ()
