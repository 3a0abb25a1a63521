"""The headers at a git ref, laid out as they would be installed, for an audit before any build."""

import io
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.errors import InputError
from hipship.packages.entries import Entry, FileType, Package
from hipship.packages.intake import Intake, installed_path
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.processes import run_tool
from hipship.text import decode_name, decode_saved_text

SCHEME = "git:"
SHORT = 12  # digits of a commit's id that are shown
_SYMLINK = b"120000"
_BATCH = 200
_CMAKE_DEFINE = re.compile(r"^([ \t]*#[ \t]*)cmakedefine(01)?([ \t]+\w+)", re.M)
_CMAKE_VARIABLE = re.compile(r"@\w+@|\$\{\w+\}")


@dataclass(frozen=True)
class _Object:
    source_path: str
    name: bytes
    size: int
    is_link: bool


def git_command(repository: str | Path, *arguments: str) -> list[str]:
    return ["git", "-C", str(repository), "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]


def run_git(repository: str | Path, *arguments: str, given: bytes = b"") -> bytes:
    try:
        done = run_tool(git_command(repository, *arguments), input=given)
    except FileNotFoundError as error:
        raise InputError("git is not installed") from error
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ").partition("\n")[0]
        raise InputError(f"{repository}: {said or f'git {arguments[0]} failed'}")
    return bytes(done.stdout)


def ask_git(repository: str | Path, *arguments: str) -> str:
    """A short answer, which is empty where git has none."""
    try:
        return os.fsdecode(run_git(repository, *arguments)).removesuffix("\n")
    except InputError:
        return ""


def find_object(repository: str | Path, name: str) -> str:
    return ask_git(repository, "rev-parse", "--verify", "--end-of-options", name)


def resolve(repository: str | Path, ref: str, kind: str = "commit") -> str:
    if found := find_object(repository, f"{ref}^{{{kind}}}"):
        return found
    where = "this clone" if _is_current(repository) else repository
    raise InputError(f"{where} has no branch, tag or commit named {ref!r}{_how_to_get(repository, ref)}")


def merge_base(repository: str | Path, base: str, *heads: str) -> str:
    """Of `base` and the merge of `heads`."""
    commits = [resolve(repository, ref) for ref in (base, *heads)]
    if found := ask_git(repository, "merge-base", *commits):
        return found
    if _is_shallow(repository):
        raise InputError(
            f"this clone is shallow, and lacks the merge base of {base} and {heads[0]}. "
            + _fetch_advice(repository, _remote_of(repository, base))
        )
    raise InputError(f"{base} and {heads[0]} have no history in common, so they have no merge base")


def _is_current(repository: str | Path) -> bool:
    return Path.cwd().is_relative_to(Path(repository).resolve())


def _is_shallow(repository: str | Path) -> bool:
    return ask_git(repository, "rev-parse", "--is-shallow-repository") == "true"


def _remote_of(repository: str | Path, ref: str) -> str:
    """The one that the ref names, else the usual one. Empty if the clone has none."""
    remotes = ask_git(repository, "remote").splitlines()
    return min(remotes, key=lambda name: (not ref.startswith(f"{name}/"), name != "origin"), default="")


def _how_to_get(repository: str | Path, ref: str) -> str:
    for remote in ask_git(repository, "remote").splitlines():
        if find_object(repository, f"refs/remotes/{remote}/{ref}"):
            return f". It has {remote}/{ref}: name that instead."
    remote = _remote_of(repository, ref)
    if not remote or ref.startswith("-") or ref == "HEAD":
        return ""
    if re.search(r"[~^]", ref):  # an ancestor
        return f". {_fetch_advice(repository, remote)}" if _is_shallow(repository) else ""
    if not ask_git(repository, "check-ref-format", "--normalize", f"refs/heads/{ref}"):
        return ""
    if re.fullmatch(r"[0-9a-f]{7,}", ref):  # only a whole id can be asked for
        return f". {_fetch_advice(repository, remote, *([ref] if len(ref) >= 40 else []))}"
    # A clone of one branch stores no other unless it is told where.
    branch = ref.removeprefix(f"{remote}/")
    advice = _fetch_advice(repository, remote, f"{branch}:refs/remotes/{remote}/{branch}")
    return f". {advice}" + (f" Then name it {remote}/{branch}." if branch == ref else "")


def _fetch_advice(repository: str | Path, remote: str, *wanted: str) -> str:
    there = [] if _is_current(repository) else ["-C", str(repository)]
    whole = ["--unshallow"] if _is_shallow(repository) else []
    command = shlex.join(["git", *there, "fetch", *whole, remote or "origin", *wanted])
    return f"Fetch it with `{command}`." + " In GitHub Actions, check out with `fetch-depth: 0`." * bool(
        whole
    )


def read_git(spec: str, include_folders: Sequence[str], intake: Intake) -> Package:
    """`spec` is `git:REPOSITORY@REF`, or `git:REF` for the current folder's repository.

    A ref of the form `A...B` is the merge base of the two.
    """
    repository, ref = _split(spec.removeprefix(SCHEME))
    run_git(repository, "rev-parse", "--git-dir")
    one, dots, other = ref.partition("...")
    if dots:
        tree = merge_base(repository, one or "HEAD", other or "HEAD")
        ref = tree[:SHORT]  # a version in either name is not the merge base's
    else:
        tree = resolve(repository, ref, "tree")
    folders = [installed_path(folder) for folder in include_folders or ["include"]]
    objects: dict[str, _Object] = {}
    for folder in folders:
        listed = list(_list(repository, tree, folder))
        if not listed:
            raise InputError(
                f"{spec} has no folder {folder[1:]}; name its include folders with --include-root"
            )
        for item in listed:
            objects.setdefault("/include" + item.source_path.removeprefix(folder.rstrip("/")), item)
    intake.admit(len(objects), sum(item.size for item in objects.values()))
    entries, generated = _read(repository, objects, folders, intake)
    name = Path(repository).resolve().name.removesuffix(".git")
    return Package(
        name, ref, "git", spec, entries, intake.wants_contents, headers_only=True, generated_headers=generated
    )


def _split(text: str) -> tuple[str, str]:
    """Both a folder and a ref may hold `@`, so split at the last that has a folder before it."""
    for match in reversed([*re.finditer(r"@(?!\{)", text)]):
        if os.path.isdir(text[: match.start()] or "."):
            return text[: match.start()] or ".", text[match.end() :] or "HEAD"
    if re.search(r"@(?!\{)", text):
        raise InputError(
            "a git input is git:FOLDER@REF, with the folder of a local clone; that folder does not exist"
        )
    return ".", text or "HEAD"


def _list(repository: str, tree: str, folder: str) -> Iterator[_Object]:
    below = ["--", f"{folder[1:]}/"] if folder != "/" else []
    for line in filter(None, run_git(repository, "ls-tree", "-rlz", tree, *below).split(b"\0")):
        facts, _, path = line.partition(b"\t")
        mode, kind, name, size = facts.split()
        if kind == b"blob":
            yield _Object(installed_path(path), name, int(size), mode == _SYMLINK)


def _read(
    repository: str, objects: dict[str, _Object], folders: Sequence[str], intake: Intake
) -> tuple[list[Entry], frozenset[str]]:
    entries, generated = [], set()
    for (path, item), content in zip(
        objects.items(), _contents(repository, [*objects.values()]), strict=True
    ):
        if item.is_link:
            entries.append(
                Entry(path, FileType.SYMLINK, item.size, link=_installed_link(item, content, folders))
            )
            continue
        header = path.removesuffix(".in")
        if header != path and header.endswith(HEADER_SUFFIXES) and header not in objects:
            path, content = header, configured(decode_saved_text(content)).encode()
            generated.add(path)
        digest, blob = intake.take(io.BytesIO(content), path, len(content))
        entries.append(Entry(path, FileType.FILE, len(content), digest, blob=blob))
    return entries, frozenset(generated)


def _contents(repository: str, items: Sequence[_Object]) -> Iterator[bytes]:
    """A few at a time, so that little is held in memory."""
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        names = b"".join(item.name + b"\n" for item in batch)
        stream = io.BytesIO(run_git(repository, "cat-file", "--batch", given=names))
        for item in batch:
            if stream.readline().split()[1:2] != [b"blob"]:
                raise InputError(
                    f"{repository} lacks the content of {item.source_path[1:]}; is it a partial clone?"
                )
            yield stream.read(item.size + 1)[:-1]


def _installed_link(item: _Object, content: bytes, folders: Sequence[str]) -> str:
    link = decode_name(content)
    target = posixpath.normpath(posixpath.join(posixpath.dirname(item.source_path), link))
    inside = next((folder for folder in folders if target.startswith(f"{folder.rstrip('/')}/")), None)
    return "/include" + target.removeprefix(inside.rstrip("/")) if inside else link


def configured(template: str) -> str:
    """What configure_file() makes of a template with every option on."""
    defined = _CMAKE_DEFINE.sub(lambda m: m[1] + "define" + m[3] + (" 1" if m[2] else ""), template)
    return _CMAKE_VARIABLE.sub("1", defined)
