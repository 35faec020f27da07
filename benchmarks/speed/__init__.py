"""The speed benchmarks. Each has `measure(bench)`, which yields figures, and may have `data_sets(bench)`."""
