"""Turns a remote input into packages, fetching no more of each than the depth needs."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hipship.errors import InputError
from hipship.packages import formats, rpm, rpm_header
from hipship.packages.architectures import normalise_architecture
from hipship.packages.entries import Entry, Package
from hipship.packages.intake import Damaged, Intake
from hipship.packages.remote import apt, dnf
from hipship.packages.remote.download import Source, check_size, save
from hipship.packages.remote.http import Forbidden, Missing, RemoteFile, Session, Stale, open_session, shown
from hipship.packages.remote.published import list_offers
from hipship.packages.remote.repository import NotListed, Offer, Repository, choose
from hipship.packages.remote.specs import FileSpec, RepositorySpec, parse_spec
from hipship.text import printable

# A DEB tells of its links and sizes and Contents does not, so one that is quick to download is downloaded.
CONTENTS_ABOVE = 16 << 20
_FIRST_RANGE = 16 << 10  # the lead and the signature, and all of a small header


def read_remote(
    spec: str,
    scratch: Path,
    new_intake: Callable[[int | None], Intake],
    *,
    contents: bool,
    on_progress: Callable[[str], None],
    hosts: Sequence[str] | None = None,
) -> list[Package]:
    """The packages that a URL, or a `dnf:` or `apt:` input, names."""
    parsed = parse_spec(spec)
    with open_session(on_progress, hosts) as session:
        fetcher = _Fetcher(session, scratch, new_intake, contents)
        if isinstance(parsed, FileSpec):
            # A checksum that the user gave can be verified only on the whole file.
            first_range = None if contents or parsed.digest else _FIRST_RANGE
            return [fetcher.read_package(Source(parsed.url, digest=parsed.digest), first_range)]
        try:
            return fetcher.read_repository(parsed)
        except (Stale, NotListed) as error:
            on_progress(f"Reading the repository's metadata again: {error}")
        session.bypass_caches = True
        try:
            return fetcher.read_repository(parsed)
        except Stale as error:
            raise InputError(
                f"{error}. The repository's metadata is absent, stale or wrong, and was fetched twice"
            ) from None


@dataclass(frozen=True)
class _Fetcher:
    session: Session
    scratch: Path
    new_intake: Callable[[int | None], Intake]
    contents: bool

    def read_repository(self, spec: RepositorySpec) -> list[Package]:
        repository = Repository(self.session, spec.url, self.scratch)
        where = shown(spec.url)
        self.session.on_progress(f"Listing {where}")
        offers = list_offers(repository, spec)
        read = self._read_rpm if spec.kind == "dnf" else self._read_deb
        chosen = [choose(offers, name, spec.version, where) for name in spec.names]
        return [_as_offered(read(repository, offer), offer) for offer in chosen]

    def read_package(self, source: Source, first_range: int | None) -> Package:
        """With `first_range`, only the header of an RPM. Anything else is downloaded whole."""
        origin = shown(source.url)
        with (
            formats.as_input_errors(origin),
            closing(RemoteFile(self.session, source.url, first_range)) as file,
        ):
            # Without the file's size, a header alone would not show that the package is cut short.
            if first_range and file.peek(len(rpm_header.MAGIC)) == rpm_header.MAGIC and file.size:
                self.session.on_progress(f"Reading the header of {origin}")
                check_size(source, file.size)
                header = rpm_header.read_header(file)
                if file.size < (whole := header.payload_offset + (header.payload_size or 1)):
                    raise Damaged(f"it is cut short: the server has {file.size:,} of {whole:,} bytes")
                return rpm.listed_package(header, origin, self.new_intake(file.size))
            self.session.on_progress(f"Downloading {origin}")
            meter = self.new_intake(None)
            path = save(file, source, self.scratch, lambda size: meter.admit(0, size))
        # An archive takes its name and version from its file name.
        name = printable(source.url.path.rpartition("/")[2]) or origin
        try:
            return replace(formats.read_file(path, name, self.new_intake(path.stat().st_size)), origin=origin)
        except InputError as error:
            raise InputError(f"{error} (from {origin})") from error

    def _read_rpm(self, repository: Repository, offer: Offer) -> Package:
        try:
            return self.read_package(
                offer.source, None if self.contents else offer.header_end or _FIRST_RANGE
            )
        except Forbidden:
            # Some repositories show their metadata to all and their packages to subscribers.
            if self.contents or (entries := dnf.listed_files(repository, offer)) is None:
                raise
            return self._from_list(offer, "rpm", entries)

    def _read_deb(self, repository: Repository, offer: Offer) -> Package:
        cost = offer.file_list.size if offer.file_list else None
        if not self.contents and cost is not None and (offer.source.size or 0) > max(CONTENTS_ABOVE, cost):
            with suppress(Missing, Forbidden):
                if entries := apt.listed_files(repository, offer):
                    return self._from_list(offer, "deb", entries)
        return self.read_package(offer.source, None)

    def _from_list(self, offer: Offer, form: str, entries: list[Entry]) -> Package:
        origin = f"{shown(offer.source.url)} (the repository's file list, without links or sizes)"
        self.session.on_progress(f"Read {origin}")
        with formats.as_input_errors(origin):
            self.new_intake(None).admit(len(entries))
        note = (
            f"{offer.name} {offer.version} was read from the repository's file list, which has no links or "
            "sizes: a file that is reached through a link to a folder may read as removed."
        )
        return Package(
            offer.name,
            offer.version,
            form,
            origin,
            entries,
            False,
            offer.requires,
            offer.provides,
            notes=(note,),
            architecture=normalise_architecture(offer.architecture),
        )


def _as_offered(package: Package, offer: Offer) -> Package:
    if (package.name, package.version.removeprefix("0:")) != (offer.name, offer.version):
        found = f"is {package.name} {package.version}, and is listed as {offer.name} {offer.version}"
        raise Stale(f"{package.origin} {printable(found)}")
    return package
