"""The results format. docs/results.md describes it."""
