"""What dnf and apt repositories share: addresses, metadata files, and choosing among the packages listed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import httpx

from hipship.errors import InputError
from hipship.packages.compression import decompressed
from hipship.packages.formats import as_input_errors
from hipship.packages.intake import Damaged, Refused
from hipship.packages.remote.download import Source, save
from hipship.packages.remote.http import RemoteFile, Session, check_step, shown
from hipship.text import printable

MAX_METADATA = 1 << 30
MAX_UNPACKED_METADATA = 8 << 30
MAX_RECORD = 64 << 20  # one package's entry, or a whole Release file
USUAL_ARCHITECTURES = ("x86_64", "amd64", "noarch", "all")
_MAX_LISTED = 20


class NotListed(InputError):
    """The repository's metadata lacks the package or the version."""


@dataclass(frozen=True)
class Offer:
    """One package as a repository lists it."""

    name: str
    version: str  # [EPOCH:]VERSION[-RELEASE]
    architecture: str
    source: Source
    file_list: Source | None  # the metadata file that lists this version's files
    header_end: int | None = None
    requires: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    built: int | None = None  # seconds since the epoch


@dataclass(frozen=True)
class Repository:
    session: Session
    url: httpx.URL = field(repr=False)
    scratch: Path

    def locate(self, href: str, base: str | None = None) -> httpx.URL:
        """Metadata may point to another server. The repository's query string stays with its own."""
        path, _, query = self.url.raw_path.partition(b"?")
        try:
            url = self.url.copy_with(raw_path=path.rstrip(b"/") + b"/")
            for step in (base.rstrip("/") + "/", href) if base else (href,):
                url = url.join(step if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:/", step) else quote(step))
        except (httpx.InvalidURL, ValueError):
            raise InputError(f"{shown(self.url)} lists an address that is not valid") from None
        check_step(self.url, url)
        if query and not url.query and (url.scheme, url.netloc) == (self.url.scheme, self.url.netloc):
            return url.copy_with(query=query)
        return url

    @contextmanager
    def metadata(self, source: Source) -> Iterator[Iterator[bytes]]:
        """A metadata file, decompressed in chunks. Its checksum is verified before any of it is parsed."""
        stored = 0

        def admit(size: int) -> None:
            nonlocal stored
            if (stored := stored + size) > MAX_METADATA:
                raise Refused(f"it is larger than the limit of {MAX_METADATA:,} bytes for metadata")

        with as_input_errors(shown(source.url)):
            with closing(RemoteFile(self.session, source.url)) as file:
                path = save(file, source, self.scratch, admit)
            try:
                yield _unpacked(path)
            finally:
                path.unlink()


def _unpacked(path: Path) -> Iterator[bytes]:
    size = 0
    with path.open("rb") as packed:
        stream = decompressed(packed)
        while chunk := stream.read(1 << 20):
            if (size := size + len(chunk)) > MAX_UNPACKED_METADATA:
                raise Refused(
                    f"it unpacks to more than the limit of {MAX_UNPACKED_METADATA:,} bytes for metadata"
                )
            yield chunk


def number(text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"[0-9]{1,19}", text):
        raise Damaged(f"{text[:40]!r} is not a size")
    return None if text is None else int(text)


def choose(offers: Iterable[Offer], wanted: str, version: str | None, where: str) -> Offer:
    """The one package that `wanted`, NAME or NAME:ARCHITECTURE, and the version can mean."""
    name, _, architecture = wanted.partition(":")
    found = [offer for offer in offers if offer.name == name and architecture in ("", offer.architecture)]
    if not found:
        raise NotListed(f"{where} has no package named {wanted}")
    found = [offer for offer in found if offer.architecture in USUAL_ARCHITECTURES] or found
    if version:
        exact = [offer for offer in found if offer.version == version]
        matching = exact or [offer for offer in found if version in _spellings(offer.version)]
        if not matching:
            raise NotListed(f"{where} has no {wanted} {version}; it has {_listed(o.version for o in found)}")
        found = matching
    # The highest version need not be the latest build.
    if len(versions := {offer.version for offer in found}) > 1:
        raise InputError(
            f"{where} has several versions of {wanted}; add =VERSION, one of {_listed(versions)}"
        )
    if len(architectures := {offer.architecture for offer in found}) > 1:
        raise InputError(f"{where} has {name} for {_listed(architectures)}; write {name}:ARCHITECTURE")
    if len({offer.source.digest for offer in found}) > 1:
        raise InputError(
            f"{where} has different packages that are all {name} {_listed(versions)}; give one's URL"
        )
    return found[0]


def _spellings(version: str) -> set[str]:
    epoch, _, rest = version.partition(":") if ":" in version else ("0", "", version)
    return {prefix + end for prefix in ("", f"{epoch}:") for end in (rest, rest.rsplit("-", 1)[0])}


def _listed(values: Iterable[str]) -> str:
    ordered = sorted(set(values), key=lambda text: re.sub(r"\d+", lambda digits: digits[0].zfill(20), text))
    more = f" and {len(ordered) - _MAX_LISTED:,} lower" if len(ordered) > _MAX_LISTED else ""
    return printable(", ".join(ordered[-_MAX_LISTED:])) + more
