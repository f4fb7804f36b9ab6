"""Many runs under one MLflow parent: resuming them, launching them, and running each."""
