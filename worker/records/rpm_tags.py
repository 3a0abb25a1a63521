"""What an RPM's header adds to its record."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace

from rpmfile.headers import get_headers

from hipship.packages.rpm_header import MAGIC, read_header
from hipship.text import decode_name
from worker.records.model import PackageRecord

ReadAt = Callable[[int, int], bytes]
"""A package's bytes, by offset and size."""


@dataclass
class _Start:
    """Keeps what is read of a package, which is only a small part of its gigabytes."""

    read_at: ReadAt
    kept: bytes = b""

    def read(self, size: int = 0, /) -> bytes:
        data = self.read_at(len(self.kept), size)
        self.kept += data
        return data


def with_rpm_tags(package: PackageRecord, read_at: ReadAt) -> PackageRecord:
    """Any other package stays as it is."""
    if package.format != "rpm" or read_at(0, len(MAGIC)) != MAGIC:
        return package
    start = _Start(read_at)
    header = read_header(start)
    tags = get_headers(io.BytesIO(start.kept))[1]

    def text(tag: str) -> str | None:
        return decode_name(tags[tag]) if isinstance(tags.get(tag), bytes) else None

    digests = {
        file.entry.path: file.entry.digest.removeprefix("sha256:")
        for file in header.files
        if file.entry.digest and file.entry.digest.startswith("sha256:")
    }
    return replace(
        package,
        architecture=header.architecture,
        files={path: digests.get(path) for path in package.files},
        license=text("copyright"),  # rpmfile's name for License.
        vendor=text("vendor"),
        requires=tuple(name for name in header.requires if not name.startswith("rpmlib(")),
    )
