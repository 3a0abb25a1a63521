"""Requests to the service: retried, within a time limit, with a token that goes nowhere else."""

import math
import random
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import httpx

from hipship.errors import HipshipError, InputError
from hipship.retry_after import parse_retry_after
from hipship.text import printable
from hipship.version import __version__

Json = dict[str, Any]
Result = TypeVar("Result")

_PREFIX = "/api/v1"
_TRANSIENT_STATUSES = frozenset({429, 502, 503, 504, 507})
_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 3600.0


class TimedOutError(HipshipError):
    """The time limit has passed. What was asked of the service goes on."""


class RefusedError(HipshipError):
    """The service, or a proxy before it, answered with an error."""

    def __init__(self, response: httpx.Response) -> None:
        super().__init__(_explain(response))
        self.status = response.status_code
        self.retry_after = parse_retry_after(response.headers.get("retry-after", ""), _LONGEST_RETRY_AFTER)


class Connection:
    def __init__(
        self, url: str, token: str | None, *, retries: int, seconds: float | None, say: Callable[[str], None]
    ) -> None:
        self.url, self.say = _checked_url(url), say
        self._retries, self._seconds = retries, seconds
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        headers = {"User-Agent": f"hipship/{__version__}"}
        if token:
            # Left to httpx, the complaint about such a header would quote it.
            if not (token.isascii() and token.isprintable()) or " " in token:
                raise InputError("The token has a space or a character that no token has.")
            headers["Authorization"] = f"Bearer {token}"
        try:
            self._http = httpx.Client(base_url=self.url + _PREFIX, headers=headers, follow_redirects=False)
        except (ImportError, ValueError, httpx.InvalidURL):  # Their words may hold the proxy's password.
            raise InputError("HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must be http or https URLs.") from None

    def close(self) -> None:
        self._http.close()

    def show(self, line: str) -> None:
        """A line that stays on standard error, where `say` may overwrite or skip what looks like a count."""
        erase = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(erase + printable(line), file=sys.stderr, flush=True)

    def check_time(self) -> float:
        """The seconds that are left."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimedOutError(f"There is no result after {self._seconds:g} s.")
        return left

    def pause(self, seconds: float) -> None:
        time.sleep(min(seconds, self.check_time()))

    def prepare(self, method: str, path: str, *, read_timeout: float = 60, **parts: Any) -> httpx.Request:
        """`read_timeout` is how long the service may stay silent."""
        left = self.check_time()
        timeout = httpx.Timeout(min(read_timeout, left), connect=min(15, left))
        return self._http.build_request(method, path, timeout=timeout, **parts)

    @contextmanager
    def stream(self, request: httpx.Request) -> Iterator[httpx.Response]:
        """One attempt."""
        with closing(self._http.send(request, stream=True)) as response:
            if not response.is_success:
                response.read()
                raise RefusedError(response)
            yield response

    def exchange(self, request: httpx.Request) -> Json:
        """One attempt."""
        with self.stream(request) as response:
            try:
                response.read()
                answer = response.json()
            except ValueError:
                answer = None
        if not isinstance(answer, dict):
            raise HipshipError(f"{self.url} is no hipship service: its answer is not a JSON object.")
        return answer

    def get(self, path: str) -> Json:
        return self.retrying(lambda: self.exchange(self.prepare("GET", path)))

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        """Repeat an attempt over transient faults. It must be safe to make twice."""
        failures = 0
        while True:
            asked = None
            try:
                return attempt()
            except RefusedError as error:
                if error.status not in _TRANSIENT_STATUSES or failures == self._retries:
                    raise
                fault, asked = str(error), error.retry_after
            except httpx.RequestError as error:
                self.check_time()
                fault = f"No answer from {self.url}: {str(error).rstrip('.') or type(error).__name__}."
                if failures == self._retries or _is_bad_certificate(error):
                    raise HipshipError(fault) from error
            # Jitter, or every pipeline would return to a restarted service at the same moment.
            backoff = min(2.0 ** min(failures, 16), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
            delay = backoff if asked is None else asked
            failures += 1
            self.say(f"{fault} Retry {failures} of {self._retries} in {delay:.1f} s.")
            self.pause(delay)


def _checked_url(given: str) -> str:
    """No complaint quotes it, since it may hold a password."""
    try:
        url = httpx.URL(given.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
        raise InputError("The service's URL must be like https://hipship.example.com.")
    if url.userinfo:
        raise InputError("The service's URL must hold no user or password. Set HIPSHIP_TOKEN.")
    return str(url).rstrip("/").removesuffix(_PREFIX)


def _explain(response: httpx.Response) -> str:
    status = f"{response.status_code} {response.reason_phrase}".strip()
    if response.has_redirect_location:
        place = response.headers["location"].partition("?")[0]
        return (
            f"The service redirects to {place} ({status}). The token is never sent across a redirect: "
            "give the final address as --url."
        )
    if response.status_code == 401 and "authorization" not in response.request.headers:
        return f"The service needs a token: set HIPSHIP_TOKEN ({status})."
    try:
        return f"{str(response.json()['detail']).rstrip('.')} ({status})."
    except (ValueError, KeyError, TypeError):  # A proxy's page.
        return f"{response.request.method} {response.url.path} was answered with {status}."


def _is_bad_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
