"""The versions and names that a release goes by."""

import posixpath
import re
from dataclasses import dataclass

from hipship.findings import Side
from hipship.packages.versions import Version, parse_version

DOTTED = re.compile(r"\d+(?:\.\d+)+")
_ROCM = re.compile(r"rocm(?:[- _]v?|/core-)(\d+(?:\.\d+)+)", re.IGNORECASE)


@dataclass(frozen=True)
class Identity:
    """The two versions in `rocPRIM 3.2.1 for ROCm 6.2.1`. Either may be unknown."""

    own: Version | None = None
    rocm: Version | None = None

    def __bool__(self) -> bool:
        return bool(self.own or self.rocm)

    def __str__(self) -> str:
        parts = (self.own.text if self.own else "", f"ROCm {self.rocm.text}" if self.rocm else "")
        return " for ".join(filter(None, parts))


def read_identity(text: str) -> Identity:
    """From a heading, a prefix or a file name."""
    rocm = _ROCM.search(text)
    own = DOTTED.search(_ROCM.sub("", text))
    if own and (decoded := parse_version(own[0])) and decoded.text.count(".") < own[0].count("."):
        # 1.1.0.60201 holds both.
        return Identity(parse_version(own[0].rpartition(".")[0]), decoded)
    return Identity(parse_version(own[0]) if own else None, parse_version(rocm[1]) if rocm else None)


def identify(side: Side) -> Identity:
    stated = [read_identity(text) for text in (*(p["version"] for p in side.packages), side.prefix)]
    if not any(stated):
        return read_identity(_file_name(side))
    return Identity(
        next((each.own for each in stated if each.own), None),
        next((each.rocm for each in reversed(stated) if each.rocm), None),
    )


def baseline_names(side: Side) -> list[str]:
    """What a waiver may call this release, the most telling first."""
    identity = identify(side)
    names = [version.text] if (version := identity.rocm or identity.own) else []
    names += [f"rocm-{identity.rocm.text}"] if identity.rocm else [f"v{name}" for name in names]
    for package in side.packages:
        if stated := package["version"]:
            names += [stated, stated.rpartition("-")[0], f"{package['name']}-{stated}"]
    names += [_file_name(side), side.label, side.label.rstrip("/")]
    return list(dict.fromkeys(filter(None, names)))


def _file_name(side: Side) -> str:
    return posixpath.basename(side.label.rstrip("/"))
