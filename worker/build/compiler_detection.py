"""Caches CMake's compiler detection, which for HIP takes longer than a rebuild from ccache.

Only what CMake found out of the compilers and binutils is kept. The project's own checks, options and searches
run afresh each time.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from hipship.cache import Cache
from worker.build.commands import Runner
from worker.build.model import Plan, Provenance
from worker.build.untrusted import read_plain

_PLATFORM_FILES = ("CMakeFiles/[0-9]*/CMakeSystem.cmake", "CMakeFiles/[0-9]*/CMake*Compiler.cmake")
_TOOL_ENTRY = re.compile(
    r"^CMAKE_(?:AR|RANLIB|STRIP|LINKER|NM|OBJDUMP|OBJCOPY|READELF|DLLTOOL|ADDR2LINE|TAPI|UNAME"
    r"|EXECUTABLE_FORMAT|PLATFORM_INFO_INITIALIZED|[A-Za-z]+_COMPILER(?:_AR|_RANLIB|_CLANG_SCAN_DEPS)?)"
    r":[A-Z]+=.*\n",
    re.MULTILINE,
)
_COMPILER = re.compile(r'^set\(CMAKE_\w+_(?:COMPILER|COMPILER_LINKER) "(/[^"]+)"\)', re.MULTILINE)
_DEFAULT_COMPILERS = ("cc", "c++")
_CMAKE_INPUT = re.compile(r"CMakeLists\.txt|CMake(User)?Presets\.json|.*\.cmake")


def detection_key(plan: Plan, source: Path, provenance: Provenance, runner: Runner) -> str | None:
    """Covers all that decides which compilers CMake finds. None where that cannot be known."""
    # Without a sandbox the paths differ each time, and a readable folder may hold a toolchain file.
    if not provenance.sandboxed or plan.recipe.readable:
        return None
    defaults = [shutil.which(name, path=runner.env["PATH"]) or name for name in _DEFAULT_COMPILERS]
    facts: list[object] = [
        provenance.toolchain,
        provenance.compiler_sha256,
        provenance.tools,
        provenance.options,
    ]
    # CMake counts the folders of CPATH and LIBRARY_PATH among the compiler's own.
    facts += [plan.root.sha256, plan.env, *map(provenance.environment.get, ("CPATH", "LIBRARY_PATH"))]
    digest = hashlib.sha256(json.dumps([*facts, _stamps(defaults), list(os.uname()[2:])]).encode())
    for folder, folders, names in os.walk(source):
        folders.sort()
        for path in (Path(folder, name) for name in sorted(names) if _CMAKE_INPUT.fullmatch(name)):
            digest.update(json.dumps([str(path.relative_to(source)), read_plain(path, source)]).encode())
    return digest.hexdigest()


def restore_detection(cache: Cache, key: str, build: Path) -> bool:
    """Call before any of the project's code has run."""
    kept = cache.get(key)
    if not kept or kept["stamps"] != _stamps(list(kept["stamps"])):
        return False
    for name, text in kept["files"].items():
        (build / name).parent.mkdir(parents=True, exist_ok=True)
        (build / name).write_text(text, "utf-8")
    return True


def keep_detection(cache: Cache, key: str, build: Path) -> None:
    paths = (path for pattern in _PLATFORM_FILES for path in build.glob(pattern))
    files = {str(path.relative_to(build)): text for path in paths if (text := read_plain(path, build))}
    stamps = _stamps(_COMPILER.findall("\n".join(files.values())))
    files["CMakeCache.txt"] = "".join(_TOOL_ENTRY.findall(read_plain(build / "CMakeCache.txt", build) or ""))
    cache.put({key: {"files": files, "stamps": stamps}})


def _stamps(programs: Sequence[str]) -> dict[str, list[int] | None]:
    """These change when a program is upgraded or replaced."""
    found = {program: os.stat(program) if os.path.exists(program) else None for program in programs}
    return {program: [it.st_size, it.st_mtime_ns] if it else None for program, it in found.items()}
