"""The `genefill` command: its parser, and one file for what each subcommand does and prints."""
