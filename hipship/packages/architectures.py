"""One name for each CPU architecture, whichever format spells it."""

import re

# By Debian's name, with those of RPM, uname, wheels and Windows.
_SPELLINGS = {
    "amd64": ("x86_64", "x86-64", "x64"),
    "arm64": ("aarch64",),
    "armel": ("armv5tel",),
    "armhf": ("armv7hl", "armv7l", "armv7"),
    "i386": ("i486", "i586", "i686", "x86", "win32"),
    "loong64": ("loongarch64",),
    "mips64el": (),
    "ppc64": (),
    "ppc64el": ("ppc64le",),
    "riscv64": (),
    "s390x": (),
}
_NAMES = {spelling: name for name, others in _SPELLINGS.items() for spelling in (name, *others)}
_INDEPENDENT = ("noarch", "all", "any")
# Not the first word, which is the project's: x86-simd-sort is built for arm64 too.
_IN_FILE_NAME = re.compile(rf"(?<=[-_.+])({'|'.join(sorted(_NAMES, key=len, reverse=True))})(?![a-z0-9])")


def normalise_architecture(stated: str) -> str:
    """Debian's name for it, and "" for a package that installs on any. An unknown name is kept."""
    name = stated.strip().lower()
    return "" if name in _INDEPENDENT else _NAMES.get(name, name)


def architecture_in(file_name: str) -> str:
    """An archive states none, so it is the last that its name has, as in lib-1.0-Linux-x86_64.tar.gz."""
    found = _IN_FILE_NAME.findall(file_name.lower())
    return _NAMES[found[-1]] if found else ""
