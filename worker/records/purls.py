"""Package URLs, by which a scanner knows a package."""

import re
from urllib.parse import quote

from worker.build.model import InstalledPackage, RootRecord
from worker.records.model import BuildRecord, PackageRecord


def own_purl(package: PackageRecord, build: BuildRecord) -> str | None:
    if not package.name:
        return None
    if package.format is None:
        return _purl("generic", None, package.name, package.version, checksum=f"sha256:{package.sha256}")
    vendor = package.vendor or (build.recipe and build.recipe.vendor) or ""
    namespace = "-".join(re.findall(r"\w+", vendor)) or build.name
    architecture = package.architecture
    if architecture == "":
        architecture = "noarch" if package.format == "rpm" else "all"
    return _purl(package.format, namespace, package.name, package.version, arch=architecture)


def installed_purl(package: InstalledPackage, root: RootRecord) -> str | None:
    """None in a root that does not name its distribution, since the URL needs one."""
    if not root.distribution:
        return None
    return _purl(package.format, root.distribution, package.name, package.version, arch=package.architecture)


def _purl(kind: str, namespace: str | None, name: str, version: str | None, **qualifiers: str | None) -> str:
    if kind == "rpm" and version and ":" in version:  # A DEB's epoch stays in its version.
        qualifiers["epoch"], version = version.split(":", 1)
    parts = [*([namespace.lower()] if namespace else []), name.lower() if kind == "deb" else name]
    query = "&".join(f"{key}={_encoded(value)}" for key, value in sorted(qualifiers.items()) if value)
    path = "/".join(map(_encoded, parts))
    return (
        f"pkg:{kind}/{path}" + (f"@{_encoded(version)}" if version else "") + (f"?{query}" if query else "")
    )


def _encoded(text: str) -> str:
    return quote(text, safe=":", errors="backslashreplace")
