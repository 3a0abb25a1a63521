"""A small library in a git repository, with a branch for a pull request."""

import subprocess

from tests.support.packaging import write_tree

CHANGELOG = "# Changelog\n\n## 1.1.0\n\n* Added `lib::scale`.\n\n## 1.0.0\n\n* The first release.\n"
CORE = "#pragma once\nnamespace lib {\nint keep(int);\n\n\n\nint scale(int);\n\n\n\nint last(int);\n}\n"
LIBRARY = {
    "CHANGELOG.md": CHANGELOG,
    "include/lib/core.hpp": CORE,
    "include/lib/old.hpp": "#pragma once\nnamespace lib { struct Old { int size; }; }\n",
    "src/core.cpp": "int x;\n",
}
OLD = "include/lib/old.hpp"


def git(folder, *arguments, check=True):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@t", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True)


def stage(repo, files):
    """A file that is None is deleted."""
    for path in files:
        (repo / path).unlink(missing_ok=True)
    write_tree(repo, {path: text for path, text in files.items() if text is not None})
    git(repo, "add", "--all")


def commit(repo, files):
    stage(repo, files)
    git(repo, "commit", "--allow-empty", "-m", "Change")


def library(repo, extra=None):
    """With `main` committed, and `topic` checked out."""
    repo.mkdir()
    git(repo, "init", "--initial-branch", "main")
    commit(repo, LIBRARY | (extra or {}))
    git(repo, "switch", "--create", "topic")
    return repo
