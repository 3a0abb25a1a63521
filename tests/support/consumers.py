"""Real dnf and apt-get, each in a scratch root that knows nothing of this machine's sources or packages."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

# The lines that the service gives run as they are. This `sudo` moves each command into the scratch root.
_SUDO = r"""
set -e -o pipefail
sudo() {
    case $1 in
    install) "${@:1:$#-1}" "$ROOT${!#}" && sed -i "s,signed-by=/,signed-by=$ROOT/," "$ROOT${!#}" ;;
    apt-get) APT_CONFIG=$ROOT/apt.conf "$@" --yes --download-only -o APT::Update::Error-Mode=any ;;
    dnf) $AS_ROOT "$@" --assumeyes --downloadonly --noplugins --config="$ROOT/dnf.conf" --installroot="$ROOT" \
            --releasever=1 --setopt=reposdir="$ROOT/etc/yum.repos.d" ;;
    *) return 99 ;;
    esac
}
"""


class Machine:
    def __init__(self, root, token=""):
        self.root, self.token = Path(root), token
        for folder in (
            *("etc/apt/apt.conf.d", "etc/apt/preferences.d", "etc/apt/sources.list.d"),
            *("var/lib/apt/lists/partial", "var/cache/apt/archives/partial", "var/lib/dpkg"),
        ):
            (self.root / folder).mkdir(parents=True)
        (self.root / "var/lib/dpkg/status").touch()
        (self.root / "apt.conf").write_text(
            f'Dir "{root}/";\nDir::State::status "{root}/var/lib/dpkg/status";\nAPT::Sandbox::User "root";\n'
        )
        (self.root / "dnf.conf").write_text("[main]\nskip_if_unavailable=0\nkeepcache=1\nretries=1\n")

    def attempt(self, *lines):
        for program in ("dnf", "apt-get", "curl"):
            if f"{program} " in "\n".join(lines) and not shutil.which(program):
                pytest.skip(f"{program} is not installed")
        script = "\n".join([_SUDO, *lines])
        variables = {
            "PATH": "/usr/bin:/bin",
            "HOME": self.root,
            "ROOT": self.root,
            "HIPSHIP_TOKEN": self.token,
        }
        variables["AS_ROOT"] = "unshare --map-root-user" if os.geteuid() else ""  # dnf insists.
        done = subprocess.run(
            ["bash", "-c", script],
            env=variables,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for keyring in self.root.glob("var/cache/dnf/*/pubring"):  # dnf leaves its agents running.
            subprocess.run(["gpgconf", "--homedir", keyring, "--kill", "gpg-agent"], check=True)
        return done

    def paste(self, *lines):
        done = self.attempt(*lines)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def fetched(self):
        return sorted(
            file for file in (self.root / "var/cache").rglob("*") if file.suffix in (".rpm", ".deb")
        )

    def unpack(self):
        """Puts the fetched packages' files in the root, which needs no privilege and runs no script."""
        for package in self.fetched():
            if package.suffix == ".deb":
                subprocess.run(["dpkg-deb", "--extract", package, self.root], check=True)
            else:
                archive = subprocess.run(
                    ["rpm2archive", "-"], input=package.read_bytes(), capture_output=True, check=True
                )
                subprocess.run(["tar", "-xz", "-C", self.root], input=archive.stdout, check=True)


def make_key(folder, passphrase="", expires="never", *options, algorithm="rsa2048"):
    """A secret key's file, and its public key's."""
    folder.mkdir(mode=0o700)
    (folder / "gpg-agent.conf").write_text("s2k-count 65536\n")
    gpg = ["gpg", "--homedir", folder, "--batch", "--pinentry-mode=loopback", f"--passphrase={passphrase}"]
    try:
        for arguments in (
            [*options, "--quick-generate-key", "Releases", algorithm, "sign", expires],
            ["--armor", "--output", folder / "secret.asc", "--export-secret-keys"],
            ["--armor", "--output", folder / "public.asc", "--export"],
        ):
            subprocess.run([*gpg, *arguments], check=True, capture_output=True)
    finally:
        subprocess.run(["gpgconf", "--homedir", folder, "--kill", "gpg-agent"], check=True)
    return folder / "secret.asc", folder / "public.asc"
