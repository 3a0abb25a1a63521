"""Scores successors against labels: python -m benchmarks.successors LABELS REPOSITORY [--include-root DIR]...

LABELS is a JSON list of {"old": tag, "new": tag, "removed": {header: successors}}, where the successors are a
list, empty for none, or null for a header that is not scored. REPOSITORY is a git repository with those tags.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from hipship import AuditOptions, audit
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.findings.header_evidence import Successors
from hipship.options import Paths


def grade(found: Sequence[str], labelled: Sequence[str] | None) -> str:
    if labelled is None:
        return "unscored"
    if not set(found) <= set(labelled):
        return "wrong"
    return "right" if found or not labelled else "missed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--include-root", action="append", default=[])
    arguments = parser.parse_args()
    paths = Paths(include_roots=tuple(arguments.include_root))
    grades: Counter[str] = Counter()
    for pair in json.loads(arguments.labels.read_text()):
        old, new = (f"git:{arguments.repository}@{pair[side]}" for side in ("old", "new"))
        report = audit(old, new, AuditOptions(old_paths=paths, new_paths=paths))
        removed = {f.subject: f.expect(Successors) for f in HEADER_REMOVED.select(report.findings)}
        print(f"{pair['old']} to {pair['new']}")
        for header, labelled in pair["removed"].items():
            if header not in removed:
                sys.exit(f"{header} was not found to be removed. Are the include roots right?")
            found = removed[header].replacements
            result = grade([one.header for one in found], labelled)
            grades[result] += 1
            listed = ", ".join(Path(one.header).name + " (drop-in)" * one.drop_in for one in found)
            print(f"  {result:8} {Path(header).name} -> {listed or 'none'}")
    scored = grades.total() - grades["unscored"]
    print(f"{grades['right']} of {scored} right, {grades['wrong']} wrong, {grades['missed']} missed")
    return 1 if grades["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
