"""Composing configs and launching jobs with Hydra."""
