"""The REST API's client, for `hipship submit`. It imports nothing of the server."""
