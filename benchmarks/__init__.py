"""Ours beside a stated baseline, in one run, with accuracy from that run. See `python -m benchmarks --help`."""
