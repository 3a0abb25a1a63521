"""Runs plain clang on one header's uses, in a scratch copy of what the header includes."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.oracle.declarations import without_comments
from benchmarks.oracle.library import INCLUDE, Library, OracleError, write_files
from benchmarks.oracle.uses import Use, program

_DIAGNOSTICS = (
    "-ferror-limit=0",
    "-ftemplate-backtrace-limit=0",
    "-fno-caret-diagnostics",
    "-fno-spell-checking",
    "-fshow-overloads=best",
)
# The C standard forbids these, and newer compilers reject them.
_STRICT_C = tuple(
    f"-Werror={each}"
    for each in (
        "implicit-function-declaration",
        "implicit-int",
        "incompatible-pointer-types",
        "int-conversion",
    )
)
_DIAGNOSTIC = re.compile(r"^(.*?):\d+:\d+: (?:fatal )?(error|warning|note): (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Error:
    message: str
    uses: tuple[int, ...]  # the uses that led to it; none where the header itself is wrong
    in_library: bool  # raised in a template's body, and so only for the first use that instantiates it


def _leading_includes(library: Library, header: str) -> dict[str, str]:
    """The lines, by spelling, that come before anything else and do not lead back to the header."""
    text = without_comments(library.read(header))
    text = re.sub(r"\A\s*(#\s*pragma\s+once|#\s*ifndef\s+(\w+)\s*#\s*define\s+\2\b)", "", text)
    lines, at = {}, 0
    for line in INCLUDE.finditer(text):
        included = library.resolve(line[1], header)
        if text[at : line.start()].strip() or (included and header in library.closure(included)):
            break
        lines[line[1]], at = line[0], line.end()
    return lines


class Compiler:
    def __init__(self, library: Library, header: str, folder: Path) -> None:
        self._library, self._header, self._folder = library, header, folder
        self._added: list[str] = []
        self._standard = ""
        write_files(folder / "include", {name: library.read(name) for name in library.closure(header)})
        self._includes = _leading_includes(library, header)
        self._has_prefix = self._precompile()
        self._use_prefix = self._has_prefix

    def lay_out(self, files: dict[str, str], standard: str = "", absent: str = "") -> None:
        """Puts one side of an edit in place of the last."""
        if absent:
            files = {**files, absent: f"#error {absent} is not installed\n"}
        for name in self._added:
            (self._folder / "include" / name).unlink()
        self._added = [name for name in files if not (self._folder / "include" / name).exists()]
        write_files(self._folder / "include", files)
        self._standard = standard
        # The prefix would supply what a dropped include no longer does.
        kept = set(self._includes) <= set(INCLUDE.findall(files[self._header]))
        self._use_prefix = self._has_prefix and kept and not standard

    def errors(self, uses: list[Use]) -> list[Error]:
        done = self._compile(uses, "-fsyntax-only")
        groups: list[tuple[str, list[str]]] = []
        in_error = False
        for file, severity, message in _DIAGNOSTIC.findall(done.stderr):
            in_error = severity == "error" or (in_error and severity == "note")
            if severity == "error":
                groups.append((message, []))
            if in_error:
                groups[-1][1].append(file)
        if done.returncode and not groups:
            raise OracleError(f"{self._library.compiler} failed on {self._header}: {done.stderr[-500:]}")
        return [
            Error(
                message,
                tuple(int(each[4:]) for each in files if each.startswith("use-")),
                not files[0].startswith("use-"),
            )
            for message, files in groups
        ]

    def link_error(self) -> str:
        """Links two files that include the header."""
        done = self._compile([], "-c", "-o", "one.o")
        if not done.returncode:
            done = self._run("-r", "-nostdlib", "one.o", "one.o", "-o", "both.o")
        return done.stderr.strip()[:300] if done.returncode else ""

    def reads(self, macro: str) -> bool:
        """Whether defining the macro changes what the header gives."""
        plain, defined = (
            [line for line in self._compile([], "-E", "-P", "-dD", *flags).stdout.split("\n") if line.strip()]
            for flags in ((), (f"-D{macro}",))
        )
        return plain != [line for line in defined if line != f"#define {macro} 1"]

    def _precompile(self) -> bool:
        """Even with no includes, the prefix holds the headers that HIP reads before every file."""
        if self._library.language == "c":
            return False
        prefix = Path("include", self._header).with_name("oracle_prefix.h")
        write_files(self._folder, {str(prefix): "".join(self._includes.values())})
        flags = ("-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-o", "prefix.pch")
        return not self._run(*self._library.arguments(), "-Iinclude", *flags, str(prefix)).returncode

    def _compile(self, uses: list[Use], *flags: str) -> subprocess.CompletedProcess[str]:
        library = self._library
        write_files(self._folder, {"uses": program(self._header, library.language, uses)})
        prefix = ("-include-pch", "prefix.pch") if self._use_prefix and "-E" not in flags else ()
        strict = _STRICT_C if library.language == "c" else ()
        arguments = library.arguments(self._standard)
        return self._run(*arguments, "-Iinclude", *_DIAGNOSTICS, *strict, *prefix, *flags, "uses")

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [self._library.compiler, *arguments]
        return subprocess.run(command, cwd=self._folder, capture_output=True, encoding="latin-1", check=False)
