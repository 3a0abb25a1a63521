"""Sends the webhook messages that are due."""

import asyncio
import logging
import threading
import time
from functools import partial

import httpx

from hipship.errors import InputError
from hipship.packages.remote.http import describe_failure, new_client, unlogged
from hipship.retry_after import parse_retry_after
from hipship.service.webhooks import deliveries
from hipship.service.webhooks.addresses import check_receiver
from hipship.service.webhooks.deliveries import Answer, Claim
from hipship.service.webhooks.signatures import signed_headers
from hipship.settings import Settings
from hipship.store.database import Store
from worker.retries import with_retries

log = logging.getLogger("hipship.worker")

_MOST_BYTES_READ = 16 << 10
_HEADERS = {"User-Agent": "hipship", "Content-Type": "application/json", "Accept-Encoding": "identity"}


def start_due_deliveries(settings: Settings, store: Store) -> list[threading.Thread]:
    """Each attempt has a thread, which nothing waits for. A webhook has one at a time, so they are few."""
    threads = []
    for claim in deliveries.claim_due_deliveries(store):
        attempt = _attempt(settings, store, claim)
        threads.append(threading.Thread(target=asyncio.run, args=(attempt,), name="webhook", daemon=True))
        threads[-1].start()
    return threads


async def _attempt(settings: Settings, store: Store, claim: Claim) -> None:
    which = f"Delivery {claim.delivery.id} of webhook {claim.webhook.id}"
    try:
        answer = await _post(settings, claim)
    except InputError as error:
        answer = Answer(None, str(error))
    except (httpx.HTTPError, OSError) as error:
        answer = Answer(None, describe_failure(error))
    except Exception as error:  # Unrecorded, it would be claimed for ever. Its text may quote the URL.
        answer = Answer(None, f"an internal error: {type(error).__name__}")
    if not answer.accepted:
        log.warning("%s failed: %s", which, f"status {answer.status}" if answer.status else answer.text)
    await with_retries(partial(deliveries.record_attempt, store, claim, answer))


async def _post(settings: Settings, claim: Claim) -> Answer:
    """It is asynchronous for the limit on the whole exchange: httpx's own time-outs start anew with each byte.

    A redirect is not followed, as Standard Webhooks advises, so no request goes to a host that was not checked.
    """
    url = check_receiver(claim.webhook.url, settings.allowed_hosts)
    body = claim.delivery.body.encode()
    signature = signed_headers(claim.webhook.secret, claim.delivery.message_id, int(time.time()), body)
    response, received = None, b""
    try:
        with unlogged():
            async with (
                asyncio.timeout(deliveries.ATTEMPT_SECONDS),
                new_client(httpx.AsyncClient) as client,
                client.stream(
                    "POST", url, content=body, headers=_HEADERS | signature, timeout=None
                ) as response,
            ):
                async for chunk in response.aiter_raw():
                    received += chunk
                    if len(received) >= _MOST_BYTES_READ:
                        break
    except (TimeoutError, httpx.TransportError) as error:
        # Once the status has come it decides, whatever becomes of the body.
        if response is None and isinstance(error, TimeoutError):
            return Answer(None, f"timed out after {deliveries.ATTEMPT_SECONDS:g} s")
        if response is None:
            raise
    if response.has_redirect_location:
        return Answer(response.status_code, "a redirect, which is not followed")
    pause = parse_retry_after(response.headers.get("retry-after", ""), deliveries.LONGEST_PAUSE_SECONDS)
    return Answer(response.status_code, received.decode(errors="replace"), pause or 0)
