"""The header tree under test, and how a consumer compiles it."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PRIVATE_NAMES = ("detail", "impl", "internal")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"].*\n?', re.MULTILINE)
LANGUAGES = ("c", "c++", "hip")


class OracleError(Exception):
    """Something that the person who runs the benchmark must fix."""


def is_private(scope: str) -> bool:
    return scope in PRIVATE_NAMES or scope.startswith("_")


@dataclass(frozen=True)
class Library:
    root: str  # the folder that consumers put on the include path
    language: str
    compiler: str
    flags: tuple[str, ...] = ()

    @property
    def standard(self) -> str:
        return "c11" if self.language == "c" else "c++17"

    def arguments(self, standard: str = "") -> list[str]:
        language = ["-x", self.language, f"-std={standard or self.standard}"]
        return [*language, *(_hip_flags() if self.language == "hip" else ()), *self.flags]

    def read(self, header: str) -> str:
        # Latin-1 keeps every byte, and makes clang's byte offsets index the string.
        return Path(self.root, header).read_bytes().decode("latin-1")

    def public_headers(self) -> list[str]:
        paths = (path.relative_to(self.root) for path in Path(self.root).rglob("*") if path.is_file())
        return sorted(
            str(path)
            for path in paths
            if path.suffix in (".h", ".hh", ".hpp", ".hxx", ".cuh") and not any(map(is_private, path.parts))
        )

    def resolve(self, spelling: str, includer: str) -> str | None:
        for folder in (os.path.dirname(includer), ""):
            header = os.path.normpath(os.path.join(folder, spelling))
            if not header.startswith(("..", "/")) and Path(self.root, header).is_file():
                return header
        return None

    def closure(self, header: str) -> list[str]:
        """The header and all of the tree that it could include, whatever the conditions."""
        found = [header]
        for each in found:
            found += [included for included in _includes(self, each) if included not in found]
        return found


@cache
def _includes(library: Library, header: str) -> tuple[str, ...]:
    resolved = (library.resolve(spelling, header) for spelling in INCLUDE.findall(library.read(header)))
    return tuple(dict.fromkeys(filter(None, resolved)))


@cache
def _hip_flags() -> tuple[str, ...]:
    """The host pass alone: it checks device code too, though it lets that call a host function."""
    home = Path(os.environ.get("ROCM_PATH", "/usr"))
    try:
        text = (home / "include/hip/hip_version.h").read_text()
    except OSError as error:
        raise OracleError(f"HIP is not installed under {home}. Set ROCM_PATH.") from error
    version = ".".join(re.findall(r"#define HIP_VERSION_(?:MAJOR|MINOR|PATCH)\s+(\d+)", text))
    return (
        "--cuda-host-only",
        "--offload-arch=gfx90a",
        "-nogpulib",
        f"--rocm-path={home}",
        f"--hip-version={version}",
    )


@cache
def resource_folder(compiler: str) -> str:
    try:
        return subprocess.check_output([compiler, "-print-resource-dir"], text=True).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise OracleError(f"{compiler} is not a working clang. Name one with --compiler.") from error


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("latin-1"))
