"""What a report says of a release."""

from hipship.findings import Side
from hipship.packages.inventory import Inventory


def describe(inventory: Inventory) -> Side:
    return Side(
        label=inventory.label,
        packages=[{"name": package.name, "version": package.version} for package in inventory.packages],
        prefix=inventory.layout.prefix,
        include_roots=list(inventory.layout.include_roots),
        files=len(inventory.files),
        headers=len(inventory.headers),
    )
