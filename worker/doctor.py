"""Tries each tool that hipship needs, and says how to get the ones that do not work."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.options import AuditOptions
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.signing import open_signer, read_key
from hipship.settings import Settings
from hipship.toolchain.discovery import Toolchain, find_toolchain
from hipship.toolchain.running import Confinement
from hipship.toolchain.sandbox import sandbox_problem
from worker.build import DEFAULT_GPU_TARGETS
from worker.build.diagnostics import FirstError
from worker.build.tools import find_tool

_KERNEL = "#include <hip/hip_runtime.h>\n__global__ void probe(float* x) { *x = sinf(*x); }\n"
_SECONDS = 120
_USER_NAMESPACES = (
    "allow user namespaces (docs/how-to/install.md says how, for Ubuntu 24.04 and containers), "
    "or set HIPSHIP_ALLOW_UNSANDBOXED=1 if you trust what you build and audit"
)


@dataclass(frozen=True)
class Diagnosis:
    name: str
    purpose: str
    works: bool
    detail: str
    """The version, or what is wrong."""
    remedy: str
    required: bool = True


def diagnose(settings: Settings) -> list[Diagnosis]:
    return [
        _hip_compiler(settings.compiler),
        *(_named_toolchain(name, compiler) for name, compiler in settings.toolchains.items()),
        _sandbox(required=not settings.allow_unsandboxed),
        _program("cmake", "builds", "pip install --upgrade cmake"),
        _program("ninja", "builds", "pip install --upgrade ninja"),
        _program("c++", "host code in builds", _install("g++", "gcc-c++")),
        _program("rpmbuild", "RPM packages", _install("rpm", "rpm-build")),
        _program("git", "git sources", _install("git")),
        _program("ccache", "quick rebuilds", _install("ccache"), required=False),
        _program("dpkg-shlibdeps", "a project's own DEB packaging", _install("dpkg-dev"), required=False),
        _program("file", "a project's own DEB packaging", _install("file"), required=False),
        _program(
            "createrepo_c", "dnf repositories", _install("createrepo-c", "createrepo_c"), required=False
        ),
        _program("apt-ftparchive", "apt repositories", _install("apt-utils"), required=False),
        *([_signing_key(settings)] if settings.signing_key else []),
        _home(settings.home),
    ]


def _install(debian: str, fedora: str | None = None) -> str:
    if shutil.which("dnf") and not shutil.which("apt-get"):
        return f"dnf install {fedora or debian}"
    return f"apt-get install {debian}"


def _try(command: list[str]) -> tuple[bool, str]:
    """Whether the command succeeds, and its first error or else its first line."""
    try:
        done = subprocess.run(command, input="", capture_output=True, errors="replace", timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, f"{command[0]} does not run: {error}"
    if done.returncode == 0:
        return True, done.stdout.partition("\n")[0]
    first = FirstError()
    for line in done.stderr.splitlines():
        first.read(line)
    return False, first.text or f"{command[0]} exits with status {done.returncode}"


def _program(name: str, purpose: str, remedy: str, *, required: bool = True) -> Diagnosis:
    path = find_tool(name)
    works, detail = _try([str(path), "--version"]) if path else (False, "not installed")
    if works and (version := re.search(r"\d+(\.\d+)+", detail)):
        detail = version[0]
    return Diagnosis(name, purpose, works, detail, remedy, required)


def _hip_compiler(compiler: str | None) -> Diagnosis:
    try:
        works, detail = _link_a_kernel(find_toolchain(compiler))
    except ToolchainError as error:
        works, detail = False, str(error)
    remedy = f"{_install('hipcc libamdhip64-dev', 'hipcc rocm-hip-devel')}, or see docs/how-to/toolchains.md"
    return Diagnosis("HIP compiler", "builds and header checks", works, detail, remedy)


def _named_toolchain(name: str, compiler: str) -> Diagnosis:
    purpose, remedy = f"recipes that name {name}", f"correct {name} under [toolchains] in hipship.toml"
    return replace(_hip_compiler(compiler), name=f"toolchain {name}", purpose=purpose, remedy=remedy)


def _link_a_kernel(toolchain: Toolchain) -> tuple[bool, str]:
    """Goes further than discovery's syntax check: a build also needs the device libraries and lld, in a sandbox."""
    targets = [f"--offload-arch={target}" for target in DEFAULT_GPU_TARGETS]
    where = "" if sandbox_problem() else " in the sandbox"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        source, log = scratch / "probe.hip", scratch / "log"
        source.write_text(_KERNEL)
        confinement = Confinement(toolchain.folders, scratch, _SECONDS, AuditOptions().compile_memory_bytes)
        command = [str(toolchain.compiler), *targets, *toolchain.codegen_flags]
        outcome = confinement.run([*command, "-c", str(source), "-o", f"{scratch}/probe.o"], log)
    if not outcome.passed:
        return False, f"{toolchain.compiler} cannot compile a kernel{where}: {outcome.error}"
    compiled = f"compiles a kernel for {' and '.join(DEFAULT_GPU_TARGETS)}{where}"
    return True, f"{toolchain.description} ({toolchain.compiler}), {compiled}"


def _sandbox(*, required: bool) -> Diagnosis:
    problem = sandbox_problem()
    remedy = _USER_NAMESPACES if shutil.which("bwrap") else _install("bubblewrap")
    detail = problem or "starts a sandbox"
    return Diagnosis("bubblewrap", "builds and untrusted headers", problem is None, detail, remedy, required)


def _signing_key(settings: Settings) -> Diagnosis:
    try:
        key = read_key(settings)
        assert key is not None
        with open_signer(key) as signer:
            limit = "" if signer.signs_rpms() else ". It signs no RPMs: they need an RSA or an ed25519 key"
        works, detail = True, signer.fingerprint + limit
    except RepositoryError as error:
        works, detail = False, str(error)
    remedy = "see Signing in docs/how-to/repositories.md"
    return Diagnosis("signing key", "signed repositories and RPMs", works, detail, remedy)


def _home(home: Path) -> Diagnosis:
    nearest = next(path for path in (home, *home.parents) if os.path.lexists(path))
    works = nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
    detail = str(home) if works else f"{nearest} is not a writable folder"
    remedy = "set HIPSHIP_HOME to a folder that you can write in"
    return Diagnosis("home", "the database, artifacts and caches", works, detail, remedy)
