"""A library's policy: which of its headers and names are for users, and which header replaces which."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from hipship.options import AuditOptions


class Policy(BaseModel):
    """What counts as a break. What a project leaves out comes from the service's settings."""

    model_config = ConfigDict(extra="forbid")

    public: tuple[str, ...] = Field(
        default=(), description="Folders or patterns for the headers that users may include. Empty: all."
    )
    internal_names: tuple[str, ...] = Field(
        default=AuditOptions.internal_names, description="Folders and namespaces that give only warnings."
    )
    replacements: dict[str, str | list[str]] = Field(
        default_factory=dict, description="For a removed header, the header or headers that replace it."
    )

    @field_validator("public")
    @classmethod
    def _spelled_as_includes(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            if not pattern.isprintable() or {"", ".", ".."} & {*pattern.removesuffix("/").split("/")}:
                raise ValueError(f"{pattern!r} must be spelled as in an #include, such as lib/api/*.h")
        return patterns

    @field_validator("internal_names")
    @classmethod
    def _single_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not name or not name.isprintable() or "/" in name or ":" in name:
                raise ValueError(f"{name!r} must be the name of one folder or namespace, such as detail")
        return names

    @field_validator("replacements")
    @classmethod
    def _headers(cls, replacements: dict[str, str | list[str]]) -> dict[str, str | list[str]]:
        for old, new in replacements.items():
            if not all(
                each and each.isprintable() for each in (old, *([new] if isinstance(new, str) else new))
            ):
                raise ValueError(f"{old!r} and what replaces it must each be spelled as in an #include")
        return replacements

    def over(self, other: "Policy") -> "Policy":
        """The other, with each key that this one states in place of its own."""
        return other.model_copy(update=self.model_dump(exclude_unset=True))
