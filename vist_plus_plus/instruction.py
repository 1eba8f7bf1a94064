"""How a chat model is asked for a story: our wording of the paper's Table 8, and its grounded form."""

from vist_plus_plus.chat import quoted
from vist_plus_plus.record import Record

_PLAIN = (
    "Tell a story about these {count} photos, in order. Write one short sentence for each photo, each on its own line."
)
_MARKED = (
    " People are outlined and numbered, and keep their number from photo to photo. Write every mention of a person as "
    "[words](#number), as in: [The girl](#1) hugged [her](#1) [brothers](#2, #3). Give people who are not in the "
    "photos numbers from {unseen}. Do not mention the outlines, and invent no names."
)


def story_request(record: Record, marked: bool = True) -> str:
    request = _PLAIN.format(count=len(record.photos))
    if not marked:
        names = ", ".join(quoted(character.name) for character in record.cast if character.name)
        return f"{request} Use these names: {names}." if names else request
    return (
        request
        + _MARKED.format(unseen=max((character.id for character in record.cast), default=0) + 1)
        + names_of(record)
    )


def names_of(record: Record) -> str:
    return "".join(
        f" #{character.id} is called {quoted(character.name)}." for character in record.cast if character.name
    )
