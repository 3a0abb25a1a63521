"""A project's settings as the fields of a form, and back. The models say which fields there are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from app.dashboard.consumer_lines import consumer_line, parse_consumer
from app.dashboard.validation import requirement
from hipship.errors import InputError, in_field
from hipship.policy import Policy
from hipship.recipe import Recipe
from hipship.recipe.overrides import parse_variables
from hipship.service.project_consumers import ProjectConsumer, consumers_of
from hipship.service.projects import CompileSettings, ProjectSettings, without_secrets
from hipship.store.tables import Project

Control = Literal["text", "number", "checkbox", "select", "checkboxes", "lines", "table"]
Fields = Mapping[str, str]

_NONE = "none"  # Where an empty field means the default, this means an empty value.
_HIDDEN_QUERY = "?***"
_HIDDEN = re.compile(r"://\*\*\*@|\?\*\*\*(#|$)")
# Before a field's name: what the page showed in it. Only what differs from that is saved.
_SHOWN = "shown:"


@dataclass(frozen=True)
class Setting:
    key: str  # As the API spells it, and the name of its field: `prefix`, `compile.flags`.
    model: type[BaseModel]
    control: Control
    options: tuple[str, ...]
    nullable: bool

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def top(self) -> str:
        return self.key.partition(".")[0]

    @property
    def inherits(self) -> bool:
        """Left out, it follows the service's settings."""
        return self.model in (CompileSettings, Policy)

    @property
    def takes_none(self) -> bool:
        return self.inherits or (self.nullable and self.control == "lines")

    def fields_for(self, value: Any) -> dict[str, str]:
        if self.control == "checkboxes":
            return {f"{self.key}:{option}": "on" for option in value}
        if self.control == "checkbox":
            return {self.key: "on"} if value else {}
        if self.takes_none and not value and (self.inherits or value is not None):
            return {self.key: _NONE}
        return {self.key: "\n".join(_entries(value))}

    def text_in(self, fields: Fields) -> str:
        """The same for what a page held and for what a browser sends back of it."""
        if self.control == "checkboxes":
            return "\n".join(option for option in self.options if fields.get(f"{self.key}:{option}"))
        return self.tidy(fields.get(self.key, ""))

    def tidy(self, text: str) -> str:
        if self.control in ("lines", "table", "checkboxes"):
            return "\n".join(filter(None, map(str.strip, text.split("\n"))))
        return re.sub(r"[\r\n]", "", text).strip()

    def value_of(self, entries: Sequence[str]) -> Any:
        value: object
        is_list = self.control in ("lines", "checkboxes")
        if self.control == "checkbox":
            value = bool(entries)
        elif self.takes_none and list(entries) == [_NONE]:
            value = {} if self.control == "table" else () if is_list else None
        elif self.key == "policy.replacements":
            value = {
                old: new.replace(",", " ").split() for old, new in parse_variables(entries, self.key).items()
            }
        elif self.control == "table":
            value = parse_variables(entries, self.key)
        elif self.key == "consumers":
            value = [*map(parse_consumer, entries)]
        elif not entries and (self.nullable or not is_list):
            value = self.model.model_fields[self.name].get_default(call_default_factory=True)
        elif self.control == "number" and re.fullmatch(r"-?[0-9]{1,30}", entries[0]):
            value = int(entries[0])
        else:
            value = entries if is_list else entries[0]
        try:
            return getattr(self.model.model_validate({self.name: value}), self.name)
        except ValidationError as error:
            raise InputError(f"{self.key} {requirement(error.errors())}.") from None


def _entries(value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, bool):
        return [str(value).lower()]
    if isinstance(value, dict):
        return [f"{name}={', '.join(_entries(each))}" for name, each in value.items()]
    if isinstance(value, list | tuple):
        return [entry for each in value for entry in _entries(each)]
    return [consumer_line(value) if isinstance(value, ProjectConsumer) else str(value)]


def _options(kind: Any) -> tuple[str, ...]:
    if get_origin(kind) is Literal:
        return get_args(kind)
    return tuple(map(str, kind)) if isinstance(kind, type) and issubclass(kind, StrEnum) else ()


def _control(key: str, kind: Any) -> tuple[Control, tuple[str, ...]]:
    if get_origin(kind) is Annotated:
        kind = get_args(kind)[0]
    if get_origin(kind) is dict:
        return "table", ()
    if get_origin(kind) is tuple:
        if options := _options(get_args(kind)[0]):
            return "checkboxes", options
        if get_args(kind)[0] in (str, ProjectConsumer):
            return "lines", ()
    if options := _options(kind):
        return "select", options
    plain: dict[Any, Control] = {str: "text", int: "number", bool: "checkbox"}
    if kind not in plain:
        raise TypeError(f"The project form has no control for {key}, of the type {kind}.")
    return plain[kind], ()


def list_settings(model: type[BaseModel] = ProjectSettings, prefix: str = "") -> Iterator[Setting]:
    for name, info in model.model_fields.items():
        kind: Any = info.annotation
        nullable = get_origin(kind) in (Union, UnionType) and NoneType in get_args(kind)
        if nullable and len(get_args(kind)) == 2:
            kind = get_args(kind)[0]
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from list_settings(kind, f"{prefix}{name}.")
        else:
            yield Setting(prefix + name, model, *_control(prefix + name, kind), nullable)


def _by_key(settings: BaseModel, prefix: str = "") -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in settings:
        key = prefix + name
        values |= _by_key(value, f"{key}.") if isinstance(value, BaseModel) else {key: value}
    return values


def _values(project: Project) -> dict[str, Any]:
    """By key, without those that it inherits."""
    own = {
        f"{top}.{name}": value for top, table in _overrides(project).items() for name, value in table.items()
    }
    return {**_by_key(project.recipe), "depth": project.depth, "consumers": consumers_of(project), **own}


def _overrides(project: Project) -> dict[str, dict[str, Any]]:
    """Of the service's settings."""
    return {"compile": dict(project.compile), "policy": dict(project.policy or {})}


def _shown_values(project: Project) -> dict[str, Any]:
    shown = _by_key(without_secrets(project, query=_HIDDEN_QUERY))
    return {key: shown[key] for key in _values(project)}


def describe_settings(project: Project) -> dict[str, list[str]]:
    """For any reader: the entries of each setting that has some, by key."""
    described = {key: _entries(value) for key, value in _shown_values(project).items()}
    if project.recipe.gpu_targets == ():
        described["gpu_targets"] = [_NONE]
    return {key: entries for key, entries in described.items() if entries}


def fields_of(project: Project | None) -> dict[str, str]:
    """What the form opens with: a project's settings without their secrets, or else the defaults."""
    values = _shown_values(project) if project else _by_key(Recipe()) | {"depth": ProjectSettings().depth}
    fields: dict[str, str] = {}
    for setting in list_settings():
        if setting.key in values:
            fields |= setting.fields_for(values[setting.key])
        fields[_SHOWN + setting.key] = setting.text_in(fields)
    return fields


def read_changes(fields: Fields, project: Project | None) -> dict[str, Any]:
    """The values that the sender changed, as the body of a PATCH has them: a nested one is whole, or absent.

    So a page that has gone stale does not undo what another admin has saved since.
    """
    stored, shown = (_values(project), _shown_values(project)) if project else ({}, {})
    whole = project.recipe.model_dump() | _overrides(project) if project else {}
    changes: dict[str, Any] = {}
    for setting in list_settings():
        key, text = setting.key, setting.text_in(fields)
        if text == setting.tidy(fields.get(_SHOWN + key, "")):
            continue
        into, within = changes, whole
        for part in key.split(".")[:-1]:
            into = within = into.setdefault(part, within.get(part, {}))
        if setting.inherits and not text:
            into.pop(setting.name, None)
            continue
        with in_field(key):
            typed = text.split("\n") if text else []
            entries = _with_secrets(typed, _entries(shown.get(key)), _entries(stored.get(key)))
            into[setting.name] = setting.value_of(entries)
    return changes


def _with_secrets(typed: Sequence[str], shown: Sequence[str], stored: Sequence[str]) -> list[str]:
    """An entry that is as the page showed it keeps its secret. An edited one may lead to another host."""
    originals: dict[str, list[str]] = {}
    for hidden, whole in zip(shown, stored, strict=True):
        originals.setdefault(hidden.strip(), []).append(whole)
    for entry in filter(_HIDDEN.search, typed):
        # Of several that look alike, there is no telling which were kept.
        if typed.count(entry) != len(originals.get(entry, ())):
            raise InputError(f"{entry!r} has *** in place of a hidden part. Type this address in full.")
    return [originals[entry].pop(0) if originals.get(entry) else entry for entry in typed]
