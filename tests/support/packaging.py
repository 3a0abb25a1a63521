"""Makes real packages for tests, with the tools that release teams use."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path


def write_tree(root, files):
    """`files` maps a path to text or bytes. Text that starts with `-> ` makes a symlink."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif content.startswith("-> "):
            path.symlink_to(content[3:])
        else:
            path.write_text(content)
    return root


def make_rpm(
    tree, out, name="lib", version="1.0", payload="w3.zstdio", files="/*", preamble="", architecture=None
):
    work = out.parent / f"{out.name}.work"
    work.mkdir(parents=True)
    (work / "spec").write_text(
        f"Name: {name}\nVersion: {version}\nRelease: 1\nSummary: s\nLicense: MIT\nAutoReqProv: no\n{preamble}\n"
        f"%description\nd\n%install\ncp -a {tree}/. %{{buildroot}}/\n%files\n{files}\n"
    )
    macros = {
        "_topdir": work,
        "_rpmdir": out.parent,
        "_rpmfilename": out.name,
        "_binary_payload": payload,
        "__os_install_post": "%{nil}",
        "_build_id_links": "none",
    }
    defines = [part for key, value in macros.items() for part in ("--define", f"{key} {value}")]
    target = ["--target", architecture] if architecture else []
    subprocess.run(
        ["rpmbuild", "-bb", "--quiet", *target, *defines, work / "spec"], check=True, capture_output=True
    )
    subprocess.run(["rm", "-rf", work], check=True)
    return out


def make_deb(tree, out, name="lib", version="1.0", compressor="xz", fields="", architecture="all"):
    work = out.parent / f"{out.name}.work"
    work.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-a", tree, work], check=True)
    control = (
        f"Package: {name}\nVersion: {version}\nArchitecture: {architecture}\n"
        f"Maintainer: m\n{fields}Description: d\n"
    )
    write_tree(work, {"DEBIAN/control": control})
    subprocess.run(["dpkg-deb", f"-Z{compressor}", "--build", work, out], check=True, capture_output=True)
    subprocess.run(["rm", "-rf", work], check=True)
    return out


def make_tar(tree, out):
    """Compressed as the name's suffix says."""
    subprocess.run(["tar", "-caf", out, "-C", tree, "."], check=True)
    return out


def raw_tar(out, members):
    """A tar that no tool would write. A member is (name, bytes) or (name, type, link target)."""
    with tarfile.open(out, "w") as archive:
        for name, *rest in members:
            info = tarfile.TarInfo(name)
            if len(rest) == 1:
                info.size = len(rest[0])
                archive.addfile(info, io.BytesIO(rest[0]))
            else:
                info.type, info.linkname = rest
                archive.addfile(info)
    return out


def hipship(*arguments, cwd=None, env=None):
    """Runs the installed command."""
    command = [Path(sys.executable).with_name("hipship"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env={**os.environ, **(env or {})})


def hipship_json(*arguments, **options):
    done = hipship(*arguments, "--format", "json", **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)
