"""A build from start to finish: check out, configure, compile, test, package."""

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from hipship.cache import open_cache
from hipship.cache.folders import in_use
from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe.validation import check_recipe, check_source
from hipship.toolchain.discovery import Toolchain
from worker.build import cmake, ctest, ninja
from worker.build.build_root import open_build_root
from worker.build.capacity import choose_jobs, measure_capacity
from worker.build.ccache import key_variables
from worker.build.commands import CommandFailed, Runner, TimedOut, build_environment
from worker.build.compiler_detection import detection_key, keep_detection, restore_detection
from worker.build.digests import tree_sha256
from worker.build.environment import build_runner, private_paths, why_no_sandbox
from worker.build.model import (
    UNITS_NAME,
    BuildRequest,
    BuildResult,
    CTestResult,
    InstallCheck,
    Plan,
    Provenance,
    Unit,
)
from worker.build.packaging.programs import required_tools
from worker.build.patches import PatchFile, apply_patches, read_patches
from worker.build.placeholders import find_placeholders
from worker.build.provenance import newest_change, record_provenance
from worker.build.root import Root
from worker.build.sandbox import check_readable
from worker.build.source import check_out
from worker.build.targets import choose_targets
from worker.build.units import UnitLog, relative_to_project
from worker.build.untrusted import is_plain_file


def run_build(
    request: BuildRequest,
    workdir: Path,
    *,
    ccache_dir: Path | None,
    on_progress: Callable[[str], None] | None = None,
) -> BuildResult:
    """Build in `workdir`, replacing what an earlier attempt left there. `ccache_dir` is the project's own.

    A project that does not configure, compile, pass its tests or package in time is a result. A bad request
    raises InputError, and a missing tool ToolchainError. An exception from `on_progress` stops the build and
    all its processes.
    """
    with ExitStack() as held:
        if ccache_dir:
            held.enter_context(in_use(ccache_dir))
        return _run_build(request, workdir, ccache_dir, on_progress, held)


def _run_build(
    request: BuildRequest,
    workdir: Path,
    ccache_dir: Path | None,
    on_progress: Callable[[str], None] | None,
    held: ExitStack,
) -> BuildResult:
    started = time.monotonic()
    recipe = request.recipe
    workdir, cache_dir = workdir.resolve(), ccache_dir and ccache_dir.resolve()
    origin, ref = _check_request(request, workdir)
    private = private_paths(request, workdir, cache_dir)
    check_readable(recipe.readable, private)
    no_sandbox_reason = why_no_sandbox(request)
    patches = read_patches(recipe.patches)
    report = on_progress or (lambda _: None)
    root = Root()
    if recipe.build_root:
        root = open_build_root(
            recipe, request.roots_dir or workdir / "roots", workdir / "lent", private, report, held
        )
    toolchain = root.find_toolchain(request.compiler)
    targets = choose_targets(request.gpu_targets, recipe, toolchain)
    # Better to learn of these now than after hours of compiling.
    tools = ["cmake", "ninja", *required_tools(recipe), *(["ctest"] if recipe.tests else [])]
    for tool in tools:
        root.require(tool)

    tree = _fresh_tree(workdir)
    log_path = workdir / "build.log"
    error = None
    with log_path.open("w", encoding="utf-8", errors="replace") as log:
        runner = Runner(log, tree, build_environment({}), deadline=started + recipe.timeout_seconds)
        build = _Build(request, cache_dir, private, patches, runner, report)
        try:
            plan = build.check_out(origin, ref, root, toolchain, targets)
            if request.built_against:
                plan = build.unpack(plan, workdir / "dependencies")
            if no_sandbox_reason:
                build.step(f"Building without a sandbox, since {no_sandbox_reason}")
            build.runner = build_runner(
                runner, plan, tools, cache_dir, private, sandboxed=not no_sandbox_reason
            )
            try:
                build.configure(plan, tools)
                build.test(plan, build.compile(plan, workdir / UNITS_NAME))
                build.package(plan)
            except CommandFailed as failure:
                error = relative_to_project(str(failure), plan, build.runner)
        except TimedOut:
            error = f"The build ran past its limit of {recipe.timeout_seconds} s, and was stopped at: {build.stage}"
        runner.note(f"==> Failed: {error}" if error else "==> Succeeded")

    return BuildResult(
        succeeded=error is None,
        error=error,
        packages=build.packages,
        log=log_path,
        gpu_targets=targets,
        commit=build.provenance.commit if build.provenance else None,
        toolchain=toolchain.description,
        seconds=time.monotonic() - started,
        units=build.units,
        tests=build.tests,
        provenance=build.provenance,
        installs=build.installs,
    )


@dataclass
class _Build:
    """The steps, and what they have found so far: a build that stops early still answers with that."""

    request: BuildRequest
    cache_dir: Path | None
    private: tuple[Path, ...]
    patches: list[PatchFile]
    runner: Runner
    on_progress: Callable[[str], None]
    stage: str = ""
    source_sha256: str = ""
    provenance: Provenance | None = None
    units: tuple[Unit, ...] = ()
    tests: tuple[CTestResult, ...] = ()
    packages: tuple[Path, ...] = ()
    installs: tuple[InstallCheck, ...] = ()

    def step(self, text: str) -> None:
        self.stage = text
        self.runner.note(f"==> {text}")
        self.on_progress(text)

    def check_out(
        self, origin: str, ref: str | None, root: Root, toolchain: Toolchain, targets: tuple[str, ...]
    ) -> Plan:
        self.step(f"Checking out {hide_credentials(origin)}")
        recipe = self.request.recipe
        source, build, stage, out = (
            self.runner.workdir / n for n in ("source", "build", "stage", "packages")
        )
        mirrors = self.cache_dir and self.cache_dir / "mirrors"
        commit = check_out(
            origin, ref, source, self.runner, self.private, self.request.allowed_hosts, mirrors
        )
        name, epoch = (commit.name, commit.time) if commit else (None, newest_change(source))
        placeholders = find_placeholders(recipe, source, name, epoch, self.request.number, self.runner)
        self.source_sha256 = tree_sha256(source)
        apply_patches(self.patches, source, self.runner)
        project = _project_folder(source, origin, recipe.subfolder)
        return Plan(recipe, targets, toolchain, name, epoch, project, build, stage, out, root, placeholders)

    def unpack(self, plan: Plan, folder: Path) -> Plan:
        from worker.build.prefix import unpack_dependencies

        self.step(f"Unpacking {', '.join(each.project for each in self.request.built_against)}")
        return replace(plan, dependencies=unpack_dependencies(self.request, folder, self.runner.note))

    def configure(self, plan: Plan, tools: list[str]) -> None:
        self.step(
            f"Configuring for {', '.join(plan.targets) or 'the host alone'} with {plan.toolchain.description}"
        )
        source = self.runner.workdir / "source"
        ccache = plan.root.find("ccache") if self.cache_dir else None
        arguments = cmake.configure_arguments(plan, ccache, self.runner)
        used = dict.fromkeys([*tools, *(["ccache"] if ccache else [])])
        self.provenance = record_provenance(
            plan, self.source_sha256, [patch.record for patch in self.patches], arguments, used, self.runner
        )
        key = detection_key(plan, source, self.provenance, self.runner)
        with open_cache(self.cache_dir, "compilers") as cache, ThreadPoolExecutor() as pool:
            restored = key is not None and restore_detection(cache, key, plan.build)
            if restored:
                self.runner.note("What CMake knows of the compilers comes from an earlier build.")
            # CMake leaves a core idle, on which the readers of packages and binaries can load.
            # The block waits for that: two threads that enter those modules from different ends break both.
            pool.submit(import_module, "worker.build.packaging.steps")
            cmake.configure(plan, arguments, self.runner)
            if key and not restored:
                keep_detection(cache, key, plan.build)

    def compile(self, plan: Plan, units_path: Path) -> int:
        """Returns the number of jobs that memory allowed."""
        unit_log = UnitLog(plan, self.runner, units_path)
        capacity = measure_capacity()
        jobs = choose_jobs(
            capacity, self.request.jobs, list(unit_log.names.values()), self.request.earlier_peaks
        )
        free = f"{capacity.cores} cores and {capacity.memory_bytes / (1 << 30):.1f} GiB free"
        self.step(f"Compiling {jobs} at a time, with {free}")
        outside = plan.dependencies.paths if plan.dependencies else ()
        env = {**self.runner.env, **key_variables(plan.toolchain, plan.root, self.runner.workdir, outside)}
        try:
            return ninja.compile_all(plan, jobs, unit_log, replace(self.runner, env=env), self.on_progress)
        finally:
            self.units = unit_log.units
            unit_log.write()

    def test(self, plan: Plan, jobs: int) -> None:
        if plan.recipe.tests:
            self.step(f"Running the {plan.recipe.tests} tests")
            self.tests = ctest.run_tier(plan, self.runner, jobs)
            if failure := ctest.failure(self.tests):
                raise CommandFailed(failure)

    def package(self, plan: Plan) -> None:
        from worker.build.installing import check_installs
        from worker.build.packaging.steps import package

        packages = package(plan, self.runner, self.step)
        self._refuse_links(packages)
        providers = plan.dependencies.packages if plan.dependencies else {}
        self.installs = check_installs(packages, plan.root, self.runner, self.step, providers)
        self._refuse_links(packages)  # An install follows a package's links, which may lead to these.
        self.packages = packages

    def _refuse_links(self, packages: tuple[Path, ...]) -> None:
        for path in packages:
            if not is_plain_file(path, self.runner.workdir):
                raise CommandFailed(f"The package {path.name} is not a plain file.")


def _check_request(request: BuildRequest, workdir: Path) -> tuple[str, str | None]:
    """Returns the source and the ref to check out."""
    recipe = request.recipe
    if recipe.source is None:
        raise InputError("The recipe names no source.")
    check_recipe(recipe)
    ref = recipe.ref if request.ref is None else request.ref
    check_source(recipe.source, ref)
    if os.path.isdir(recipe.source) and Path(recipe.source).resolve().is_relative_to(workdir):
        raise InputError(f"The source must not be inside the build's own folder, {workdir}.")
    for name in recipe.depends_on:
        if name not in (each.project for each in request.built_against):
            raise InputError(f"depends_on: Give the packages of {name}, with --depends-on {name}=PATH.")
    if request.jobs is not None and request.jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, not {request.jobs}.")
    return recipe.source, ref


def _fresh_tree(workdir: Path) -> Path:
    """The one folder that the build can write in. The log and the worker's own files lie beside it."""
    tree = workdir / "tree"
    if tree.exists():
        shutil.rmtree(tree)
    (workdir / UNITS_NAME).unlink(missing_ok=True)
    (tree / "tmp").mkdir(parents=True)
    return tree


def _project_folder(source: Path, origin: str, subfolder: str | None) -> Path:
    project = (source / (subfolder or "")).resolve()
    if not project.is_relative_to(source) or not os.path.isfile(project / "CMakeLists.txt"):
        key, where = ("subfolder", f"{subfolder!r} of {origin}") if subfolder else ("source", origin)
        raise InputError(f"{key}: There is no CMakeLists.txt in {hide_credentials(where)}.")
    return project
