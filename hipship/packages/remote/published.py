"""The builds that a repository has published: each version in which all the named packages are present."""

import hashlib
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hipship.errors import InputError
from hipship.packages.remote import apt, dnf
from hipship.packages.remote.download import save
from hipship.packages.remote.http import RemoteFile, shown
from hipship.packages.remote.repository import NotListed, Offer, Repository, choose
from hipship.packages.remote.specs import RepositorySpec


@dataclass(frozen=True)
class Published:
    version: str
    offers: tuple[Offer, ...]

    @property
    def fingerprint(self) -> str:
        """Of the contents: one version published again with other bytes is another build."""
        parts = sorted(f"{o.name} {o.version} {o.source.digest or o.source.size}" for o in self.offers)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


def list_offers(repository: Repository, spec: RepositorySpec) -> list[Offer]:
    names, _, architectures = zip(*(name.partition(":") for name in spec.names), strict=True)
    if spec.kind == "dnf":
        return dnf.list_offers(repository, names)
    return apt.list_offers(repository, spec.suite, names, architectures)


def list_published(repository: Repository, spec: RepositorySpec) -> list[Published]:
    """Oldest first: by build time where the repository states it, as dnf's do, and then by version."""
    offers, where = list_offers(repository, spec), shown(spec.url)
    found = []
    for version in {offer.version for offer in offers}:
        same = [offer for offer in offers if offer.version == version]
        try:
            found.append(Published(version, tuple(choose(same, name, None, where) for name in spec.names)))
        except NotListed:
            continue  # The rest of this version may still be on its way.
    if not found:
        raise NotListed(f"{where} has no version with all of {', '.join(spec.names)}")
    return sorted(found, key=lambda each: (max(o.built or 0 for o in each.offers), _order(each.version)))


def _order(version: str) -> list[tuple[int, int, str]]:
    """Numbers compare as numbers, and a ~ comes before even the end, as for both dpkg and rpm."""
    parts = re.findall(r"~|[0-9]{1,30}|[A-Za-z]+|-", version if ":" in version else f"0:{version}")
    ranks = {"~": 0, "-": 1}
    keys = [(3, int(part), "") if part.isdigit() else (ranks.get(part, 2), 0, part) for part in parts]
    return [*keys, (1, 0, "")]


def download(repository: Repository, published: Published, folder: Path, max_bytes: int) -> list[Path]:
    """Save the packages in `folder`, under their own names, checked against the metadata."""
    total = 0

    def admit(size: int) -> None:
        nonlocal total
        if (total := total + size) > max_bytes:
            raise TooLarge(
                f"its packages are larger than the limit of {max_bytes:,} bytes (max_upload_bytes)"
            )

    paths: list[Path] = []
    for offer in published.offers:
        with closing(RemoteFile(repository.session, offer.source.url)) as file:
            saved = save(file, offer.source, folder, admit)
        name = re.sub(r"[^A-Za-z0-9._+~^-]", "_", offer.source.url.path.rpartition("/")[2])[-200:].lstrip(".")
        path = folder / (name or "package")
        paths.append(saved.rename(path.with_name(f"{len(paths)}-{path.name}") if path in paths else path))
    return paths


class TooLarge(InputError):
    """Trying again will not help."""
