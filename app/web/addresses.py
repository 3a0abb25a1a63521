"""Where the API is, for the answers and pages that link to it."""

from fastapi import Request

PREFIX = "/api/v1"


def api_url(request: Request) -> str:
    """As the caller reaches it. It comes from the Host header, so it may hold any character."""
    return str(request.base_url).rstrip("/") + PREFIX
