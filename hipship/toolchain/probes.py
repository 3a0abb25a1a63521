"""A probe is a few lines to compile against a release."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Probe:
    headers: tuple[str, ...] = ()  # include spellings, in order
    code: str = ""  # follows them, and includes nothing

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [*map(include_line, self.headers), self.code]))

    def after(self, preludes: tuple[str, ...]) -> "Probe":
        return Probe((*preludes, *self.headers), self.code) if self.headers else self


def include_line(spelling: str) -> str:
    return f'#include "{spelling}"' if ">" in spelling else f"#include <{spelling}>"
