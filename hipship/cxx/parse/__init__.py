"""From the text of headers to their declarations."""
