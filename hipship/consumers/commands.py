"""Reads a compile command. It keeps only flags known to bear on meaning, so none runs or writes anything."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hipship.consumers.model import Language
from hipship.errors import InputError

_MAX_NESTING = 10
# In the order in which a compiler searches them.
_FOLDERS = ("-iquote", "-I", "-isystem", "-idirafter")
_LONG_NAMES = {
    "--include-directory": "-I",
    "--include": "-include",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--language": "-x",
    "--std": "-std=",
}
_WITH_VALUE = (*_FOLDERS, "-include", "-imacros", "-D", "-U", "-x")
# Their values could be taken for flags.
_SKIPPED_WITH_VALUE = re.compile(
    r"-o|-M[FTQJ]|-mllvm|-include-pch|-X(?!clang|preprocessor|arch_|compiler)\S+"
)
_KEPT = re.compile(
    r"-std=(?:c|gnu|iso9899:)[\w+]+|-O[0-3sgz]?|-Ofast|-pthread|-ansi|-march=[\w.+-]+|-Wno-[\w#+=-]+|-Werror=[\w#+-]+"
    r"|-m(?:no-)?(?:s?sse[\w.]*|avx\w*|fma|f16c|bmi2?|aes|pclmul|popcnt|lzcnt|wavefrontsize64|cumode)"
    r"|-f(?:no-)?(?:exceptions|rtti|openmp|permissive|ms-extensions|(?:un)?signed-char|short-(?:wchar|enums)|char8_t"
    r"|fast-math|gpu-rdc|operator-names|access-control|declspec|sized-deallocation|aligned-new|coroutines|gnu89-inline)"
    r"|-f(?:template-depth|bracket-depth|constexpr-(?:depth|steps))=\d+"
)
_TARGETS = re.compile(r"--(?:offload-arch|amdgpu-target|cuda-gpu-arch)=(gfx[\w:+,-]+)")
_LANGUAGES = {"c": Language.C, "c++": Language.CXX, "hip": Language.HIP, "cuda": Language.HIP}


@dataclass
class Command:
    language: Language | None  # None: no flag says
    driver: str
    flags: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # absolute
    preludes: list[str] = field(default_factory=list)  # as written
    targets: list[str] = field(default_factory=list)


def read_command(arguments: Sequence[str], directory: Path) -> Command:
    words = list(_expanded(arguments, directory, 0))
    # After any launcher, as ccache.
    driver = next((word for word in words if not word.endswith("cache")), "")
    command = Command(None, os.path.basename(driver))
    folders: dict[str, list[str]] = {option: [] for option in _FOLDERS}
    for option, value in _options(words):
        if option in folders:
            folders[option].append(os.path.realpath(directory / value))
        elif option in ("-include", "-imacros"):
            command.preludes.append(value)
        elif option in ("-D", "-U") and re.match(r"[A-Za-z_]", value):
            command.flags.append(option + value)
        elif option == "-x":
            command.language = _LANGUAGES.get(value.removesuffix("-header"), command.language)
        elif option == "-Werror":
            # Another compiler than theirs has other warnings. Only this one is the library's doing.
            command.flags.insert(0, "-Werror=deprecated-declarations")
        elif targets := _TARGETS.fullmatch(option):
            command.targets += targets[1].split(",")
        elif _KEPT.fullmatch(option):
            command.flags.append(option)
    command.folders = list(dict.fromkeys(folder for group in folders.values() for folder in group))
    return command


def _expanded(words: Sequence[str], directory: Path, depth: int) -> Iterator[str]:
    for word in words:
        if word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif not word.startswith("@"):
            yield word
        elif depth == _MAX_NESTING:
            raise InputError(f"the response file {word[1:]} includes itself")
        elif (file := directory / word[1:]).is_file():
            yield from _expanded(shlex.split(file.read_text(errors="replace")), directory, depth + 1)
        elif not word.endswith(".modmap"):  # which CMake names at once, and writes only in the build
            raise InputError(f"the response file {file} does not exist")


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with its value, if it is one whose value may stand apart."""
    pending = (word for word in words if word not in ("-Xclang", "-Xpreprocessor"))
    for word in pending:
        name, _, value = word.partition("=")
        if name in _LONG_NAMES:
            word = _LONG_NAMES[name] + (value or next(pending, ""))
        if _SKIPPED_WITH_VALUE.fullmatch(word):
            next(pending, "")
        elif option := next(filter(word.startswith, _WITH_VALUE), None):
            yield option, word.removeprefix(option) or next(pending, "")
        else:
            yield word, ""
