"""Recorded work: single runs, sweeps, and the filling of a user's file."""
