"""The published and the generated data that genefill knows by name."""
