"""Our own records, as JSON Lines."""

from typing import Any

from vist_plus_plus.record import Record, as_record
from vist_plus_plus.sources.photo_folder import PhotoFolder
from vist_plus_plus.web import is_url


def read(fields: Any, where: str, photos: PhotoFolder) -> Record:
    """Check one record and make its paths absolute. Without `photos`, they are looked up by `photo_ids`."""
    if isinstance(fields, dict) and not fields.get("photos") and isinstance(ids := fields.get("photo_ids"), list):
        urls = fields.get("photo_urls")
        urls = dict(enumerate(urls)) if isinstance(urls, list) else {}
        if urls or photos.is_named or not (fields.get("sentences") or fields.get("markup")):
            fields = fields | {
                "photos": [photos.by_id(str(one), str(urls.get(index) or "")) for index, one in enumerate(ids)]
            }
    record = as_record(fields, where)
    if not record.photo_urls and any(map(is_url, record.photos)):
        record.photo_urls = [path if is_url(path) else "" for path in record.photos]
    record.photos = [photos.by_path(path) for path in record.photos]
    return record
