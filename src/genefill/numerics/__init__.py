"""Numerical building blocks. They take arrays and give arrays, and know nothing of genes."""
