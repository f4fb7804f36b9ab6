"""The controls, and the published methods that the papers compare with."""
