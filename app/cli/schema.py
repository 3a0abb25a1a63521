"""`hipship schema`."""

from enum import StrEnum
from typing import Annotated

import typer

from app.cli.output import print_json


class Command(StrEnum):
    AUDIT = "audit"
    COMPILE_CHECK = "compile-check"


def schema(
    command: Annotated[Command, typer.Argument(help="The command whose JSON it describes.")] = Command.AUDIT,
) -> None:
    """Print the JSON Schema of --format json."""
    from hipship.report.schema import report_schema

    print_json(report_schema() | {"title": f"hipship {command}", "$ref": f"#/$defs/{command}"})
