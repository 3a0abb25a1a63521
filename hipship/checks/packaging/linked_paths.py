"""Libraries of the system that a CMake or pkg-config file links by the path that they had on the build machine."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from hipship.checks.check import Check
from hipship.checks.packaging.build_paths import LeakedPaths, absolute_paths, pkg_config_fields
from hipship.checks.preexisting import downgrade_preexisting, without_versions
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Kind, Severity
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.cmake_files import Command, consumer_files
from hipship.packages.ownership import is_below, is_system_path

_LINKS = re.compile(
    r"INTERFACE_LINK_(?:LIBRARIES|OPTIONS)\w*|IMPORTED_(?:LINK_INTERFACE_LIBRARIES|LOCATION)\w*|\w+_(?:LIBRARIES|LIBS)"
)
_LIBRARY = re.compile(r"(lib[^/]*?)\.(?:a|so(?:\.[\w.]+)?)")
_REFERENCE = re.compile(r"\$\{([\w.]+)\}")
# The folders that only one family of distributions has, by its package format.
_FAMILIES = {
    "deb": re.compile(r"(?:/usr)?/lib/(?:gcc/)?\w+-linux-gnu\w*/"),
    "rpm": re.compile(r"(?:/usr)?/lib64/|/usr/lib/gcc/\w+-(?:redhat|suse)-linux/"),
}
_INSTALLED_BY_USERS = ("/opt/", "/usr/local/cuda")

LIBRARY_LINKED_BY_PATH = Kind(
    id="library-linked-by-path",
    title="Libraries linked by the build machine's path",
    noun="library linked by its path",
    plural="libraries linked by their paths",
    remedy="Link it by name, or by a target that find_dependency() defines on the user's machine.",
    evidence=(LeakedPaths,),
)


class _Link(NamedTuple):
    file: str
    owner: str  # the target, the variable or the pkg-config package
    where: str
    path: str

    @property
    def place(self) -> str:
        """The same path for another version of the library or the compiler, and with /usr merged or not."""
        folder = re.sub(r"/\d+(?=/|$)", "/*", without_versions(posixpath.dirname(self.path)))
        return f"{folder.removeprefix('/usr')}/{_stem(self.path)}"


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    known = {(link.owner, link.place) for link in _links(old)}
    for link in _links(new):
        severity, why = _weigh(new, link)
        finding = LIBRARY_LINKED_BY_PATH.finding(
            severity,
            link.owner,
            f"Its {link.where} links {link.path}, {why}.",
            LeakedPaths(link.where, [link.path]),
            id=LIBRARY_LINKED_BY_PATH.id_of(link.owner, link.place),
        )
        is_mild = severity is Severity.INFO
        yield finding if is_mild else downgrade_preexisting(old, finding, (link.owner, link.place) in known)


def _weigh(inventory: Inventory, link: _Link) -> tuple[Severity, str]:
    if link.path.startswith(_INSTALLED_BY_USERS):
        return Severity.WARNING, "which a user may have installed elsewhere"
    theirs = {form for form, folders in _FAMILIES.items() if folders.match(link.path)}
    ours = {package.format for package in inventory.packages} & _FAMILIES.keys()
    ours = ours or {form for form, folders in _FAMILIES.items() if folders.match(link.file)}
    if not ours or not theirs <= ours or is_below(link.path, "/usr/local"):
        return Severity.BREAK, "which other distributions keep elsewhere"
    # What installs among the system's own files is made for that one system.
    is_native = is_system_path(link.file) and not link.file.startswith(("/opt/", "/usr/local/"))
    return (
        Severity.INFO if is_native else Severity.WARNING,
        "which suits only the system that it was built for",
    )


def _stem(path: str) -> str | None:
    library = _LIBRARY.fullmatch(posixpath.basename(path))
    return library and library[1]


def _links(inventory: Inventory) -> Iterator[_Link]:
    """Other checks judge a path in a work folder, and one of the release's own files."""
    prefix = inventory.layout.prefix
    own = {_stem(path) for path in inventory.files if "/lib" in path}
    for link in (*_in_cmake(inventory), *_in_pkg_config(inventory)):
        is_in_prefix = prefix not in ("/", "/usr", "/usr/local") and is_below(link.path, prefix)
        stem = _stem(link.path)
        # With no prefix, only the library's name shows that a path in /opt is not the release's own.
        is_outside = is_system_path(link.path) or (prefix == "/" and link.path.startswith("/opt/"))
        if stem and stem not in own and is_outside and not is_in_prefix:
            yield link


def _in_cmake(inventory: Inventory) -> Iterator[_Link]:
    for file, commands in consumer_files(inventory).items():
        variables: dict[str, str] = {}
        for name, value in filter(None, map(_assigned, commands)):
            variables[name] = value.replace(f"${{{name}}}", variables.get(name, ""))
        tested = {word for command in commands if "EXISTS" in command.arguments for word in command.arguments}
        for owner, where, value in (found for command in commands for found in _linked(command)):
            words = ";".join([value, *(variables.get(name, "") for name in _untested(value, tested))])
            paths = (posixpath.normpath(path) for path in absolute_paths(words) if path not in tested)
            yield from (_Link(file, owner, where, path) for path in paths)


def _assigned(command: Command) -> tuple[str, str] | None:
    """The variable and its new value, unless a block decides whether it is set."""
    words = () if command.is_conditional else command.arguments
    if command.name == "set" and words:
        return words[0], ";".join(words[1:])
    if command.name == "list" and len(words) > 2 and words[0] in ("APPEND", "PREPEND"):
        return words[1], ";".join((f"${{{words[1]}}}", *words[2:]))
    return None


def _untested(value: str, tested: set[str]) -> list[str]:
    """The variables that it reads, but for those whose file is looked for first."""
    return [match[1] for match in _REFERENCE.finditer(value) if match[0] not in tested]


def _linked(command: Command) -> Iterator[tuple[str, str, str]]:
    """Who links, through which property, and what."""
    if len(words := command.arguments) < 2:
        return
    if command.name == "target_link_libraries":
        yield words[0], "target_link_libraries()", ";".join(words[1:])
    elif (assigned := _assigned(command)) and _LINKS.fullmatch(assigned[0]):
        yield assigned[0], "value", assigned[1].replace(f"${{{assigned[0]}}}", "")
    target = words[command.name == "set_property"]
    yield from ((target, key, value) for key, value in command.properties() if _LINKS.fullmatch(key))


def _in_pkg_config(inventory: Inventory) -> Iterator[_Link]:
    for file, fields in pkg_config_fields(inventory).items():
        for key in ("Libs", "Libs.private"):
            value = fields.get(key, "")
            words = " ".join([value, *(fields.get(name, "") for name in _REFERENCE.findall(value))])
            name = without_versions(posixpath.basename(file))
            yield from (_Link(file, name, key, posixpath.normpath(path)) for path in absolute_paths(words))


CHECK = Check(
    "linked-paths", Depth.STATIC, run, kinds=(LIBRARY_LINKED_BY_PATH,), needs_old=False, reads_packaging=True
)
