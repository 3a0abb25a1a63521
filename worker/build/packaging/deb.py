"""Write a DEB. It takes no Debian tool, so any Linux worker can make one."""

import hashlib
import platform
import tarfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from hipship.recipe import Recipe
from hipship.recipe.dependencies import Relation, Requirement, spell
from worker.build.model import Plan
from worker.build.packaging.archives import AR_MAGIC, add_staged, add_text, ar_member, tar_gz, tar_member
from worker.build.packaging.contents import Contents
from worker.build.packaging.identity import Identity
from worker.build.packaging.requirements import Requirements
from worker.build.packaging.splitting import DEVEL, Part, name_of
from worker.build.packaging.suppliers import shlibs_key

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}


def make_debs(
    parts: Sequence[Part], identity: Identity, noarch: bool, plan: Plan, note: Callable[[str], None]
) -> list[Contents]:
    architecture = "all" if noarch else _ARCHITECTURES.get(platform.machine(), platform.machine())
    version = f"{identity.version}-{identity.release}"
    credits = {"Maintainer": "hipship", **deb_credits(plan.recipe)}
    packages = []
    for part in parts:
        name = part.name(identity.name, "dev")
        path = plan.out / deb_file_name(name, version, architecture)
        packages.append(Contents(path, name, version, architecture, part.files, credits))
    requirements = Requirements("deb", packages, identity.name, plan, note)
    for part, package in zip(parts, packages, strict=True):
        needs = [(Relation(name_of(kind, identity.name, "dev"), "=", version),) for kind in part.needs]
        fields = {
            "Depends": listed(requirements.of(package, needs)),
            "Provides": f"{identity.name} (= {version})" if part.stands_alone else "",
            "Section": "libdevel" if part.kind == DEVEL else "libs",
            "Priority": "optional",
            "Homepage": identity.homepage or "",
            "Description": f"{identity.summary}\n The {part.contents} of {identity.name}.",
        }
        write_deb(package, fields, plan.stage, plan.epoch)
    requirements.note_unused()
    return packages


def deb_credits(recipe: Recipe) -> dict[str, str]:
    """Debian defines no field for the last two. dpkg keeps and shows any field."""
    fields = {"Maintainer": recipe.maintainer, "License": recipe.license, "Vendor": recipe.vendor}
    return {field: text.strip() for field, text in fields.items() if text}


def deb_file_name(name: str, version: str, architecture: str) -> str:
    return f"{name}_{version.rpartition(':')[2]}_{architecture}.deb"


def listed(requirements: Sequence[Requirement]) -> str:
    return ", ".join(spell(one, "deb") for one in requirements)


def control_text(fields: Mapping[str, str]) -> str:
    return "".join(f"{field}: {value}\n" for field, value in fields.items() if value)


def library_control_files(package: Contents) -> dict[str, str]:
    """What tells other packages' builds, and the loader's cache, of its shared libraries."""
    keys = sorted(filter(None, map(shlibs_key, package.sonames)))
    shlibs = "".join(f"{key} {package.name} (>= {package.version})\n" for key in keys)
    return {"shlibs": shlibs, "triggers": "activate-noawait ldconfig\n"} if keys else {}


def write_deb(package: Contents, fields: Mapping[str, str], stage: Path, epoch: int) -> None:
    root = tar_member("./", 0o755, epoch)
    root.type = tarfile.DIRTYPE
    with package.path.open("xb") as stream:
        stream.write(AR_MAGIC)
        with ar_member(stream, "debian-binary", epoch):
            stream.write(b"2.0\n")
        with ar_member(stream, "control.tar.gz", epoch), tar_gz(stream) as archive:
            archive.addfile(root)
            for name, text in _control_files(package, fields, stage).items():
                if text:
                    add_text(archive, f"./{name}", text, epoch)
        with ar_member(stream, "data.tar.gz", epoch), tar_gz(stream) as archive:
            archive.addfile(root)
            # dpkg wants links after what they lead to.
            add_staged(archive, sorted(package.files, key=lambda file: file.is_link), stage, epoch, "./")


def _control_files(package: Contents, fields: Mapping[str, str], stage: Path) -> dict[str, str]:
    regular = [file for file in package.files if not (file.is_folder or file.is_link)]
    sums = []
    for file in regular:
        with file.within(stage).open("rb") as stream:
            digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
        sums.append(f"{digest.hexdigest()}  {file.path[1:]}\n")
    leading = {
        "Package": package.name,
        "Version": package.version,
        "Architecture": package.architecture,
        **package.credits,
        "Installed-Size": str(sum(1 if file.is_folder else -(-file.size // 1024) for file in package.files)),
    }
    return {
        "control": control_text({**leading, **fields}),
        "md5sums": "".join(sums),
        "conffiles": "".join(f"{file.path}\n" for file in regular if file.path.startswith("/etc/")),
        **library_control_files(package),
    }
