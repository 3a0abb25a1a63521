"""Precompiles what clang reads before every HIP source.

That is much of the standard library, and it leaves templates that clang instantiates at the end of each source. A
precompiled header has that done once.
"""

import os
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

from hipship.toolchain.passes import Pass
from hipship.toolchain.running import Confinement
from hipship.toolchain.unanswered import Unanswered


def precompile(one: Pass, confinement: Confinement) -> tuple[str, ...]:
    """The flags that use it. None where it cannot be made or used, and compiling is then only slower."""
    optional = replace(confinement, unanswered=Unanswered())
    folder = Path(tempfile.mkdtemp(prefix="preamble-", dir=confinement.scratch))
    empty, header, log = folder / "empty", folder / "preamble.pch", folder / "log"
    empty.touch()
    # The driver has no way to precompile one pass of a HIP compile, so its command is borrowed.
    optional.run([*one.command, "-###", str(empty)], log)
    commands = [line for line in log.read_text(errors="replace").splitlines() if '"-cc1"' in line]
    if len(commands) != 1:
        return ()
    command = [word for word in shlex.split(commands[0]) if word != "-fsyntax-only"]
    making = [*command, "-emit-pch", "-fpch-instantiate-templates", "-o", str(header)]
    flags = ("-Xclang", "-include-pch", "-Xclang", str(header))
    steps = (making, [*one.command, *flags, os.devnull])
    return flags if all(optional.run(step, log).passed for step in steps) else ()
