"""From a finished build to its packages."""

from worker.build.packaging.cpack import package
from worker.build.packaging.programs import required_tools

__all__ = ["package", "required_tools"]
