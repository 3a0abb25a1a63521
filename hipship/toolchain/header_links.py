"""Links files that only include a header, to see what it defines twice or leaves undefined."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from hipship.toolchain.compiler import Compiler
from hipship.toolchain.diagnostics import portable_error
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.passes import Pass, Setup
from hipship.toolchain.probes import Probe

_OF_THE_FILE = "__hip_"  # clang names these after the source, so two real files would not share them


class _Link(NamedTuple):
    flags: tuple[str, ...]
    copies: int  # of the object
    complaint: re.Pattern[str]  # as GNU ld and as lld word it


# A partial link needs no library, and minds nothing that is undefined.
_TWICE = _Link(("-r",), 2, re.compile(r"multiple definition of [`']([^']+)'|duplicate symbol: (.+)"))
_ALONE = _Link(
    ("-shared", "-Wl,--no-undefined"),
    1,
    re.compile(r"undefined reference to [`'](\w+)'|undefined symbol: (\w+)"),
)


class Linked(NamedTuple):
    symbols: dict[str, str]  # the linker's words for each, by its demangled name
    error: str | None = None  # why the header gave no object, or the link no answer
    settled: bool = True  # False where the compiler or the linker gave no answer


def link_twice(
    compiler: Compiler, tree: HeaderTree, headers: Sequence[str], setup: Setup
) -> dict[str, Linked]:
    """Of a HIP compile, the host side: device code is not linked across files unless one asks for it."""
    probes = [Probe((header,)) for header in headers]
    return dict(zip(headers, _link_each(compiler, tree, probes, setup.passes[0], _TWICE), strict=True))


def link_addresses(compiler: Compiler, tree: HeaderTree, header: str, functions: Sequence[str]) -> Linked:
    """What stays undefined in a C file that takes the address of each function."""
    addresses = ", ".join(f"(void (*)(void)){function}" for function in functions)
    probe = Probe((header,), f"void (*hipship_addresses[])(void) = {{{addresses}}};")
    return _link_each(compiler, tree, [probe], compiler.c_setup.passes[0], _ALONE)[0]


def _link_each(
    compiler: Compiler, tree: HeaderTree, probes: list[Probe], host: Pass, link: _Link
) -> list[Linked]:
    keys = {probe: compiler.key(tree, host, probe, str(link.flags)) for probe in probes}

    def linked(probe: Probe) -> Linked:
        key = keys[probe]
        if stored := compiler.cache.get(key):
            return Linked(*stored)
        compiler.options.on_progress(f"Linking {probe.headers[0]} of {tree.label}")
        result = _link(compiler, tree, probe.after(tree.preludes), host, link)
        if result.settled:
            compiler.cache.put({key: result})
        return result

    pool = ThreadPoolExecutor(compiler.options.jobs or len(os.sched_getaffinity(0)))
    try:
        return list(pool.map(linked, probes))
    except BaseException:
        compiler.confinement.stop_all()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _link(compiler: Compiler, tree: HeaderTree, probe: Probe, host: Pass, link: _Link) -> Linked:
    confinement = compiler.confinement
    folder = Path(tempfile.mkdtemp(dir=confinement.scratch))
    source, unit, log = folder / "use", folder / "use.o", folder / "log"
    source.write_text(probe.text + "\n", errors="replace")
    command = [flag for flag in host.command if flag != "-fsyntax-only" and not flag.startswith("-flto")]
    includes = [f"-I{path}" for path in tree.include_dirs]
    outcome = confinement.run([*command, *includes, "-fPIC", "-c", str(source), "-o", str(unit)], log)
    if not outcome.passed:
        return Linked({}, portable_error(outcome.error or "", tree), outcome.settled)
    units = [str(unit)] * link.copies
    outcome = confinement.run(
        [command[0], *link.flags, "-nostdlib", *units, "-o", str(folder / "linked")], log
    )
    found = {
        match[1] or match[2]: match[0] for match in link.complaint.finditer(log.read_text(errors="replace"))
    }
    if not (outcome.passed or (outcome.settled and found)):
        return Linked({}, f"the link failed for another reason ({outcome.error})", settled=False)
    return Linked({name: said for name, said in found.items() if not name.startswith(_OF_THE_FILE)})
