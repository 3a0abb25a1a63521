"""Applies a recipe's patches to the checkout."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.errors import InputError
from hipship.text import decode_saved_text
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Patch
from worker.build.tools import require_tool

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_NEW_NAME = re.compile(rb"^--- .*\n\+\+\+ ([^\t\n]+)", re.MULTILINE)
_SAME_NAME_TWICE = re.compile(rb"^diff --git (.+) \1$", re.MULTILINE)
_SUBMODULE_COMMIT = re.compile(rb"^(?:index \S+|new file mode) 160000$", re.MULTILINE)


@dataclass(frozen=True)
class PatchFile:
    """Read once, so that what is applied is what is recorded."""

    path: Path
    content: bytes

    @property
    def record(self) -> Patch:
        return Patch(self.path.name, hashlib.sha256(self.content).hexdigest())


def read_patches(paths: Sequence[str]) -> list[PatchFile]:
    patches = []
    for path in map(Path, paths):
        if not path.is_file():
            raise InputError(f"patches: {path} is not a file on this machine.", field="patches")
        try:
            patches.append(PatchFile(path, path.read_bytes()))
        except OSError as error:
            raise InputError(f"patches: {path} cannot be read: {error.strerror}.", field="patches") from error
    return patches


def apply_patches(patches: Sequence[PatchFile], source: Path, runner: Runner) -> None:
    """Call before any of the project's code has run. Git writes through no link, and not outside `source`."""
    copy = runner.workdir / "tmp" / "patch"
    # Inside another repository, git would pass over every path without a word.
    env = {"GIT_CEILING_DIRECTORIES": str(source.parent)}
    for patch in patches:
        runner.note(f"Applying {patch.path}")
        content = _as_git_wrote_it(patch.content)
        if _SUBMODULE_COMMIT.search(content):
            raise InputError(
                f"patches: {patch.path.name} sets a submodule's commit, which git would pass over. "
                "Make the patch with `git diff --submodule=diff`.",
                field="patches",
            )
        copy.write_bytes(content)
        options = ["--verbose", "--whitespace=nowarn", *(["-p0"] if _has_no_prefix(content, source) else [])]
        said: list[str] = []
        try:
            command: list[str | Path] = [require_tool("git"), "-C", source, "apply", *options, copy]
            runner.run(command, env=env, on_line=said.append)
        except CommandFailed as failure:
            reasons = [line.removeprefix("error: ") for line in said if line.startswith("error: ")]
            reason = next((line for line in reasons if not line.endswith(":")), failure)
            raise InputError(
                f"patches: {patch.path.name} does not apply: {reason}", field="patches"
            ) from failure
    copy.unlink(missing_ok=True)


def _has_no_prefix(content: bytes, source: Path) -> bool:
    """As from `git diff --no-prefix`, or `diff -u src/a.orig src/a`. Git would drop the first folder."""
    names = [os.fsdecode(name) for name in _NEW_NAME.findall(content)]
    are_files = all(not name.startswith(("/", "./")) and os.path.isfile(source / name) for name in names)
    return bool(_SAME_NAME_TWICE.search(content) or (names and are_files))


def _as_git_wrote_it(content: bytes) -> bytes:
    """A patch of a file with CRLF has it in the hunks alone. Where every line has it, an editor put it there."""
    if content.startswith(_BYTE_ORDER_MARKS):
        content = decode_saved_text(content).encode()
    if content.count(b"\r\n") == content.count(b"\n"):
        content = content.replace(b"\r\n", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"
