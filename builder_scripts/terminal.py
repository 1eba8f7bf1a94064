"""Show a story in the terminal, a colour a character."""

import re

from rich.console import Console
from rich.text import Text

from vist_plus_plus.colours import colour_of
from vist_plus_plus.markup import Mention, runs, write
from vist_plus_plus.record import Record

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_story(record: Record) -> None:
    """The marked story on standard output, a line a photo, and who is who on standard error."""
    story, legend = Console(highlight=False, soft_wrap=True), Console(highlight=False, soft_wrap=True, stderr=True)
    for sentence, mentions in zip(record.sentences, record.mentions(), strict=True):
        pieces = (
            (write(words, [Mention(0, len(words), ids)]) if ids else words, ids)
            for words, ids in runs(sentence, mentions)
        )
        story.print(Text.assemble(*(_coloured(words, ids) for words, ids in pieces)))
    for character in (character for character in record.characters if character.mentions):
        photos = ", ".join(str(photo + 1) for photo in sorted(character.photos))
        who = ", ".join(filter(None, (character.name, character.kind)))
        legend.print(
            _coloured(f"  #{character.id}", (character.id,)),
            _coloured(f"{who}: photo {photos}" if photos else "not seen", ()),
        )


def _coloured(words: str, ids: tuple[int, ...]) -> Text:
    """A plural is shared out among its members' colours."""
    text = Text(_CONTROL.sub(" ", words))
    for place, character in enumerate(ids):
        text.stylize(
            "bold rgb({},{},{})".format(*colour_of(character)),
            place * len(text) // len(ids),
            (place + 1) * len(text) // len(ids),
        )
    return text
