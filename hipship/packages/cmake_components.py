"""The names that a CMake package may take after COMPONENTS. Only running its config file shows which it does."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hipship.packages.cmake_files import Command, cmake_files, read_exports
from hipship.packages.inventory import Inventory

_NAME = re.compile(r"\w[\w.+-]*")
_REFERENCE = re.compile(r"\$\{([\w.+-]+)\}")
_CHECK = "check_required_components"  # refuses each component whose _FOUND variable is not set
_LOOP_KEYWORDS = ("IN", "LISTS", "ITEMS")


def named_components(inventory: Inventory) -> dict[str, list[str]]:
    """For each package, in the order in which its files name them."""
    files, exports, found = cmake_files(inventory), read_exports(inventory), {}
    for package, config in exports.packages.items():
        folder = posixpath.dirname(config) + "/"
        below = [path for path in files if path.startswith(folder)]
        # A list may lie in a file that the config includes.
        included = {
            posixpath.basename(word)
            for command in files[config]
            if command.name == "include"
            for word in _spelled_out(command, package).arguments[:1]
        }
        read = [config, *(path for path in below if posixpath.basename(path) in included)]
        script = _Script(
            package, [_spelled_out(command, package) for path in read for command in files[path]]
        )
        exporting = set(exports.targets.values()) - {config}
        names = script.components([path.removeprefix(folder) for path in below if path in exporting])
        found[package] = [name for name in dict.fromkeys(names) if _NAME.fullmatch(name)]
    return found


def _spelled_out(command: Command, package: str) -> Command:
    words = tuple(word.replace("${CMAKE_FIND_PACKAGE_NAME}", package) for word in command.arguments)
    return Command(command.name, words, command.is_conditional)


def _variable(word: str) -> str:
    """A condition takes a variable by its bare name too."""
    return word.removeprefix("${").removesuffix("}")


class _Script:
    """A config file, read with no regard to order or conditions."""

    def __init__(self, package: str, commands: Sequence[Command]) -> None:
        self.package, self.commands = package, [command for command in commands if command.arguments]
        self.assigned: defaultdict[str, list[str]] = defaultdict(list)
        macros: dict[str, tuple[str, ...]] = {}
        for command in self.commands:
            first, *rest = command.arguments
            if command.name == "set":
                self.assigned[first] += rest
            elif command.name == "list" and first == "APPEND" and rest:
                self.assigned[rest[0]] += rest[1:]
            elif command.name == "foreach":
                are_lists = "LISTS" in rest
                words = [word for word in rest if word not in _LOOP_KEYWORDS]
                self.assigned[first] += [f"${{{word}}}" if are_lists else word for word in words]
            elif command.name in ("macro", "function") and first != _CHECK:
                macros[first.lower()] = tuple(rest)
            for parameter, word in zip(macros.get(command.name, ()), command.arguments, strict=False):
                self.assigned[parameter].append(word)

    def components(self, files: Sequence[str]) -> Iterator[str]:
        found_variable = re.compile(rf"{re.escape(self.package)}_(.+)_FOUND")
        is_strict = any(command.name == _CHECK for command in self.commands)
        for command in self.commands:
            words = command.arguments
            if command.name in ("if", "elseif"):
                for left, operator, right in zip(words, words[1:], words[2:], strict=False):
                    yield from self._compared(left, operator, right)
            elif command.name == "list" and words[0] == "FIND" and len(words) > 2:
                yield from self._compared(words[2], "IN_LIST", words[1])
            elif command.name == "set" and is_strict and (match := found_variable.fullmatch(words[0])):
                yield from self._values(match[1])
            elif command.name == "include":
                yield from self._by_file(words[0], files)

    def _compared(self, left: str, operator: str, right: str) -> Iterable[str]:
        """What a test holds the requested components against."""
        if operator not in ("IN_LIST", "STREQUAL", "MATCHES"):
            return ()
        if operator == "IN_LIST":
            right = f"${{{right}}}"
        if self._is_request(left) == self._is_request(right):
            return ()
        other = right if self._is_request(left) else left
        if operator == "MATCHES":
            return [value for word in re.split(r"[|();^]|\$$", other) for value in self._values(word)]
        return self._values(f"${{{other}}}" if other in self.assigned else other)

    def _by_file(self, path: str, files: Sequence[str]) -> Iterator[str]:
        """As from `include(${DIR}/foo${component}Targets.cmake)`."""
        below = re.sub(r"^\$\{\w+\}/", "", path)
        for reference in _REFERENCE.finditer(below):
            if self._is_request(reference[0]):
                pattern = re.escape(below).replace(re.escape(reference[0]), r"([\w.+-]+)", 1)
                pattern = pattern.replace(re.escape(reference[0]), r"\1")
                yield from (match[1] for file in files if (match := re.fullmatch(pattern, file)))

    def _is_request(self, word: str) -> bool:
        return f"{self.package}_FIND_COMPONENTS" in self._reach(_variable(word.strip(";")))

    def _values(self, word: str) -> list[str]:
        variables = [variable for name in _REFERENCE.findall(word) for variable in self._reach(name)]
        words = [word, *(each for variable in variables for each in self.assigned.get(variable, ()))]
        return [value for each in words for value in each.split(";")]

    def _reach(self, variable: str) -> list[str]:
        """The variable, and those whose values it may be given."""
        found, seen = [variable], {variable}
        for name in found:
            for word in self.assigned.get(name, ()):
                if (match := _REFERENCE.fullmatch(word)) and match[1] not in seen:
                    seen.add(match[1])
                    found.append(match[1])
        return found
