"""Says what the policy leaves public. A mistyped pattern would otherwise turn breaks into warnings in silence."""

from collections.abc import Iterator

from hipship.checks.check import CannotRun, Check, NotApplicable, Note
from hipship.checks.side import AuditSide, is_among
from hipship.options import Depth
from hipship.text import count, listed


def run(old: AuditSide, new: AuditSide) -> Iterator[Note]:
    patterns, headers = new.options.public_paths, old.includables.keys() | new.includables.keys()
    if not (patterns and headers):
        raise NotApplicable("no policy limits which headers are public")
    public = [header for header in headers if is_among(header, patterns)]
    if not public:
        raise CannotRun(f"the policy's public matches no header; they are spelled like {min(headers)}")
    idle = [pattern for pattern in patterns if not any(is_among(header, [pattern]) for header in public)]
    yield Note(
        f"The policy makes {len(public):,} of {count(len(headers), 'header')} public. "
        "What only the others offer gives warnings." + (f" No header matches {listed(idle)}." if idle else "")
    )


CHECK = Check("policy", Depth.FILES, run)
