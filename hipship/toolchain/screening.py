"""Many small pieces of code in one compile, with the failures told apart by the piece that they lie in.

An error can hide a later one: a template that failed to instantiate is not complained of again. So a piece that is
not blamed has passed only if the whole file has.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipship.toolchain.compiler import Compiler
from hipship.toolchain.diagnostics import part_marker
from hipship.toolchain.passes import HOST, Pass, Setup

_MAX_ERRORS = 5000
_OWN_NAME = re.compile(r"\b[Ww]itness\w*")
# What C only warns of, and C++ refuses. Current compilers refuse most of it in C too.
_C_ERRORS = ("implicit-function-declaration", "int-conversion", "incompatible-pointer-types")


def numbered(pieces: Sequence[str]) -> list[str]:
    """From 1, each with names of its own. What comes before them is part 0."""
    return [
        part_marker(number) + "\n" + _OWN_NAME.sub(rf"\g<0>_{number}_", piece)
        for number, piece in enumerate(pieces, 1)
    ]


def screening_setups(compiler: Compiler, with_c: bool) -> Iterator[Setup]:
    """One for each pass, which goes on after an error. With `with_c`, one of them is for C."""
    setups = list(compiler.setups)
    if with_c and not any(map(is_c, setups)):
        setups.append(compiler.setup(HOST, "gnu11"))
    passes = {one: setup for setup in setups for one in setup.passes}
    for one, setup in passes.items():
        yield replace(setup, passes=(_persistent(one, is_c(setup), compiler.toolchain.is_clang),))


def is_c(setup: Setup) -> bool:
    return "++" not in setup.std


def is_device(setup: Setup) -> bool:
    return "--cuda-device-only" in setup.passes[0].command


def _persistent(one: Pass, for_c: bool, is_clang: bool) -> Pass:
    if is_clang:
        flags = [f"-ferror-limit={_MAX_ERRORS}", "-fno-spell-checking", "-fno-caret-diagnostics"]
    else:
        flags = [f"-fmax-errors={_MAX_ERRORS}", "-fno-diagnostics-show-caret"]
    flags += [f"-Werror={name}" for name in _C_ERRORS] if for_c else ["-w"]
    flags += ["-Werror=discarded-qualifiers"] * (for_c and not is_clang)
    command = [flag for flag in one.command if flag not in ("-Wfatal-errors", "-w", "-Werror")]
    return replace(one, fingerprint=" ".join([one.fingerprint, *flags]), command=(*command, *flags))
