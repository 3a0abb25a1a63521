"""How a project is built. A recipe runs code, so in the service only an admin sets one."""

from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from pydantic_core import PydanticCustomError

from hipship.toolchain.targets import parse_targets

DEFAULT_TOOLCHAIN = "default"

PackageFormat = Literal["rpm", "deb", "tar"]


class EmptyTargets(StrEnum):
    """What an empty list of GPU targets means."""

    STUB = "stub"
    FIRST_COMPATIBLE = "first-compatible"
    REFUSE = "refuse"


class Tier(StrEnum):
    """A CTest label. Each tier includes those before it."""

    QUICK = "quick"
    STANDARD = "standard"
    COMPREHENSIVE = "comprehensive"
    FULL = "full"


def _split_targets(value: object) -> object:
    if value is None:
        return None
    if isinstance(value, str) or (isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)):
        return parse_targets(value)
    raise PydanticCustomError("gpu_targets", "Input should be a string or a list of strings")


def _number_as_text(value: object) -> object:
    """Not a fraction: 1.10 would come as 1.1."""
    return str(value) if type(value) is int else value


Text = Annotated[str, BeforeValidator(_number_as_text)]

GpuTargets = Annotated[
    tuple[str, ...] | None,
    BeforeValidator(_split_targets),
    WithJsonSchema(
        {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}, {"type": "null"}]},
        mode="validation",
    ),
    Field(
        description="A list, or one string with `;`, `,` or spaces. Null is the default; empty is no GPU.",
        examples=[["gfx90a", "gfx1030"]],
    ),
]


class DependencyRules(BaseModel):
    """Changes to what the packages of one format require."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    add: tuple[str, ...] = Field(
        default=(),
        description="Each as `NAME >= VERSION`, for the main package. `*-devel: NAME` is for those that match.",
    )
    drop: tuple[str, ...] = Field(default=(), description="Patterns for the names of requirements.")
    rename: dict[str, str] = Field(
        default_factory=dict, description="What to require in place of each name or pattern."
    )


class Dependencies(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rpm: DependencyRules = DependencyRules()
    deb: DependencyRules = DependencyRules()


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str | None = Field(
        default=None, description="A git URL, or a folder on the workers. Null: the project takes uploads."
    )
    ref: str | None = Field(default=None, description="What is built when a build names no ref.")
    refs: tuple[str, ...] = Field(
        default=("*",), description="Patterns for the branches, tags and commits that a build may name."
    )
    subfolder: str | None = Field(default=None, description="Where the top CMakeLists.txt is.")
    patches: tuple[str, ...] = Field(
        default=(), description="Patch files on the workers, applied in order before configuring."
    )
    env: dict[str, Text] = Field(
        default_factory=dict, description="Variables for the build's commands. Every reader sees them."
    )
    cmake_options: tuple[str, ...] = Field(default=(), description="Each as `-DNAME=VALUE`.")
    preset: str | None = Field(default=None, description="A configure preset from CMakePresets.json.")
    toolchain: str = Field(default=DEFAULT_TOOLCHAIN, description="A name from a worker's `toolchains`.")
    build_root: str | None = Field(
        default=None,
        description="A root file system on the workers, as a folder or a tar archive, in which the build runs.",
    )
    hip_as_cxx: bool = Field(
        default=False, description="Compile C++ with the HIP compiler, for projects that expect CXX=hipcc."
    )
    readable: tuple[str, ...] = Field(
        default=(), description="Absolute folders on the workers that the sandbox shows, for dependencies."
    )
    depends_on: tuple[str, ...] = Field(
        default=(), description="Other projects, whose packages a build gets in its prefix."
    )
    gpu_targets: GpuTargets = None
    empty_targets: EmptyTargets = EmptyTargets.STUB
    mixed_targets: bool = Field(
        default=False, description="Some binaries are meant for only some of the GPU targets."
    )
    build_targets: tuple[str, ...] = Field(default=(), description="CMake targets. Empty: all.")
    prefix: str = "/opt/rocm"
    formats: tuple[PackageFormat, ...] = Field(default=("rpm", "deb", "tar"), min_length=1)
    version: Text | None = Field(
        default=None, description="The packages' version, such as `{tag}`. Null: the project's own."
    )
    release: Text | None = Field(
        default=None, description="The packages' release number, such as `{build}`. Null: from the commit."
    )
    version_tags: str = Field(default="*[0-9]*", description="A pattern for the tags that `{tag}` reads.")
    overridable: tuple[str, ...] = Field(
        default=(), description="What a build may choose for itself: `version`, `release` and `env.NAME`."
    )
    license: str | None = Field(default=None, description="For the packages, such as MIT.")
    vendor: str | None = None
    maintainer: str | None = Field(default=None, description="As `Name <address>`.")
    dependencies: Dependencies = Dependencies()
    debug_packages: bool = Field(
        default=False,
        description="Strip the binaries, and put their debug information in packages of its own.",
    )
    tests: Tier | None = Field(default=None, description="The CTest tier to run. Null: none.")
    timeout_seconds: int = Field(default=12 * 3600, ge=1, le=14 * 24 * 3600, strict=True)

    def allows(self, ref: str) -> bool:
        """A wildcard never reaches into `refs/`, where forges keep strangers' pull requests."""
        qualified = ref.startswith("refs/")
        return ref == self.ref or any(
            fnmatchcase(ref, pattern) for pattern in self.refs if pattern.startswith("refs/") == qualified
        )
