"""Page through a dataset in the browser."""

import argparse
import logging

from builder_scripts import options
from vist_plus_plus.errors import VistppError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset", nargs="?", help="a file of annotated records or an exported dataset (default: the built one)"
    )
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    options.add_images(parser)


def run(arguments: argparse.Namespace) -> None:
    from vist_plus_plus.rows import open_splits
    from vist_plus_plus.viewer import viewer

    if not 0 <= arguments.port < 2**16:
        raise VistppError("a port is from 0 to 65535")
    with viewer(open_splits(arguments.dataset, arguments.images), arguments.port) as server:
        print(f"http://127.0.0.1:{server.server_port}/", flush=True)
        logging.getLogger(__name__).info("open that address; Ctrl-C stops")
        server.serve_forever()
