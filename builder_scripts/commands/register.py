"""Make the metrics load by bare name, as in evaluate.load("character_coref")."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> None:
    from builder_scripts.registry import register

    print("\n".join(register()))
