"""Records what a build is made from."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hipship.credentials import hide_credentials
from hipship.version import __version__
from worker.build.build_root.contents import record_root
from worker.build.commands import Runner
from worker.build.digests import file_sha256, list_files
from worker.build.model import Patch, Plan, Provenance
from worker.build.root import Root


def newest_change(source: Path) -> int:
    return int(
        max((path.lstat().st_mtime for path in list_files(source) if not path.is_symlink()), default=0)
    )


def record_provenance(
    plan: Plan,
    source_sha256: str,
    patches: Sequence[Patch],
    options: tuple[str, ...],
    tools: Iterable[str],
    runner: Runner,
) -> Provenance:
    return Provenance(
        source=hide_credentials(plan.recipe.source or ""),
        commit=plan.commit,
        source_sha256=source_sha256,
        source_date_epoch=plan.epoch,
        toolchain=plan.toolchain.description,
        compiler_sha256=file_sha256(plan.root.locate(plan.toolchain.driver or plan.toolchain.compiler)),
        tools={"hipship": __version__, **_versions(tools, plan.root)},
        options=tuple(hide_credentials(option) for option in options),
        gpu_targets=plan.targets,
        sandboxed=runner.sandbox is not None,
        environment={name: hide_credentials(runner.translate(value)) for name, value in runner.env.items()},
        patches=tuple(patches),
        build_root=record_root(plan.root, plan.recipe.build_root) if plan.recipe.build_root else None,
        dependencies=plan.dependencies.records if plan.dependencies else (),
    )


def _versions(tools: Iterable[str], root: Root) -> dict[str, str]:
    def version(program: Path) -> str:
        found = re.search(r"\d+(\.\d+)+", root.ask(program, "--version").stdout)
        return found[0] if found else "unknown"

    paths = {name: path for name in tools if (path := root.find(name))}
    with ThreadPoolExecutor() as pool:
        return dict(zip(paths, pool.map(version, paths.values()), strict=True))
