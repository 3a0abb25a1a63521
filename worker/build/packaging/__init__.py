"""From a finished build to its packages."""

from worker.build.packaging.programs import required_tools
from worker.build.packaging.steps import package

__all__ = ["package", "required_tools"]
