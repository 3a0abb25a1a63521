"""`compile-check` against a plain loop: python -m benchmarks.compiling INCLUDE_FOLDER.

Both compile every header, and their answers are compared.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import HIPSHIP, Command, describe_machine, measure
from hipship.toolchain.discovery import find_toolchain

# Prints the headers that pass. Each is included from an empty file, since `#pragma once` does nothing in a main file.
_PLAIN_LOOP = """list=$1 folder=$2 jobs=$3; shift 3
xargs -a "$list" -d '\\n' -P"$jobs" -I{} \\
    sh -c '"$@" -include "$0" /dev/null 2>/dev/null && echo "$0"; :' "$folder/{}" "$@"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path)
    parser.add_argument("--dependency", type=Path, action="append", default=[], help="another include folder")
    parser.add_argument("--compiler")
    parser.add_argument("--target", default="gfx90a")
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument(
        "--every", type=int, default=1, help="the loop takes every Nth header, and is scaled up"
    )
    arguments = parser.parse_args()
    toolchain, jobs = find_toolchain(arguments.compiler), len(os.sched_getaffinity(0))
    dependencies = [folder.resolve() for folder in arguments.dependency]
    print(describe_machine(), toolchain.description, sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        include = Path(shutil.copytree(arguments.include, scratch / "tree/include", symlinks=True))
        command: Command = [
            *(HIPSHIP, "compile-check", include, "--format", "json"),
            *(f"--compiler={toolchain.compiler}", f"--target={arguments.target}"),
            *(f"--flag={flag}" for flag in arguments.flag),
            *(f"--dependency={one}" for one in dependencies),
        ]
        cold, warm = (measure(command, scratch / "home", (0, 1, 2)) for _ in range(2))
        passes = {one["header"]: one["status"] == "pass" for one in json.loads(cold.output)["results"]}
        times = f"Cold {cold.seconds:.1f} s, unchanged {warm.seconds:.2f} s"
        print(f"{sum(passes.values())}/{len(passes)} pass. {times}", flush=True)

        sample = list(passes)[:: arguments.every]
        (scratch / "list").write_text("".join(f"{header}\n" for header in sample))
        loop: Command = [
            *("sh", "-c", _PLAIN_LOOP, "sh", scratch / "list", include, str(jobs), toolchain.compiler),
            *("-x", "hip", f"--offload-arch={arguments.target}", "-nogpulib", *toolchain.hip_flags),
            *("-std=c++17", "-fsyntax-only", *arguments.flag),
            *(f"-I{one}" for one in (include, *dependencies)),
        ]
        plain = measure(loop, scratch / "home", [0])
    seconds = plain.seconds * len(passes) / len(sample)
    print(f"Plain loop: {plain.seconds:.0f} s for {len(sample)} headers, so {seconds:.0f} s for all")
    print(f"Cold {seconds / cold.seconds:.1f}x, unchanged {seconds / warm.seconds:.0f}x")
    passed = {line.removeprefix(f"{include}/") for line in plain.output.splitlines()}
    if different := [header for header in sample if passes[header] != (header in passed)]:
        sys.exit(f"The answers differ for: {', '.join(different)}")
    print(f"The same answer for all {len(sample)}")


if __name__ == "__main__":
    main()
