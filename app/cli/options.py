"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from hipship.options import Headers

Targets = Annotated[
    list[str] | None, typer.Option("--target", metavar="GFX", help="GPU target to compile for; repeats.")
]
Standards = Annotated[
    list[str] | None, typer.Option("--std", metavar="c++17", help="C++ standard to compile at; repeats.")
]
Compiler = Annotated[
    str | None, typer.Option(metavar="PATH", help="Compiler to use. Default: ROCm's, else hipcc's.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Compilers at once. Default: one a core.")
]
Prefix = Annotated[str | None, typer.Option(metavar="PATH", help="The install prefix. Default: detected.")]
IncludeRoots = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="A folder where include spellings start; repeats. Default: detected."),
]
Defines = Annotated[
    list[str] | None, typer.Option("--define", "-D", metavar="NAME[=VALUE]", help="A macro; repeats.")
]
Flags = Annotated[list[str] | None, typer.Option("--flag", metavar="FLAG", help="A compiler flag; repeats.")]
Dependencies = Annotated[
    list[str] | None,
    typer.Option("--dependency", metavar="INPUT", help="A package whose headers are needed; repeats."),
]
Prelude = Annotated[str | None, typer.Option(metavar="HEADER", help="A header to read before each one.")]
WhichHeaders = Annotated[
    Headers | None,
    typer.Option(
        "--headers",
        help="Compile every header, or those that a change can reach. Default: all, and affected for pr.",
    ),
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings file. Default: ./hipship.toml.")]
