"""Solvers that work around any other solver."""
