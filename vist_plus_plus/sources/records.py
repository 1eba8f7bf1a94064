"""Our own records, as JSON Lines."""

from typing import Any

from vist_plus_plus.markup import parse
from vist_plus_plus.parts import cut_into_parts
from vist_plus_plus.record import Record, as_record
from vist_plus_plus.sources.photo_folder import PhotoFolder
from vist_plus_plus.web import is_url


def read(fields: Any, where: str, photos: PhotoFolder) -> Record:
    """Check one record and make its paths absolute. Without `photos`, they are looked up by `photo_ids`."""
    if isinstance(fields, dict):
        fields = _with_photos(_with_sentences(fields, where), photos)
    record = as_record(fields, where)
    if not record.photo_urls and any(map(is_url, record.photos)):
        record.photo_urls = [path if is_url(path) else "" for path in record.photos]
    record.photos = [photos.by_path(path) for path in record.photos]
    return record


def _with_sentences(fields: dict[str, Any], where: str) -> dict[str, Any]:
    """A `story`, as systems' files have it, stands in for `sentences` or `markup`."""
    story = fields.get("story")
    if not story or fields.get("sentences") or fields.get("markup"):
        return fields
    told = as_record({"markup": [story] if isinstance(story, str) else story}, where)
    photos = fields.get("photos") or fields.get("photo_ids")
    if isinstance(photos, list) and len(photos) != len(told.sentences):
        told = told.with_story(*cut_into_parts(*parse("\n".join(told.markup)), len(photos)))
    rest = {name: value for name, value in fields.items() if name != "story"}
    return rest | ({"markup": told.markup} if any(told.mentions()) else {"sentences": told.sentences})


def _with_photos(fields: dict[str, Any], photos: PhotoFolder) -> dict[str, Any]:
    ids, urls = fields.get("photo_ids"), fields.get("photo_urls")
    # References for scoring have ids too, and need no photos unless a folder was named.
    is_wanted = urls or photos.is_named or not (fields.get("sentences") or fields.get("markup"))
    if fields.get("photos") or not isinstance(ids, list) or not is_wanted:
        return fields
    url_of = dict(enumerate(urls)) if isinstance(urls, list) else {}
    return fields | {"photos": [photos.by_id(str(one), str(url_of.get(index) or "")) for index, one in enumerate(ids)]}
