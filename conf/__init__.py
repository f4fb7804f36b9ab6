"""The Hydra configuration: `config.yaml` and one folder per group."""
