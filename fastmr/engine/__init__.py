"""Plans a job as tasks, runs them and commits their output."""
