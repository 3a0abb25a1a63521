"""A consumer's compile_commands.json, which gives each file its own flags."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import msgspec

from hipship.consumers.commands import Command, read_command
from hipship.consumers.folder import is_source
from hipship.consumers.gathering import Gatherer, Library
from hipship.consumers.model import Consumer, Language, Unit, language_of
from hipship.errors import InputError
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.tree import walk

_CMAKE_SOURCE = re.compile(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.+)$", re.M)


class _Entry(msgspec.Struct):
    directory: str
    file: str
    arguments: list[str] | None = None
    command: str | None = None


def read_database(given: Path, library: Library) -> Consumer:
    build = given.resolve().parent
    commands = _commands(given, build)
    if not commands:
        raise InputError(f"{given} names no C, C++ or HIP file")
    present = [file for file in commands if file.is_file()]
    if not present:
        raise InputError(f"none of the files that {given} names is on this machine, such as {min(commands)}")
    top = _top(present, build)
    builds = [] if top.is_relative_to(build) else [build]
    gatherer = Gatherer(
        top, [top, *builds, *(file for file in present if not file.is_relative_to(top))], library
    )
    units = [_unit(file, *commands[file], gatherer, library) for file in present if gatherer.read(str(file))]
    files = dict(sorted(gatherer.files.items()))
    generated = [
        path for path in files if path.startswith("../") or any(map((top / path).is_relative_to, builds))
    ]
    unread = [gatherer.key(file) for file in commands if gatherer.key(file) not in files]
    return Consumer(top.name, files, tuple(units), top, generated=frozenset(generated), unread=tuple(unread))


def _commands(given: Path, build: Path) -> dict[Path, tuple[Command, Path]]:
    """With its directory. Of several for one file, the first."""
    commands = {}
    try:
        for entry in msgspec.json.decode(given.read_bytes(), type=list[_Entry]):
            if not (arguments := entry.arguments or shlex.split(entry.command or "")):
                raise InputError(f"{given} has no command or arguments for {entry.file}")
            if "\0" in "".join(arguments):
                raise InputError(f"{given} has a null character in the command for {entry.file}")
            directory = build / entry.directory
            file = Path(os.path.realpath(directory / entry.file))
            if file not in commands and (
                is_source(file.name) or file.name.endswith((".C", *HEADER_SUFFIXES))
            ):
                commands[file] = read_command(arguments, directory), directory
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"{given} is not a compilation database: {error}") from error
    return commands


def _top(sources: Sequence[Path], build: Path) -> Path:
    """Where the project starts, and so where a patch applies."""
    cache = build / "CMakeCache.txt"
    named = _CMAKE_SOURCE.search(cache.read_text(errors="replace")) if cache.is_file() else None
    if named:
        common = Path(named[1]).resolve()
    else:
        written = [file for file in sources if not file.is_relative_to(build)] or sources
        common = Path(os.path.commonpath([file.parent for file in written]))
    above = [common, *common.parents]
    checkouts = [folder for folder in above if (folder / ".git").exists()]
    near_build = [] if named else [folder for folder in above if folder in (build, build.parent)]
    return [*checkouts, *near_build, common][0]


def _unit(file: Path, command: Command, directory: Path, gatherer: Gatherer, library: Library) -> Unit:
    own, library_dirs, system_dirs = [], [], []
    for folder in command.folders:
        if below := _library_folder(folder, library):
            library_dirs.append(below)
        elif gatherer.holds(folder):
            own.append(gatherer.key(folder))
        elif os.path.isdir(folder) and folder != "/":
            system_dirs.append(Path(folder))
    path = gatherer.key(file)
    preludes = [gatherer.find(name, [str(directory), *own]) or name for name in command.preludes]
    read = gatherer.follow([path, *(name for name in preludes if name in gatherer.files)], own)
    if any(gatherer.directives(one).computed for one in read):
        # A macro names a file, which could be any.
        for folder in {*own, *map(os.path.dirname, read)}:
            for name, _ in walk(gatherer.top / folder) if (gatherer.top / folder).is_dir() else ():
                if name.endswith(HEADER_SUFFIXES):
                    gatherer.read(os.path.join(folder, name[1:]))
    return Unit(
        path,
        tuple(own),
        tuple(command.flags),
        _language(command, path),
        tuple(command.targets),
        tuple(preludes),
        tuple(library_dirs),
        tuple(system_dirs),
    )


def _language(command: Command, path: str) -> Language:
    named = language_of(path)
    if named is Language.C and "++" in command.driver:
        named = None
    is_hip = command.driver.startswith("hipcc") or command.targets
    return command.language or named or (Language.HIP if is_hip else Language.CXX)


def _library_folder(folder: str, library: Library) -> str | None:
    """For a folder inside an installed copy, as -I/usr/include/foo, its name below the include root."""
    parts = folder.split("/")
    for below in filter(library.folders.__contains__, ("/".join(parts[at:]) for at in range(1, len(parts)))):
        if not os.path.isdir(folder) or any(library.owns(folder + name) for name, _ in walk(Path(folder))):
            return below
    return None
