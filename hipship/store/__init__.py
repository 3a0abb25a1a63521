"""The tables, the database, the job queue's client, artifact storage and backups. It has no rules."""
