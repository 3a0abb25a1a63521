"""Evidence about which of a release's formats and architectures have a finding."""

from collections.abc import Iterator

from hipship.findings.evidence import Evidence, Fact, Role


class OnlyIn(Evidence, frozen=True):
    """The formats and architectures in which it has this severity. Absent where all of the release's have it."""

    only_in: list[str]

    def explain(self) -> Iterator[Fact]:
        yield Fact("Only in", note=", ".join(self.only_in), brief=True, role=Role.ADVICE)
