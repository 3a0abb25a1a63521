"""Where a release is installed and where its headers start, so that two releases can be laid side by side."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from hipship.errors import InputError
from hipship.options import Paths

HEADER_SUFFIXES = (
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".h++",
    ".cuh",
    ".inc",
    ".inl",
    ".ipp",
    ".tcc",
    ".tpp",
    ".def",
)

_TRIPLET = r"[a-z0-9_]+-linux-[a-z0-9]+"
_INCLUDE_ROOT = re.compile(rf"(.*?/include(?:/{_TRIPLET})?)/")
_STANDARD_FOLDER = re.compile(r"(.*?)/(?:lib|lib64|libexec|bin|share)/")
_LIB = re.compile(rf"^lib(?:64)?(?:/{_TRIPLET})?/")
_NOT_PUBLIC = re.compile(r"/(?:share|docs?|examples?|samples?|tests?|src)/")
# What lies in include folders without being meant for #include. Anything else there is a header.
_NOT_INCLUDABLE = re.compile(
    r"(?:/(?:\.[^/]*|README|LICEN[CS]E|COPYING|NOTICE|Makefile)|\.(?:md|rst|txt|cmake|in|py|pyc|orig|bak))$"
)
# Where the prefix itself is the include root, the rest of the release lies in it too.
_BESIDE_HEADERS = re.compile(r"^(?:lib|lib64|libexec|bin|share|[^/]+\.dist-info)/|\.(?:a|o|so(?:\.\d+)*)$")
# Outside /usr, lib/debug may hold a debug build that programs link.
_BYPRODUCT = re.compile(r"/\.(?:build-id|dwz)/|/usr/(?:lib|src)/debug/|/lib/debug/.*\.debug$")
_DOTTED = re.compile(r"\d+(?:\.\d+)+")


@dataclass(frozen=True)
class Layout:
    prefix: str  # "/" when there is none
    include_roots: tuple[str, ...]  # the main one first

    def spelling(self, path: str) -> tuple[int, str] | None:
        """What follows #include for this path, after the rank of its root. None if it is in no root."""
        end = len(path)
        while (end := path.rfind("/", 0, end)) >= 0:
            if (rank := self._ranks.get(path[:end])) is not None:
                return rank, path[end + 1 :]
        return None

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {root.rstrip("/"): rank for rank, root in reversed(list(enumerate(self.include_roots)))}

    def header_spelling(self, path: str) -> tuple[int, str] | None:
        """As `spelling`, and None too for a file that is not meant for #include."""
        found = self.spelling(path)
        if found is None or not is_includable(path):
            return None
        is_loose = self.include_roots[found[0]] == self.prefix and not path.endswith(HEADER_SUFFIXES)
        return None if is_loose and _BESIDE_HEADERS.search(found[1]) else found

    def relative(self, path: str) -> str:
        """The path below the prefix. One outside the prefix stays absolute."""
        return path.removeprefix(self.prefix.rstrip("/") + "/")

    def portable(self, path: str) -> str:
        """As `relative`, with each distribution's name for the library folder made `lib`."""
        return _LIB.sub("lib/", self.relative(path))


def is_includable(path: str) -> bool:
    return not _NOT_INCLUDABLE.search(path)


def is_byproduct(path: str) -> bool:
    """What tools add under names that are new in every build: hashes of the binaries, and debug packages."""
    return bool(_BYPRODUCT.search(path))


def detect_layout(label: str, files: Collection[str], given: Paths) -> Layout:
    """The layout of these paths, none of them a folder. What is given is checked, and not detected."""
    files = [path for path in files if not is_byproduct(path)] or files
    prefix = given.prefix and _existing(label, files, given.prefix, ["/"])
    start = len(prefix.rstrip("/")) if prefix else 0
    inside = [path for path in files if path.startswith(f"{prefix.rstrip('/')}/")] if prefix else files
    roots = Counter(path[: match.end(1)] for path in inside if (match := _INCLUDE_ROOT.match(path, start)))
    prefix = prefix or _prefix(files, roots)
    if given.include_roots:
        return Layout(
            prefix, tuple(_existing(label, files, root, [prefix, "/"]) for root in given.include_roots)
        )
    layout = Layout(prefix, ())
    public = [root for root in roots if not _NOT_PUBLIC.search(f"/{layout.relative(root)}")]
    if not roots and any(
        path.endswith(HEADER_SUFFIXES) and not _STANDARD_FOLDER.match(path) for path in inside
    ):
        public = [prefix]  # headers with no include folder: the input is one itself
    public.sort(key=lambda root: (_above(root) != prefix, -roots[root], root))
    if public and not given.prefix:
        _check_one_release(label, public)
    return Layout(prefix, tuple(public))


def _check_one_release(label: str, roots: Sequence[str]) -> None:
    """Versioned packages install side by side, and the older would supply what the newer dropped."""
    main = _DOTTED.sub("*", roots[0])
    if twin := next((root for root in roots[1:] if _DOTTED.sub("*", root) == main), None):
        one, other = sorted(map(_above, (roots[0], twin)))
        raise InputError(f"{label} holds two releases, in {one} and {other}; give one, or give its prefix")


def _existing(label: str, files: Collection[str], folder: str, bases: Sequence[str]) -> str:
    for base in bases:
        path = "/" + posixpath.normpath(posixpath.join(base, folder)).strip("/")
        if any(file.startswith(path.rstrip("/") + "/") for file in files):
            return path
    raise InputError(
        f"{label} has no file under {folder}; `hipship inspect` shows its paths, "
        "and options that start with --old- or --new- apply to one side"
    )


def _above(root: str) -> str:
    return re.sub(rf"/[^/]+(?:/{_TRIPLET})?$", "", root) or "/"


def _prefix(files: Collection[str], roots: Counter[str]) -> str:
    # A folder of headers may be named lib, too.
    others = (path for path in files if not path.endswith(HEADER_SUFFIXES))
    standard = Counter(match[1] or "/" for path in others if (match := _STANDARD_FOLDER.match(path)))
    if roots:
        busiest = _above(min(roots, key=lambda root: (-roots[root], root)))
        # A prefix can hold others, as /opt/rocm holds /opt/rocm/lib/llvm: take the outermost.
        outer = [p for p in map(_above, roots) if f"{busiest}/".startswith(p.rstrip("/") + "/")]
        within = _STANDARD_FOLDER.match(f"{busiest}/")
        if within and _NOT_PUBLIC.match(f"{busiest}/", within.end(1)):
            outer.append(within[1] or "/")
        prefix = min(outer, key=len)
        # With a folder for each component, as in /opt/rocm/rocprim/include, the libraries show the prefix.
        parent = posixpath.dirname(prefix)
        is_component = (
            prefix not in standard and parent in standard and not _DOTTED.search(prefix[len(parent) :])
        )
        return parent if is_component and prefix != "/usr" else prefix
    if standard:
        return min(standard, key=lambda prefix: (-standard[prefix], prefix))
    # A folder that holds everything and carries a version is no part of the paths in it.
    common = posixpath.commonpath([posixpath.dirname(path) for path in files] or ["/"])
    versioned = re.match(r".*?\d\.\d[^/]*", common)
    return versioned[0] if versioned else "/"
