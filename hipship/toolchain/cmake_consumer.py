"""Builds a small CMake project against a release that was moved to another prefix."""

import hashlib
import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from importlib import metadata
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.packages import Inventory
from hipship.packages.cmake_files import Exports, cmake_files, read_exports
from hipship.packages.ownership import is_system_path, may_come_from_elsewhere, missing_target
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.passes import HOST
from hipship.toolchain.relocation import moved, relocate

_PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
message(STATUS "hipship: the compiler works")
find_package(${HIPSHIP_PACKAGE} CONFIG REQUIRED ${HIPSHIP_REQUEST} PATHS "${HIPSHIP_FOLDER}" NO_DEFAULT_PATH)
if(HIPSHIP_TARGET)
  if(HIPSHIP_COMPONENT AND NOT TARGET ${HIPSHIP_TARGET})
    include("${HIPSHIP_COMPONENT}")
  endif()
  if(NOT TARGET ${HIPSHIP_TARGET})
    message(FATAL_ERROR "find_package(${HIPSHIP_PACKAGE}) does not define ${HIPSHIP_TARGET}")
  endif()
  add_executable(hipship_consumer main.cpp)
  target_link_libraries(hipship_consumer PRIVATE ${HIPSHIP_TARGET})
endif()
"""
# CMake takes a killed compiler for a failed test, says so only in its own log, and remembers the result.
_CONFIGURE = """\
build=$1; shift
"$@" -B "$build" >&2 && exit
status=$?
deaths='FAILED: .code=([2-9]|1[0-9])|error: .*(signal|execute)|out of memory'
if grep -hsE "$deaths" "$build/CMakeFiles/CMakeConfigureLog.yaml" >&2 || [ $status != 1 ]; then rm -rf "$build"; fi
exit $status
"""
_BUILD = 'exec "$@" >&2'
_MAX_LOG = 1 << 18
_MAX_ERROR = 500
_MADE_UP = "hipship_unknown"  # as a component
_CMAKE_ERROR = re.compile(r"^CMake Error[^\n]*\n((?:(?:  [^\n]*)?\n)*)", re.M)
_BUILD_ERROR = re.compile(
    r"^.*(?:error: |undefined reference|cannot find|file format not rec|in wrong format).*", re.M
)
_MISSING = re.compile(
    r'package configuration file provided by\s+"([^"]+)"|Could NOT find (\S+)|dependency (\S+) could not be found'
    r"|(?:cannot find|unable to find library) (-l[^\s:]+)|warning: (\S+), needed by \S+, not found"
    r"|ninja: error: '(/[^']+)', needed by"
)


@dataclass(frozen=True)
class Attempt:
    """find_package() alone where `target` is empty, else a program linked against the target."""

    package: str
    target: str = ""
    error: str | None = None
    missing: str | None = None  # what it needs from outside the release, and this machine lacks
    component: str = ""  # the one that find_package() requires, with no target
    is_offered: bool = True  # False: the component is refused as any unknown name is
    is_optional: bool = False  # it fails when required alone, but not as an option beside those that work


def consume(
    compiler: Compiler, inventory: Inventory, components: Mapping[str, Sequence[str]]
) -> list[Attempt]:
    """`components` are the names to ask each package for."""
    exports = read_exports(inventory)
    if not exports.packages:
        return []
    key = _cache_key(compiler, inventory, components)
    if stored := compiler.cache.get(key):
        return [Attempt(*row) for row in stored]
    with tempfile.TemporaryDirectory(dir=compiler.confinement.scratch) as scratch:
        consumer = _Consumer(compiler, inventory, exports, Path(scratch))
        attempts = [
            attempt
            for package in exports.packages
            for attempt in consumer.try_package(package, components.get(package, ()))
        ]
    # What the machine lacks today may be installed tomorrow, and a failure may have such a cause unseen.
    if not any(attempt.error for attempt in attempts):
        compiler.cache.put({key: [astuple(attempt) for attempt in attempts]})
    return attempts


def _cache_key(compiler: Compiler, inventory: Inventory, components: Mapping[str, Sequence[str]]) -> str:
    digest = hashlib.sha256(Path(__file__).read_bytes())
    digest.update(
        repr((metadata.version("cmake"), compiler.toolchain, compiler.setups[0].target, components)).encode()
    )
    for side in (inventory, *compiler.dependencies):
        rows = [
            (side.layout.relative(path), entry.digest, entry.link) for path, entry in side.entries.items()
        ]
        digest.update(repr(rows).encode())
    return digest.hexdigest()


def _refusal(said: str, *names: str) -> str:
    """CMake's last error, which is the config file's verdict, without the component's name."""
    error = ["", *(match[0] for match in _CMAKE_ERROR.finditer(said))][-1]
    # The one that is refused may be a part of other words, so both texts lose it everywhere.
    for name in names:
        error = re.sub(re.escape(name), "", error, flags=re.I)
    return "".join(error.split())


class _Consumer:
    def __init__(self, compiler: Compiler, inventory: Inventory, exports: Exports, scratch: Path) -> None:
        import cmake
        import ninja

        self.inventory, self.exports, self.scratch = inventory, exports, scratch
        self.cmake, self.ninja = Path(cmake.CMAKE_BIN_DIR, "cmake").resolve(), Path(ninja.BIN_DIR, "ninja")
        self.prefix, self.source, work = scratch / "prefix", scratch / "source", scratch / "work"
        prefixes = {self.prefix: inventory}
        prefixes |= {scratch / f"dependency{n}": given for n, given in enumerate(compiler.dependencies)}
        searched, libraries = list(prefixes), set()
        for root, release in prefixes.items():
            relocate(release, root)
            # Named one by one, since CMake on Debian does not look in lib64.
            configs = read_exports(release).packages.values()
            searched += [moved(release, root, path).parent for path in configs]
            libraries |= {moved(release, root, path).parent for path in release.files if ".so" in path}
        work.mkdir()
        self.source.mkdir()
        (self.source / "CMakeLists.txt").write_text(_PROJECT)
        (self.source / "main.cpp").write_text("int main() {}\n")
        # A config file is a program: it may write to its build folder, and to nothing that is read later.
        readable = (*compiler.confinement.readable, self.cmake.parents[1], self.ninja, self.source, *prefixes)
        self.confinement = replace(compiler.confinement, readable=readable, scratch=work)
        toolchain, gpu = compiler.toolchain, compiler.setups[0].target
        if toolchain.rocm_path:
            searched.append(toolchain.rocm_path)
        self.settings = {
            "CMAKE_MAKE_PROGRAM": str(self.ninja),
            "CMAKE_CXX_COMPILER": str(toolchain.compiler),
            "CMAKE_CXX_FLAGS": shlex.join([*toolchain.codegen_flags, "-w"]),
            "CMAKE_CXX_STANDARD_LIBRARIES": shlex.join(toolchain.link_flags),
            "CMAKE_EXE_LINKER_FLAGS": shlex.join(
                ["-Wl,--no-as-needed", *(f"-Wl,-rpath-link,{folder}" for folder in sorted(libraries))]
            ),
            "CMAKE_PREFIX_PATH": ";".join(map(str, searched)),
            # HIP 5's hip-config.cmake asks for CMake 3.3, which CMake 4 refuses.
            "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
            "HIP_PLATFORM": "amd",
            **dict.fromkeys(("GPU_TARGETS", "AMDGPU_TARGETS"), "" if gpu == HOST else gpu),
        }

    def try_package(self, package: str, components: Sequence[str]) -> list[Attempt]:
        targets = self.exports.targets_of(package)
        if absent := self._in_absent_package(targets):
            return [Attempt(package, error=f"{absent} is in a package that was not given", missing=absent)]
        found = self._try(package, "")
        if found.missing:
            return [found]
        names = [] if found.error else [name for name in targets if name not in self.exports.programs]
        linked = [self._try(package, name) for name in names]
        # What fails with no component, and the same way with one, is not that component's fault.
        asked = [
            one
            for one in self._try_components(package, components)
            if not found.error or one.error != found.error
        ]
        return [found, *linked, *asked]

    def _try_components(self, package: str, components: Sequence[str]) -> Iterator[Attempt]:
        said = {name: self._configure(package, "", ["COMPONENTS", name]) for name in components}
        usable = [name for name in components if said[name] is None]
        unknown = self._configure(package, "", ["COMPONENTS", _MADE_UP]) if len(usable) < len(said) else None
        for name, text in said.items():
            attempt = replace(self._attempt(package, "", text), component=name)
            if text is None:
                yield attempt
            elif _refusal(text, _MADE_UP, name) == _refusal(unknown or "", _MADE_UP, name):
                yield replace(attempt, is_offered=False)
            elif self._configure(package, "", ["OPTIONAL_COMPONENTS", *usable, name]) is None:
                usable.append(name)
                yield replace(attempt, is_optional=True)
            else:
                yield attempt

    def _in_absent_package(self, targets: Sequence[str]) -> str | None:
        for target, path in self.exports.named_files:
            end = missing_target(self.inventory, path) if target in targets else None
            if end and may_come_from_elsewhere(self.inventory, end, self.exports.targets[target]):
                return self.inventory.layout.portable(end)
        return None

    def _try(self, package: str, target: str) -> Attempt:
        said = self._configure(package, target)
        if said is None and target:
            said = self._run(_BUILD, self.ninja, "-C", self._build_folder(package), "-j1")
        return self._attempt(package, target, said)

    def _build_folder(self, package: str) -> Path:
        return self.confinement.scratch / f"build-{package}"

    def _configure(self, package: str, target: str, request: Sequence[str] = ()) -> str | None:
        """All that CMake printed, if it failed."""
        config, build = self.exports.packages[package], self._build_folder(package)
        # With components, only the config file's own code knows which one defines a target.
        has_components = target and any(
            f"{package}_FIND_COMPONENTS" in word
            for command in cmake_files(self.inventory)[config]
            for word in command.arguments
        )
        settings = self.settings | {
            "HIPSHIP_PACKAGE": package,
            "HIPSHIP_FOLDER": moved(self.inventory, self.prefix, config).parent,
            "HIPSHIP_REQUEST": ";".join(request),
            "HIPSHIP_TARGET": target,
            "HIPSHIP_COMPONENT": moved(self.inventory, self.prefix, self.exports.targets[target])
            if has_components
            else "",
        }
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        said = self._run(
            _CONFIGURE, build, self.cmake, "-S", self.source, "-GNinja", "-Wno-dev", *definitions
        )
        if said is not None and "hipship: the compiler works" not in said:
            raise ToolchainError(f"CMake cannot build an empty project: {self._first_error(said)}")
        return said

    def _attempt(self, package: str, target: str, said: str | None) -> Attempt:
        if said is None:
            return Attempt(package, target)
        needed = (next(filter(None, match.groups())) for match in _MISSING.finditer(said))
        missing = next((name for name in needed if not name.startswith("/") or is_system_path(name)), None)
        return Attempt(package, target, self._first_error(said), missing)

    def _run(self, script: str, *arguments: str | Path) -> str | None:
        """All that it printed, if it failed."""
        log = self.scratch / "log"
        outcome = self.confinement.run(["/bin/sh", "-c", script, "sh", *map(str, arguments)], log)
        if not outcome.settled:
            raise ToolchainError(
                f"a CMake consumer of {self.inventory.label} did not finish: {outcome.error}"
            )
        with log.open(errors="replace") as stream:
            return None if outcome.passed else stream.read(_MAX_LOG)

    def _first_error(self, said: str) -> str:
        from_cmake, from_build = _CMAKE_ERROR.search(said), _BUILD_ERROR.search(said)
        text = (
            (from_cmake[1].strip() or from_cmake[0]) if from_cmake else from_build[0] if from_build else said
        )
        text = text.replace(f"{self.prefix}/", "PREFIX/").replace(f"{self.scratch}/", "")
        return " ".join(text.partition("Possible reasons include")[0].split())[:_MAX_ERROR] or "no message"
