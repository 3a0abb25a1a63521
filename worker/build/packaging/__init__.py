"""From a finished build to its packages."""
