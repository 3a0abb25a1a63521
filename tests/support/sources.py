"""Projects for tests of jobs: one that compiles nothing, and a way to hold any build in the middle."""

from contextlib import suppress
from pathlib import Path

from tests.support.service import wait_for

QUICK_RECIPE = {"formats": ["tar"], "gpu_targets": ["gfx90a"]}


def header_project(folder, extra=""):
    (folder / "include").mkdir(parents=True)
    (folder / "include/lib.h").write_text("int lib();\n")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\n"
        "project(lib VERSION 1.0 LANGUAGES NONE)\n"
        f"install(DIRECTORY include/ DESTINATION include)\n{extra}\n"
    )
    return folder


class HeldSource:
    """A project whose configure step stands still until it is released. `recipe` has its recipe's fields."""

    def __init__(self, path):
        self.path, self._hold, self._seen = path, path.with_suffix(".signals") / "hold", set()
        self._hold.parent.mkdir()
        self._hold.touch()
        self.recipe = {"source": str(path), "readable": [str(self._hold.parent)]}
        self._script = f"echo holding >&2; while [ -e {self._hold} ]; do sleep 0.1; done"
        cmake = path / "CMakeLists.txt"
        wait = f'execute_process(COMMAND sh -c "{self._script}")\nproject('
        cmake.write_text(cmake.read_text().replace("project(", wait))

    def release(self):
        self._hold.unlink()

    def next_process(self):
        """The id of the process in which a new attempt is held."""
        pid = min(wait_for(lambda: self._holders() - self._seen, "a new attempt"))
        self._seen.add(pid)
        return pid

    def _holders(self):
        parents = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cmdline").read_bytes() == f"sh\0-c\0{self._script}\0".encode():
                    parents[int(process.name)] = int(_stat(process.name)[1])
        return {pid for pid, parent in parents.items() if parent not in parents}  # Not a fork for `sleep`.


def _stat(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def wait_until_gone(pid):
    def gone():
        try:
            return _stat(pid)[0] == "Z"
        except OSError:
            return True

    wait_for(gone, f"process {pid} to end", seconds=30)
