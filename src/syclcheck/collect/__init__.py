"""Plans the experiments, runs them in workers and assembles the Snapshot."""
