"""Which headers a change can reach, so that the others need not be looked at."""

from hipship.checks.changes import added_headers, changed_headers, removed_headers
from hipship.checks.side import AuditSide, per_audit
from hipship.findings import Severity


@per_audit
def edited_headers(old: AuditSide, new: AuditSide) -> list[str]:
    """The new release's headers that changed or are new."""
    added = new.index.outlines.keys() & added_headers(old, new)
    return sorted({*changed_headers(old, new).values(), *added})


@per_audit
def affected_headers(old: AuditSide, new: AuditSide) -> dict[str, str]:
    """Each old header that changed or now includes an edited one, with the new header that its spelling reaches."""
    from hipship.cxx.compare.inclusion import includers_of

    reached = includers_of(new.index, edited_headers(old, new))
    kept = (header for header in old.index.outlines if header not in removed_headers(old, new))
    return {header: now for header in kept if (now := new.index.header(header) or "") in reached}


def is_for_including(header: str) -> bool:
    """As against a source or a fragment that is installed beside the headers."""
    return header.endswith((".h", ".hh", ".hpp", ".hxx", ".cuh", ".h++")) or "." not in header


def severity_for(old: AuditSide, header: str, name: str = "") -> Severity:
    """Of a fault that meets those who include a header: a break, if the old release offered it to them."""
    return (
        Severity.BREAK if old.find_header(header) and not old.is_internal(header, name) else Severity.WARNING
    )
