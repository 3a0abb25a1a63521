"""Two releases of a few headers, given as text, and what the audit and the plain compiler say of them."""

import subprocess

from hipship import AuditOptions, audit


def lay_out(tmp_path, old, new):
    """A side is the text of lib/api.h, or its files by name."""
    for side, files in (("old", old), ("new", new)):
        for name, text in ({"api.h": files} if isinstance(files, str) else files).items():
            path = tmp_path / side / "include/lib" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#pragma once\n{text}\n")
    return tmp_path / "old", tmp_path / "new"


def findings(tmp_path, old, new, **options):
    report = audit(*lay_out(tmp_path, old, new), AuditOptions(**options))
    return [one for one in report.findings if one.severity != "info"]


def compiles(tree, use, *flags):
    command = ["c++", "-std=c++17", "-w", "-fsyntax-only", f"-I{tree}/include", *flags, "-xc++", "-"]
    source = f"#include <lib/api.h>\n{use}\n"
    return subprocess.run(command, input=source, text=True, capture_output=True).returncode == 0
