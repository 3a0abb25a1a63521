"""The OpenAPI document: FastAPI's own, with what it cannot tell from the routes' types."""

import json
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute

from app.api.examples import EXAMPLES, REPORT, UPLOAD
from app.web.problems import MEDIA_TYPE
from hipship.options import Release
from hipship.report.schema import report_schema
from hipship.settings import Settings
from hipship.store.tables import DEFAULT_LINE

UPLOAD_OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["label", "files"],
                    "properties": {
                        "label": {"type": "string", "examples": ["6.4.3"]},
                        "line": {"type": "string", "default": DEFAULT_LINE},
                        "release": {"type": "string", "enum": [release.value for release in Release]},
                        "changelog": {"type": "string", "description": "Its text, or the file."},
                        "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
                    },
                }
            }
        },
    }
}

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_REPORT_PART = "report-"
_DESCRIPTION = (
    "Builds, audits and releases of HIP kernel libraries. Send a token as `Authorization: Bearer TOKEN`, "
    "or as a Basic password. Every error is an RFC 9457 problem."
)
_NEXT_PAGE = {"description": 'The next page, as `rel="next"`.', "schema": {"type": "string"}}


def operation_id(route: APIRoute) -> str:
    """The function's name, which generated clients take for their methods' names."""
    return route.name


def describe(app: FastAPI, settings: Settings) -> Json:
    document = get_openapi(title=app.title, version=app.version, description=_DESCRIPTION, routes=app.routes)
    schemas = document["components"]["schemas"]
    for schema in schemas.values():
        _restore_nulls(schema)
    _add_report(schemas)
    for name, example in EXAMPLES.items():
        schemas[name]["examples"] = [example]
    for operations in document["paths"].values():
        for operation in operations.values():
            _describe_responses(operation)
            if operation["operationId"] == "upload_packages":
                _describe_upload(operation, settings.max_upload_bytes)
    return document


def _restore_nulls(schema: Json) -> None:
    """FastAPI drops every null from the document, those in a model's own examples too."""
    for example in schema.get("examples", ()):
        for name in schema.get("required", ()):
            if {"type": "null"} in schema["properties"][name].get("anyOf", ()):
                example.setdefault(name, None)


def _add_report(schemas: Json) -> None:
    """The schema that `hipship schema` prints."""
    text = json.dumps(report_schema())
    parts = json.loads(text.replace('"#/$defs/', f'"{_SCHEMAS}{_REPORT_PART}'))["$defs"]
    del parts["compile-check"]
    parts["audit"]["examples"] = [REPORT]
    schemas |= {_REPORT_PART + name: part for name, part in parts.items()}
    report = schemas["AuditDetail"]["properties"]["report"]
    report["anyOf"] = [{"$ref": f"{_SCHEMAS}{_REPORT_PART}audit"}, {"type": "null"}]


def _describe_responses(operation: Json) -> None:
    responses = operation["responses"]
    if "4XX" in responses:  # FastAPI files it under the media type of the route's success.
        responses["4XX"]["content"] = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
        responses["5XX"] = responses["4XX"] | {
            "description": "503: the database or storage is away. 507: a disk is full. Try again later."
        }
    if any(parameter["name"] == "limit" for parameter in operation.get("parameters", ())):
        responses["200"].setdefault("headers", {})["Link"] = _NEXT_PAGE


def _describe_upload(operation: Json, max_bytes: int) -> None:
    body = operation["requestBody"]
    body["description"] = f"Up to {max_bytes:,} bytes in all. `GET /service` gives this limit too."
    body["x-max-bytes"] = max_bytes
    body["content"]["multipart/form-data"]["schema"].setdefault("examples", [UPLOAD])
    operation["responses"]["413"] = operation["responses"]["4XX"] | {
        "description": f"The body is larger than {max_bytes:,} bytes."
    }
