"""Lists a dnf repository, from repomd.xml and the files that it names."""

from collections.abc import Collection, Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from hipship.packages.entries import Entry, FileType
from hipship.packages.intake import Damaged, Refused, installed_path
from hipship.packages.remote.download import Source
from hipship.packages.remote.repository import MAX_RECORD, Offer, Repository, number

_MAX_DEPTH = 16
_FILE_TYPES = {"dir": FileType.DIR, "ghost": FileType.GHOST}


def list_offers(repository: Repository, names: Collection[str] | None = None) -> list[Offer]:
    """The binary packages with these names, or all of them."""
    with repository.metadata(Source(repository.locate("repodata/repomd.xml"))) as chunks:
        files = {
            data.get("type"): _source(repository, data, data.findtext("size"))
            for data in _records(chunks, "repomd")
            if data.get("type") in ("primary", "filelists")
        }
        if "primary" not in files:
            raise Damaged("it names no primary metadata")
    with repository.metadata(files["primary"]) as chunks:
        return [
            _offer(repository, package, files.get("filelists"))
            for package in _records(chunks, "metadata")
            if (names is None or package.findtext("name") in names)
            and package.findtext("arch") not in ("src", "nosrc")
        ]


def listed_files(repository: Repository, offer: Offer) -> list[Entry] | None:
    """The files by filelists.xml, which has no sizes and shows a symlink as a file."""
    if offer.file_list is None:
        return None
    checksum = (offer.source.digest or "").partition(":")[2]
    with repository.metadata(offer.file_list) as chunks:
        for package in _records(chunks, "filelists"):
            if package.get("pkgid") == checksum:
                return [
                    Entry(
                        installed_path(file.text or ""), _FILE_TYPES.get(file.get("type", ""), FileType.FILE)
                    )
                    for file in package.iterfind("file")
                ]
    return None


def _offer(repository: Repository, package: Element, file_list: Source | None) -> Offer:
    stated = _child(package, "version")
    epoch = "" if stated.get("epoch", "0") in ("", "0") else f"{stated.get('epoch')}:"
    header = package.find("format/header-range")
    built = next((time.get("build", "") for time in package.iterfind("time")), "")

    def relations(kind: str) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(entry.get("name", "") for entry in package.iterfind(f"format/{kind}/entry"))
        )

    return Offer(
        name=package.findtext("name", ""),
        version=f"{epoch}{stated.get('ver', '')}-{stated.get('rel', '')}".removesuffix("-"),
        architecture=package.findtext("arch", ""),
        source=_source(repository, package, _child(package, "size").get("package")),
        file_list=file_list,
        header_end=None if header is None else number(header.get("end")),
        requires=relations("requires"),
        provides=relations("provides"),
        built=int(built) if built.isascii() and built.isdigit() and len(built) < 20 else None,
    )


def _source(repository: Repository, record: Element, size: str | None) -> Source:
    location, checksum = _child(record, "location"), _child(record, "checksum")
    algorithm = checksum.get("type", "")
    digest = f"{'sha1' if algorithm == 'sha' else algorithm}:{(checksum.text or '').strip()}"
    return Source(repository.locate(location.get("href", ""), location.get("xml:base")), number(size), digest)


def _child(record: Element, tag: str) -> Element:
    child = record.find(tag)
    if child is None:
        raise Damaged(f"an entry has no <{tag}>")
    return child


def _records(chunks: Iterable[bytes], root: str) -> Iterator[Element]:
    """The root's children one at a time, with namespace prefixes dropped from their tags."""
    finished: list[Element] = []
    builder = TreeBuilder()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, builder
        depth += 1
        tag = tag.rpartition(":")[2]
        if depth == 1 and tag != root:
            raise Damaged(f"it is <{tag[:40]}>, not a repository's <{root}>")
        if depth > _MAX_DEPTH:
            raise Refused(f"its XML nests more than {_MAX_DEPTH} deep")
        if depth == 2:
            builder = TreeBuilder()
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        if depth:
            element = builder.end(tag.rpartition(":")[2])
            if depth == 1:
                finished.append(element)

    def doctype(*_: object) -> None:
        # Entities can be declared only here, so this rules out both their expansion and external ones.
        raise Refused("it has a DOCTYPE, as a web page does and repository metadata does not")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: builder.data(text)
    parser.StartDoctypeDeclHandler = doctype
    pending = 0
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            pending = 0 if finished else pending + len(chunk)
            if pending > MAX_RECORD:
                raise Refused(f"one entry is larger than the limit of {MAX_RECORD:,} bytes")
            yield from finished
            finished.clear()
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for an unknown encoding
        raise Damaged(f"its XML is not well formed ({error})") from error
    yield from finished
