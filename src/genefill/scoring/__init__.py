"""The scorers, which compare a fit with the truths that its solver never saw."""
