"""A static audit against pkgdiff: python -m benchmarks.static_audit OLD NEW, as two tar archives or two RPMs.

Needs pkgdiff, and for RPMs rpmbuild, rpm2cpio and cpio. pkgdiff pairs files by path, so under /opt/rocm-X.Y.Z it takes
every file for moved. RPMs are therefore rebuilt under /opt/rocm, and both tools are given those. Archives are given
as they are.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import HIPSHIP, Command, build_rpm, describe_machine, measure

_GOALS = {"cold": 12, "warm": 10}  # times as fast as pkgdiff


def unversioned(package: Path, tree: Path) -> Path:
    if package.suffix != ".rpm":
        return package.absolute()
    tree.mkdir()
    payload = subprocess.run(["rpm2cpio", package], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["cpio", "-id", "--quiet", "--no-absolute-filenames"], input=payload, check=True, cwd=tree)
    if len(prefixes := list(tree.glob("opt/rocm-*"))) == 1:
        prefixes[0].rename(tree / "opt/rocm")
    return build_rpm(tree, tree.with_suffix(".rpm"))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("old", type=Path)
    arguments.add_argument("new", type=Path)
    arguments.add_argument("--runs", type=int, default=3, help="of hipship, cold and warm; pkgdiff runs once")
    options = arguments.parse_args()
    for package in (options.old, options.new):
        if not package.is_file():
            arguments.error(f"{package} is not a file")
    print(describe_machine())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed hipship has its bytecode
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        old, new = unversioned(options.old, scratch / "old"), unversioned(options.new, scratch / "new")
        pkgdiff = measure(["pkgdiff", old, new], scratch / "home").seconds
        audit: Command = [HIPSHIP, "audit", old, new]
        rounds = [
            {state: measure(audit, scratch / f"home{n}") for state in _GOALS} for n in range(options.runs)
        ]
        profile = measure(
            [sys.executable, Path(__file__).with_name("audit_profile.py"), old, new],
            scratch / "profiled",
            [0],
        )
    if any(runs["cold"].output != runs["warm"].output for runs in rounds):
        sys.exit("The cache changed the report.")
    print("\n| Run | Time | Times as fast | Goal | Memory |\n|---|---|---|---|---|")
    print(f"| pkgdiff | {pkgdiff:.1f} s | | | |")
    met = []
    for state, goal in _GOALS.items():
        seconds = statistics.median(runs[state].seconds for runs in rounds)
        met.append(pkgdiff / seconds >= goal)
        print(
            f"| hipship, {state} | {seconds:.2f} s | {pkgdiff / seconds:.1f} "
            f"| {goal}{'' if met[-1] else ', missed'} | {rounds[0][state].peak_megabytes:.0f} MB |"
        )
    print(f"\nA cold audit:\n\n{profile.output}", end="")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
