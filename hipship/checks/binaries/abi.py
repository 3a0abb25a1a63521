"""Types and functions whose ABI changed under a shared library's symbols."""

from collections.abc import Iterator

from msgspec import field

from hipship.findings import Evidence, Fact, Heading, Kind


class LayoutChange(Evidence, frozen=True):
    """The library, abidiff's lines on the type (`new`), and the first exported interfaces that reach it."""

    library: str
    changes: str = field(name="new")
    interfaces: list[str]

    def explain(self) -> Iterator[Fact]:
        if self.changes:
            yield Fact("Now", self.changes)


LAYOUT_CHANGED = Kind(
    id="layout-changed",
    title="Changed type layouts",
    noun="changed type layout",
    remedy="Restore the layout, or change the SONAME.",
    changelog=Heading.CHANGED,
    evidence=(LayoutChange,),
)
