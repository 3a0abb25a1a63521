"""One source file that includes many headers, from which the lines that do not compile are taken out."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.diagnostics import portable_error
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import include_line
from hipship.toolchain.running import Outcome

# Some C headers count on these without including them.
_FIRST = ("stddef.h", "stdint.h", "stdio.h")
_TRIES = 12  # a missing include ends a compile, so each one of them takes a try
# Each compiler leaves out the members of a class that it expects another object to describe.
_DESCRIBING = {
    True: ("-fstandalone-debug", "-ferror-limit=0", "-fno-spell-checking"),
    False: ("-femit-class-debug-always",),
}
_DEBUG = ("-g", "-gdwarf-5", "-gno-split-dwarf", "-O0", "-fno-lto", "-fPIC", "-w")


class Unit:
    def __init__(self, compiler: Compiler, tree: HeaderTree, host: Pass, is_cxx: bool) -> None:
        self._confinement, self._tree = compiler.confinement, tree
        self._folder = Path(tempfile.mkdtemp(dir=compiler.confinement.scratch))
        self._source, self._log = self._folder / "source", self._folder / "log"
        self._line = re.compile(rf"{re.escape(str(self._source))}:(\d+)")
        self._command = [
            *(flag for flag in host.command if flag not in ("-fsyntax-only", "-Wfatal-errors")),
            *_DEBUG,
            *_DESCRIBING[compiler.toolchain.is_clang],
            *["-fno-access-control"] * is_cxx,
            *(f"-I{folder}" for folder in tree.include_dirs),
        ]
        self._start = [*map(include_line, (*_FIRST, *tree.preludes))]
        self.headers: list[str] = []

    def include(self, headers: Sequence[str]) -> None:
        """As many of them as compile together, which are then its `headers`."""
        wanted = list(headers)
        for number in range(_TRIES):
            if not wanted or self._compile(list(map(include_line, wanted)), "-fsyntax-only").passed:
                self.headers = wanted
                self._start += map(include_line, wanted)
                return
            if not (blamed := {line for line in self._first_lines_of_errors() if line >= 0}):
                return
            end = min(blamed) if 2 * number >= _TRIES else len(wanted)  # rather than run out of tries
            wanted = [header for line, header in enumerate(wanted[:end]) if line not in blamed]

    def preprocessed(self) -> str:
        output = self._folder / "text"
        self._expect(self._compile([], "-E", "-P", "-o", str(output)))
        return output.read_text(errors="replace")

    def describe(self, lines: Sequence[str]) -> Path:
        """A shared object with the DWARF of those lines that compile. Linking it applies its relocations."""
        lines, unit, linked = list(lines), self._folder / "unit.o", self._folder / "unit.so"
        for _ in range(_TRIES):
            if (outcome := self._compile(lines, "-c", "-o", str(unit))).passed:
                break
            blamed = set(self._lines_in(self._log.read_text(errors="replace")))
            if not blamed.intersection(range(len(lines))):
                break
            lines = [text for line, text in enumerate(lines) if line not in blamed]
        self._expect(outcome)
        command = [
            self._command[0],
            "-shared",
            "-nostdlib",
            "-Wl,--noinhibit-exec",
            str(unit),
            "-o",
            str(linked),
        ]
        self._expect(self._confinement.run(command, self._log))
        return linked

    def _compile(self, lines: Sequence[str], *flags: str) -> Outcome:
        self._source.write_text("\n".join([*self._start, *lines, ""]), errors="replace")
        outcome = self._confinement.run([*self._command, *flags, str(self._source)], self._log)
        if not outcome.settled:
            self._expect(outcome)
        return outcome

    def _expect(self, outcome: Outcome) -> None:
        if not outcome.passed:
            error = portable_error(outcome.error or "", self._tree).replace(f"{self._folder}/", "")
            raise ToolchainError(f"the layouts of {self._tree.label} could not be read: {error}")

    def _lines_in(self, text: str) -> Iterator[int]:
        """Counted from the first that the caller gave."""
        return (int(line) - len(self._start) - 1 for line in self._line.findall(text))

    def _first_lines_of_errors(self) -> Iterator[int]:
        """A compiler names the chain of includes only where it differs from that of the message before."""
        line = -1
        with self._log.open(errors="replace") as log:
            for text in log:
                line = next(self._lines_in(text), line)
                if "error: " in text:
                    yield line
