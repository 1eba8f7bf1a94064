"""Download a source's photos from its addresses."""

import hashlib
import io
import os
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import requests
from PIL import Image

from vist_plus_plus.errors import VistppError
from vist_plus_plus.files import replacing
from vist_plus_plus.progress import progress
from vist_plus_plus.sources import read_source
from vist_plus_plus.web import is_url, retrying_session

MAX_PHOTO_BYTES = 200 * 2**20
_PLACEHOLDER = "a placeholder, not the photo"
_PLACEHOLDER_BYTES = 32 * 2**10
_SECONDS_A_PHOTO = 600


@dataclass
class Fetched:
    downloaded: int = 0
    present: int = 0
    failed: dict[str, str] = field(default_factory=dict)  # why, by address or else by path


def fetch(
    source: str | Path, images: str | Path, connections: int = 4, retries: int = 4, timeout: float = 30
) -> Fetched:
    """Put in `images` the photos that it lacks. Only whole pictures are ever written, so a second run resumes."""
    Path(images).mkdir(parents=True, exist_ok=True)
    records = read_source(source, images)
    urls = {path: url for record in records for path, url in zip(record.photos, record.photo_urls, strict=False) if url}
    if not urls:
        raise VistppError(f"{source}: gives no address for any photo")
    paths = dict.fromkeys(path for record in records for path in record.photos)
    result, wanted = Fetched(), []
    for path in paths:
        if os.path.isfile(path) and os.path.getsize(path):
            result.present += 1
        elif not is_url(urls.get(path, "")):
            result.failed[path] = "the source gives no web address for it"
        elif not Path(path).resolve().is_relative_to(Path(images).resolve()):
            result.failed[path] = f"lies outside {images}"
        else:
            wanted.append(path)

    session = retrying_session(retries, connections)
    same_content: dict[bytes, list[str]] = defaultdict(list)
    pool = ThreadPoolExecutor(connections)
    try:
        outcomes = pool.map(lambda path: _save(session, urls[path], path, retries, timeout), wanted)
        for path, (problem, digest) in zip(wanted, progress(outcomes, "photos", len(wanted)), strict=True):
            if problem:
                result.failed[urls[path]] = problem
            elif digest:
                same_content[digest].append(path)
                if len({urls[twin] for twin in same_content[digest][:10]}) > 2:  # one small picture at many addresses
                    for twin in (twin for twin in same_content[digest] if urls[twin] not in result.failed):
                        os.unlink(twin)
                        result.failed[urls[twin]] = _PLACEHOLDER
    finally:
        pool.shutdown(cancel_futures=True)
    result.downloaded = sum(map(os.path.isfile, wanted))
    return result


def _save(
    session: requests.Session, url: str, path: str, retries: int, timeout: float
) -> tuple[str | None, bytes | None]:
    """What was wrong, if anything, and the digest of a picture small enough to be a placeholder."""
    try:
        data = _download(session, url, retries, timeout)
        _check_picture(data, url)
    except VistppError as error:
        return str(error), None
    except requests.RequestException as error:
        return f"no answer ({type(error).__name__})", None
    with replacing(path) as partial:
        partial.write_bytes(data)
    return None, hashlib.sha256(data).digest() if len(data) < _PLACEHOLDER_BYTES else None


def _download(session: requests.Session, url: str, retries: int, timeout: float) -> bytes:
    with session.get(url, timeout=timeout, stream=True) as response:
        if not response.ok:
            raise VistppError(f"status {response.status_code}")
        if response.history and "unavailable" in response.url.lower():
            raise VistppError(_PLACEHOLDER)
        data, deadline = bytearray(), time.monotonic() + _SECONDS_A_PHOTO
        try:
            for chunk in response.iter_content(2**16):
                data += chunk
                if len(data) > MAX_PHOTO_BYTES or time.monotonic() > deadline:
                    raise VistppError(f"over {MAX_PHOTO_BYTES // 2**20} MB, or {_SECONDS_A_PHOTO} seconds")
            return bytes(data)
        except requests.RequestException:  # the session's own retries end with the headers
            if not retries:
                raise
    return _download(session, url, retries - 1, timeout)


def _check_picture(data: bytes, url: str) -> None:
    try:
        image = Image.open(io.BytesIO(data))
        image.draft(None, (64, 64))
        image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise VistppError("what arrived is not a whole picture") from None
    # Flickr answers for a removed JPEG with a small drawing.
    if url.lower().endswith((".jpg", ".jpeg")) and image.format in ("PNG", "GIF") and len(data) < _PLACEHOLDER_BYTES:
        raise VistppError(_PLACEHOLDER)
