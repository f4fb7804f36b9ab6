"""One file per method, and what the methods share."""
