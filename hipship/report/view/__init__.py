"""What a report shows, and in which order. It is decided here, once: a format only prints it."""
