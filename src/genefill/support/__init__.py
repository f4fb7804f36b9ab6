"""What every layer needs: errors, options, progress, randomness and resources."""
