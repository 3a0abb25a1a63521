"""What the packages of a project without packaging of its own are called."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

from worker.build.model import Plan

NO_VERSION = "0.0.0"


@dataclass(frozen=True)
class Identity:
    """The build could have written anything in its cache, so each field holds only what its use allows."""

    name: str
    version: str
    release: str
    archive_version: str
    summary: str
    homepage: str | None


def identify(cache: Mapping[str, str], plan: Plan) -> Identity:
    project = cache.get("CMAKE_PROJECT_NAME", "")
    version = cache.get("CMAKE_PROJECT_VERSION") or NO_VERSION
    homepage = cache.get("CMAKE_PROJECT_HOMEPAGE_URL", "")
    summary = "".join(filter(str.isprintable, cache.get("CMAKE_PROJECT_DESCRIPTION") or project))
    return Identity(
        name=deb_name(project),
        version=plan.version(version),
        release=plan.release(version) or release_of(plan),
        archive_version=archive_version(version, plan),
        summary=summary.strip("\\ ") or "A CMake project",
        homepage=homepage if re.fullmatch(r"https?://[!-\[\]-~]+", homepage) else None,
    )


def archive_version(own: str, plan: Plan) -> str:
    """For a tarball's name, which has a release only where the recipe states one."""
    return "-".join(filter(None, (plan.version(own), plan.release(own))))


def deb_name(text: str) -> str:
    name = package_name(text)
    return name if len(name) > 1 else f"project-{name}".rstrip("-")


def package_name(text: str) -> str:
    """Debian's rule for names is the stricter one."""
    return re.sub(r"[^a-z0-9+.]+|\.{2,}", "-", text.lower())[:80].lstrip("-+.").rstrip("-.")


def release_of(plan: Plan) -> str:
    """Candidates share a version, so the commit's time tells dnf and apt which one is the upgrade."""
    if plan.commit is None:
        return "1"
    return f"1.{time.strftime('%Y%m%d%H%M%S', time.gmtime(plan.epoch))}.g{plan.commit[:7]}"
