"""An install check in words, for the log and for the summary of `hipship build`."""

from collections.abc import Iterator

from hipship.text import count
from worker.build.model import InstallCheck

_TOOLS = {"rpm": "rpm", "deb": "dpkg"}


def describe_install(check: InstallCheck) -> Iterator[str]:
    packages = f"{check.format.upper()}s"
    unresolved = [each for each in check.requirements if each.provider is None]
    if check.status == "skipped":
        yield f"The install of the {packages} was not checked. {check.detail}"
        return
    if check.status == "fail":
        yield f"{_TOOLS[check.format]} refuses to install the {packages} together:"
    elif not unresolved:
        yield f"The {packages} install, and all that they require is resolved."
    yield from (f"  {line}" for line in (check.detail or "").splitlines())
    if unresolved:
        requirements = count(len(unresolved), "requirement")
        yield f"The {packages} have {requirements} that neither they nor the build's system can meet:"
        yield from (f"  {each.package} needs {each.needs}" for each in unresolved)
        yield (
            "  If your users' repositories have these, nothing is wrong. Otherwise drop or rename them "
            f"under [dependencies.{check.format}] in the recipe."
        )
