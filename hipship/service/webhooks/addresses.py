"""A webhook's URL. All but its host may be a secret, so no error, list or stored answer repeats the rest."""

import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import quote, unquote

import httpx

from hipship.errors import InputError
from hipship.packages.remote.hosts import check_host

MAX_URL_LENGTH = 2000
_SHORTEST_SECRET = 8  # A shorter part, such as `hook`, is more likely a word of the answer.


def parse_url(what: str, text: str) -> httpx.URL:
    refusal = InputError(
        f"The {what} must start with https:// or http:// and a host, "
        f"and be up to {MAX_URL_LENGTH:,} characters with no spaces."
    )
    if len(text) > MAX_URL_LENGTH or not text.isprintable() or " " in text:
        raise refusal
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 1 << 16):
            return url
    except (httpx.InvalidURL, UnicodeError):
        raise refusal from None
    raise refusal


def check_receiver(text: str, allowed_hosts: Sequence[str]) -> httpx.URL:
    """Uses no network."""
    url = parse_url("URL", text)
    check_host(url, allowed_hosts)
    return url


def shown_address(text: str) -> str:
    url = httpx.URL(text)
    return f"{url.scheme}://{url.netloc.decode()}{'' if url.raw_path == b'/' else '/…'}"


def excerpt_without_secrets(answer: str, length: int, url_text: str, signing_secret: str) -> str:
    """The start of a receiver's answer. An error page often repeats the path that was asked for."""
    url = httpx.URL(url_text)
    path, query = url.raw_path.partition(b"?")[0].decode(), url.query.decode()
    login = b64encode(f"{url.username}:{url.password}".encode()).decode()
    pieces = [login, *re.split("[/?&=]", url.raw_path.decode())]
    secrets = {path.removesuffix("/"), query, url.password or url.username, signing_secret.partition("_")[2]}
    secrets |= {piece for piece in pieces if len(piece) >= _SHORTEST_SECRET}
    spellings = {form for each in secrets if each for form in (each, unquote(each), quote(each, safe=""))}
    pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))
    # A secret that the cut would split is taken whole, or its first half would stay.
    end = max([length, *(found.end() for found in pattern.finditer(answer) if found.start() < length)])
    return pattern.sub("***", answer[:end]) + ("…" if answer[end:] else "")
