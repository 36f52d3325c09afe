"""Run each from the repository root, as `python -m benchmarks.NAME`. Each prints Markdown tables. Linux only."""
