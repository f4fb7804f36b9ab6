"""Matrices and their priors: the types, readers, downloads and generators."""
