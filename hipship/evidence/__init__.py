"""Stages that add evidence to the findings of the checks."""
