"""The `vistpp` command, and the recipes that rebuild the shipped weights."""
