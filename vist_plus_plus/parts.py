"""Cut a story that came as one text into one part a photo."""

import re
from collections.abc import Sequence

from vist_plus_plus.markup import Mention

_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)[.!?][\"”')]?\s+(?=[^\s.!?])")
_LINE_END = re.compile(r"\n\s*(?=\S)")


def cut_into_parts(text: str, mentions: Sequence[Mention], count: int) -> tuple[list[str], list[list[Mention]]]:
    """By lines if there are enough, else by sentences, shared out evenly. Parts left over are empty."""
    lead = len(text) - len(text.lstrip())
    covered = {position for mention in mentions for position in range(mention.start + 1, mention.end)}
    lines, sentences = (
        {found.end() for found in end.finditer(text.rstrip(), lead)} - covered for end in (_LINE_END, _SENTENCE_END)
    )
    starts = [0, *sorted(lines if len(lines) + 1 >= count else lines | sentences)]
    if len(starts) > count:
        starts = [starts[part * len(starts) // count] for part in range(count)]
    edges = starts + [len(text)] * (count + 1 - len(starts))
    parts, own = [], []
    for start, end in zip(edges, edges[1:], strict=False):
        inside = [mention for mention in mentions if start <= mention.start < end]
        first = min([end - len(text[start:end].lstrip()), *(mention.start for mention in inside)])
        last = max([start + len(text[start:end].rstrip()), *(mention.end for mention in inside)])
        parts.append(text[first:last])
        own.append([Mention(mention.start - first, mention.end - first, mention.ids) for mention in inside])
    return parts, own
