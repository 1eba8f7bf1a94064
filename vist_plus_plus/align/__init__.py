"""Align textual chains with visual chains (paper 2.1.3)."""

from collections import defaultdict

import numpy as np

from vist_plus_plus.align.evidence import prominence_of, textual_chains
from vist_plus_plus.align.learned import Aligner, shipped_aligner
from vist_plus_plus.markup import Mention
from vist_plus_plus.record import Record
from vist_plus_plus.textual.reading import Reading
from vist_plus_plus.visual.link import match_above


def align(
    record: Record,
    reading: Reading,
    method: str = "learned",
    looks: np.ndarray | None = None,
    aligner: Aligner | None = None,
) -> Record:
    """`record` with `reading`'s mentions under the ids of its cast. Whoever matches nobody gets the next free id.

    `looks` holds the learned matcher's vector for each of the cast.
    """
    chains, cast = textual_chains(record, reading), record.cast
    pairs: list[tuple[int, int]] = []
    if chains.ids and cast:
        if method == "dot":
            pairs = match_above((chains.alone + chains.shared > 0).astype(int) @ (prominence_of(record) > 0).T, 0)
        else:
            pairs = (aligner or shipped_aligner()).match(record, chains, looks)
    ids = defaultdict(list)
    for chain, character in pairs:
        ids[chains.ids[chain]].append(cast[character].id)
    last_id = max((character.id for character in cast), default=0)
    ids.update({chain: [number] for number, chain in enumerate((c for c in chains.ids if c not in ids), last_id + 1)})
    mentions = [
        [Mention(start, end, tuple(sorted({i for chain in own for i in ids[chain]}))) for start, end, own in part]
        for part in reading.mentions
    ]
    return record.model_copy(update={"characters": cast}).with_story(record.sentences, mentions)
