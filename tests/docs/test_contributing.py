"""The walk-through, followed in a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_check_is_one_file_one_case_and_one_line(tmp_path):
    steps = (ROOT / "CONTRIBUTING.md").read_text().partition("## Add a check")[2]
    source, line, case, *_ = re.findall(r"```\w+\n(.*?)```", steps, re.DOTALL)
    for folder in ("hipship", "app"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tests/checks").mkdir(parents=True)
    shutil.copy(ROOT / "tests/checks/test_cases.py", tmp_path / "tests/checks")
    (tmp_path / "hipship/checks/headers/emptied.py").write_text(source)
    registry, above = tmp_path / "hipship/registry.py", '    "checks.headers.removed:CHECK",\n'
    registry.write_text(registry.read_text().replace(above, above + line))

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("bash", "-c", case)
    assert "2 passed" in run(sys.executable, "-m", "pytest", "-q", "tests/checks/test_cases.py")
    sides = [f"tests/cases/header-emptied/{side}" for side in ("old", "new")]
    text = run(sys.executable, "-m", "app.cli.main", "audit", *sides)
    assert all(
        words in text for words in ("Emptied headers", "27 bytes", "Check the step that generates it.")
    )
    assert "lost_bytes" in run(sys.executable, "-m", "app.cli.main", "schema")
