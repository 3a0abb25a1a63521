"""Spreads one audit's compiles over the idle workers that have its toolchain.

The audit's own worker leads. Each other worker that joins runs a helper: a job that stays for the whole audit.
"""
