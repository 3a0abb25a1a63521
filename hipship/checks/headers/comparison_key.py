"""The key under which a comparison of two releases' headers is cached."""

import hashlib
from pathlib import Path

from hipship.checks.changes import compared_headers
from hipship.checks.side import AuditSide, per_audit

_CODE = (
    "checks/side.py",
    "checks/headers/*.py",
    "cxx/**/*.py",
    "findings/*.py",
    "grouping.py",
    "packages/inventory.py",
    "text.py",
)


@per_audit
def comparison_key(old: AuditSide, new: AuditSide) -> str:
    """A name is followed into other headers, so an answer depends on all of them, on the policy and on the code."""
    compared = compared_headers(old, new)  # first, since it may have headers read again
    policy = new.options.public_paths, new.options.internal_names
    inputs = ascii((compared, policy, old.index.inputs(), new.index.inputs()))
    package = Path(__file__).parents[2]
    code = [path.read_bytes() for pattern in _CODE for path in sorted(package.glob(pattern))]
    return hashlib.sha256(b"".join([*code, inputs.encode()])).hexdigest()
