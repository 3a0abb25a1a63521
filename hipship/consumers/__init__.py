"""The code that uses a library: reading it, judging it against both releases, and migrating it."""
