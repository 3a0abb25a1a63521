import subprocess

import pytest

from hipship.recipe import Recipe
from worker.build import BuildRequest, run_build


@pytest.fixture
def project(tmp_path):
    """Writes a CMake project. With no language enabled, it configures in a moment."""

    def write(body, files=None, head="project(Demo_Lib VERSION 2.0 LANGUAGES NONE)"):
        root = tmp_path / "project"
        listing = f"cmake_minimum_required(VERSION 3.21)\n{head}\n{body}\n"
        for name, text in {"CMakeLists.txt": listing, **(files or {})}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return root

    return write


@pytest.fixture
def build(tmp_path):
    def run(source, workdir="work", on_progress=None, **options):
        choices = {name: options.pop(name) for name in list(options) if name not in Recipe.model_fields}
        request = BuildRequest(Recipe(source=str(source), **options), **choices)
        return run_build(request, tmp_path / workdir, ccache_dir=tmp_path / "ccache", on_progress=on_progress)

    return run


@pytest.fixture(scope="session")
def output():
    return lambda *command: subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()
