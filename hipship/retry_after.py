"""The Retry-After header (RFC 9110, section 10.2.3)."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def parse_retry_after(header: str, longest: float) -> float | None:
    """The seconds to wait, up to `longest`. None unless it is a whole number of seconds or a date."""
    if re.fullmatch("[0-9]+", header.strip()):
        return min(float(header), longest)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    # The asctime form names no zone, and is in UTC like the others.
    wait = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)
    return min(max(wait.total_seconds(), 0.0), longest)
