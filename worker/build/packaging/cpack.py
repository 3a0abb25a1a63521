"""Package a build with CPack, as RPM, DEB and tar.gz."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from worker.build import cmake
from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan
from worker.build.tools import find_tool, require_tool

_SUFFIXES = {"RPM": ".rpm", "DEB": ".deb", "TGZ": ".tar.gz"}

# rpmbuild's usual clean-up strips libraries with the host's tools, which know nothing of GPU code.
_RPM_MACROS = "%define __os_install_post %{nil}\n%define debug_package %{nil}\n%define _build_id_links none"

# The system owns these, beyond the ones that CPack knows. A package owns every other folder that it fills.
_SYSTEM_FOLDERS = (
    "/opt",
    "/usr/local",
    *(f"/usr/local/{name}" for name in ("bin", "include", "lib", "lib64", "libexec", "share")),
    "/usr/libexec",
    "/usr/share/man",
)


def package(plan: Plan, runner: Runner, on_progress: Callable[[str], None]) -> tuple[Path, ...]:
    """Install and package a finished build, by the project's own CPack config if it has one."""
    build, stage, out, prefix = plan.build, plan.stage, plan.out, plan.recipe.prefix.rstrip("/")
    on_progress("Installing")
    runner.run([require_tool("cmake"), "--install", build], env={"DESTDIR": str(stage)})
    if not any(path.is_file() for path in stage.rglob("*")):
        raise CommandFailed("The project installs no files: it needs install() rules.")
    config = build / "HipshipCPackConfig.cmake"
    config.write_text(_config(build, stage, out, prefix), "utf-8")
    packages: list[Path] = []
    # CPack refuses to run rpmbuild in a path with a space, which a user's home may have.
    parent = build if re.fullmatch(r"[\w./+-]+", str(build)) else None
    with tempfile.TemporaryDirectory(prefix="hipship-cpack-", dir=parent) as scratch:
        for generator, suffix in _SUFFIXES.items():
            on_progress(f"Packaging {suffix[1:]}")
            _run_cpack(config, generator, Path(scratch), runner)
            made = sorted(out.glob(f"*{suffix}"))
            if not made:
                raise CommandFailed(f"CPack made no {suffix} package")
            packages += made
    return tuple(packages)


def _run_cpack(config: Path, generator: str, scratch: Path, runner: Runner) -> None:
    try:
        runner.run([require_tool("cpack"), "--config", config, "-G", generator, "-B", scratch])
    except CommandFailed:
        # CPack only says where rpmbuild's complaint is, and that folder is about to go.
        for complaint in scratch.rglob("rpmbuild*.err"):
            runner.note(complaint.read_text("utf-8", "replace"))
        raise


def _config(build: Path, stage: Path, out: Path, prefix: str) -> str:
    own = build / "CPackConfig.cmake"
    if own.exists():
        lines = [f"include({_quote(str(own))})"]
    else:
        lines = [f"set({name} {_quote(value)})" for name, value in _describe(build, stage, prefix).items()]
    defaults = {
        "CPACK_PACKAGING_INSTALL_PREFIX": prefix,
        "CPACK_PACKAGE_CONTACT": "hipship",
        "CPACK_RPM_FILE_NAME": "RPM-DEFAULT",
        "CPACK_DEBIAN_FILE_NAME": "DEB-DEFAULT",
        "CPACK_RPM_SPEC_MORE_DEFINE": _RPM_MACROS,
        "CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION": ";".join(_SYSTEM_FOLDERS),
    }
    for name, value in defaults.items():
        lines += [f"if(NOT DEFINED {name})", f"  set({name} {_quote(value)})", "endif()"]
    lines.append(f"set(CPACK_OUTPUT_FILE_PREFIX {_quote(str(out))})")
    return "\n".join(lines) + "\n"


def _describe(build: Path, stage: Path, prefix: str) -> dict[str, str]:
    """The settings for a project that has none: one package a format, named by its project() call."""
    cache = cmake.read_cache(build)
    # Debian's rule for names is the stricter one.
    name = re.sub(r"[^a-z0-9+.]+", "-", cache["CMAKE_PROJECT_NAME"].lower()).strip("-+.") or "project"
    version = cache.get("CMAKE_PROJECT_VERSION") or "0.0.0"
    summary = cache.get("CMAKE_PROJECT_DESCRIPTION") or cache["CMAKE_PROJECT_NAME"]
    settings = {
        "CPACK_PACKAGE_NAME": name,
        "CPACK_PACKAGE_VERSION": version,
        "CPACK_PACKAGE_FILE_NAME": f"{name}-{version}",
        "CPACK_PACKAGE_DESCRIPTION_SUMMARY": summary,
        "CPACK_PACKAGE_DESCRIPTION": f"The libraries, headers and other installed files of {name}.",
        "CPACK_RPM_PACKAGE_SUMMARY": summary.replace("%", "%%"),
        "CPACK_RPM_PACKAGE_DESCRIPTION": summary.replace("%", "%%"),
        "CPACK_RPM_PACKAGE_RELEASE": "1",
        "CPACK_DEBIAN_PACKAGE_RELEASE": "1",
        # The stage already holds the prefix, and any file that was installed outside it.
        "CPACK_INSTALLED_DIRECTORIES": f"{stage};.",
        "CPACK_PACKAGING_INSTALL_PREFIX": "/",
        "CPACK_INCLUDE_TOPLEVEL_DIRECTORY": "OFF",
        "CPACK_STRIP_FILES": "OFF",
    }
    if homepage := cache.get("CMAKE_PROJECT_HOMEPAGE_URL"):
        settings |= {"CPACK_RPM_PACKAGE_URL": homepage, "CPACK_DEBIAN_PACKAGE_HOMEPAGE": homepage}
    if find_tool("dpkg-shlibdeps") and find_tool("file") and (libraries := list(stage.rglob("*.so*"))):
        # It fails on a library that it cannot find: the package's own, and those of a ROCm install.
        folders = {str(library.parent) for library in libraries} | {f"{prefix}/lib"}
        if rocm := cache.get("CMAKE_HIP_COMPILER_ROCM_ROOT"):
            folders.add(f"{rocm}/lib")
        settings["CPACK_DEBIAN_PACKAGE_SHLIBDEPS"] = "ON"
        settings["CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS"] = ";".join(sorted(folders))
    return settings


def _quote(value: str) -> str:
    return '"' + re.sub(r'[\\"$]', r"\\\g<0>", value) + '"'
