r"""Parse and write `[words](#1, #2)`.

Other brackets are text, inside a mention too. The few that would be misread (a `]` before `(#1)`, an unpaired
bracket inside a mention) are written `\[` and `\]`, and backslashes directly before a bracket are doubled.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vist_plus_plus.errors import VistppError

_BRACKET = re.compile(r"(?<!\\)(\\*)([\[\]])")
_IDS = re.compile(r"\(#([0-9]{1,9}(?: *, *#?[0-9]{1,9})*) *\)")
_MEANT_AS_IDS = re.compile(r"\(#[0-9)]")


class MarkupError(VistppError):
    """Text that was meant as markup but is not well formed."""


class Mention(NamedTuple):
    """Code points `start` to `end` (exclusive) of a plain text, and the characters they stand for."""

    start: int
    end: int
    ids: tuple[int, ...]


def parse(marked: str) -> tuple[str, list[Mention]]:
    """Split marked text into its plain text and its mentions, in order."""
    pieces: list[str] = []
    open_brackets: list[int] = []
    spans: list[tuple[int, int, tuple[int, ...]]] = []  # counted in pieces
    position = 0
    for found in _BRACKET.finditer(marked):
        slashes, bracket = found.groups()
        pieces += [marked[position : found.start()] + slashes[: len(slashes) // 2], bracket]
        position, here = found.end(), len(pieces) - 1
        if len(slashes) % 2:
            continue
        if bracket == "[":
            open_brackets.append(here)
            continue
        opening = open_brackets.pop() if open_brackets else None
        if not _MEANT_AS_IDS.match(marked, position):
            continue
        near = marked[max(0, position - 30) : position + 12]
        listed = _IDS.match(marked, position)
        ids = tuple(sorted({int(number) for number in re.findall("[0-9]+", listed[1])})) if listed else ()
        if listed is None or ids[0] < 1:
            raise MarkupError(f"broken markup near {near!r}: ids are written (#1) or (#1, #2), counting from 1")
        if opening is None or not any(pieces[opening + 1 : here]):
            raise MarkupError(f"broken markup near {near!r}: these ids have no [words] before them")
        if spans and spans[-1][1] > opening:
            raise MarkupError(f"broken markup near {near!r}: mentions cannot nest")
        pieces[opening] = pieces[here] = ""
        spans.append((opening, here, ids))
        position = listed.end()
    pieces.append(marked[position:])
    offsets = [0]
    for piece in pieces:
        offsets.append(offsets[-1] + len(piece))
    return "".join(pieces), [Mention(offsets[first], offsets[last], ids) for first, last, ids in spans]


def write(text: str, mentions: Iterable[Mention]) -> str:
    """Mark `mentions` in `text`, so that `parse` gives both back."""
    pieces, position = [], 0
    for start, end, ids in sorted(mentions):
        if not position <= start < end <= len(text):
            raise MarkupError(f"the mention at {start}-{end} of {text!r} is empty, outside it, or overlaps another")
        words = _escape(text[start:end] + "]", inside_mention=True)
        pieces += [_escape(text[position:start] + "["), words, f"(#{', #'.join(map(str, sorted(ids)))})"]
        position = end
    return "".join(pieces) + _escape(text[position:])


def strip(marked: str) -> str:
    """The story without its markup."""
    return parse(marked)[0]


def runs(text: str, mentions: Iterable[Mention]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """`text` in stretches, each with the ids that it mentions, if any."""
    position = 0
    for start, end, ids in mentions:
        yield from ((text[position:start], ()), (text[start:end], ids))
        position = end
    yield text[position:], ()


def _escape(piece: str, inside_mention: bool = False) -> str:
    """Escape what `parse` would misread. A mention's words come with their closing bracket."""
    unpaired: list[int] = []
    if inside_mention:
        for found in re.finditer(r"[\[\]]", piece[:-1]):
            if found[0] == "[" or _MEANT_AS_IDS.match(piece, found.end()):
                unpaired.append(found.end())
            elif unpaired and piece[unpaired[-1] - 1] == "[":
                unpaired.pop()
            else:
                unpaired.append(found.end())
    to_escape = set(unpaired)

    def escape(found: re.Match[str]) -> str:
        misread = found.end() in to_escape or (found[2] == "]" and _MEANT_AS_IDS.match(piece, found.end()))
        return found[1] * 2 + ("\\" if misread else "") + found[2]

    return _BRACKET.sub(escape, piece)
