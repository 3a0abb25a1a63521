"""Which headers an audit compiles alone, and what came of it. None is compiled twice."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import comb

from hipship.checks.changes import new_tree, old_tree
from hipship.checks.side import AuditSide, per_audit
from hipship.errors import ToolchainError
from hipship.findings import CompileStatus, HeaderResult
from hipship.text import count

_FIRST_SAMPLE = 8
_DOUBT = 10_000  # a sample is believed if too few good headers would give it less than once in this many


@per_audit
def unchanged_headers(old: AuditSide, new: AuditSide) -> set[str]:
    """Those for which the compiler could read only the same files in both releases, and so would say the same."""
    from hipship.toolchain.probes import Probe

    compiler = new.compiler
    passes = {one for setup in compiler.setups for one in setup.passes}

    def is_same(probe: Probe) -> bool:
        trees = old_tree(old, new), new_tree(old, new)
        return all(compiler.key(trees[0], one, probe) == compiler.key(trees[1], one, probe) for one in passes)

    return {header for header in new.headers if old.find_header(header) and is_same(Probe((header,)))}


def compiled(side: AuditSide) -> dict[str, list[HeaderResult]]:
    """What is known so far, by header."""
    return side.once((compiled, id(side)), dict)


def compile_alone(
    old: AuditSide, new: AuditSide, side: AuditSide, headers: Iterable[str]
) -> list[HeaderResult]:
    """`side` is the old or the new one."""
    known, headers = compiled(side), list(headers)
    if wanted := [header for header in headers if header not in known]:
        tree = (new_tree if side is new else old_tree)(old, new)
        # A header that nothing changed may be too much for the compiler, as it was before.
        with side.unanswered.expecting_limits():
            results = side.compiler.check_headers(tree, wanted)
        for result in results:
            known.setdefault(result.header, []).append(result)
    return [result for header in headers for result in known[header]]


def header_results(old: AuditSide, new: AuditSide, headers: Iterable[str]) -> list[HeaderResult]:
    """Of these new headers, for a step that needs them whether they changed or not."""
    with suppress(ToolchainError):  # the compile check meets it too, and says so
        return compile_alone(old, new, new, (one for one in headers if one in new.headers))
    return []


def compile_sample(old: AuditSide, new: AuditSide, headers: Sequence[str], needed: int) -> None:
    """More and more of these new headers, until it is clear that `needed` of them compile, or none is left."""
    # By digest, so that the sample is spread over the library, and the next audit finds it in the cache.
    shuffled = sorted(headers, key=lambda header: hashlib.sha256(header.encode()).digest())
    size = good = 0
    while size < len(headers) and good < needed and not _is_telling(good, size, needed - 1, len(headers)):
        size = min(len(headers), max(_FIRST_SAMPLE, 2 * size))
        new.options.on_progress(
            f"Trying {count(size, 'unchanged header')}, to see that the toolchain suits the library"
        )
        results = compile_alone(old, new, new, shuffled[:size])
        good = len({result.header for result in results if result.status is CompileStatus.PASS})


def _is_telling(good: int, size: int, few: int, total: int) -> bool:
    """Whether a sample would hardly ever be this good, if only `few` of the total were: a hypergeometric test."""
    if few >= total:
        return False
    ways = sum(comb(few, hits) * comb(total - few, size - hits) for hits in range(good, size + 1))
    return ways * _DOUBT < comb(total, size)
