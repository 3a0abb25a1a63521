"""Checks of libraries, programs and GPU code."""
