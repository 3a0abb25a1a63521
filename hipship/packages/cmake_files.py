"""What a release's CMake files say, read without running them: its packages, their targets and their files."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from hipship.packages.entries import Blob
from hipship.packages.inventory import Inventory

_TOKEN = re.compile(
    r"""\#\[(=*)\[.*?(?:\]\1\]|\Z) | \#[^\n]*
      | \[(=*)\[(?P<bracketed>.*?)(?:\]\2\]|\Z)
      | "(?P<quoted>(?:[^"\\]|\\.)*+)"?
      | (?P<parenthesis>[()])
      | (?P<bare>(?:[^\s()\#"\\]|\\.)++)""",
    re.S | re.X,
)
_CONFIG = re.compile(r"([\w.+-]+?)(?:-config|Config)\.cmake")
_NOT_FOR_CONSUMERS = re.compile(r"(?:^|/)(?:docs?|examples?|samples?|tests?|src)/|/Find[^/]*$")
_TARGET_NAME = re.compile(r"[\w.+:-]+")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NAMES_FILES = re.compile(
    r"IMPORTED_(?:LOCATION|OBJECTS)\w*|INTERFACE_(?:INCLUDE_DIRECTORIES|SOURCES|LINK_LIBRARIES)"
)
_OPENS = ("if", "foreach", "while", "macro", "function")
_CLOSES = tuple(f"end{name}" for name in _OPENS)


@dataclass(frozen=True)
class Command:
    name: str  # in lower case
    arguments: tuple[str, ...]
    is_conditional: bool  # inside a block, so that it may never run

    def properties(self) -> Iterator[tuple[str, str]]:
        """Each property that it sets, with its value."""
        words = self.arguments
        if self.name == "set_target_properties" and "PROPERTIES" in words:
            start = words.index("PROPERTIES") + 1
            yield from zip(words[start::2], words[start + 1 :: 2], strict=False)
        elif self.name == "set_property" and "PROPERTY" in words[:-1]:
            start = words.index("PROPERTY") + 1
            yield words[start], ";".join(words[start + 1 :])


@dataclass
class Exports:
    """Every path is an installed one."""

    packages: dict[str, str] = field(default_factory=dict)  # what find_package() takes, with its config file
    targets: dict[str, str] = field(default_factory=dict)  # each with the file that defines it
    programs: set[str] = field(default_factory=set)  # the targets that are run, not linked
    named_files: dict[tuple[str, str], str] = field(default_factory=dict)  # (target, path): the property
    computes_names: bool = False  # some target's name is known only when CMake runs

    def targets_of(self, package: str) -> list[str]:
        folder = posixpath.dirname(self.packages[package]).rstrip("/") + "/"
        return [target for target, path in self.targets.items() if path.startswith(folder)]


def cmake_files(inventory: Inventory) -> dict[str, tuple[Command, ...]]:
    return {
        path: _commands(entry.blob, entry.digest)
        for path, entry in inventory.files.items()
        if path.endswith(".cmake") and entry.blob
    }


@lru_cache(maxsize=256)
def _commands(blob: Blob, _digest: str | None) -> tuple[Command, ...]:
    """The digest is for the cache: a file in a tree can change under one path."""
    commands = []
    name, words, depth, blocks = "", list[str](), 0, 0
    for token in _TOKEN.finditer(blob.text()):
        if token["parenthesis"] == "(":
            depth += 1
        elif token["parenthesis"] and depth:
            depth -= 1
            if not depth:
                commands.append(Command(name, tuple(words), blocks > 0))
                blocks += (name in _OPENS) - (name in _CLOSES)
                words = []
        elif token.lastgroup in ("bracketed", "quoted", "bare"):
            if depth:
                words.append(token[token.lastgroup])
            else:
                name = token[token.lastgroup].lower()
    return tuple(commands)


def consumer_files(inventory: Inventory) -> dict[str, tuple[Command, ...]]:
    """Without examples, tests and find modules."""
    return {
        path: commands
        for path, commands in cmake_files(inventory).items()
        if not _NOT_FOR_CONSUMERS.search(inventory.layout.relative(path))
    }


def read_exports(inventory: Inventory) -> Exports:
    exports, files = Exports(), consumer_files(inventory)
    for path, commands in files.items():
        folder, file_name = posixpath.split(path)
        if (config := _CONFIG.fullmatch(file_name)) and _is_searched(
            inventory.layout.relative(folder), config[1]
        ):
            exports.packages.setdefault(config[1], path)
        # foo-targets.cmake works the prefix out, and then includes foo-targets-release.cmake.
        includer = f"{path.rpartition('-')[0]}.cmake"
        variables = _folders(includer, files.get(includer, ())) | _folders(path, commands)
        for command in commands:
            _note_target(exports, path, command)
            if command.name == "set_target_properties" and not command.is_conditional:
                for key, named in _named_paths(command, variables, inventory.layout.prefix):
                    exports.named_files.setdefault((command.arguments[0], named), key)
    return exports


def _is_searched(folder: str, package: str) -> bool:
    parts = folder.lower().split("/")
    return parts[-1] == "cmake" or parts[-1].startswith(package.lower())


def _note_target(exports: Exports, path: str, command: Command) -> None:
    if command.name in ("add_library", "add_executable") and {"IMPORTED", "ALIAS"} & {*command.arguments[1:]}:
        target = command.arguments[0]
        if not _TARGET_NAME.fullmatch(target):
            exports.computes_names = True
            return
        exports.targets.setdefault(target, path)
        if command.name == "add_executable":
            exports.programs.add(target)


def _folders(path: str, commands: tuple[Command, ...]) -> dict[str, str]:
    """The variables that a file derives from its own place, as _IMPORT_PREFIX."""
    variables = {"CMAKE_CURRENT_LIST_FILE": path, "CMAKE_CURRENT_LIST_DIR": posixpath.dirname(path)}
    for command in commands:
        if command.is_conditional or len(command.arguments) < 2:
            continue
        name, value, *modes = command.arguments
        found = _expand(value, variables)
        if found and command.name == "get_filename_component":
            if modes in (["PATH"], ["DIRECTORY"]):
                variables[name] = posixpath.dirname(found)
            elif modes in (["ABSOLUTE"], ["REALPATH"]):
                variables[name] = found
        elif found and (command.name, name) == ("set", "_IMPORT_PREFIX"):
            variables[name] = found
    return variables


def _expand(text: str, variables: dict[str, str]) -> str | None:
    """The absolute path that the text stands for, if that can be known."""
    text = _VARIABLE.sub(lambda use: variables.get(use[1], use[0]), text)
    is_path = text.startswith("/") and len(text) < 4096 and not re.search(r"[$<>]", text)
    return posixpath.normpath("/" + text.lstrip("/")) if is_path else None


def _named_paths(command: Command, variables: dict[str, str], prefix: str) -> Iterator[tuple[str, str]]:
    """Those of the release itself. A path that is written out may be the system's, or the build machine's."""
    for key, value in command.properties():
        for item in value.split(";") if _NAMES_FILES.fullmatch(key) else ():
            is_ours = item.startswith("${") or (prefix != "/usr" and item.startswith(f"{prefix}/"))
            if is_ours and (path := _expand(item, variables)):
                yield key, path
