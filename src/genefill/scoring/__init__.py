"""What is scored against truths. Solvers never grade themselves."""
