"""Every kind of edit. Importing a module registers its kinds."""

from benchmarks.oracle.catalogue import classes, functions, headers, templates, values
from benchmarks.oracle.catalogue.kind import KINDS, Aim, Change, Kind

__all__ = ["KINDS", "Aim", "Change", "Kind", "classes", "functions", "headers", "templates", "values"]
