"""Where the shared compile spends its CPU: python -m benchmarks.compiling_profile INCLUDE_FOLDER.

It compiles every header in the host pass, with a forking library that times each step.
"""

import argparse
import re
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from hipship.options import AuditOptions, CompileSetup
from hipship.packages import open_inventory
from hipship.toolchain import sharing
from hipship.toolchain.compiler import open_compiler
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.sharing import forking

_FILE = re.compile(r'^# \d+ "[^"]*/include/([^"]*)"|^#include <(.*)>', re.M)


class _Profile:
    def __init__(self) -> None:
        self.preprocessing = 0.0
        self.by_fragment: defaultdict[str, list[float]] = defaultdict(list)
        self._fragments: dict[int, str] = {}
        self._write_plan, self._outcomes = forking._write_plan, forking.Forking._outcomes

    def write_plan(self, plan: Path, sources: Sequence[forking.Fragments]) -> list[forking._Node]:
        nodes = self._write_plan(plan, sources)
        self._fragments = {child.number: text for node in nodes for text, child in node.children.items()}
        return nodes

    def outcomes(
        self, run: forking.Forking, command: Sequence[str], plan: Path
    ) -> Iterator[tuple[int, Outcome]]:
        yield from self._outcomes(run, command, plan)
        by_node: defaultdict[int, float] = defaultdict(float)
        for line in (plan / "times").read_text().splitlines():
            by_node[int(line.split()[0])] += float(line.split()[1])
        if "-E" in command:
            self.preprocessing += sum(by_node.values())
        else:
            for node, seconds in by_node.items():
                self.by_fragment[self._fragments.get(node, "the preamble")].append(seconds)

    def show(self) -> None:
        endings = self.by_fragment.pop("")
        once = {text: sum(times) / len(times) for text, times in self.by_fragment.items()}
        repeats, counts = defaultdict[str, float](float), Counter[str]()
        for text, times in self.by_fragment.items():
            name = found[1] or found[2] if (found := _FILE.search(text)) else text
            repeats[name] += sum(times) - once[text]
            counts[name] = max(counts[name], len(times))
        parts = {
            "Each file once": sum(once.values()),
            "The same files again, after other beginnings": sum(repeats.values()),
            f"Ending {len(endings)} translation units": sum(endings),
            "Preprocessing, to cut the sources": self.preprocessing,
            "hipship itself": time.process_time(),
        }
        for what, seconds in parts.items():
            print(f"{seconds:7.1f} s {seconds / sum(parts.values()):4.0%}  {what}")
        print("Repeated most:")
        for name in sorted(repeats, key=repeats.__getitem__, reverse=True)[:10]:
            print(f"{repeats[name]:7.1f} s {counts[name]:4} times  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path)
    parser.add_argument("--dependency", type=Path, action="append", default=[], help="another include folder")
    arguments = parser.parse_args()
    profile, options = _Profile(), AuditOptions(setup=CompileSetup(dependencies=tuple(arguments.dependency)))
    with open_inventory([arguments.include], contents=True) as inventory, open_compiler(options) as compiler:
        library, source = compiler.confinement.scratch / "timed.so", Path(__file__).with_name("timed_steps.c")
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-I", Path(forking.__file__).parent, source, "-o", library], check=True
        )
        host = replace(compiler.setups[0], passes=compiler.setups[0].passes[:1])
        with (
            patch.object(sharing, "build_library", lambda *_: library),
            patch.object(forking, "_write_plan", profile.write_plan),
            patch.object(forking.Forking, "_outcomes", lambda *given: profile.outcomes(*given)),
        ):
            compiler.check_headers(compiler.lay_out(inventory), list(inventory.headers), [host])
    profile.show()


if __name__ == "__main__":
    main()
