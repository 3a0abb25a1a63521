"""Names that a header's interface used, and that including the header no longer provides."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.checks.changes import changed_headers
from hipship.checks.check import Check
from hipship.checks.side import ANY_NAME, AuditSide, per_audit
from hipship.findings import Evidence, Fact, Finding, Heading, Kind, Severity, Subject
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.cxx.compare.provided import Loss

_LISTED = 3


class LostNames(Evidence, frozen=True):
    """The names that it no longer provides, and the header to include for them."""

    lost_names: list[str]
    provided_by: str

    def explain(self) -> Iterator[Fact]:
        if self.lost_names[_LISTED:]:
            yield Fact("No longer provided", ", ".join(self.lost_names))


INCLUDE_DROPPED = Kind(
    id="include-dropped",
    title="Dropped includes",
    noun="dropped include",
    remedy="Include it again, or tell users to include it themselves.",
    changelog=Heading.CHANGED,
    subject=Subject.HEADER,
    optional_evidence=(LostNames,),
)


@per_audit
def losses(old: AuditSide, new: AuditSide) -> dict[str, "Loss"]:
    """By the id of their findings."""
    from hipship.cxx.compare.provided import Losses

    first, changed = old.index.branches.first, changed_headers(old, new)
    search = Losses(
        old.index.seen_by(first), new.index.seen_by(first), lambda name: old.is_internal("", name)
    )
    found = (*search.of_own_headers(changed), *search.of_standard_headers(changed))
    return {
        INCLUDE_DROPPED.id_of(loss.header, loss.source): loss
        for loss in found
        # A header that now only raises an error has lost more than that.
        if not new.index.branches.reading(new.index.header(loss.header) or "", first).error
    }


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    from hipship.cxx.compare.inclusion import includers_of

    found = losses(old, new)
    findings = {id: _finding(old, id, loss) for id, loss in found.items()}
    by_source: defaultdict[str, dict[str, str]] = defaultdict(dict)  # ids, by source and then by header
    by_header: defaultdict[str, dict[str, str]] = defaultdict(dict)  # and the other way round
    for id, loss in found.items():
        by_source[loss.source][loss.header] = by_header[loss.header][loss.source] = id
    places = {id: place for place, id in enumerate(found)}

    def among(ids: Mapping[str, str], headers: set[str]) -> list[str]:
        return sorted((ids[header] for header in ids.keys() & headers), key=places.__getitem__)

    def reach(header: str) -> set[str]:
        return old.index.closure(header) if header in old.index.outlines else {header}

    for id, loss in found.items():
        # One include restores it too: in a header further in, or of a header that brings this source with it.
        is_own = by_header[loss.header].keys() > {loss.source} and loss.source in old.index.outlines
        inner = among(by_source[loss.source], reach(loss.header))
        outer = among(by_header[loss.header], includers_of(old.index, [loss.source])) if is_own else []
        causes = [
            *(one for one in inner if reach(found[one].header) < reach(loss.header)),
            *(one for one in outer if reach(found[one].source) > reach(loss.source)),
        ]
        cause = min(
            (one for one in causes if findings[one].severity.rank <= findings[id].severity.rank),
            key=lambda one: (len(reach(found[one].header)), -len(reach(found[one].source))),
            default=None,
        )
        yield replace(findings[id], caused_by=cause)


def _finding(old: AuditSide, id: str, loss: "Loss") -> Finding:
    names = [one.name for one in loss.names]
    listed = ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED:,} more" if names[_LISTED:] else "")
    is_own = loss.source in old.index.outlines
    what = "a definition of " * all(one.is_still_declared for one in loss.names)
    message = (
        f"No longer includes {loss.source if is_own else f'<{loss.source}>'}, "
        f"so it does not provide {what}{listed}{'' if loss.is_umbrella else ', which its interface used'}."
    )
    # An umbrella does not publish what lies in an internal header, as a signature does.
    is_internal = old.is_internal(loss.header, ANY_NAME) or (
        loss.is_umbrella and old.is_internal(loss.source, ANY_NAME)
    )
    severity = Severity.WARNING if is_internal else Severity.BREAK
    return INCLUDE_DROPPED.finding(severity, loss.header, message, LostNames(names, loss.source), id=id)


CHECK = Check("includes-dropped", Depth.STATIC, run, kinds=(INCLUDE_DROPPED,))
