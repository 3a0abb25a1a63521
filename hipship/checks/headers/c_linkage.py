"""Functions that lost their `extern "C"`, so that callers in C and in C++ ask for different symbols."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hipship.checks.changes import changed_headers, new_tree, old_tree
from hipship.checks.check import Check
from hipship.checks.headers.affected import severity_for
from hipship.checks.side import ANY_NAME, AuditSide
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.declarations import Kind as DeclarationKind
from hipship.findings import Evidence, Fact, Finding, Heading, Kind, Subject
from hipship.findings.code_evidence import Proof, Site, Witness
from hipship.options import Depth
from hipship.text import count

_EXTERN_C = re.compile(r'extern "C"')
_OPENS_C = re.compile(r"\w*(BEGIN_(C_)?DECLS?|EXTERN_?C(_\w+)?|C_LINKAGE\w*)")
_NO_SYMBOL = frozenset(("member", "static", "defined", "inline", "deleted"))
_SHOWN = 20


class MangledFunctions(Evidence, frozen=True):
    """The first of the functions that have C++ linkage now."""

    mangled: list[str]

    def explain(self) -> Iterator[Fact]:
        yield Fact("Functions", ", ".join(self.mangled), brief=True)


C_LINKAGE_LOST = Kind(
    id="c-linkage-lost",
    title='Headers that lost extern "C"',
    noun='header that lost extern "C"',
    plural='headers that lost extern "C"',
    remedy='Declare them inside extern "C" again, under #ifdef __cplusplus.',
    changelog=Heading.CHANGED,
    subject=Subject.HEADER,
    evidence=(Site, MangledFunctions),
)


class _Loss(NamedTuple):
    header: str  # the old one
    functions: list[Declaration]
    site: Site
    is_sure: bool


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    pairs = changed_headers(old, new).items()
    losses = [loss for header, now in pairs if (loss := _loss(old, new, header, now))]
    if losses and new.options.depth.reaches(Depth.COMPILE):
        yield from _by_compiler(old, new, losses)
    else:
        yield from (_finding(old, loss) for loss in losses if loss.is_sure)


def _loss(old: AuditSide, new: AuditSide, header: str, now: str) -> _Loss | None:
    was_opened = _has_outside_opener(old, header)
    if was_opened and _has_outside_opener(new, now):
        return None
    functions, sites = {}, []
    for one in old.index.declarations(header):
        if _needs_a_symbol(one) and ("c" in one.flags or was_opened):
            # Linkage comes from the first declaration, so one with C linkage is enough.
            found = new.index.names(now).get(one.name, ())
            if any("c" in each.flags for each in found):
                continue
            others = new.index.lookup(one.name, one.word, new.index.closure(now))
            if others and all(_needs_a_symbol(each) and "c" not in each.flags for _, each in others):
                functions[one.name] = one
                sites.append(others[0])
    if not functions:
        return None
    holder, first = sites[0]
    return _Loss(header, list(functions.values()), Site(holder, first.line), _is_sure(new, holder, first))


def _needs_a_symbol(one: Declaration) -> bool:
    return one.kind is DeclarationKind.FUNCTION and one.template is None and _NO_SYMBOL.isdisjoint(one.flags)


def _has_outside_opener(side: AuditSide, header: str) -> bool:
    """Another package's macro for `extern "C"`, such as __BEGIN_DECLS, which the parser cannot expand."""
    words = {word for word in side.index.outlines[header].words if "C" in word and _OPENS_C.fullmatch(word)}
    outlines = side.index.outlines.values()
    return bool(words and words - {macro.name for outline in outlines for macro in outline.macros})


def _is_sure(new: AuditSide, header: str, function: Declaration) -> bool:
    """Not where a macro, or a header that includes it or that it includes, may open the block unseen."""
    from hipship.cxx.compare.inclusion import keeps_its_scopes, source_of

    index = new.index
    if not keeps_its_scopes(index, header) or _has_outside_opener(new, header):
        return False
    before = [one for one in index.outlines[header].includes if one.line < function.line]
    for part in filter(None, (index.resolve(header, one) for one in before)):
        source = source_of(index, part)
        if b'"C"' in source and source.count(b"{") > source.count(b"}"):
            return False
    if any("c" in one.flags for one in index.declarations(header)):
        return True  # the parser saw how this header gives C linkage
    words = index.outlines[header].words
    macros = (macro for part in index.closure(header) for macro in index.outlines[part].macros)
    if any(macro.name in words and _EXTERN_C.search(macro.body) for macro in macros):
        return False
    return not any(_includes_inside_c(new, includer, header) for includer in index.includers[header])


def _includes_inside_c(new: AuditSide, includer: str, header: str) -> bool:
    from hipship.cxx.compare.inclusion import source_of
    from hipship.cxx.parse.directives import without_comments

    index = new.index
    lines = without_comments(source_of(index, includer)).split("\n")
    for include in index.outlines[includer].includes:
        if index.resolve(includer, include) == header:
            before = "\n".join(lines[: include.line])
            words = [line.strip() for line in lines[: include.line] if line.strip().isidentifier()]
            is_open = bool(words and _OPENS_C.fullmatch(words[-1]) and "END" not in words[-1])
            if is_open or before.count("{") > before.count("}"):
                return True
    return False


def _by_compiler(old: AuditSide, new: AuditSide, losses: list[_Loss]) -> Iterator[Finding]:
    """A second declaration with C linkage is an error, where the first had that of C++."""
    from hipship.toolchain.probes import Probe

    def probes(loss: _Loss) -> tuple[Probe, Probe]:
        one = min(loss.functions, key=lambda each: bool(each.condition))
        opening, closing = (f"namespace {one.scope} {{ ", " }") if one.scope else ("", "")
        again = f'{opening}extern "C" __typeof__({one.word}) {one.word};{closing}'
        return Probe((loss.header,), again), Probe(
            (loss.header,), f"typedef __typeof__({one.name}) hipship_t;"
        )

    compiler, trials = new.compiler, list(map(probes, losses))
    setups = [setup for setup in compiler.setups if "++" in setup.std][:1] or [
        compiler.setup("host", "c++17")
    ]
    before = compiler.answers(old_tree(old, new), [one for one, _ in trials], "Checking C linkage", setups)
    after = compiler.answers(new_tree(old, new), [*sum(trials, ())], "Checking C linkage", setups)
    for loss, (witness, control) in zip(losses, trials, strict=True):
        was, now, named = before[witness][0], after[witness][0], after[control][0]
        if was.passed and named.passed:
            if not now.passed:
                yield _finding(old, loss).adding(Proof("confirmed", Witness(witness.text, now.error)))
        elif loss.is_sure:
            why = f"the example fails for another reason ({was.error or named.error or now.error})"
            yield _finding(old, loss).adding(Proof("unconfirmed", note=why))


def _finding(old: AuditSide, loss: _Loss) -> Finding:
    names = [one.name for one in loss.functions]
    which = names[0] if len(names) == 1 else f"{names[0]} and {count(len(names) - 1, 'other function')}"
    message = f'The extern "C" of {which} is gone, so C++ callers now ask the linker for mangled names.'
    mangled = MangledFunctions(names[:_SHOWN])
    return C_LINKAGE_LOST.finding(
        severity_for(old, loss.header, ANY_NAME), loss.header, message, loss.site, mangled
    )


CHECK = Check("c-linkage", Depth.STATIC, run, kinds=(C_LINKAGE_LOST,))
