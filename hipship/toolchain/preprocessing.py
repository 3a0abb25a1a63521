"""A header's own text, as the compiler sees it after preprocessing."""

import re
import tempfile
from functools import cache
from pathlib import Path

from hipship.toolchain.compiler import Compiler
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import Probe

_MARKER = re.compile(r'# (\d+) "(.*)"')


def preprocessed(compiler: Compiler, tree: HeaderTree, header: str) -> list[str] | None:
    """One text for each pass, with every line at its own number. None if a pass fails."""
    passes = dict.fromkeys(one for setup in compiler.setups for one in setup.passes)
    texts = [_of_pass(compiler, tree, header, one) for one in passes]
    return None if None in texts else [text for text in texts if text is not None]


def _of_pass(compiler: Compiler, tree: HeaderTree, header: str, one: Pass) -> str | None:
    folder = Path(tempfile.mkdtemp(dir=compiler.confinement.scratch))
    source, output = folder / "use", folder / "output"
    source.write_text(Probe((*tree.preludes, header)).text + "\n", errors="replace")
    command = [flag for flag in one.command if flag != "-fsyntax-only"]
    includes = [f"-I{path}" for path in tree.include_dirs]
    if not compiler.confinement.run(
        [*command, *includes, "-E", str(source), "-o", str(output)], folder / "log"
    ).passed:
        return None
    own = {(path / header).resolve() for path in tree.include_dirs}
    is_own = cache(lambda path: Path(path).resolve() in own)
    lines: dict[int, str] = {}
    number, inside = 0, False
    with output.open(errors="replace") as stream:
        for line in stream:
            if marker := _MARKER.match(line):
                number, inside = int(marker[1]), is_own(marker[2])
                continue
            if inside and not line.startswith("#"):
                lines[number] = f"{lines.get(number, '')} {line.rstrip()}"
            number += 1
    return "\n".join(lines.get(at, "") for at in range(1, max(lines, default=0) + 1))
