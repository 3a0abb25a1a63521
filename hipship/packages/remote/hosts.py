"""Which hosts may be fetched from."""

from collections.abc import Sequence

import httpx

from hipship.errors import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443, "ssh": 22, "git": 9418}


def check_host(url: httpx.URL, allowed: Sequence[str] | None) -> None:
    """Each entry is HOST, HOST:PORT or *.DOMAIN. None allows every host."""
    if allowed is not None and not any(_admits(entry.strip().lower(), url) for entry in allowed):
        raise InputError(f"the host {url.netloc.decode()} is not in the setting allowed_hosts")


def _admits(entry: str, url: httpx.URL) -> bool:
    port = url.port or _DEFAULT_PORTS.get(url.scheme)
    # An international name has two spellings, and an IPv6 address may stand with or without brackets.
    hosts = {url.host, url.raw_host.decode()} | ({f"[{url.host}]"} if ":" in url.host else set())
    names = hosts | {f"{host}:{port}" for host in hosts if host.startswith("[") or ":" not in host}
    if entry.startswith("*."):
        return any(name.endswith(entry[1:]) for name in names)
    return entry in names
