"""What the CMake checks share: each release's consumers, tried once in an audit."""

import posixpath
from typing import TYPE_CHECKING

from hipship.checks.check import CannotRun, NotApplicable
from hipship.checks.side import AuditSide
from hipship.packages.cmake_components import named_components
from hipship.packages.cmake_files import read_exports

if TYPE_CHECKING:
    from hipship.toolchain.cmake_consumer import Attempt


def attempts_on(side: AuditSide, old: AuditSide, new: AuditSide) -> list["Attempt"]:
    """The new release is asked for the old one's components too."""
    from hipship.toolchain.cmake_consumer import consume
    from hipship.toolchain.sandbox import sandbox_problem

    def attempt() -> list["Attempt"]:
        compiler = side.compiler
        if (problem := sandbox_problem()) and not side.options.allow_unsandboxed:
            reason = f"a package's CMake code runs only in the sandbox, and {problem}"
            if _consumed(old) == _consumed(new):
                raise NotApplicable(f"{reason}; nothing that it reads has changed")
            raise CannotRun(f"{reason}; if you trust the package, set allow_unsandboxed")
        side.options.on_progress(f"Linking the CMake targets of {side.label}")
        wanted = {
            package: list(dict.fromkeys([*components(old).get(package, ()), *own]))
            for package, own in components(side).items()
        }
        return consume(compiler, side, wanted)

    return side.once((attempts_on, side is old), attempt)


def components(side: AuditSide) -> dict[str, list[str]]:
    return side.once((components, id(side)), lambda: named_components(side))


def outside_need(old: AuditSide, new: AuditSide, attempt: "Attempt") -> str | None:
    """What it failed for lack of, unless either release holds that."""
    if not (missing := attempt.missing):
        return None
    name = posixpath.basename(missing)
    names = {f"lib{name[2:]}.so", f"lib{name[2:]}.a"} if name.startswith("-l") else {name}
    was_shipped = any(
        missing in read_exports(side).packages
        or any(
            posixpath.basename(path) in names and side.resolve(path) for path in side.files if "/lib" in path
        )
        for side in (old, new)
    )
    return None if was_shipped else missing


def _consumed(side: AuditSide) -> dict[str, str | None]:
    """All that a consumer's result can depend on. Its program includes no header, so those count by name."""
    headers = {entry.path for entry in side.headers.values()}
    return {
        side.layout.relative(path): entry.link or (None if path in headers else entry.digest)
        for path, entry in side.files.items()
    }
