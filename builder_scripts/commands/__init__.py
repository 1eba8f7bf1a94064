"""One module a subcommand. Each imports what is slow inside `run`, so that `--help` and usage errors are instant."""
