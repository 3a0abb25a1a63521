"""Debian packages: an ar archive that holds a control tar and a data tar."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import arpy

from hipship.packages.architectures import normalise_architecture
from hipship.packages.entries import Package
from hipship.packages.install_rules import InstallRules, Relation
from hipship.packages.intake import Damaged, Intake, Refused, installed_path
from hipship.packages.tar import tar_entries, tar_members

MAGIC = b"!<arch>\ndebian-binary"
_MAX_CONTROL_FILE = 256 << 20
_RELATION = re.compile(r"([^\s,(:]+)(?::[\w-]+)?\s*(?:\(\s*([<=>]+)\s*([^\s)]+)\s*\))?")
_SIGNS = {"<": "<=", ">": ">="}  # as dpkg still reads these


def read_deb(stream: BinaryIO, origin: str, intake: Intake) -> Package:
    control: dict[str, bytes] = {}
    try:
        for member in arpy.Archive(fileobj=stream):
            if member.header.size < 0:
                raise Damaged("its ar archive has a bad record")
            if member.header.name.startswith(b"control.tar"):
                control = _control_files(member, intake)
            elif member.header.name.startswith(b"data.tar"):
                return _package(control, member, origin, intake)
    except (arpy.ArchiveFormatError, arpy.ArchiveAccessError) as error:
        raise Damaged(f"its ar archive is cut short or has a bad record ({error})") from error
    raise Damaged("it has no data.tar")


def paragraphs(text: str) -> Iterator[dict[str, str]]:
    """The paragraphs of a Debian control file, with field names in lower case."""
    for paragraph in re.split(r"\n[ \t]*\n", text):
        fields = re.findall(r"^([^\s:#][^\s:]*):(.*(?:\n[ \t].*)*)", paragraph, re.M)
        if fields:
            yield {name.lower(): value.strip() for name, value in fields}


def _control_files(member: BinaryIO, intake: Intake) -> dict[str, bytes]:
    files = {}
    for info, archive in tar_members(member, intake):
        name = info.name.removeprefix("./")
        if (
            name in ("control", "md5sums", "preinst")
            and info.isfile()
            and (content := archive.extractfile(info))
        ):
            if info.size > _MAX_CONTROL_FILE:
                raise Refused(f"its {name} file has {info.size:,} bytes")
            files[name] = content.read()
    return files


def _package(control: dict[str, bytes], data: BinaryIO, origin: str, intake: Intake) -> Package:
    fields = next(paragraphs(control.get("control", b"").decode(errors="replace")), {})
    if "package" not in fields:
        raise Damaged("it has no control file that names the package")
    listed = re.findall(rb"^([0-9a-f]{32}) [ *](.+)$", control.get("md5sums", b""), re.M)
    md5s = {installed_path(path): digest.decode() for digest, path in listed}
    return Package(
        name=fields["package"],
        version=fields.get("version", ""),
        format="deb",
        origin=origin,
        entries=tar_entries(data, intake, md5s),
        has_contents=intake.wants_contents,
        requires=relations(fields.get("pre-depends", ""), fields.get("depends", "")),
        provides=relations(fields.get("provides", "")),
        architecture=normalise_architecture(fields.get("architecture", "")),
        install_rules=InstallRules(
            provides=_versioned(fields.get("provides", "")),
            conflicts=_versioned(fields.get("conflicts", "")),
            breaks=_versioned(fields.get("breaks", "")),
            replaces=_versioned(fields.get("replaces", "")),
            diverted=_diverted(control.get("preinst", b"").decode(errors="replace")),
            is_multi_arch_same=fields.get("multi-arch") == "same",
        ),
    )


def _diverted(script: str) -> tuple[str, ...]:
    """The script is not run, so a call that is given a variable, or no path, may be for any."""
    patterns: list[str] = []
    for call in re.findall(r"^[^#\n]*?\bdpkg-divert\b(.*)", script.replace("\\\n", " "), re.M):
        paths = re.findall(r"""(?<![^\s"'])/[^\s"';&|<>)]+""", call)
        patterns += paths if paths and not re.search("[$`]", call) else ["*"]
    return tuple(patterns)


def _versioned(field: str) -> tuple[Relation, ...]:
    return tuple(
        Relation(name, _SIGNS.get(signs, signs), version) for name, signs, version in _RELATION.findall(field)
    )


def relations(*fields: str) -> tuple[str, ...]:
    """Names alone, as for an RPM: the versions change with every release."""
    names = (" ".join(re.sub(r"\(.*?\)", "", part).split()) for field in fields for part in field.split(","))
    return tuple(dict.fromkeys(filter(None, names)))
