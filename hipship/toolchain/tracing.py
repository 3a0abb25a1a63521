"""The notes that come with a probe's first error: what was instantiated from where, and what is declared where."""

import re
import tempfile
from itertools import islice
from pathlib import Path

from hipship.toolchain.compiler import Compiler
from hipship.toolchain.diagnostics import portable_error
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import Probe

_NOTE = re.compile(r"\S.*?:\d+:(?:\d+:)? +(?:note: |required )")  # clang's, and GCC's
_MAX_NOTES, _MAX_LENGTH = 40, 1000


def trace(compiler: Compiler, tree: HeaderTree, probe: Probe, one: Pass) -> list[str]:
    """It takes a compile of its own, since a shared one stops at the error's first line."""
    key = compiler.key(tree, one, probe, "trace")
    if (stored := compiler.cache.get(key)) is not None:
        return list(stored)
    source = Path(tempfile.mkdtemp(dir=compiler.confinement.scratch), "source")
    source.write_text(probe.after(tree.preludes).text + "\n", errors="replace")
    log = source.with_name("log")
    # With -Wfatal-errors, GCC would leave out the notes that follow the error.
    limit = "-ferror-limit=1" if compiler.toolchain.is_clang else "-fmax-errors=1"
    command = [limit if flag == "-Wfatal-errors" else flag for flag in one.command]
    outcome = compiler.confinement.run([*command, *tree.flags, str(source)], log)
    with log.open(errors="replace") as stream:
        lines = islice(filter(_NOTE.match, stream), _MAX_NOTES)
        notes = [portable_error(line.strip(), tree)[:_MAX_LENGTH] for line in lines]
    if outcome.settled:
        compiler.cache.put({key: notes})
    return notes
