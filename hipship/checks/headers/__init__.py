"""Checks of headers and what they declare."""
