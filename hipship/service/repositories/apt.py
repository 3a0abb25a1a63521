"""A flat apt repository's metadata. Each package is described once; an index is made from descriptions alone."""

import gzip
import hashlib
import re
from collections.abc import Mapping
from email.utils import formatdate
from pathlib import Path

from hipship.packages.deb import paragraphs
from hipship.service.repositories.programs import InvalidPackage, run
from hipship.service.repositories.signing import Signer

_ONLY_SHA256 = [f"-oAPT::FTPArchive::{digest}=false" for digest in ("MD5", "SHA1", "SHA512")]
_NAME, _VERSION = r"[A-Za-z0-9][A-Za-z0-9+._-]*", r"[A-Za-z0-9][A-Za-z0-9.+~:_-]*"
_IDENTITY = {"package": _NAME, "version": _VERSION, "architecture": _NAME}
_RELATION = re.compile(rf"{_NAME}(:{_NAME})?(\s*\(\s*(<<|<=|=|>=|>>|<|>)?\s*{_VERSION}\s*\))?")
_RELATIONS = (
    "depends",
    "pre-depends",
    "recommends",
    "suggests",
    "enhances",
    "conflicts",
    "breaks",
    "replaces",
)


def describe(root: Path, location: str, out: Path) -> str:
    """Describe the package at `root/location` in the folder `out`. Returns what apt tells packages apart by."""
    stanza = run("apt-ftparchive", *_ONLY_SHA256, "packages", Path(location).parent, cwd=root)
    found = list(paragraphs(stanza.decode(errors="replace")))
    if len(found) != 1 or found[0].get("filename") != location:
        raise InvalidPackage("apt-ftparchive does not find one package in it")
    fields = found[0]
    # One field that apt cannot parse makes it refuse all its sources, and not only this package.
    for name, pattern in _IDENTITY.items():
        if not re.fullmatch(pattern, fields.get(name, "")):
            raise InvalidPackage(f"its {name} field is not valid")
    for name in (*_RELATIONS, "provides"):
        relations = re.split(r"[,|]", fields[name].removesuffix(",")) if fields.get(name) else []
        if not all(_RELATION.fullmatch(relation.strip()) for relation in relations):
            raise InvalidPackage(f"its {name} field is not valid")
    (out / "stanza").write_bytes(stanza)
    return "_".join(fields[name] for name in _IDENTITY)


def write_index(
    out: Path, described: Mapping[str, Path], at: int, signer: Signer | None, *, label: str, suite: str
) -> None:
    """`described` has the folder that `describe` filled, for each package's location."""
    packages = b"".join((described[location] / "stanza").read_bytes() for location in sorted(described))
    indexes = {"Packages": packages, "Packages.gz": gzip.compress(packages, mtime=0)}
    for name, content in indexes.items():
        (out / name).write_bytes(content)
    fields = {
        "Origin": "hipship",
        "Label": label,
        "Suite": suite,
        "Date": formatdate(at, usegmt=True),
        "Acquire-By-Hash": "yes",
    }
    options = [f"-oAPT::FTPArchive::Release::{name}={value}" for name, value in fields.items()]
    release = out / "Release"
    release.write_bytes(run("apt-ftparchive", *_ONLY_SHA256, *options, "release", ".", cwd=out))
    (by_hash := out / "by-hash/SHA256").mkdir(parents=True)
    for content in indexes.values():
        (by_hash / hashlib.sha256(content).hexdigest()).write_bytes(content)
    if signer:
        (out / "InRelease").write_bytes(signer.sign(release, at, inline=True))
        (out / "Release.gpg").write_bytes(signer.sign(release, at))
