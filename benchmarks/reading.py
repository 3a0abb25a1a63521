"""Speed and memory of reading packages: python -m benchmarks.reading [--only CASE].

Needs rpmbuild, and rpmdiff from rpmlint.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measuring import HIPSHIP, Command, build_rpm, describe_machine, measure, median_seconds

_RPMDIFF_STATUSES = (0, 1, 101)


def write_headers(root: Path, numbers: range) -> Path:
    for number in numbers:
        # For any suffix but .h, rpmbuild asks libmagic about each file, at milliseconds apiece.
        path = root / f"opt/rocm/include/lib/part{number // 100}/header{number}.h"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#pragma once\nstruct Type{number} {{}};\n")
    return root


def against_rpmdiff(scratch: Path) -> None:
    old = build_rpm(write_headers(scratch / "a", range(1700)), scratch / "a.rpm")
    new = build_rpm(write_headers(scratch / "b", range(13, 1713)), scratch / "b.rpm")
    # rpmdiff asks libmagic about each file that rpmbuild gave no type, which is all of these, and few of most RPMs.
    (scratch / "no-magic").mkdir()
    (scratch / "no-magic/magic.py").write_text("raise ImportError")
    commands: dict[str, Command] = {
        # pip compiles what it installs. A checkout gets its bytecode from a first run.
        "hipship": ["env", "-u", "PYTHONDONTWRITEBYTECODE", HIPSHIP, "audit", old, new, "--depth", "files"],
        "rpmdiff": ["rpmdiff", old, new],
        "rpmdiff without libmagic": ["env", f"PYTHONPATH={scratch / 'no-magic'}", "rpmdiff", old, new],
    }
    measure(commands["hipship"], scratch / "home")
    times = median_seconds(commands, scratch / "home", 9, _RPMDIFF_STATUSES)
    ours = times.pop("hipship")
    for name, seconds in times.items():
        print(f"Two RPMs of 1,700 files: hipship {ours:.2f} s, {name} {seconds:.2f} s, {ours / seconds:.2f}x")


def huge_file(scratch: Path) -> None:
    tree = write_headers(scratch / "huge", range(10))
    size = (4 << 30) + 1
    with (tree / "opt/rocm/weights.bin").open("wb") as stream:
        stream.truncate(size)
    package = build_rpm(tree, scratch / "huge.rpm")
    run = measure([HIPSHIP, "inspect", package, "--format", "json"], scratch / "home")
    assert size in [file["size"] for file in json.loads(run.output)["files"]]
    print(f"An RPM with a 4 GiB file, read and verified: {run.seconds:.1f} s, {run.peak_megabytes:.0f} MB")


def growth(scratch: Path) -> None:
    written = 0
    for files in (2_000, 20_000, 200_000):
        tree, written = write_headers(scratch / "many", range(written, files)), files
        rpm, tar = build_rpm(tree, scratch / f"{files}.rpm"), scratch / f"{files}.tar.zst"
        subprocess.run(["tar", "-caf", tar, "-C", tree, "."], check=True)
        for depth in ("files", "static"):
            run = measure([HIPSHIP, "audit", rpm, tar, "--depth", depth], scratch / f"home-{files}", [0])
            each = run.seconds / files * 1e6
            figures = f"{run.seconds:5.1f} s, {each:3.0f} us a file, {run.peak_megabytes:.0f} MB"
            print(f"{files:>7,} files, RPM against tar, {depth:<6}: {figures}")


def main() -> None:
    cases = {"rpmdiff": against_rpmdiff, "huge-file": huge_file, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=cases, action="append", help="a case to run; repeats")
    chosen = parser.parse_args().only or cases
    print(describe_machine())
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen:
            cases[name](Path(scratch))


if __name__ == "__main__":
    main()
