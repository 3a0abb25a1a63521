"""Evidence about deprecation: what a notice says, and whether users had one before a removal."""

from collections.abc import Iterator

from hipship.findings.evidence import Evidence, Fact


class Deprecation(Evidence, frozen=True):
    """The text of the notice, the header that a stub forwards to, and the signature if other overloads stay."""

    notice: str
    forwards_to: str | None = None
    overload: str | None = None

    def explain(self) -> Iterator[Fact]:
        if self.overload:
            yield Fact("Overload", self.overload, brief=True)
        if self.notice:
            yield Fact("Notice", note=self.notice, brief=True)


class EarlierDeprecation(Evidence, frozen=True):
    """Whether the old release had marked what is removed as deprecated, and with which words."""

    was_deprecated: bool
    old_notice: str | None = None

    def explain(self) -> Iterator[Fact]:
        said = f': "{self.old_notice}"' if self.old_notice else ""
        note = f"yes, in the old release{said}" if self.was_deprecated else "no, not in the old release"
        yield Fact("Deprecated", note=note, brief=self.was_deprecated)


class ErrorStub(Evidence, frozen=True):
    """The text of the #error that stands at a removed header's path."""

    stub_error: str

    def explain(self) -> Iterator[Fact]:
        yield Fact("Stub", f"#error {self.stub_error}".strip(), "stands at its path", brief=True)
