"""What a build root holds, for provenance."""

import re
from collections.abc import Iterator
from typing import Literal

from worker.build.model import InstalledPackage, RootRecord
from worker.build.root import Root

# Each prints a package a line: its state, name, version and architecture.
_QUERIES: dict[Literal["rpm", "deb"], tuple[str, ...]] = {
    "deb": (
        "dpkg-query",
        "--show",
        "--showformat",
        r"${db:Status-Status} ${Package} ${Version} ${Architecture}\n",
    ),
    "rpm": ("rpm", "--query", "--all", "--queryformat", r"installed %{NAME} %{EVR} %{ARCH}\n"),
}


def record_root(root: Root, path: str) -> RootRecord:
    assert root.sha256 is not None
    release = root.locate("/etc/os-release")
    text = release.read_text("utf-8", "replace") if release.is_file() else ""
    stated = {name: value.strip("\"'") for name, value in re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE)}
    return RootRecord(path, root.sha256, stated.get("PRETTY_NAME"), stated.get("ID"), tuple(_packages(root)))


def _packages(root: Root) -> Iterator[InstalledPackage]:
    for kind, query in _QUERIES.items():
        listing = root.ask(*query).stdout if root.find(query[0]) else ""
        for name, version, architecture in sorted(
            re.findall(r"^installed (\S+) (\S+) (\S+)$", listing, re.M)
        ):
            if name != "gpg-pubkey":  # rpm lists its keys as packages.
                yield InstalledPackage(kind, name, version, architecture)
