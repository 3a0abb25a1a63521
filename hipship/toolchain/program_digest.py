"""Tells one build of a tool from another, for a cache key. Times would not do: each new install has its own."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

# A compiler has 100 MB or more. Its start holds the build id and the address of each exported function, and its
# end the size of each section.
_SAMPLE = 1 << 20


def program_digest(programs: Iterable[Path], library: str) -> str:
    """Of the programs, and of the shared `library` that does their work, where it lies in their prefix."""
    files = {program.resolve() for program in programs}
    for prefix in {file.parent.parent for file in files}:
        for folder in ("lib", "lib64", "lib/*-linux-*"):
            files.update(map(Path.resolve, prefix.glob(f"{folder}/{library}.so.*")))
    return hashlib.sha256(b"".join(sorted(_sample(file) for file in files if file.is_file()))).hexdigest()


def _sample(file: Path) -> bytes:
    size = file.stat().st_size
    digest = hashlib.sha256(b"%d " % size)
    with file.open("rb") as stream:
        digest.update(stream.read(_SAMPLE))
        stream.seek(max(size - _SAMPLE, _SAMPLE))
        digest.update(stream.read())
    return digest.digest()
