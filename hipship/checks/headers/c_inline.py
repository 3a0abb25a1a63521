"""Functions of a C header that were `static inline` and are `inline`, which in C defines no symbol."""

from collections.abc import Iterator

from hipship.checks.changes import changed_headers, new_tree, old_tree
from hipship.checks.check import CannotRun, Check
from hipship.checks.headers.affected import severity_for
from hipship.checks.headers.c_language import is_for_c, tree_for_c
from hipship.checks.side import ANY_NAME, AuditSide
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.declarations import Kind as DeclarationKind
from hipship.findings import Finding, Kind, Severity, Subject
from hipship.findings.code_evidence import CompileError, Site
from hipship.options import Depth

INLINE_NOT_DEFINED = Kind(
    id="inline-not-defined",
    title="C inline functions with no definition to link",
    noun="C inline function with no definition to link",
    plural="C inline functions with no definition to link",
    remedy="Make it static inline again, or declare it extern inline in one source file of the library.",
    subject=Subject.DECLARATION,
    evidence=(Site,),
    optional_evidence=(CompileError,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    from hipship.cxx.compare.inclusion import surely_reads
    from hipship.cxx.compare.strong_definitions import is_read_surely

    for header, now in changed_headers(old, new).items():
        functions = list(_no_longer_static(old, new, header, now)) if header.endswith(".h") else []
        if not (functions and is_for_c(old, new, header)):
            continue
        said = _by_linker(old, new, header, functions) if new.options.depth.reaches(Depth.COMPILE) else None
        for one in functions:
            is_read = surely_reads(new.index, now, one.line, in_c=True)
            if said is None and is_read and is_read_surely(new.index, now, one.name, one.line):
                yield _finding(old, new, header, one)
            elif said and one.word in said:
                yield _finding(old, new, header, one).adding(CompileError(said[one.word]))


def _no_longer_static(old: AuditSide, new: AuditSide, header: str, now: str) -> Iterator[Declaration]:
    for one in new.index.declarations(now):
        if one.kind is not DeclarationKind.FUNCTION or not _is_only_inline(one) or "defined" not in one.flags:
            continue
        was = old.index.names(header).get(one.name, ())
        if any("static" in each.flags for each in was) and one.word not in new.binaries.definers:
            sites = new.index.lookup(one.name, one.word, new.index.closure(now))
            if all(_is_only_inline(each) for _, each in sites if not each.condition):
                yield one


def _is_only_inline(one: Declaration) -> bool:
    return "inline" in one.flags and {"static", "extern", "member"}.isdisjoint(one.flags)


def _by_linker(
    old: AuditSide, new: AuditSide, header: str, functions: list[Declaration]
) -> dict[str, str] | None:
    """The linker's words for each that is newly undefined. None if the header does not compile alone."""
    from hipship.toolchain.header_links import link_addresses

    words, answers = [one.word for one in functions], []
    for side, tree in ((new, new_tree(old, new)), (old, old_tree(old, new))):
        linked = link_addresses(side.compiler, tree_for_c(side, tree), header, words)
        if not linked.settled:
            raise CannotRun(f"a file that includes {header} could not be linked ({linked.error})")
        if linked.error:
            return None
        answers.append(linked.symbols)
    return {word: said for word, said in answers[0].items() if word not in answers[1]}


def _finding(old: AuditSide, new: AuditSide, header: str, one: Declaration) -> Finding:
    message = "The function is inline and no longer static, so callers in C need a symbol from a library."
    # A git ref cannot show that no library has it.
    can_tell = not (old.headers_only or new.headers_only) and new.binaries.symbols_known
    severity = severity_for(old, header, ANY_NAME) if can_tell else Severity.WARNING
    message += " None defines it." * can_tell
    return INLINE_NOT_DEFINED.finding(severity, one.name, message, Site(header, one.line))


CHECK = Check("c-inline", Depth.STATIC, run, kinds=(INLINE_NOT_DEFINED,))
