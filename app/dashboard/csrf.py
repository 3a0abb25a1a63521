"""Proof that a form came from one of our own pages, and from this sign-in."""

import hmac

from fastapi import HTTPException, Request

from app.web.access import TOKEN_COOKIE


def csrf_token(request: Request) -> str:
    """Keyed by the cookie's secret, which no other site can read, so every server agrees without state."""
    secret = request.cookies.get(TOKEN_COOKIE)
    return hmac.new(secret.encode(), b"hipship dashboard form", "sha256").hexdigest() if secret else ""


def check_csrf_token(request: Request, sent: str) -> None:
    if not sent or not hmac.compare_digest(sent.encode(), csrf_token(request).encode()):
        raise HTTPException(403, "This form is not from your present sign-in. Open its page again.")


def refuse_other_sites(request: Request) -> None:
    """Browsers send Sec-Fetch-Site over HTTPS and to localhost, and Origin everywhere."""
    if site := request.headers.get("sec-fetch-site"):
        ours = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        ours = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not ours:
        raise HTTPException(403, "This form was sent from another site. Open the dashboard and try again.")
