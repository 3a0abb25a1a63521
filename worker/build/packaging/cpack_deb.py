"""Complete the control files of the DEBs that CPack made. Their files and scripts stay as they are."""

import io
import re
import shutil
import tarfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.recipe.dependencies import Requirement, split_requirement
from worker.build.commands import CommandFailed
from worker.build.model import Plan
from worker.build.packaging.archives import AR_HEADER_SIZE, AR_MAGIC, add_text, ar_member, tar_gz
from worker.build.packaging.contents import Contents, match_staged
from worker.build.packaging.deb import control_text, deb_credits, deb_file_name, library_control_files, listed
from worker.build.packaging.requirements import Requirements
from worker.build.packaging.staging import StagedFile

_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t].*)*)", re.MULTILINE)


@dataclass(frozen=True)
class _Deb:
    path: Path
    members: Mapping[str, tuple[tarfile.TarInfo, bytes]]
    """Of its control archive, by plain name."""
    data_at: int

    def text(self, name: str) -> str:
        return self.members[name][1].decode("utf-8", "replace") if name in self.members else ""

    @property
    def fields(self) -> dict[str, str]:
        return dict(_FIELD.findall(self.text("control")))


def complete_debs(
    paths: Sequence[Path],
    version: str,
    project: str,
    staged: Sequence[StagedFile],
    plan: Plan,
    note: Callable[[str], None],
) -> list[Contents]:
    debs = [_read(path) for path in paths]
    packages = [_contents(deb, version, staged, plan) for deb in debs]
    requirements = Requirements("deb", packages, project, plan, note)
    for deb, package in zip(debs, packages, strict=True):
        fields = deb.fields | {"Version": version, **package.credits}
        fields["Pre-Depends"] = listed(requirements.rewritten(_stated(fields.get("Pre-Depends", ""))))
        fields["Depends"] = listed(requirements.of(package, _stated(fields.get("Depends", ""))))
        fields["Description"] = fields.pop("Description", "")  # Last, as is usual.
        added = {
            name: text for name, text in library_control_files(package).items() if name not in deb.members
        }
        _rewrite(deb, package.path, {"control": control_text(fields), **added}, plan.epoch)
    requirements.note_unused()
    return packages


def _stated(field: str) -> list[Requirement]:
    return [split_requirement(one) for one in field.split(",") if one.strip()]


def _contents(deb: _Deb, version: str, staged: Sequence[StagedFile], plan: Plan) -> Contents:
    fields = deb.fields
    name, architecture = fields.get("Package", ""), fields.get("Architecture", "")
    if not all(re.fullmatch(r"[a-z0-9][a-z0-9.+-]+", text) for text in (name, architecture)):
        raise CommandFailed(f"{deb.path.name} has the name {name!r} and the architecture {architecture!r}.")
    is_usual = deb.path.name == f"{name}_{fields.get('Version')}_{architecture}.deb"
    path = deb.path.with_name(deb_file_name(name, version, architecture)) if is_usual else deb.path
    files = match_staged((f"/{line.partition('  ')[2]}" for line in deb.text("md5sums").splitlines()), staged)
    credits = {"Maintainer": fields.get("Maintainer", ""), **deb_credits(plan.recipe)}
    return Contents(path, name, version, architecture, files, credits)


def _read(path: Path) -> _Deb:
    try:
        with path.open("rb") as stream:
            stream.seek(len(AR_MAGIC))
            for _ in ("debian-binary", "control.tar"):
                size = int(stream.read(AR_HEADER_SIZE)[48:58])
                content = stream.read(size + size % 2)[:size]
            data_at = stream.tell()
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            members = {
                member.name.removeprefix("./"): (member, file.read())
                for member in archive
                if member.isfile() and (file := archive.extractfile(member))
            }
    except (ValueError, EOFError, tarfile.TarError) as error:
        raise CommandFailed(f"CPack left {path.name}, which is not a DEB: {error}") from error
    return _Deb(path, members, data_at)


def _rewrite(deb: _Deb, path: Path, control_files: Mapping[str, str], epoch: int) -> None:
    with deb.path.open("rb") as old:
        deb.path.unlink()
        with path.open("xb") as stream:
            stream.write(AR_MAGIC)
            with ar_member(stream, "debian-binary", epoch):
                stream.write(b"2.0\n")
            with ar_member(stream, "control.tar.gz", epoch), tar_gz(stream) as archive:
                for name, text in control_files.items():
                    add_text(archive, f"./{name}", text, epoch)
                for name, (member, content) in deb.members.items():
                    if name not in control_files:
                        archive.addfile(member, io.BytesIO(content))
            old.seek(deb.data_at)
            shutil.copyfileobj(old, stream)
