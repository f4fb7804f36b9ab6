"""Repeat a recorded run: read its config back, check what it would execute, run it, and say what differs."""
