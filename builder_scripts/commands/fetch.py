"""Download a source's photos from its addresses."""

import argparse
from pathlib import Path

from builder_scripts import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="anything that `build` reads and that gives addresses")
    parser.add_argument("--images", type=Path, required=True, metavar="DIR", help="the folder to put the photos in")
    parser.add_argument("--connections", type=options.positive, default=4, help="downloads at once (default: 4)")
    parser.add_argument(
        "--timeout", type=options.positive, default=30, metavar="SECONDS", help="for a server's silence (default: 30)"
    )


def run(arguments: argparse.Namespace) -> int:
    from vist_plus_plus.fetch import fetch

    result = fetch(arguments.source, arguments.images, arguments.connections, timeout=arguments.timeout)
    for address, reason in result.failed.items():
        print(f"{address}: {reason}")
    print(f"{result.downloaded:,} downloaded, {result.present:,} there already, {len(result.failed):,} failed")
    return int(not (result.downloaded or result.present))  # some of VIST is gone for good, so a few failures are normal
