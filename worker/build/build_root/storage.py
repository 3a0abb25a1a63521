"""Gives a build root a folder and a digest. Both are kept, as a root has gigabytes."""

import hashlib
import os
import subprocess
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from hipship.cache import open_cache
from hipship.cache.folders import in_use, remove_folder
from hipship.errors import InputError
from hipship.toolchain.sandbox import sandbox_command
from worker.build.digests import file_sha256, list_files, tree_sha256
from worker.build.locking import locked

# A running system fills these, and a sandbox has its own.
NOT_CONTENTS = ("dev", "proc", "run", "sys", "tmp")
# Only root can make a device. The patterns fit ./dev, dev and a root inside one folder.
_DEVICES = (
    "--anchored",
    "--no-wildcards-match-slash",
    *(f"--exclude={top}dev/*" for top in ("", "*/", "./*/")),
)


def store_root(
    named: Path, kept: Path, on_progress: Callable[[str], None], held: ExitStack
) -> tuple[Path, str]:
    real = named.resolve()
    if not (os.access(real, os.R_OK) and (real.is_dir() or real.is_file())):
        raise _refusal(f"{named} does not exist on this machine, or cannot be read.")
    if real.is_dir():
        skipped = {real / name for name in NOT_CONTENTS}
        return real, _remembered(kept, list_files(real, skipped), lambda: tree_sha256(real, skipped))
    sha256 = _remembered(kept, [real], lambda: file_sha256(real))
    folder = kept / sha256
    held.enter_context(in_use(folder))
    with locked(folder):
        if not folder.exists():
            on_progress(f"Unpacking the build root {named}")
            with in_use(draft := kept / f"{sha256}.draft"):
                _unpack(real, draft)
                draft.rename(folder)  # It appears whole.
    entries = list(folder.iterdir())
    is_wrapped = len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink()
    return entries[0] if is_wrapped else folder, sha256


def _remembered(kept: Path, files: Iterable[Path], compute: Callable[[], str]) -> str:
    """No change to a file leaves its ctime as it was."""
    stamps = hashlib.sha256()
    for path in files:
        status = path.lstat()
        stamps.update(os.fsencode(f"{path}\0{status.st_ino} {status.st_size} {status.st_ctime_ns}\0"))
    with open_cache(kept, "digests") as cache:
        sha256: str = cache.get(stamps.hexdigest()) or compute()
        cache.put({stamps.hexdigest(): sha256})
    return sha256


def _unpack(archive: Path, draft: Path) -> None:
    """In a sandbox, since a root's links lead to /etc and /usr."""
    remove_folder(draft)  # A killed build's.
    draft.mkdir()
    tar = ["tar", "-x", "--no-same-owner", "--no-same-permissions", "--delay-directory-restore", *_DEVICES]
    done = subprocess.run(
        [*sandbox_command([archive], [draft]), *tar, "-f", archive, "-C", draft],
        env={"PATH": os.defpath, "LC_ALL": "C"},
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        remove_folder(draft)
        raise _refusal(
            f"{archive} cannot be unpacked: {(done.stderr.strip().splitlines() or ['tar was killed'])[0]}"
        )


def _refusal(reason: str) -> InputError:
    return InputError(f"build_root: {reason}", field="build_root")
