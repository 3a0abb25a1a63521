"""Checks of files, links, CMake exports and package metadata."""
