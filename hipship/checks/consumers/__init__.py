"""Checks that use the release as its consumers do."""
