"""From a finished build to its packages."""

from worker.build.packaging.cpack import package

__all__ = ["package"]
