"""The `vistpp` command."""

import argparse
import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from vist_plus_plus import __version__
from vist_plus_plus.errors import VistppError

COMMANDS = (
    "demo",
    "tell",
    "annotate",
    "build",
    "fetch",
    "view",
    "register",
    "train",
    "score",
    "judge",
    "audit",
    "export",
    "push",
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="vistpp", description="Photos in, a story out whose mentions point at the people in them."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        command = import_module(f"builder_scripts.commands.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    _set_up_output()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that half-written files are removed
    atexit.register(gc.freeze)  # or Python spends a second on torch's objects as it exits
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return int(status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (VistppError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.strerror:
            message = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
        print(f"vistpp: error: {' '.join(message.splitlines())}", file=sys.stderr)
        return 1


def _set_up_output() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_DATA_DISABLE_PROGRESS_BARS", "1")  # we show our own
    os.environ.setdefault("TQDM_DELAY", "1")  # the libraries' bars, too, show only for work that takes a while
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("vistpp: %(message)s"))
    for package in ("vist_plus_plus", "sotter_modeling", "builder_scripts"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


if __name__ == "__main__":
    sys.exit(main())
