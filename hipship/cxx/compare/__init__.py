"""From declarations to what changed for the code that uses them."""
