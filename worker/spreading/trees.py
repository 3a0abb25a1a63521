"""A laid-out tree of headers as one file. It is a ZIP, since Debian 12's tarfile cannot refuse a path that leaves."""

import io
import os
import stat
from pathlib import Path
from zipfile import ZipFile, ZipInfo


def pack_tree(root: Path) -> bytes:
    """The same tree gives the same bytes. Names are escaped, since a ZIP holds only UTF-8."""
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path in sorted(root.rglob("*")):
            member = ZipInfo(os.fsencode(path.relative_to(root)).decode("latin-1"))
            kind = stat.S_IFMT(path.lstat().st_mode)
            member.external_attr = kind << 16
            if kind == stat.S_IFLNK:
                archive.writestr(member, os.fsencode(os.readlink(path)))
            else:
                archive.writestr(member, path.read_bytes() if kind == stat.S_IFREG else b"")
    return packed.getvalue()


def unpack_tree(packed: bytes, root: Path) -> None:
    """Raises OSError rather than write outside `root`, or leave a link that leads out of it."""
    root.mkdir()
    links = []
    with ZipFile(io.BytesIO(packed)) as archive:
        for member in archive.infolist():
            path, kind = root / os.fsdecode(member.filename.encode("latin-1")), member.external_attr >> 16
            _check_inside(path, root)
            if kind == stat.S_IFDIR:
                path.mkdir()
            elif kind == stat.S_IFLNK:
                path.symlink_to(os.fsdecode(archive.read(member)))
                links.append(path)
            else:
                path.write_bytes(archive.read(member))
    for link in links:
        _check_inside(link, root)


def _check_inside(path: Path, root: Path) -> None:
    if not f"{os.path.realpath(path)}/".startswith(f"{root}/"):
        raise OSError(f"{path.name} leads out of its tree")
