"""The dnf and apt repositories that each project serves."""
