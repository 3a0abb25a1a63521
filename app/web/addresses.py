"""Where the API is, for the answers and pages that link to it."""

PREFIX = "/api/v1"
