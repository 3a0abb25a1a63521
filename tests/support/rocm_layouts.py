"""ROCm as AMD installs it, mocked round this machine's own clang and a marked copy of its HIP headers."""

import re
import shutil
import subprocess
import sys
import sysconfig

from hipship.toolchain.discovery import find_toolchain
from tests.support.packaging import write_tree

PATCH = 77777  # HIP_VERSION_PATCH in the copy
USES_THE_COPY = (
    f"#include <hip/hip_version.h>\n#if HIP_VERSION_PATCH != {PATCH}\n#error another HIP\n#endif\n"
)

# As ROCm's: it starts its sibling that lacks the `amd`, and exits 254 if a signal ends that.
_AMDLLVM = """#!/bin/sh
"$(dirname "$(readlink -f "$0")")/${0##*/amd}" "$@"
status=$?
exit $((status > 128 ? 254 : status))
"""
_HIP_LANG = """add_library(hip-lang::device INTERFACE IMPORTED)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
"""
_TRAMPOLINE = """
import os, sys, _rocm_sdk_core

def main():
    program = os.path.join(os.path.dirname(_rocm_sdk_core.__file__), "lib/llvm/bin/amdclang++")
    os.execv(program, [program, *%r, *sys.argv[1:]])
"""


def rocm_prefix(prefix):
    real = find_toolchain()
    clang = real.driver.resolve()
    links = {f"lib/llvm/bin/{one.name}": one for one in clang.parent.iterdir() if "clang++" not in one.name}
    links |= {
        "lib/llvm/lib": clang.parents[1] / "lib",
        "lib/llvm/bin/clang++": "clang-real",
        "lib/llvm/bin/amdclang++": "amdllvm",
        "lib/llvm/amdgcn/bitcode": real.device_libraries,
        "bin/amdclang++": "../lib/llvm/bin/amdclang++",
    }
    write_tree(prefix, {name: f"-> {target}" for name, target in links.items()})
    write_tree(prefix, {"lib/cmake/hip-lang/hip-lang-config.cmake": _HIP_LANG})
    # A copy, since clang takes the folder of its own file for where it is installed.
    shutil.copy(clang, prefix / "lib/llvm/bin/clang-real")
    _program(prefix / "lib/llvm/bin/amdllvm", _AMDLLVM)
    version = shutil.copytree(real.rocm_path / "include/hip", prefix / "include/hip") / "hip_version.h"
    version.write_text(re.sub(r"(define HIP_VERSION_PATCH) +\d+", rf"\1 {PATCH}", version.read_text()))
    return prefix


def wheel_compiler(venv, added_flags=()):
    """The console script that the rocm-sdk-core wheel installs."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = venv / sysconfig.get_path("purelib", "venv", {"base": "."})
    files = {"_rocm_sdk_core/__init__.py": "", "rocm_sdk_core.py": _TRAMPOLINE % (added_flags,)}
    rocm_prefix(write_tree(packages, files) / "_rocm_sdk_core")
    script = f"#!{venv}/bin/python\nfrom rocm_sdk_core import main\nmain()\n"
    return _program(venv / "bin/amdclang++", script)


def alternatives_link(folder, target):
    """The link, and what to put before a command that is to see it. Nothing changes outside that command."""
    alternatives = shutil.copytree("/etc/alternatives", folder / "alternatives", symlinks=True)
    (alternatives / "amdclang++").unlink(missing_ok=True)
    (alternatives / "amdclang++").symlink_to(target)
    link = "/usr/local/sbin/amdclang++"
    return link, [
        *("bwrap", "--dev-bind", "/", "/", "--bind", alternatives, "/etc/alternatives"),
        *("--tmpfs", "/usr/local/sbin", "--symlink", "/etc/alternatives/amdclang++", link),
    ]


def _program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path
