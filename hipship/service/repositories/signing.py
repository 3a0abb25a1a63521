"""Signs files with an OpenPGP key, in a keyring that lasts only as long as the signing."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache, cached

from hipship.packages.rpm_signature import is_readable_by_rpm
from hipship.service.repositories.programs import ProgramFailed, RepositoryError, run
from hipship.settings import Settings

_HOW = "Write one with `gpg --armor --export-secret-keys NAME`."
# Fields of `gpg --with-colons`.
_VALIDITY, _CREATED, _FINGERPRINT, _CAPABILITIES = 1, 5, 9, 11


@dataclass(frozen=True)
class SigningKey:
    secret: bytes = field(repr=False)
    passphrase: str = field(repr=False)


@dataclass(frozen=True)
class Signer:
    home: Path
    key: SigningKey
    fingerprint: str
    created: int  # Of its newest subkey.

    def public_key(self) -> bytes:
        return _gpg(self.home, "--armor", "--export", self.fingerprint)

    def signs_rpms(self) -> bool:
        """A key that does not still signs repositories, whose metadata has each RPM's checksum."""
        return is_readable_by_rpm(self.sign(Path(os.devnull), at=0, armor=False))

    def sign(self, file: Path, at: int, *, inline: bool = False, armor: bool = True) -> bytes:
        """Dated `at` and not now, so that every server makes the same bytes. No signature may predate its key."""
        try:
            return _gpg(
                self.home,
                *("--faked-system-time", f"{max(at, self.created)}!"),
                *("--pinentry-mode", "loopback", "--passphrase-fd", "0"),
                *("--local-user", self.fingerprint, "--digest-algo", "SHA512", "--output", "-"),
                "--armor" if armor else "--no-armor",
                "--clearsign" if inline else "--detach-sign",
                file,
                feed=f"{self.key.passphrase}\n".encode(),
            )
        except ProgramFailed as error:
            if "passphrase" not in str(error).lower():
                raise
            fault = "is wrong" if self.key.passphrase else "is not set, and the key has one"
            raise RepositoryError(f"The setting signing_passphrase {fault}.") from error


def read_key(settings: Settings) -> SigningKey | None:
    if settings.signing_key is None:
        return None
    try:
        secret = settings.signing_key.read_bytes()
    except OSError as error:
        raise RepositoryError(f"The file that signing_key names cannot be read: {error.strerror}.") from error
    passphrase = settings.signing_passphrase
    return SigningKey(secret, passphrase.get_secret_value() if passphrase else "")


@contextmanager
def open_signer(key: SigningKey) -> Iterator[Signer]:
    # Not under the home: the path of the agent's socket may have only about 100 bytes.
    with tempfile.TemporaryDirectory(prefix="hipship-gpg-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        # The agent would spend seconds on protecting a copy that is about to be deleted.
        (home / "gpg-agent.conf").write_text("s2k-count 65536\ndisable-scdaemon\n")
        try:
            yield _import(home, key)
        finally:
            with suppress(RepositoryError):
                run("gpgconf", "--homedir", home, "--kill", "gpg-agent", cwd=home)


def rpm_fingerprint(settings: Settings) -> str | None:
    """Of the key that a release signs RPMs with. None without one, or with one that rpm cannot read."""
    key = read_key(settings)
    return _rpm_fingerprint(key) if key else None


@cached(LRUCache(maxsize=4), key=lambda key: hashlib.sha256(key.secret).digest(), lock=threading.Lock())
def _rpm_fingerprint(key: SigningKey) -> str | None:
    """Remembered, so that a page does not wait for gpg."""
    with open_signer(key) as signer:
        return signer.fingerprint if signer.signs_rpms() else None


def _import(home: Path, key: SigningKey) -> Signer:
    try:
        _gpg(home, "--import", feed=key.secret)
    except ProgramFailed as error:
        raise RepositoryError(f"The file that signing_key names is not an OpenPGP key. {_HOW}") from error
    listing = _gpg(home, "--with-colons", "--list-secret-keys").decode(errors="replace")
    rows = [line.split(":") for line in listing.splitlines()]
    keys = [row for row in rows if row[0] == "sec"]
    if len(keys) != 1:
        raise RepositoryError(
            f"The file that signing_key names must hold one secret key, and holds {len(keys)}. {_HOW}"
        )
    if "S" not in keys[0][_CAPABILITIES]:
        fault = {"e": "has expired", "r": "was revoked"}.get(keys[0][_VALIDITY], "has no part that may sign")
        raise RepositoryError(f"The key that signing_key names {fault}.")
    fingerprint = next(row[_FINGERPRINT] for row in rows if row[0] == "fpr")
    return Signer(home, key, fingerprint, max(int(row[_CREATED]) for row in rows if row[0] in ("sec", "ssb")))


def _gpg(home: Path, *arguments: str | Path, feed: bytes = b"") -> bytes:
    return run("gpg", "--homedir", home, "--batch", "--no-tty", "--quiet", *arguments, cwd=home, feed=feed)
