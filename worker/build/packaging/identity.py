"""What the packages of a project without packaging of its own are called."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

from worker.build.model import Plan


@dataclass(frozen=True)
class Identity:
    """The build could have written anything in its cache, so each field holds only what its use allows."""

    name: str
    version: str
    release: str
    summary: str
    homepage: str | None


def identify(cache: Mapping[str, str], plan: Plan) -> Identity:
    project = cache.get("CMAKE_PROJECT_NAME", "")
    name = package_name(project)
    version = cache.get("CMAKE_PROJECT_VERSION", "")
    homepage = cache.get("CMAKE_PROJECT_HOMEPAGE_URL", "")
    summary = "".join(filter(str.isprintable, cache.get("CMAKE_PROJECT_DESCRIPTION") or project))
    return Identity(
        name=name if len(name) > 1 else f"project-{name}".rstrip("-"),
        version=version if re.fullmatch(r"[0-9]+(\.[0-9]+){0,3}", version) else "0.0.0",
        release=release_of(plan),
        summary=summary.strip("\\ ") or "A CMake project",
        homepage=homepage if re.fullmatch(r"https?://[!-\[\]-~]+", homepage) else None,
    )


def package_name(text: str) -> str:
    """Debian's rule for names is the stricter one."""
    return re.sub(r"[^a-z0-9+.]+", "-", text.lower())[:80].lstrip("-+.").rstrip("-.")


def release_of(plan: Plan) -> str:
    """Candidates share a version, so the commit's time tells dnf and apt which one is the upgrade."""
    if plan.commit is None:
        return "1"
    return f"1.{time.strftime('%Y%m%d%H%M%S', time.gmtime(plan.epoch))}.g{plan.commit[:7]}"
