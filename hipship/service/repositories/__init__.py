"""Each project's dnf and apt repositories: what they hold, their signed metadata, and how to add them."""
