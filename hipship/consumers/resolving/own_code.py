"""Which of the consumer's files in a unit declare a name, without a search through them all."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from hipship.consumers.resolving.syntax import Scan

Table = Literal["declared", "directives", "members", "specialised"]  # of a scan
_TABLES: tuple[Table, ...] = ("declared", "directives", "members", "specialised")


@dataclass
class ScanIndex:
    """Of all the files that were read so far."""

    holders: defaultdict[tuple[Table, str], set[Scan]] = field(default_factory=lambda: defaultdict(set))

    def add(self, scan: Scan) -> None:
        for table in _TABLES:
            for name in getattr(scan, table):
                self.holders[table, name].add(scan)


class OwnCode:
    def __init__(self, index: ScanIndex, scans: Iterable[Scan]) -> None:
        self._index = index
        self._places = {scan: place for place, scan in enumerate(scans)}

    def having(self, table: Table, name: str) -> list[Scan]:
        """In the order in which the unit reads them."""
        holders = self._index.holders.get((table, name))
        return sorted(self._places.keys() & holders, key=self._places.__getitem__) if holders else []
