"""The ABI that headers promise: read from their text or from a compiler's answer, and compared."""
