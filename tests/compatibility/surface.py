"""Describes the commands, settings, routes, Python API and installed library, as trees for `comparison`."""

import dataclasses
import inspect
import re
import subprocess
import sys
import tempfile
import typing
from enum import Enum
from pathlib import Path

import typer
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

import hipship
import hipship.options
from tests.compatibility.comparison import LIMITS
from tests.compatibility.internals import Recipe, Settings, cli

ROOT = Path(hipship.__file__).parents[1]
_BOUNDS = (
    *("minimum", "exclusiveMinimum", "minLength", "minItems"),
    *("maximum", "exclusiveMaximum", "maxLength", "maxItems", "pattern"),
)


def _alternatives(schema, root):
    if "$ref" in schema:
        target = root
        for key in schema["$ref"].split("/")[1:]:
            target = target[key]
        return _alternatives(target, root)
    if "anyOf" in schema:
        return [each for part in schema["anyOf"] for each in _alternatives(part, root)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]


def _choices(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _parts(schema, describe, root):
    parts = {name: describe(part, root) for name, part in schema.get("properties", {}).items()}
    for key, name in (("items", "(item)"), ("additionalProperties", "(value)")):
        if isinstance(schema.get(key), dict):
            parts[name] = describe(schema[key], root)
    return parts


def accepted(schema, root=None):
    """What a caller may send under this JSON Schema, by type."""
    root = root or schema
    described = {"default": schema["default"]} if "default" in schema else {}
    for each in _alternatives(schema, root):
        limits = {name: each[name] for name in (*_BOUNDS, "required") if each.get(name) is not None}
        if choices := _choices(each):
            limits["choices"] = choices
        described[each.get("type", "any")] = {LIMITS: limits, **_parts(each, accepted, root)}
    return described


def returned(schema, root):
    """What a caller may rely on in an answer. A new type, such as null, is one that it does not expect."""
    alternatives = _alternatives(schema, root)
    described = {LIMITS: {"types": [each.get("type", "any") for each in alternatives]}}
    for each in alternatives:
        described |= _parts(each, returned, root)
        described |= {f"{name} (always)": True for name in each.get("required", ())}
        described |= {f"{choice} (choice)": True for choice in _choices(each) or ()}
    return described


def routes(openapi):
    return {
        f"{method.upper()} {path}": _route(operation, openapi)
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    }


def _route(operation, root):
    parameters = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", ())}
    body = operation.get("requestBody", {})
    required = [name for name, each in {**parameters, "body": body}.items() if each.get("required")]
    return {
        LIMITS: {"required": required},
        "operationId": operation["operationId"],  # It names the method in a generated client.
        **{name: accepted(each["schema"], root) for name, each in parameters.items()},
        **{
            f"body {media}": accepted(each["schema"], root) for media, each in body.get("content", {}).items()
        },
        **{
            status: {
                media: returned(each["schema"], root) if each.get("schema") else {}
                for media, each in response.get("content", {}).items()
            }
            for status, response in operation["responses"].items()
        },
    }


def commands():
    return _command(typer.main.get_command(cli))


def _command(command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    named = [((f"argument {number}",), each) for number, each in enumerate(arguments, 1)]
    named += [((*each.opts, *each.secondary_opts), each) for each in command.params if each not in arguments]
    return {
        LIMITS: {"required": [names[0] for names, each in named if each.required]},
        **{name: _parameter(each, name) for names, each in named for name in names},
        **{name: _command(each) for name, each in getattr(command, "commands", {}).items()},
    }


def _parameter(parameter, name):
    variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar or ()
    bounds = {"minimum": parameter.min, "maximum": parameter.max}
    schema = TypeAdapter(parameter.type_descriptor.annotation).json_schema()
    (value,) = _alternatives(schema, schema)
    is_flag = getattr(parameter, "is_flag", False)
    return {
        LIMITS: {key: bound for key, bound in bounds.items() if bound is not None},
        "values": 0 if is_flag else parameter.nargs,
        "accepts": accepted(value.get("items", value), schema),
        "default": to_jsonable_python(parameter.default),
        **({"sets": name in parameter.opts} if is_flag else {}),
        **({"repeats": True} if parameter.multiple else {}),
        **{f"${variable}": True for variable in variables},
    }


def settings():
    return {"prefix of variables": Settings.model_config["env_prefix"], **_keys(Settings)}


def recipe():
    return _keys(Recipe)


def _keys(model):
    return accepted(model.model_json_schema())["object"]


def python_api():
    """The public names, and every type of hipship's that they take or return, however deep."""
    options = {
        name: value
        for name, value in vars(hipship.options).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == "hipship.options"
    }
    public = {f"hipship.{name}": getattr(hipship, name) for name in hipship.__all__}
    public |= {f"hipship.options.{name}": value for name, value in options.items()}
    reached = []
    for value in public.values():
        _reach(value, reached)
    return {
        "names": {name: getattr(value, "__name__", type(value).__name__) for name, value in public.items()},
        **{each.__name__: _class(each) if inspect.isclass(each) else _signature(each) for each in reached},
    }


def _reach(value, reached):
    if inspect.isclass(value) or inspect.isfunction(value):
        if value.__module__.partition(".")[0] != "hipship" or value in reached:
            return
        reached.append(value)
        inner = typing.get_type_hints(value).values()
    else:
        inner = typing.get_args(value)
    for each in inner:
        _reach(each, reached)


def _class(kind):
    own = [base for base in kind.__mro__ if base.__module__.partition(".")[0] == "hipship"]
    described = {"bases": {base.__name__: True for base in kind.__mro__ if base not in own}}
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for name in sorted({name for base in own for name in vars(base) if not name.startswith("_")} - {*fields}):
        member = getattr(kind, name)
        described[name] = _signature(member) if inspect.isroutine(member) else "attribute"
    if issubclass(kind, Enum):
        described |= {name: member.value for name, member in kind.__members__.items()}
    elif fields:
        described |= {"fields": dict.fromkeys(fields, True), "constructor": _signature(kind)}
    return described


def _signature(function):
    described = {LIMITS: {"required": []}}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        described[each.name] = facts = {}
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            facts["position"] = position
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            facts["keyword"] = True
        if each.default is not each.empty:
            facts["default"] = _default(each.default, function, each.name)
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            described[LIMITS]["required"].append(each.name)
    return described


def _default(value, owner, name):
    field = getattr(owner, "__dataclass_fields__", {}).get(name)
    if field and field.default_factory is not dataclasses.MISSING:
        value = field.default_factory()
    if dataclasses.is_dataclass(value):
        return dataclasses.asdict(value)
    return value.__name__ if callable(value) else value


def ck_kernels():
    """The installed headers, CMake files and targets. Installing those needs no build."""
    cmake = Path(sys.executable).with_name("cmake")
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        for arguments in (
            ["-S", ROOT / "ck_kernels", "-B", "build", "-DGPU_TARGETS="],
            ["--install", "build", "--component", "devel", "--prefix", prefix],
        ):
            subprocess.run([cmake, *arguments], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        files = sorted(path for path in prefix.rglob("*") if path.is_file())
        exports = "".join(path.read_text() for path in files if path.suffix == ".cmake")
    return {
        "files": {str(path.relative_to(prefix)): True for path in files},
        "targets": dict(re.findall(r"add_library\((\S+) (\w+) IMPORTED", exports)),
    }


DESCRIBED = {
    "commands": commands,
    "settings": settings,
    "recipe": recipe,
    "python": python_api,
    "ck_kernels": ck_kernels,
}
