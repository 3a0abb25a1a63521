"""Settings, from flags, then HIPSHIP_* variables, then hipship.toml."""

import difflib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ByteSize, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from hipship.config_file import default_home, find_config, read_config
from hipship.errors import InputError
from hipship.options import AuditOptions, CompileSetup, Headers, Limits
from hipship.policy import Policy

_SECRETS = ("database_url", "s3_secret_access_key", "signing_passphrase")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HIPSHIP_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=default_home)
    max_cache_bytes: ByteSize = ByteSize(30 * 10**9)
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    public: bool = False
    database_url: SecretStr | None = None  # None: SQLite in the home.
    storage_url: str | None = None  # s3://BUCKET/PREFIX. None: a folder in the home.
    s3_endpoint: str | None = None
    s3_region: str = "us-east-1"
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None
    s3_machine_credentials: bool = False  # Without keys, ask the cloud for those of this machine's role.
    toolchains: dict[str, str] = Field(default_factory=dict)  # This worker's compilers, by name.
    worker_timeout_seconds: int = Field(default=60, ge=2)
    allowed_hosts: tuple[str, ...] = ()
    keep_builds: int | None = Field(default=None, ge=1)
    keep_days: int | None = Field(default=None, ge=1)
    log_format: Literal["text", "json"] = "text"
    max_upload_bytes: int = Field(default=16 << 30, gt=0)
    signing_key: Path | None = None  # A secret OpenPGP key, for the repositories and released RPMs.
    signing_passphrase: SecretStr | None = None
    allow_unsandboxed: bool = False
    compiler: str | None = None
    jobs: int | None = Field(default=None, ge=1)
    policy: Policy = Policy()  # It goes before the next two.
    internal_names: tuple[str, ...] = AuditOptions.internal_names
    replacements: dict[str, str | list[str]] = Field(default_factory=dict)
    waivers: list[dict[str, Any]] = Field(default_factory=list)  # for the command; the service has a table
    targets: tuple[str, ...] = ()
    standards: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()
    prelude: str | None = None
    headers: Headers | None = None  # None: all, but for a pull request
    compile_seconds: int = Field(default=AuditOptions.compile_seconds, ge=1)
    compile_memory_bytes: int = Field(default=AuditOptions.compile_memory_bytes, ge=1 << 29)
    kernel_threshold: float = Field(default=AuditOptions.kernel_threshold, ge=0)
    size_threshold: float = Field(default=AuditOptions.size_threshold, ge=0)
    size_budgets: dict[str, ByteSize] = Field(default_factory=dict)
    max_files: int = Field(default=Limits.max_files, ge=1)
    max_unpacked_bytes: int = Field(default=Limits.max_unpacked_bytes, ge=1)
    max_expansion_ratio: int = Field(default=Limits.max_expansion_ratio, ge=1)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("signing_key")
    @classmethod
    def _key_absolute(cls, key: Path | None) -> Path | None:
        return key and key.expanduser().absolute()

    @field_validator("toolchains")
    @classmethod
    def _named_plainly(cls, toolchains: dict[str, str]) -> dict[str, str]:
        for name, compiler in toolchains.items():
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}", name) or not compiler:
                raise ValueError(f"{name!r} needs a compiler, and a name of letters, digits and . _ + -")
        return toolchains

    @property
    def compilers(self) -> dict[str, str | None]:
        """A worker's, by toolchain name. None is the one that discovery finds."""
        from hipship.recipe import DEFAULT_TOOLCHAIN  # here, since an audit needs no recipes

        return {DEFAULT_TOOLCHAIN: self.compiler, **self.toolchains}

    @property
    def cache_dir(self) -> Path:
        return self.home / "cache"

    @property
    def private_paths(self) -> tuple[Path, ...]:
        """What no build may see, wherever it lies."""
        return (self.home, self.signing_key) if self.signing_key else (self.home,)

    @property
    def limits(self) -> Limits:
        return Limits(self.max_files, self.max_unpacked_bytes, self.max_expansion_ratio)

    def audit_options(self, **choices: Any) -> AuditOptions:
        """What these settings mean for an audit, with the caller's own choices on top."""
        plain = Policy.model_construct(internal_names=self.internal_names, replacements=self.replacements)
        policy = self.policy.over(plain)
        stated = AuditOptions(
            limits=self.limits,
            compiler=self.compiler,
            jobs=self.jobs,
            cache_dir=self.cache_dir,
            targets=self.targets,
            standards=self.standards,
            setup=CompileSetup(self.flags, self.defines, self.dependencies, self.prelude),
            headers=Headers(self.headers or Headers.ALL),
            compile_seconds=self.compile_seconds,
            compile_memory_bytes=self.compile_memory_bytes,
            allow_unsandboxed=self.allow_unsandboxed,
            hidden_files=(self.signing_key,) if self.signing_key else (),
            kernel_threshold=self.kernel_threshold,
            size_threshold=self.size_threshold,
            size_budgets={pattern: int(size) for pattern, size in self.size_budgets.items()},
            public_paths=policy.public,
            internal_names=policy.internal_names,
            replacements={
                old: [new] if isinstance(new, str) else new for old, new in policy.replacements.items()
            },
        )
        return replace(stated, **choices)


def _has_variable(key: str) -> bool:
    return bool(os.environ.get(f"HIPSHIP_{key.upper()}"))


def load_settings(config: Path | None = None, **given: Any) -> Settings:
    """Settings with the flags `given` on top. A flag that is None was not given."""
    path = find_config(config)
    stored = read_config(path) if path else {}
    for key in stored.keys() - Settings.model_fields.keys():
        close = difflib.get_close_matches(key, Settings.model_fields, n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"{path}: there is no setting {key!r}{hint}")
    values = {key: value for key, value in stored.items() if not _has_variable(key)}
    if isinstance(policy := values.get("policy"), dict):  # HIPSHIP_PUBLIC is another setting's.
        values["policy"] = {key: policy[key] for key in policy if key == "public" or not _has_variable(key)}
    values |= {key: value for key, value in given.items() if value is not None}
    try:
        return Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"])
        shown = "" if name in _SECRETS else f" = {first['input']!r}"
        raise InputError(f"setting {name}{shown}: {first['msg']}") from error
    except SettingsError as error:
        raise InputError(f"a HIPSHIP_* variable cannot be read: {error}") from error
