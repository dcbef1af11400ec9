"""Benchmarks. Run each as `python -m eval.<name>`."""
