"""Escapes what a database refuses in text."""

from typing import Any


def storable(text: str) -> str:
    """Text from a tool or a package, with what a database refuses (NUL, bytes that are no UTF-8) escaped."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    return storable(value) if isinstance(value, str) else value
