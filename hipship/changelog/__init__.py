"""Reads a changelog, matches it to findings, and drafts one."""
