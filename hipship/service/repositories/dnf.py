"""A dnf repository's metadata. Each package is described once; an index is made from descriptions alone."""

import gzip
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from hipship.service.repositories.programs import InvalidPackage, run
from hipship.service.repositories.signing import Signer

_CREATEREPO = (
    "createrepo_c",
    "--quiet",
    "--error-exit-val",
    "--no-database",
    "--workers=1",
    "--checksum=sha256",
    "--unique-md-filenames",
    "--general-compress-type=gz",  # Newer versions default to zstd, which RHEL 7 cannot read.
)


def describe(root: Path, location: str, out: Path) -> str:
    """Describe the package at `root/location` in the folder `out`. Returns what dnf tells packages apart by."""
    os.utime(root / location, (0, 0))  # The metadata holds this time.
    run(*_CREATEREPO, "--outputdir", out, root, cwd=root)
    try:
        parts = {
            file.name.partition("-")[2]: ElementTree.fromstring(gzip.decompress(file.read_bytes()))
            for file in (out / "repodata").glob("*.xml.gz")
        }
    except ElementTree.ParseError as error:
        raise InvalidPackage(f"its header has text that XML cannot hold ({error})") from error
    primary = parts["primary.xml.gz"]
    if (version := primary.find("{*}package/{*}version")) is None:
        raise InvalidPackage("createrepo_c passes over it")
    name, arch = (primary.findtext(f"{{*}}package/{{*}}{tag}") for tag in ("name", "arch"))
    return "{}-{epoch}:{ver}-{rel}.{}".format(name, arch, **version.attrib)


def write_index(out: Path, described: Mapping[str, Path], at: int, signer: Signer | None) -> None:
    """`described` has the folder that `describe` filled, for each package's location."""
    # With --skip-stat, createrepo_c takes what it knows of a file on trust, so empty ones stand in.
    for location in described:
        (out / location).parent.mkdir(parents=True, exist_ok=True)
        (out / location).touch()
    known = [f"--update-md-path={folder}" for folder in described.values()]
    dated = (f"--revision={at}", "--set-timestamp-to-revision")
    run(*_CREATEREPO, "--update", "--skip-stat", *known, *dated, out, cwd=out)
    for top in {Path(location).parts[0] for location in described}:
        shutil.rmtree(out / top)
    if signer:
        (out / "repodata/repomd.xml.asc").write_bytes(signer.sign(out / "repodata/repomd.xml", at))
