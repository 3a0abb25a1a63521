"""C++ names as linkers spell them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.processes import run_tool

_NESTED = re.compile(r"_ZN[rVK]*[RO]?")
_LENGTH = re.compile(r"(B?)L?(\d{1,4})")
_STRUCTOR = re.compile(r"C[1-3]|D[0-2]")
_OPERATOR = re.compile(r"[a-z][a-zA-Z]")
_OUTERMOST = re.compile(r"_Z(?:T[VTI])?N[rVK]*[RO]?(\d{1,4})")
_C_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9]*_")
_DEMANGLER_SECONDS = 120


def plain_name(symbol: str) -> tuple[str, ...] | None:
    """The parts of a function's or variable's qualified name. None for a template, a vtable and their like."""
    symbol = symbol.partition("@")[0]
    if not symbol.startswith("_Z"):
        return (symbol,)
    nested = _NESTED.match(symbol)
    at = nested.end() if nested else 2
    parts: list[str] = []
    while length := _LENGTH.match(symbol, at):
        if not nested and parts and not length[1]:
            break  # a parameter's type
        at = length.end() + int(length[2])
        if not length[1]:  # an ABI tag is no part of the name
            parts.append(symbol[length.end() : at])
    if parts and nested and _STRUCTOR.match(symbol, at):
        parts.append(("~" if symbol[at] == "D" else "") + parts[-1])
        at += 2
    elif (nested or not parts) and _OPERATOR.match(symbol, at):
        parts.append("operator")
        at += 2
    return (
        tuple(parts)
        if parts and symbol[at : at + 1] != "I" and (not nested or symbol[at : at + 1] in "EB")
        else None
    )


def family(symbol: str) -> str | None:
    """What a library's own names have in common: `ck::` for anything in that namespace, `ck_` for C's ck_run."""
    if not symbol.startswith("_Z"):
        prefix = _C_PREFIX.match(symbol)
        return prefix[0] if prefix else None
    outermost = _OUTERMOST.match(symbol)
    return f"{symbol[outermost.end() :][: int(outermost[1])]}::" if outermost else None


def _demangler() -> str:
    """LLVM's first: it knows the half-precision types, and has no limit on a name's depth."""
    folders = [*os.get_exec_path(), "/opt/rocm/llvm/bin"]
    llvm = (str(path) for folder in folders for path in Path(folder).glob("llvm-cxxfilt*"))
    if found := max(filter(shutil.which, llvm), default=None) or shutil.which("c++filt"):
        return found
    raise ToolchainError("C++ names cannot be demangled: install binutils for c++filt, or llvm-cxxfilt")


def _run_demangler(symbols: list[str]) -> list[str]:
    tool, text = _demangler(), "".join(f"{symbol}\n" for symbol in symbols)
    try:
        done = run_tool(
            [tool, "--no-strip-underscore"], input=text, errors="replace", timeout=_DEMANGLER_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise ToolchainError(f"the demangler {tool} timed out after {_DEMANGLER_SECONDS} s") from error
    except OSError as error:
        raise ToolchainError(f"the demangler gave no answer: {error}") from error
    lines: list[str] = done.stdout.splitlines()
    if done.returncode or len(lines) != len(symbols):
        raise ToolchainError(
            f"the demangler {tool} ended with status {done.returncode} after {len(lines):,} of {len(symbols):,} names"
        )
    return lines


def demangle(symbols: Iterable[str]) -> dict[str, str]:
    """Each symbol with its readable name. Raises ToolchainError, since ids and severities rest on these names."""
    names = {symbol: symbol for symbol in symbols}
    if mangled := [symbol for symbol in names if re.fullmatch(r"_Z[\w.$]+(?:@[^@\s]+)?", symbol, re.A)]:
        lines = _run_demangler([symbol.partition("@")[0] for symbol in mangled])
        # The two tools differ in this space, and a finding's id must not.
        for symbol, line in zip(mangled, lines, strict=True):
            names[symbol] = re.sub(r"(?<=>) (?=>)", "", line) + "".join(symbol.partition("@")[1:])
    return names


def demangle_or_keep(symbols: Iterable[str], problems: list[str]) -> dict[str, str]:
    """Where the demangler gives no answer, the names stay mangled, and why is added to `problems`."""
    names = {symbol: symbol for symbol in symbols}
    try:
        return demangle(names)
    except ToolchainError as error:
        problems.append(str(error))
        return names


def without_parameters(name: str) -> str:
    """`ns::gemm<float>` for `void ns::gemm<float>(Argument)`."""
    depth = 0
    for at in range(name.rfind(")"), 0, -1):
        depth += (name[at] == ")") - (name[at] == "(")
        if depth == 0:
            return name[:at].removeprefix("void ")
    return name
