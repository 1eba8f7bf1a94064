"""Page through a dataset in the browser."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

from vist_plus_plus.page import PHOTO_SIZE, story_page
from vist_plus_plus.rows import Rows

STORIES_A_PAGE = 5


def viewer(splits: Mapping[str, Rows], port: int = 0) -> ThreadingHTTPServer:
    """A server for this machine alone. Call its `serve_forever`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            # Another site could point its own name at this address, and so read the photos.
            if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
                return self.send_error(HTTPStatus.FORBIDDEN)
            found = re.fullmatch(
                r"/(\w+)/([1-9][0-9]{0,8})", f"/{next(iter(splits))}/1" if self.path == "/" else unquote(self.path)
            )
            if not found or (int(found[2]) - 1) * STORIES_A_PAGE >= len(splits.get(found[1], ())):
                return self.send_error(HTTPStatus.NOT_FOUND)
            content = _page(splits, found[1], int(found[2])).encode()
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_: Any) -> None:
            """A line for each page would bury the address."""

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


def _page(splits: Mapping[str, Rows], split: str, number: int) -> str:
    rows = splits[split]
    shown = range(len(rows))[(number - 1) * STORIES_A_PAGE : number * STORIES_A_PAGE]
    links = {f"{name} ({len(own):,})": f"/{name}/1" for name, own in splits.items()}
    links |= {"← Previous": f"/{split}/{number - 1}"} if shown[0] else {}
    links |= {"Next →": f"/{split}/{number + 1}"} if shown[-1] < len(rows) - 1 else {}
    return story_page(((rows[index], rows.photos(index, PHOTO_SIZE)) for index in shown), links)
