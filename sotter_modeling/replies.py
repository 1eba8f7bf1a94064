"""Make a valid record of what an unconstrained storyteller wrote."""

import re

from vist_plus_plus.annotate import Annotator
from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import MarkupError, parse
from vist_plus_plus.parts import cut_into_parts
from vist_plus_plus.record import Record

_LINE_LABEL = re.compile(
    r"^[ \t]*(?:[-*]|\**(?:photo|image) \d+\**:\**|\d{1,3}[.):])[ \t]+", re.IGNORECASE | re.MULTILINE
)
_LOOSE_MARKUP = re.compile(r"(?:\[([^\[\]]*))?\]? ?\(#(?:[\d, #]*\d)?\)?")


def record_of_reply(album: Record, reply: str, annotator: Annotator, knows_ids: bool = True) -> Record:
    """`album` with the story. Where its markup is absent or broken, or its writer saw no ids, `annotator` marks it."""
    introduction, _, rest = reply.strip().partition("\n")
    reply = _LINE_LABEL.sub("", rest if rest and introduction.rstrip().endswith(":") else reply)
    try:
        text, mentions = parse(reply)
    except MarkupError:
        text, mentions = _LOOSE_MARKUP.sub(r"\1", reply), []
    if not text.strip():
        raise VistppError("the model wrote no story")
    sentences, found = cut_into_parts(text, mentions, len(album.photos))
    sentences = [sentence.replace("\n", " ") for sentence in sentences]
    if not (mentions and knows_ids):
        (story,) = annotator([Record(sentences=sentences, characters=album.cast)])
        marked = {"sentences": sentences, "markup": story.markup, "characters": story.characters}
        return album.model_copy(update=marked | {"problems": album.problems + story.problems})
    ids = {character.id: character.id for character in album.cast}
    for unseen in (i for mention in mentions for i in mention.ids if i not in ids):
        ids[unseen] = max(ids.values(), default=0) + 1
    renumbered = [[mention._replace(ids=tuple(map(ids.__getitem__, mention.ids))) for mention in own] for own in found]
    return album.with_story(sentences, renumbered)
