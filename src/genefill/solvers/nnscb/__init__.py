"""NNSCB: nonnegative sparse coding with background knowledge."""
