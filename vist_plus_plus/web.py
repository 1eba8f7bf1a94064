"""HTTP with bounded retries."""

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from vist_plus_plus import __version__


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def retrying_session(retries: int, connections: int) -> requests.Session:
    """Backs off on busy or failing servers, honours `Retry-After`, and holds at most `connections` to each host."""
    retry = Retry(
        total=retries,
        backoff_factor=0.5,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        allowed_methods=None,
        raise_on_status=False,
        retry_after_max=600,
    )
    session = requests.Session()
    session.headers["User-Agent"] = f"vistpp/{__version__}"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry, pool_maxsize=connections, pool_block=True))
    return session
