"""The JSON Schema of a report. Its frame is in schema.json; the `details` of each kind come from the kinds."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from msgspec.json import schema_components

from hipship.findings import Evidence, HeaderResult, Kind
from hipship.findings.consumers import ConsumerResult, Migration
from hipship.findings.kind import ADDED_EVIDENCE
from hipship.report.kinds import KINDS

Json = dict[str, Any]


def report_schema() -> Json:
    schema: Json = json.loads(files(__package__).joinpath("schema.json").read_bytes())
    own = [each for kind in KINDS for each in (*kind.evidence, *kind.optional_evidence)]
    classes = list(dict.fromkeys([*own, *ADDED_EVIDENCE]))
    references, components = schema_components([*classes, ConsumerResult, Migration])
    components[HeaderResult.__name__] = {"$ref": "#/$defs/header-result"}
    for each in components.values():
        _drop_null_defaults(each)
    reference = dict(zip(classes, references, strict=False))

    def component(evidence: type[Evidence]) -> Json:
        found: Json = components[reference[evidence]["$ref"].rpartition("/")[2]]
        return found

    def keys(evidence: Iterable[type[Evidence]]) -> Json:
        """A key that means several things has a choice of schemas."""
        meanings: dict[str, list[Json]] = {}
        for each in map(component, evidence):
            for key, value in each["properties"].items():
                meanings.setdefault(key, []).append(value | {"description": each["description"]})
        return {key: one[0] if len(one) == 1 else {"anyOf": one} for key, one in meanings.items()}

    def rule(kind: Kind) -> Json:
        details = {
            "required": [key for each in kind.evidence for key in component(each)["required"]],
            "properties": keys((*kind.evidence, *kind.optional_evidence)),
        }
        return {
            "title": kind.title,
            "if": {"properties": {"kind": {"const": kind.id}}},
            "then": {"properties": {"details": details}},
        }

    definitions = schema["$defs"]
    definitions["details"]["properties"] = keys(classes)
    definitions["finding"]["allOf"] = [rule(kind) for kind in KINDS]
    inlined = {component(each)["title"] for each in classes}
    definitions |= {name: each for name, each in components.items() if name not in inlined}
    return schema


def _drop_null_defaults(record: Json) -> None:
    """A field that has its default is left out of the JSON, so it is never null there."""
    for key, value in record.get("properties", {}).items():
        if "default" in value and value["default"] is None:
            (record["properties"][key],) = (each for each in value["anyOf"] if each != {"type": "null"})
