"""The binaries of one release, each content analysed once."""

import hashlib
import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from hipship.binaries.kpack_linking import link_kpacks
from hipship.binaries.loader import Definitions
from hipship.binaries.model import Binary, Corrupt
from hipship.binaries.names import family, plain_name
from hipship.cache import Cache
from hipship.packages import Blob, Entry, Inventory
from hipship.packages.layout import is_byproduct

_MAGICS = (b"\x7fELF", b"!<arch>\n", b"!<thin>\n")
_LIBRARY = re.compile(r"/lib[^/]+\.(?:a|so(?:\.\d+)*)$")
_SCRIPT = re.compile(rb"\A#!|\b(?:INPUT|GROUP)\s*\(")
_VERSION = re.compile(r"(?<=\.so)(\.[\w~+-]+)+$|-?\d+(\.\d+)+")


@dataclass
class Binaries:
    files: dict[str, Binary] = field(default_factory=dict)  # by installed path
    corrupt: dict[str, str] = field(default_factory=dict)  # likewise, each with what is wrong

    @cached_property
    def libraries(self) -> dict[str, Binary]:
        return {path: binary for path, binary in self.files.items() if binary.is_library}

    @cached_property
    def targets(self) -> list[str]:
        return sorted({target for binary in self.files.values() for target in binary.code_bytes})

    @cached_property
    def definers(self) -> dict[str, list[str]]:
        """The libraries that define each symbol, by its name with its version and without."""
        definers = defaultdict(list)
        for path, library in self.libraries.items():
            for name in {
                name
                for symbol in library.exports | library.weak
                for name in (symbol, symbol.partition("@")[0])
            }:
                definers[name].append(path)
        return dict(definers)

    @cached_property
    def definitions(self) -> dict[str, Definitions]:
        """Those of each linked file, as the loader finds them."""
        linked = ("shared", "executable")
        return {path: Definitions(binary) for path, binary in self.files.items() if binary.kind in linked}

    @cached_property
    def families(self) -> set[str]:
        """The namespaces that the libraries fill, and the prefix that most C names of a library have."""
        families = set()
        for library in self.libraries.values():
            plain = sum(not symbol.startswith("_Z") for symbol in library.exports)
            for name, number in Counter(map(family, library.exports)).items():
                if name and (name.endswith("::") or 2 * number > plain):
                    families.add(name)
        return families

    @property
    def symbols_known(self) -> bool:
        return not self.corrupt and not any(library.unknown_symbols for library in self.libraries.values())

    def loaded_with(self, path: str) -> set[str]:
        """A library, and those of the release that it needs, directly or not."""
        loaded = [path]
        for one in loaded:
            loaded += [
                other
                for other, library in self.libraries.items()
                if (library.soname or posixpath.basename(other)) in self.libraries[one].needed
                and other not in loaded
            ]
        return set(loaded)

    @cached_property
    def by_word(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """The symbols that are no templates, by the last part of their name, each with all the parts."""
        by_word: defaultdict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for symbol in self.definers:
            if "@" not in symbol and (parts := plain_name(symbol)):
                by_word[parts[-1]][symbol] = parts
        return dict(by_word)


@cache
def _reader_digest() -> str:
    """Results from another version of this code are not used."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _is_binary(entry: Entry) -> bool:
    return _head(entry).startswith(_MAGICS) or _is_gpu_file(entry)


def _is_gpu_file(entry: Entry) -> bool:
    from hipship.binaries.gpu_reading import is_gpu_file

    return is_gpu_file(entry.path, _head(entry))


def _head(entry: Entry) -> bytes:
    return replace(entry.blob, size=min(entry.blob.size, 1024)).read() if entry.blob else b""


def _is_damaged_library(entry: Entry) -> bool:
    """Text under such a name is a linker script."""
    return bool(_LIBRARY.search(entry.path)) and b"\0" in _head(entry)


def is_script(entry: Entry) -> bool:
    """Whether it is a linker script or a wrapper, either of which may stand in for a binary."""
    return bool(_SCRIPT.search(_head(entry)))


def unversioned(path: str) -> str:
    """lib/libfoo.so for lib/libfoo.so.1.2."""
    return _VERSION.sub("", path)


def _analyse(blob: Blob) -> dict[str, Any]:
    from hipship.binaries.reading import read_binary

    try:
        return read_binary(blob).to_json()
    except Corrupt as error:
        return {"corrupt": str(error)}


def read_binaries(inventory: Inventory, cache: Cache) -> Binaries:
    binaries = Binaries()
    headers = {entry.path for entry in inventory.headers.values()}
    for path, entry in inventory.files.items():
        # Separate debug files keep the headers of sections that they do not hold.
        if (
            entry.blob is None
            or path in headers
            or is_byproduct(path)
            or path.endswith((".debug", ".dwo", ".deb"))
        ):
            continue
        if not _is_binary(entry):
            if _is_damaged_library(entry):
                binaries.corrupt[path] = "it does not start as a library does"
            continue
        key = f"{_reader_digest()}{entry.digest}"
        if not (stored := cache.get(key)):
            stored = _analyse(entry.blob)
            cache.put({key: stored})
        if "corrupt" not in stored:
            binaries.files[path] = Binary.from_json(stored)
        elif _is_gpu_file(entry):  # which defines no symbol of the host
            binaries.files[path] = Binary("gpu")
            binaries.files[path].set_damage(stored["corrupt"])
        else:
            binaries.corrupt[path] = stored["corrupt"]
    link_kpacks(binaries.files, inventory)
    return binaries


def pair_binaries(old: Binaries, new: Binaries, known: list[tuple[Entry, Entry]]) -> list[tuple[str, str]]:
    """The pairs of files that are `known`, and then libfoo.so.1.0 with libfoo.so.2.0, wherever each lies."""
    pairs = {
        before.path: after.path
        for before, after in known
        if before.path in old.files and after.path in new.files
    }
    taken = set(pairs.values())
    free = {unversioned(posixpath.basename(path)): path for path in new.files if path not in taken}
    for path in old.files:
        if path not in pairs and (partner := free.pop(unversioned(posixpath.basename(path)), None)):
            pairs[path] = partner
    return list(pairs.items())
