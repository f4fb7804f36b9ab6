"""What each subcommand does with its arguments, and what it prints."""
