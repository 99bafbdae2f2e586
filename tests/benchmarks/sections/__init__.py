"""A module per section. Each has `run(bench)`, which adds to `bench.report`."""
