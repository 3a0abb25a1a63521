"""Most of a quick command's time goes to imports, so each must leave out what it does not run."""

import subprocess
import sys

import pytest

from tests.support.packaging import write_tree

SERVICE = {"dbos", "fastapi", "httpx", "sqlalchemy", "worker", "hipship.recipe", "hipship.store"}
OTHER_FORMATS = {"rich.console", "jinja2", "hipship.report.sarif", "hipship.packages.file_list"}
FILE_READERS = {"chardet", "elftools"}
PARSER = {"hipship.cxx.parse.parser", "hipship.cxx.compare"}
COMPILER = {"hipship.toolchain.discovery"}


@pytest.mark.parametrize(
    ("arguments", "needed", "left_out"),
    [
        ("--version", "typer", {"hipship.findings", "hipship.settings"}),
        ("audit tree tree --depth files", "hipship.report.terminal", PARSER | COMPILER),
        ("audit tree tree", "hipship.cxx.parse.parser", COMPILER),
        ("compile-check tree --target host", "hipship.toolchain.compiler", {*PARSER, "hipship.registry"}),
    ],
)
def test_a_command_imports_only_what_it_needs(tmp_path, monkeypatch, arguments, needed, left_out):
    monkeypatch.setenv("HIPSHIP_HOME", str(tmp_path / "home"))
    write_tree(tmp_path / "tree", {"include/a.h": "int f();\n"})
    command = [sys.executable, "-X", "importtime", "-m", "app.cli.main", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    imported = set(done.stderr.split())
    assert needed in imported
    assert not imported & (SERVICE | OTHER_FORMATS | FILE_READERS | left_out)
