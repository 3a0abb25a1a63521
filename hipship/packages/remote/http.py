"""Fetching over HTTP: credentials, redirects, retries, and reading a file in ranges."""

import logging
import netrc
import os
import re
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import httpx

from hipship.errors import InputError
from hipship.packages.remote.hosts import check_host
from hipship.retry_after import parse_retry_after

TIMEOUT = 30.0  # seconds, to connect and between bytes
BACK_OFF = (0.5, 1.0, 2.0, 4.0)
_MAX_RETRY_AFTER = 60
_MAX_REDIRECTS = 10
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_PROGRESS = 1 << 20  # this much since the last failure earns a long download a new set of retries
_HINTS = {
    401: "; give credentials in the URL or in ~/.netrc",
    407: "; give the proxy's credentials in its URL",
}

# httpx logs each URL with its query, and httpcore each Location header: either may hold a signature.
_sending = ContextVar("sending", default=False)
for _logger in ("httpx", "httpcore.http11"):
    logging.getLogger(_logger).addFilter(lambda _: not _sending.get())

Client = TypeVar("Client", httpx.Client, httpx.AsyncClient)


@contextmanager
def unlogged() -> Iterator[None]:
    token = _sending.set(True)
    try:
        yield
    finally:
        _sending.reset(token)


class Stale(InputError):
    """A file is not what was said of it, as happens while a repository is being published."""


class Missing(Stale):
    """The server has no such file."""


class Forbidden(InputError):
    """The server wants other credentials."""


class _Transient(Exception):
    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def shown(url: httpx.URL) -> str:
    """The URL without the parts that may hold a secret."""
    return f"{url.scheme}://{url.netloc.decode()}{url.raw_path.partition(b'?')[0].decode()}"


def check_step(source: httpx.URL, target: httpx.URL) -> None:
    """For a URL that a server chose, by a redirect or in its metadata."""
    if target.scheme not in ("http", "https") or not target.raw_host or (target.port or 0) >= 1 << 16:
        raise InputError(f"{shown(source)} points to an address that is not an http:// or https:// URL")
    if (source.scheme, target.scheme) == ("https", "http"):
        raise InputError(f"{shown(source)} points to {shown(target)}, which is not encrypted")


class Session:
    """Connections and credentials for one input. Every request, a redirected one too, passes `_send`."""

    def __init__(
        self, client: httpx.Client, on_progress: Callable[[str], None], hosts: Sequence[str] | None
    ) -> None:
        self._hosts = hosts
        self.on_progress = on_progress
        self.bypass_caches = False
        self._client = client
        self._netrc = _netrc_logins()
        self._logins: dict[tuple[str, bytes], tuple[str, str]] = {}

    def get(self, url: httpx.URL, headers: dict[str, str]) -> httpx.Response:
        """The response after any redirects, with its body unread."""
        target = url
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._send(target, headers)
            if response.next_request is None:
                return response
            response.close()
            check_step(target, response.next_request.url)
            target = response.next_request.url
        raise InputError(f"cannot fetch {shown(url)}: it redirects more than {_MAX_REDIRECTS} times")

    def _send(self, url: httpx.URL, headers: dict[str, str]) -> httpx.Response:
        check_host(url, self._hosts)
        # Offsets and checksums are of the stored bytes, so the server must not compress them.
        headers = {**headers, "User-Agent": "hipship", "Accept": "*/*", "Accept-Encoding": "identity"}
        if self.bypass_caches:
            headers |= {"Cache-Control": "no-cache", "Pragma": "no-cache"}
        if login := self._login(url):
            headers["Authorization"] = f"Basic {b64encode(':'.join(login).encode()).decode()}"
        timeout = {"timeout": httpx.Timeout(TIMEOUT).as_dict()}
        request = httpx.Request("GET", url.copy_with(userinfo=b""), headers=headers, extensions=timeout)
        with unlogged():
            return self._client.send(request, stream=True)

    def _login(self, url: httpx.URL) -> tuple[str, str] | None:
        """A URL's credentials hold for its scheme, host and port, and for the same address over TLS."""
        if url.userinfo:
            self._logins.setdefault((url.scheme, url.netloc), (url.username, url.password))
        given = self._logins.get((url.scheme, url.netloc)) or self._logins.get(("http", url.netloc))
        return given or self._netrc.get(url.raw_host.decode())


@contextmanager
def open_session(on_progress: Callable[[str], None], hosts: Sequence[str] | None) -> Iterator[Session]:
    with new_client(httpx.Client) as client:
        yield Session(client, on_progress, hosts)


def new_client(kind: type[Client]) -> Client:
    """With the environment's proxies and certificate authorities."""
    try:
        return kind(verify=_tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")))
    except (ValueError, httpx.InvalidURL, ImportError):
        raise InputError(
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY is not valid for an HTTP proxy"
        ) from None
    except OSError as error:
        raise InputError(f"cannot load the certificates in SSL_CERT_FILE: {error}") from None


@cache
def _tls(*_environment: str | None) -> ssl.SSLContext:
    """Loading the authorities is slow, so it is done once for each value of the variables that httpx reads."""
    return httpx.create_ssl_context()


def _netrc_logins() -> dict[str, tuple[str, str]]:
    try:
        hosts = netrc.netrc(os.environ.get("NETRC") or None).hosts
    except OSError:
        return {}
    except (netrc.NetrcParseError, UnicodeError):  # its message quotes the file
        raise InputError("the .netrc file has a syntax error, or others can read it") from None
    # The default entry would go to any host that a redirect names.
    hosts.pop("default", None)
    return {host.lower(): (login, password or "") for host, (login, _, password) in hosts.items()}


class RemoteFile:
    """Reads a URL from its start, and resumes where a connection broke.

    With `first_range`, it asks for that many bytes and then only for what is read. A server that ignores
    Range costs little more, since closing the file drops the connection.
    """

    def __init__(self, session: Session, url: httpx.URL, first_range: int | None = None) -> None:
        self.size: int | None = None  # of the whole file, once the server has said
        self._session = session
        self._url = url
        self._first_range = first_range
        self._buffer = bytearray()
        self._received = 0
        self._ended = False
        self._response: httpx.Response | None = None
        self._chunks: Iterator[bytes] = iter(())
        self._position = 0  # of the response in the file; behind `_received` if the server ignored Range
        self._asked_from = 0
        self._validators: dict[str, str | None] = {}
        self._failures = 0
        self._failed_at = 0

    def close(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None

    def read_rest(self) -> Iterator[bytes]:
        self._first_range = None
        while chunk := self.read(1 << 20):
            yield chunk

    def peek(self, size: int) -> bytes:
        while len(self._buffer) < size and not self._ended:
            try:
                self._receive(size - len(self._buffer))
            except (_Transient, httpx.TransportError) as error:
                self.close()
                self._back_off(error)
            except (httpx.InvalidURL, UnicodeError):
                raise self._error("it leads to an address that is not valid") from None
        return bytes(self._buffer[:size])

    def read(self, size: int = 1 << 20, /) -> bytes:
        data = self.peek(size)
        del self._buffer[:size]
        return data

    def _receive(self, wanted: int) -> None:
        if self._response is None:
            self._request(wanted)
        elif (chunk := next(self._chunks, None)) is not None:
            fresh = chunk[self._received - self._position :]
            self._position += len(chunk)
            self._received += len(fresh)
            self._buffer += fresh
        else:
            partial = self._response.status_code == 206
            self.close()
            if self.size is None and not partial and self._position == self._received:
                self.size = self._received
            self._ended = self.size is not None and self._received >= self.size
            if not self._ended and (not partial or self._received == self._asked_from):
                raise _Transient("the server ended the file early")

    def _request(self, wanted: int) -> None:
        start = self._asked_from = self._received
        last = max(start + wanted, self._first_range) - 1 if self._first_range else ""
        headers = {"Range": f"bytes={start}-{last}"} if start or self._first_range else {}
        response = self._response = self._session.get(self._url, headers)
        if response.status_code == 416 and headers and (self.size is None or start >= self.size):
            self.size, self._ended = start, True
            return
        self._check_status(response)
        self._position, total = 0, response.headers.get("content-length", "")
        if response.status_code == 206:
            match = re.fullmatch(
                r"bytes (\d{1,19})-\d+/(\d{1,19}|\*)", response.headers.get("content-range", "")
            )
            if not match or int(match[1]) > start:
                raise self._error("the server sent another range than was asked for")
            self._position, total = int(match[1]), match[2]
        size = int(total) if total.isdecimal() else self.size
        # Mirrors tag one file differently, so each is compared only with itself.
        validator = response.headers.get("etag") or response.headers.get("last-modified")
        if (
            self.size not in (None, size)
            or self._validators.setdefault(shown(response.url), validator) != validator
        ):
            raise Stale(f"{shown(self._url)} changed while it was being read")
        self.size = size
        self._chunks = response.iter_raw()

    def _check_status(self, response: httpx.Response) -> None:
        status = response.status_code
        if status in (200, 206):
            return
        elsewhere = response.url.netloc != self._url.netloc
        server = response.url.netloc.decode() if elsewhere else "the server"
        cause = f"{server} answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if status in _TRANSIENT:
            wait = parse_retry_after(response.headers.get("retry-after", ""), _MAX_RETRY_AFTER)
            raise _Transient(cause, wait or 0)
        kind = {401: Forbidden, 403: Forbidden, 404: Missing, 410: Missing, 416: Stale}.get(
            status, InputError
        )
        raise self._error(cause + _HINTS.get(status, ""), kind)

    def _back_off(self, error: Exception) -> None:
        cause = describe_failure(error)
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            raise self._error(f"{cause}; name a private authority in SSL_CERT_FILE") from None
        if self._received - self._failed_at >= _PROGRESS:
            self._failures = 0
        if self._failures == len(BACK_OFF):
            raise self._error(f"{cause} (tried {self._failures + 1} times)") from None
        asked = error.retry_after if isinstance(error, _Transient) else 0
        self._session.on_progress(f"Retrying {shown(self._url)}: {cause}")
        time.sleep(max(BACK_OFF[self._failures], asked))
        self._failures += 1
        self._failed_at = self._received

    def _error(self, cause: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"cannot fetch {shown(self._url)}: {cause}")


def describe_failure(error: Exception) -> str:
    """A protocol error's own text is left out: it quotes headers."""
    match error:
        case httpx.TimeoutException():
            return f"timed out after {TIMEOUT:g} s"
        case httpx.ConnectError():
            return f"cannot connect: {error}"
        case httpx.ProxyError():
            return f"the proxy refused: {str(error)[:3]}"
        case httpx.TransportError():
            return "the connection broke, or the answer was not valid HTTP"
    return str(error)
