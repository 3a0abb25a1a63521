"""Writes and signs the metadata of dnf and apt repositories, with the standard tools."""
