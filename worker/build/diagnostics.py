"""Pick the first real error out of what git, CMake, compilers, linkers and CPack print."""

import re

_MAX_LENGTH = 400
_CMAKE_HEADING = re.compile(r"CMake Error\b.*:$")
_CAUSE = re.compile(
    r"(^|: )(fatal error|error|fatal): |undefined reference to|multiple definition of|\bld: cannot "
    r"|^(CMake|CPack) Error|^ninja: build stopped: (?!subcommands? failed|cannot make progress)"
)


class FirstError:
    """Reads output a line at a time, since the log of a real build is too long to keep."""

    def __init__(self) -> None:
        self._text = ""
        self._settled = False
        self._in_cmake_message = False

    @property
    def text(self) -> str | None:
        if len(self._text) > _MAX_LENGTH:
            return self._text[: _MAX_LENGTH - 3] + "..."
        return self._text or None

    def read(self, line: str) -> None:
        if self._settled or not line.strip():
            return
        if self._in_cmake_message:
            self._continue_cmake_message(line)
        elif _CMAKE_HEADING.match(line):
            self._text, self._in_cmake_message = line, True
        elif _CAUSE.search(line):
            self._text, self._settled = line.strip(), True

    def _continue_cmake_message(self, line: str) -> None:
        if not line.startswith(" "):
            self._settled = True
        elif _CAUSE.search(line):
            # CMake quotes a failed compiler check in full, and the compiler's own line says why.
            self._text, self._settled = line.strip(), True
        elif len(self._text) <= _MAX_LENGTH:
            self._text += " " + " ".join(line.split())
