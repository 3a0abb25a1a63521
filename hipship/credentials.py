"""Takes passwords and signatures out of addresses that are to be shown."""

import re

# A pasted password may hold an unescaped @ or /. Digits up to the first / are a port.
_URL_CREDENTIALS = re.compile(r"(?<=://)([^/\s]+|[^/@\s:\[]+:(?!\d+/)[^@\s]*)@")


def hide_credentials(text: str) -> str:
    return _URL_CREDENTIALS.sub("***@", text)


def hide_address_secrets(address: str, *, query: str = "") -> str:
    """`query` stands in place of its query string."""
    return re.sub(r"\?[^#]*", query, hide_credentials(address))
