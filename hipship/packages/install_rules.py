"""What an RPM or a DEB tells its installer about other packages that ship the same paths."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Relation(NamedTuple):
    """A package or a capability, and which of its versions are meant."""

    name: str
    signs: str = ""  # some of <, = and >; none for any version
    version: str = ""


@dataclass(frozen=True)
class InstallRules:
    provides: tuple[Relation, ...] = ()
    conflicts: tuple[Relation, ...] = ()
    breaks: tuple[Relation, ...] = ()
    replaces: tuple[Relation, ...] = ()  # a DEB's Replaces, or an RPM's Obsoletes
    diverted: tuple[str, ...] = ()  # patterns for the paths that its preinst moves aside with dpkg-divert
    is_multi_arch_same: bool = False
    # By path, an RPM's mode, user and group.
    attributes: Mapping[str, tuple[object, ...]] = field(default_factory=dict, repr=False)
