"""Backups: a folder of rows and files that restores to either kind of database and storage."""
