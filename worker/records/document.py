"""What both documents share: how they name a source, and how they become bytes."""

import json
import re
from typing import Any
from urllib.parse import quote

from hipship.credentials import hide_address_secrets, hide_credentials

Json = dict[str, Any]

# It ends at a space: in flags, an address is one word among others.
_QUERY = re.compile(r"(://[^?]*)\?[^\s#]*")


def source_url(source: str) -> str | None:
    """None for a folder, and for git's `host:path`, which is no URL."""
    if not re.match(r"[a-z][a-z0-9+.-]*://", source):
        return None
    address = hide_address_secrets(source).replace("://***@", "://", 1)
    return quote(address, safe=":/@%+,;=[]", errors="backslashreplace")


def present(fields: Json) -> Json:
    """Without the fields of which nothing is known."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def encode(document: Json) -> bytes:
    return (json.dumps(_shown(document), indent=2, ensure_ascii=False) + "\n").encode()


def _shown(value: Any) -> Any:
    """No address keeps its password or its query string, in whatever field it lies."""
    if isinstance(value, dict):
        return {_shown(key): _shown(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item) for item in value]
    if not isinstance(value, str):
        return value
    return _QUERY.sub(r"\1", hide_credentials(value.encode(errors="backslashreplace").decode()))
