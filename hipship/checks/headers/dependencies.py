"""New includes of another package's headers, which a consumer's machine may lack though this one has them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.checks.changes import changed_headers
from hipship.checks.check import Check
from hipship.checks.headers import includes
from hipship.checks.headers.affected import affected_headers, edited_headers
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Kind, Severity, Subject
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.parse.directives import Include

_SHOWN = 20
_ESTABLISHED = 0.5  # where this share of the old headers needed a package, users have it
_OF_THE_COMPILER = "hip"  # a HIP compiler does not work without these
_DECORATION = re.compile(r"^lib|\d*\.\w+$")

DEPENDENCY_ADDED = Kind(
    id="dependency-added",
    title="New includes of other packages",
    noun="new include of another package",
    plural="new includes of other packages",
    remedy="Make the package require the one that has it, or take the include out.",
    subject=Subject.HEADER,
    evidence=(includes.Includers,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    from hipship.cxx.compare.inclusion import always_including, surely_reads

    told = includes.INCLUDE_UNRESOLVED.select(includes.CHECK.findings(old, new).values())
    ours = {"/".join(one.subject.split("/")[at:]) for one in told for at in range(one.subject.count("/") + 1)}
    # A header that stayed as it was may be newly included.
    reached = set().union(*map(new.index.closure, changed_headers(old, new).values()))
    lines: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for header in sorted({*edited_headers(old, new), *reached}):
        for include in _outside(new, header):
            if include.name not in ours and surely_reads(new.index, header, include.line):
                lines[include.name].append((header, include.line))
    needers = _needers(old) if lines else {}
    for spelling, found in sorted(lines.items()):
        had = needers.get(package := _package(spelling), set())
        if had and (package == _OF_THE_COMPILER or len(had) >= _ESTABLISHED * len(old.index.outlines)):
            continue
        reaching = always_including(new.index, [header for header, _ in found])
        gained = [
            one for one, now in affected_headers(old, new).items() if now in reaching and one not in had
        ]
        if gained or not had:
            yield _finding(old, new, spelling, found, [one for one in gained if not old.is_internal(one)])


def _outside(side: AuditSide, header: str) -> Iterator["Include"]:
    from hipship.cxx.standard_headers import is_standard

    found = side.index.outlines[header].includes
    tested = {include.name for include in found if include.is_test}
    for include in found:
        is_optional = include.name in tested or include.is_next
        if not (is_optional or is_standard(include.name) or side.index.resolve(header, include)):
            yield include


def _package(spelling: str) -> str:
    """`hsa` for hsa/hsa.h. A header in no folder stands for its own package."""
    return spelling.partition("/")[0]


def _needers(old: AuditSide) -> dict[str, set[str]]:
    """For each other package, the headers that may have included it."""
    from hipship.cxx.compare.inclusion import includers_of, may_read

    direct = defaultdict(set)
    for header in old.index.outlines:
        for include in _outside(old, header):
            if may_read(old.index, header, include.line):
                direct[_package(include.name)].add(header)
    return {package: includers_of(old.index, headers) for package, headers in direct.items()}


def _requirement(new: AuditSide, spelling: str) -> str | None:
    """One whose name says that it has the header, as libhsa-runtime-dev does of hsa/hsa.h."""
    word = re.escape(_DECORATION.sub("", _package(spelling)))
    named = re.compile(rf"(?:^|[-_(]|lib){word}(?![a-z])", re.I)
    required = (one for package in new.packages for one in package.requires)
    # A library for the loader brings no headers.
    return next(
        (one for one in required if named.search(one) and re.search(r"-dev|pkgconfig\(|cmake\(", one)), None
    )


def _finding(
    old: AuditSide, new: AuditSide, spelling: str, found: list[tuple[str, int]], public: list[str]
) -> Finding:
    if not public:
        message = "Another package's header, which only new or internal headers need."
    else:
        who = public[0] if len(public) == 1 else count(len(public), "header")
        message = f"Another package's header, which users of {who} did not need before."
    if required := _requirement(new, spelling):
        message += f" The package requires {required}."
    elif public:
        message += " Their code stops compiling where it is not installed."
    severity = Severity.WARNING if public and not required else Severity.INFO
    includers = includes.Includers([f"{header}:{line}" for header, line in found[:_SHOWN]])
    return DEPENDENCY_ADDED.finding(severity, spelling, message, includers)


CHECK = Check("dependencies", Depth.STATIC, run, kinds=(DEPENDENCY_ADDED,))
