"""What binaries newly ask of the system that loads them: a later runtime, or an executable stack."""

import re
from collections.abc import Iterator

from hipship.binaries.release import Binaries, unversioned
from hipship.checks.changes import binary_pairs
from hipship.checks.check import Check, NotApplicable
from hipship.checks.side import AuditSide
from hipship.findings import Evidence, Fact, Finding, Heading, Kind, Severity
from hipship.options import Depth

_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC)_(\d+(?:\.\d+)*)")
_SAME_AS = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}  # the release that brought it
# glibc 2.23 and GCC 5, of 2016. Nearly any edit can raise a small library's needs up to these.
_EVERYWHERE = {"GLIBC": (2, 23), "GLIBCXX": (3, 4, 21), "CXXABI": (1, 3, 9), "GCC": (4, 8, 0)}
_SHOWN = 5


class RequiredVersion(Evidence, frozen=True):
    """The highest version that each release needs, a binary that needs the new one, and its first symbols of it."""

    old_version: str | None
    new_version: str
    library: str
    symbols: list[str]

    def explain(self) -> Iterator[Fact]:
        if self.symbols:
            yield Fact("For", ", ".join(self.symbols))


RUNTIME_RAISED = Kind(
    id="runtime-raised",
    title="Later runtimes needed",
    noun="raised runtime version",
    remedy="Build on the oldest system that you support.",
    changelog=Heading.CHANGED,
    evidence=(RequiredVersion,),
)
STACK_EXECUTABLE = Kind(
    id="stack-executable",
    title="Executable stacks",
    noun="executable stack",
    remedy="Give each assembly file a .note.GNU-stack section, or link with -z noexecstack.",
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if not new.binaries.files:
        raise NotApplicable("there are no binaries")
    partners = {after: old.binaries.files[before] for before, after in binary_pairs(old, new)}
    for path, binary in new.binaries.files.items():
        if binary.executable_stack and not (path in partners and partners[path].executable_stack):
            name = new.layout.portable(path)
            message = {
                "shared": "It asks for an executable stack, for which dlopen refuses it from glibc 2.41.",
                "executable": "It asks for an executable stack, which SELinux may refuse.",
            }.get(binary.kind, "It gives an executable stack to what is linked with it.")
            yield STACK_EXECUTABLE.finding(
                Severity.WARNING, name, message, id=STACK_EXECUTABLE.id_of(unversioned(name))
            )
    # Libraries are installed without the programs, which nearly always need the glibc that they were built with.
    raised = (
        finding for kinds in (("shared",), ("shared", "executable")) for finding in _raised(old, new, kinds)
    )
    yield from {finding.subject: finding for finding in raised}.values()


def _raised(old: AuditSide, new: AuditSide, kinds: tuple[str, ...]) -> Iterator[Finding]:
    if not any(binary.kind in kinds for binary in old.binaries.files.values()):
        return
    before, whole = _highest(old.binaries, kinds), "release" if "executable" in kinds else "libraries"
    for runtime, (numbers, version, path) in _highest(new.binaries, kinds).items():
        old_numbers, old_version, _ = before.get(runtime, ((), None, ""))
        if numbers > max(old_numbers, _EVERYWHERE[runtime]):
            name, imports = new.layout.portable(path), new.binaries.files[path].import_versions
            symbols = sorted(symbol for symbol, each in imports.items() if each == version)[:_SHOWN]
            earlier = f"at most {old_version}" if old_version else "none"
            yield RUNTIME_RAISED.finding(
                Severity.WARNING,
                runtime,
                f"{name} needs {version}, and does not load on an older system. The old {whole} needed {earlier}.",
                RequiredVersion(old_version, version, name, symbols),
                id=RUNTIME_RAISED.id_of(version),
            )


def _highest(binaries: Binaries, kinds: tuple[str, ...]) -> dict[str, tuple[tuple[int, ...], str, str]]:
    """For each runtime that the release does not ship: the version as numbers and as text, and a file that needs it."""
    shipped = {version for library in binaries.libraries.values() for version in library.versions}
    needs = sorted(
        (tuple(map(int, match[2].split("."))), version, path, match[1])
        for path, binary in binaries.files.items()
        for version in binary.required_versions - shipped
        if binary.kind in kinds and (match := _VERSION.fullmatch(_SAME_AS.get(version, version)))
    )
    return {runtime: (numbers, version, path) for numbers, version, path, runtime in needs}


CHECK = Check("loading", Depth.STATIC, run, kinds=(RUNTIME_RAISED, STACK_EXECUTABLE), needs_old=False)
