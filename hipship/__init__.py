"""Build, package and audit HIP kernel libraries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hipship.version import __version__

if TYPE_CHECKING:
    from hipship.auditing import audit
    from hipship.errors import HipshipError
    from hipship.findings import Finding, Report, Severity, Verdict
    from hipship.options import AuditOptions, Depth

__all__ = [
    "AuditOptions",
    "Depth",
    "Finding",
    "HipshipError",
    "Report",
    "Severity",
    "Verdict",
    "__version__",
    "audit",
]

_MODULES = ("errors", "options", "findings", "auditing")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a command pays only for what it runs."""
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f"hipship.{module}"), name, None):
                return found
    raise AttributeError(f"module 'hipship' has no attribute {name!r}")
