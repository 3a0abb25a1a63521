"""What a dpkg database says is installed."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from hipship.packages.deb import paragraphs
from hipship.packages.version_order import compare_deb
from worker.build.root import Root

_DATABASE = Path("/var/lib/dpkg")
_USABLE = (" installed", " triggers-pending")
# As dpkg writes one. It reads more spellings than this.
_RELATION = re.compile(r"([^\s,|(:]+)(?::[\w-]+)?(?: \(([<=>]+) ([^\s)]+)\))?")


@dataclass(frozen=True)
class DebPackage:
    fields: dict[str, str]

    @property
    def name(self) -> str:
        return self.fields["package"]

    @property
    def version(self) -> str:
        return self.fields.get("version", "")

    def entries(self, *fields: str) -> list[str]:
        """Those of fields such as Depends."""
        every = (entry.strip() for field in fields for entry in self.fields.get(field, "").split(","))
        return list(filter(None, every))

    def satisfies(self, entry: str) -> bool:
        """Any of its alternatives. What is provided with no version meets none that names one."""
        offers = [(self.name, "=", self.version), *_RELATION.findall(self.fields.get("provides", ""))]
        return any(
            name == offered and (not signs or (version and is_within(version, signs, wanted, compare_deb)))
            for name, signs, wanted in _RELATION.findall(entry)
            for offered, _, version in offers
        )


def is_within(version: str, signs: str, wanted: str, compare: Callable[[str, str], int]) -> bool:
    return "<=>"[compare(version, wanted) + 1] in signs


def names_in(entry: str) -> list[str]:
    return [name for name, _, _ in _RELATION.findall(entry)]


def read_packages(text: str) -> list[DebPackage]:
    return [DebPackage(fields) for fields in paragraphs(text) if "package" in fields]


def installed_debs(system: Root, names: Collection[str]) -> list[DebPackage]:
    """The system's packages that have or provide one of these names."""
    status = system.locate(_DATABASE / "status")
    if not names or not status.is_file():
        return []
    # To parse a thousand packages would take longer than the install.
    any_name = "|".join(map(re.escape, names))
    wanted = re.compile(rf"\n(?:Package: |Provides: (?:.*, )?)(?:{any_name})[\s,]")
    blocks = (
        block for block in status.read_text("utf-8", "replace").split("\n\n") if wanted.search(f"\n{block}\n")
    )
    found = read_packages("\n\n".join(blocks))
    return [package for package in found if package.fields.get("status", "").endswith(_USABLE)]


def file_lists(system: Root, likely: str) -> Iterator[tuple[str, bytes]]:
    """Each installed package's name and paths, starting with the names that start with `likely`."""
    folder = system.locate(_DATABASE / "info")
    names = [name for name in os.listdir(folder) if name.endswith(".list")] if folder.is_dir() else []
    for name in sorted(names, key=lambda name: (not name.startswith(likely), len(name), name)):
        yield name.removesuffix(".list").partition(":")[0], (folder / name).read_bytes()
