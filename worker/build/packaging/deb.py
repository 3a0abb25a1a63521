"""Write a DEB. It takes no Debian tool, so any Linux worker can make one."""

import hashlib
import platform
import re
import tarfile
from collections.abc import Callable, Sequence
from pathlib import Path

from worker.build.model import Plan
from worker.build.packaging.archives import AR_MAGIC, add_staged, add_text, ar_member, tar_gz, tar_member
from worker.build.packaging.identity import Identity
from worker.build.packaging.splitting import DEVEL, Part, name_of
from worker.build.root import Root

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}
_DPKG_INFO = Path("/var/lib/dpkg/info")
# The two ways in which a SONAME holds a version: libfoo.so.1 and libfoo-1.so.
_SONAME = re.compile(r"(.+)\.so\.(.+)|(.+)-(\d.*)\.so")


def make_debs(
    parts: Sequence[Part], identity: Identity, noarch: bool, plan: Plan, note: Callable[[str], None]
) -> list[Path]:
    architecture = "all" if noarch else _ARCHITECTURES.get(platform.machine(), platform.machine())
    version = f"{identity.version}-{identity.release}"
    shipped = {file.path.rpartition("/")[2] for part in parts for file in part.files}
    made = []
    for part in parts:
        name = part.name(identity.name, "dev")
        needed = {library for file in part.files if file.binary for library in file.binary.needed} - shipped
        depends = [f"{name_of(kind, identity.name, 'dev')} (= {version})" for kind in part.needs]
        fields = {
            "Package": name,
            "Version": version,
            "Architecture": architecture,
            "Maintainer": "hipship",
            "Installed-Size": str(sum(1 if file.is_folder else -(-file.size // 1024) for file in part.files)),
            "Depends": ", ".join([*depends, *_suppliers(needed, architecture, name, plan.root, note)]),
            "Provides": f"{identity.name} (= {version})" if part.stands_alone else "",
            "Section": "libdevel" if part.kind == DEVEL else "libs",
            "Priority": "optional",
            "Homepage": identity.homepage,
            "Description": f"{identity.summary}\n The {part.contents} of {identity.name}.",
        }
        control = "".join(f"{field}: {value}\n" for field, value in fields.items() if value)
        made.append(plan.out / f"{name}_{version}_{architecture}.deb")
        _write(made[-1], part, {"control": control, **_other_control_files(part, name, version, plan)}, plan)
    return made


def _suppliers(
    sonames: set[str], architecture: str, package: str, root: Root, note: Callable[[str], None]
) -> list[str]:
    """What to depend on for each library, as the package that installed it on this machine declares."""
    if not sonames:
        return []
    declared: dict[tuple[str, ...], str] = {}
    # Packages marked with the architecture come first: libc6-i386 declares the same names as libc6:amd64.
    for file in sorted(
        root.locate(_DPKG_INFO).glob("*.shlibs"), key=lambda file: (":" not in file.name, file)
    ):
        if file.stem.partition(":")[2] in ("", architecture):
            for line in file.read_text("utf-8", "replace").splitlines():
                if len(words := line.split(maxsplit=2)) == 3:
                    declared.setdefault((words[0], words[1]), words[2])
    found = set()
    for soname in sorted(sonames):
        match = _SONAME.fullmatch(soname)
        if match and (dependency := declared.get(tuple(filter(None, match.groups())))):
            found |= {each.strip() for each in dependency.split(",")}
        else:
            note(f"{package} cannot depend on {soname}: no Debian package on this machine declares it.")
    return sorted(found)


def _other_control_files(part: Part, name: str, version: str, plan: Plan) -> dict[str, str]:
    regular = [file for file in part.files if not (file.is_folder or file.is_link)]
    sums, libraries = [], []
    for file in regular:
        with file.within(plan.stage).open("rb") as stream:
            digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
        sums.append(f"{digest.hexdigest()}  {file.path[1:]}\n")
        soname = file.binary.soname or "" if file.binary else ""
        if re.fullmatch(r"[\w.+-]+", soname) and (match := _SONAME.fullmatch(soname)):
            libraries.append(f"{' '.join(filter(None, match.groups()))} {name} (>= {version})\n")
    return {
        "md5sums": "".join(sums),
        "conffiles": "".join(f"{file.path}\n" for file in regular if file.path.startswith("/etc/")),
        "shlibs": "".join(libraries),
        "triggers": "activate-noawait ldconfig\n" if libraries else "",
    }


def _write(path: Path, part: Part, control_files: dict[str, str], plan: Plan) -> None:
    root = tar_member("./", 0o755, plan.epoch)
    root.type = tarfile.DIRTYPE
    with path.open("xb") as stream:
        stream.write(AR_MAGIC)
        with ar_member(stream, "debian-binary", plan.epoch):
            stream.write(b"2.0\n")
        with ar_member(stream, "control.tar.gz", plan.epoch), tar_gz(stream) as archive:
            archive.addfile(root)
            for name, text in control_files.items():
                if text:
                    add_text(archive, f"./{name}", text, plan.epoch)
        with ar_member(stream, "data.tar.gz", plan.epoch), tar_gz(stream) as archive:
            archive.addfile(root)
            # dpkg wants links after what they lead to.
            add_staged(
                archive, sorted(part.files, key=lambda file: file.is_link), plan.stage, plan.epoch, "./"
            )
