"""The symmetric signature of Standard Webhooks 1.0.0."""

import hmac
import secrets
from base64 import b64decode, b64encode

_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def new_message_id() -> str:
    """With no dot, which separates the parts that are signed."""
    return f"msg_{secrets.token_hex(16)}"


def signed_headers(secret: str, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    key = b64decode(secret.removeprefix(_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }
