"""All that these tests need from behind the public surface. When one of these moves, change it here."""

from app.cli.main import cli
from hipship.recipe import Recipe
from hipship.report.formats import Format, write_report
from hipship.settings import Settings

__all__ = ["Format", "Recipe", "Settings", "cli", "write_report"]
